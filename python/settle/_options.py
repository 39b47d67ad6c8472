"""Keywords as a config's keys."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from ._library import call, to_c


def flatten(keys: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The library takes users' names one on each line, since they may hold commas."""
    for name, value in keys.items():
        if name == "given" and isinstance(value, Mapping):
            yield name, "\n".join(f"{variable}\t{state}" for variable, state in value.items())
        elif name in ("ask", "ignore", "fixed") and isinstance(value, list | tuple):
            yield name, "\n".join(map(str, value))
        elif isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, value


def is_array(value: Any) -> bool:
    """A flat list is the value of a key that takes several numbers or words."""
    return np.ndim(value) > (1 if isinstance(value, list | tuple) else 0)


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(_text(item) for item in value)
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


@contextmanager
def options(handle: int, keys: Mapping[str, Any]) -> Iterator[int]:
    """Sets the keys on new options, and frees those afterwards."""
    arrays = []
    try:
        for name, value in flatten(keys):
            if is_array(value):
                arrays.append(to_c(value))
                call("options_set_array", handle, name, arrays[-1])
            else:
                call("options_set", handle, name, _text(value))
        yield handle
    finally:
        call("options_free", handle)
