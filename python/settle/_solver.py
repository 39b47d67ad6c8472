"""Solvers, and their results."""

import signal
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import count, takewhile
from typing import Any

import numpy as np
import numpy.typing as npt

from ._library import (
    Callback,
    DeviceSource,
    Progress,
    SettleError,
    Table,
    call,
    fill_error,
    from_c,
    warn,
)
from ._model import Model, states_of
from ._options import options

ProgressHandler = Callable[[int, float, float], bool | np.bool_ | None]


@cache
def _device(spec: str | None) -> int:
    """Devices stay open, so that their compiled programs serve every later call."""
    return int(call("device_open", spec))


def _source(spec: str | None) -> Any:
    """A C callback that opens the device, which a small model never calls."""

    def get(_context: int, error: Any) -> int | None:
        try:
            return _device(spec)
        except SettleError as cause:
            fill_error(error.contents, cause)
            return None

    return DeviceSource(get)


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
    """Numbers, words, tables and arrays are attributes too, by their names in the result files."""

    status: str
    values: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["values"][name]
        except KeyError:
            raise AttributeError(f"this result has no {name}") from None


def _rows(table: Table) -> list[dict[str, float]]:
    names = [name.decode() for name in table.columns[: table.width]]
    cells = table.cells[: table.rows * table.width]
    return [
        dict(zip(names, cells[at : at + table.width], strict=True))
        for at in range(0, len(cells), table.width)
    ]


def _result(handle: int) -> Result:
    values = {
        name.decode(): call("result_number", handle, name)
        for name in _listed("result_number_name", handle)
    }
    for name in _listed("result_text_name", handle):
        values[name.decode()] = call("result_text", handle, name).decode()
    for table in _listed("result_table_at", handle):
        values[table.contents.name.decode()] = _rows(table.contents)
    for view in _listed("result_array_at", handle):
        name = view.contents.name.decode()
        if name == "samples" and name in values:  # draws, under several samples of evidence
            values["evidence_samples"] = values.pop(name)
        values[name + "_by_site" if name in values else name] = from_c(view.contents)
    for warning in _listed("result_warning", handle):
        warn(warning.decode(errors="replace"))
    return Result(call("status_name", call("result_status", handle)).decode(), values)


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
        self._source = _source(device)
        self._arguments = model, kind, {"device": device, "save": tuple(save), **keys}
        with options(call("solver_options", model.handle, kind), keys) as given:
            if device and call("solver_needs_device", given):
                _device(device)  # a wrong name is an error, whether or not the device is used
            self._handle = call("solver_new_lazy", self._source, None, model.handle, given)
        weakref.finalize(self, _free_solver, self._handle, model)
        for extra in self._arguments[2]["save"]:
            call("solver_request", self._handle, extra)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts afresh."""
        model, kind, keys = self._arguments
        return partial(type(self), **keys), (model, kind)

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
            answer = None if progress is None else progress(now.iteration, now.seconds, now.value)
            return answer is not False and answer is not np.False_

        with self._lock:
            if evidence is not None:
                self.model.set_evidence(evidence)
            if unaries is not None:
                self.model.set_unaries(unaries)
            with interruptible(report) as callback:
                call("solver_set_callback", self._handle, callback, None)
                handle = call("solve_again" if warm else "solve", self._handle)
            return _result(handle)


def observe(solver: Solver, evidence: Mapping[int, int]) -> None:
    """Gives one solver evidence in place of its model's, which stays as it is."""
    states = states_of(solver.model, evidence)
    call("solver_set_evidence", solver._handle, states.ctypes.data, states.size)


def _free_solver(handle: int, _model: Model) -> None:
    """Holds the model, so that it is freed after its solver."""
    call("solver_free", handle)
