"""What computes: OpenCL devices, and the host's threads."""

import logging
from functools import cache
from typing import Any

from ._library import Handle, InputError, SettleError, call, ffi, fill_error


def note_compiling(_context: Any = None) -> None:
    logging.getLogger("settle").info("compiling kernels; later runs load them from a cache")


_NOTICE = ffi.callback("settle_compile_callback", note_compiling)  # it must outlive every device


@cache
def open_device(spec: str | None) -> Handle:
    """Devices stay open, so that their compiled programs serve every later call."""
    device: Handle = call("device_open", spec)
    call("device_on_compile", device, _NOTICE, None)
    return device


def device_source(spec: str | None) -> Any:
    """A C callback that opens the device, which a small model never calls."""

    def get(_context: Any, error: Any) -> Any:
        try:
            return open_device(spec)
        except SettleError as cause:
            fill_error(error, cause)
            return ffi.NULL

    return ffi.callback("settle_device_callback", get)


def set_threads(most: int | None) -> None:
    """Limits the host threads of this process. Those of an OpenCL driver are not covered.

    None goes back to $SETTLE_THREADS, or else to one for each core. Answers do not depend on it.
    """
    if most is not None and most < 1:
        raise InputError(f"the threads must be 1 or more, or None for no limit, not {most}")
    call("set_threads", most or 0)
