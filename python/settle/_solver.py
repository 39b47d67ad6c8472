"""Models, solvers and results as Python objects."""

import os
import signal
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import count, takewhile
from typing import Any

import numpy as np
import numpy.typing as npt

from ._library import Callback, InputError, Progress, call, from_c, to_c

ProgressHandler = Callable[[int, float, float], bool | None]
Factor = tuple[Sequence[int], npt.ArrayLike]


@cache
def _device(spec: str | None) -> int:
    """Devices stay open, so that their compiled programs serve every later call."""
    return int(call("device_open", spec))


def _flatten(keys: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in keys.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, value


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(_text(item) for item in value)
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


@contextmanager
def _options(handle: int, keys: Mapping[str, Any]) -> Iterator[int]:
    arrays = []
    try:
        for name, value in _flatten(keys):
            if np.ndim(value) > 0 and (np.ndim(value) > 1 or not isinstance(value, list | tuple)):
                arrays.append(to_c(value))
                call("options_set_array", handle, name, arrays[-1])
            else:
                call("options_set", handle, name, _text(value))
        yield handle
    finally:
        call("options_free", handle)


@contextmanager
def interruptible(handler: Callable[[int], bool]) -> Iterator[Any]:
    """A C callback. Ctrl-C, or an exception in the handler, stops the work and is raised."""
    raised: list[BaseException] = []

    def guarded(_context: int, pointer: int) -> bool:
        try:
            return not raised and handler(pointer)
        except BaseException as error:
            raised.append(error)
            return False

    # Python would raise KeyboardInterrupt on entering the callback, where it would be lost.
    takes_over = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if takes_over:
        signal.signal(signal.SIGINT, lambda *_: raised.append(KeyboardInterrupt()))
    try:
        yield Callback(guarded)
    finally:
        if takes_over:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if raised:
        raise raised[0]


def _listed(name: str, result: int) -> Iterator[Any]:
    return takewhile(bool, (call(name, result, index) for index in count()))


@dataclass(frozen=True)
class Result:
    """Numbers and arrays are attributes too, by their names in the result files."""

    status: str
    values: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["values"][name]
        except KeyError:
            raise AttributeError(f"this result has no {name}") from None


def _result(handle: int) -> Result:
    values = {
        name.decode(): call("result_number", handle, name)
        for name in _listed("result_number_name", handle)
    }
    for view in _listed("result_array_at", handle):
        name = view.contents.name.decode()
        values[name + "_by_site" if name in values else name] = from_c(view.contents)
    for warning in _listed("result_warning", handle):
        warnings.warn(warning.decode(errors="replace"), stacklevel=3)
    return Result(call("status_name", call("result_status", handle)).decode(), values)


class Model:
    """A problem of any kind, with a config's keys; an array may stand in for any file."""

    def __init__(self, kind: str, **keys: Any) -> None:
        with _options(call("options_new", kind), keys) as options:
            self._adopt(call("model_new", options))

    def _adopt(self, handle: int) -> None:
        self.handle = handle
        weakref.finalize(self, call, "model_free", handle)

    @classmethod
    def from_factors(cls, cardinalities: Sequence[int], factors: Iterable[Factor]) -> "Model":
        """Each factor is its variables, and a table of potentials with an axis for each."""
        model = cls.__new__(cls)
        states = np.ascontiguousarray(cardinalities, np.uint32)
        model._adopt(call("model_new_graph", states.size, states.ctypes.data))
        for variables, potentials in factors:
            scope = np.ascontiguousarray(variables, np.int64).astype(np.uint32)
            table = np.ascontiguousarray(potentials, np.float64)
            if (
                table.ndim > 1
                and (scope < states.size).all()
                and table.shape != tuple(states[scope])
            ):
                raise InputError(f"the table over {list(variables)} has the shape {table.shape}")
            call(
                "model_add_factor",
                model.handle,
                scope.ctypes.data,
                scope.size,
                table.ctypes.data,
                table.size,
            )
        return model

    def __len__(self) -> int:
        return int(call("model_size", self.handle))

    def set_evidence(self, evidence: Mapping[int, int]) -> None:
        """Replaces the observed states, by variable."""
        states = np.full(len(self), -1, np.int32)
        for variable, state in evidence.items():
            if not 0 <= variable < len(self):
                raise InputError(f"there is no variable {variable}")
            states[variable] = state
        call("model_set_evidence", self.handle, states.ctypes.data, states.size)

    def set_unaries(self, values: npt.ArrayLike) -> None:
        """A factor graph's n x K log potentials, an Ising field, or a grid's costs."""
        call("model_set_unaries", self.handle, to_c(values))


class Solver:
    """Keeps a model on a device, for many solves. `keys` are those of a config's solver."""

    def __init__(
        self,
        model: Model,
        kind: str | None = None,
        *,
        device: str | None = None,
        save: Iterable[str] = (),
        **keys: Any,
    ) -> None:
        self.model = model
        self._lock = threading.Lock()
        with _options(call("solver_options", model.handle, kind), keys) as options:
            on = _device(device) if call("solver_needs_device", options) else None
            self._handle = call("solver_new", on, model.handle, options)
        weakref.finalize(self, _free_solver, self._handle, model)
        for extra in save:
            call("solver_request", self._handle, extra)

    def solve(
        self,
        *,
        evidence: Mapping[int, int] | None = None,
        unaries: npt.ArrayLike | None = None,
        warm: bool = False,
        progress: ProgressHandler | None = None,
    ) -> Result:
        """Solves, after changing the model if asked to; if `warm`, from the last messages.

        `progress` gets the iteration, the seconds and the unconverged count or the energy, and
        may return False to stop.
        """

        def report(pointer: int) -> bool:
            now = Progress.from_address(pointer)
            return progress is None or progress(now.iteration, now.seconds, now.value) is not False

        with self._lock:
            if evidence is not None:
                self.model.set_evidence(evidence)
            if unaries is not None:
                self.model.set_unaries(unaries)
            with interruptible(report) as callback:
                call("solver_set_callback", self._handle, callback, None)
                handle = call("solve_again" if warm else "solve", self._handle)
            return _result(handle)


def _free_solver(handle: int, _model: Model) -> None:
    """Holds the model, so that it is freed after its solver."""
    call("solver_free", handle)


def as_model(model: "Model | str | os.PathLike[str]") -> Model:
    return model if isinstance(model, Model) else Model("model", file=os.fspath(model))
