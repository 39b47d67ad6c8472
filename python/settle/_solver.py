"""Solvers, and their results."""

import os
import secrets
import threading
import weakref
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt

from ._cases import CaseTable, encode_cases
from ._devices import device_source, open_device
from ._evidence import Evidence, Observations
from ._labelled import refuse_labels
from ._library import Handle, InputError, call, from_c, interruptible, listed, text, to_c, warn
from ._model import Model
from ._names import Variable, as_labels, as_list, find_variables
from ._options import options

ProgressHandler = Callable[[int, float, float], bool | np.bool_ | None]
NOTABLE_ERROR = 0.01
FILES = {"model": "model.dem", "interaction": "learned.json"}  # that a result gives as text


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


def _rows(table: Any) -> list[dict[str, float]]:
    names = [text(table.columns[column]) for column in range(table.width)]
    return [
        {name: table.cells[row * table.width + column] for column, name in enumerate(names)}
        for row in range(table.rows)
    ]


def _result(handle: Handle) -> Result:
    values = {
        name: call("result_number", handle, name) for name in listed("result_number_name", handle)
    }
    for name in listed("result_text_name", handle):
        values[name] = call("result_text", handle, name)
    for name, file in FILES.items():
        if content := call("result_text", handle, file):
            values[name] = content
    for table in listed("result_table_at", handle):
        values[text(table.name)] = _rows(table)
    for array in listed("result_array_at", handle):
        name = text(array.name)
        if name == "samples" and name in values:  # draws, under several samples of evidence
            values["evidence_samples"] = values.pop(name)
        values[name + "_by_site" if name in values else name] = from_c(array)
    for warning in listed("result_warning", handle):
        warn(warning)
    return Result(call("status_name", call("result_status", handle)), values)


class Solver:
    """Keeps a model on a device, for many solves. `keys` are those of a config's solver.

    With no `kind`, a graphical model gets `auto`, or BP if given a key that only BP has.
    `given`, `ask` and `cases` are for this solver alone, in place of the model's. So is `encoding`,
    which is that of a file of cases, and `ignore`, their columns that are no variables. The task
    "sample" draws anew at each solve, unless it has a `seed`.
    """

    def __init__(
        self,
        model: Model,
        kind: str | None = None,
        *,
        device: str | None = None,
        save: Iterable[str] = (),
        given: Evidence | None = None,
        ask: Iterable[Variable] | None = None,
        cases: CaseTable | None = None,
        encoding: str | None = None,
        ignore: Iterable[Any] | None = None,
        **keys: Any,
    ) -> None:
        self.model = model
        self._lock = threading.Lock()
        self._source = device_source(device)
        ask = None if ask is None else as_list(ask)
        if ask is not None and keys.get("task") in ("joint", "mmap"):
            keys, ask = {"query": as_labels(model.handle, ask), **keys}, None
        own = {"device": device, "save": tuple(save), "given": given, "ask": ask, "cases": cases}
        own["ignore"] = None if ignore is None else as_list(ignore)
        self._arguments = model, kind, {**own, "encoding": encoding, **keys}
        self._keys = keys
        self._given = None if given is None else Observations(model.handle, given)
        self._open(keys)

    def _open(self, keys: dict[str, Any]) -> None:
        """Makes the library's solver, in place of any earlier one."""
        model, kind, own = self._arguments
        if own["device"] and own["device"] != "auto":
            open_device(own["device"])  # a wrong name is an error, used or not
        with options(call("solver_options", model.handle, kind), keys) as chosen:
            self._handle = call("solver_new_lazy", self._source, None, model.handle, chosen)
        self._close = weakref.finalize(self, _free_solver, self._handle, model)
        for extra in own["save"]:
            call("solver_request", self._handle, extra)
        if self._given is not None:
            self._observe(self._given)
        if own["ask"] is not None:
            asked = find_variables(model.handle, own["ask"])
            call("solver_ask", self._handle, asked, asked.size)
        if own["encoding"] is not None:
            call("solver_set_cases_encoding", self._handle, own["encoding"])
        if own["ignore"] is not None:
            call("solver_ignore_columns", self._handle, "\n".join(map(str, own["ignore"])))
        if own["cases"] is not None:
            self._set_cases(own["cases"])

    def _reseed(self) -> int:
        """A plan holds its seed, so fresh draws take a new solver."""
        seed, close_earlier = secrets.randbits(53), self._close
        self._open({**self._keys, "seed": seed})
        close_earlier()
        return seed

    def _observe(self, evidence: Observations | None) -> None:
        """None goes back to the model's."""
        if evidence is None:
            call("solver_set_evidence", self._handle, None, 0)
        else:
            evidence.give_to("solver", self._handle)

    def _set_cases(self, cases: CaseTable) -> None:
        if isinstance(cases, str | os.PathLike):
            call("solver_set_cases_file", self._handle, os.path.abspath(cases))
        else:
            ignored = self._arguments[2]["ignore"] or ()
            view = encode_cases(self.model.handle, len(self.model), cases, ignored)
            call("solver_set_cases", self._handle, view)
            self._cases = view
        self._arguments[2]["cases"] = cases

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts afresh."""
        model, kind, keys = self._arguments
        return partial(type(self), **keys), (model, kind)

    def solve(
        self,
        *,
        evidence: Evidence | None = None,
        cases: CaseTable | None = None,
        unaries: npt.ArrayLike | None = None,
        warm: bool = False,
        progress: ProgressHandler | None = None,
    ) -> Result:
        """Solves; if `warm`, from the last messages. It never changes the model.

        `evidence` and `unaries` hold for this solve alone, and `cases` until others are given.
        `progress` gets the iteration, the seconds, and the unconverged count, the energy or the
        log-likelihood. It may return False to stop.
        """

        def report(now: Any) -> bool:
            answer = None if progress is None else progress(now.iteration, now.seconds, now.value)
            return answer is not False and answer is not np.False_

        draws_anew = self._keys.get("task") == "sample" and self._keys.get("seed") is None
        with self._lock, ExitStack() as afterwards:
            drawn = {"seed": self._reseed()} if draws_anew else {}
            if cases is not None:
                self._set_cases(cases)
            if evidence is not None:
                self._observe(Observations(self.model.handle, evidence))
                afterwards.callback(self._observe, self._given)
            if unaries is not None:
                refuse_labels(self.model.handle, unaries)
                call("solver_set_unaries", self._handle, to_c(unaries))
                afterwards.callback(call, "solver_set_unaries", self._handle, None)
            result = self._run(report, "solve_again" if warm else "solve")
        result.values.update(drawn)
        return result

    def _run_on(self, function: str, frames: Any) -> Result:
        with self._lock:
            return self._run(lambda _: True, function, frames)

    def _run(self, report: Callable[[Any], bool], function: str, *arguments: Any) -> Result:
        with interruptible("settle_progress_callback", report) as callback:
            call("solver_set_callback", self._handle, callback, None)
            handle = call(function, self._handle, *arguments)
        return _result(handle)


def answer_of(solver: Solver, name: str, progress: ProgressHandler | None = None) -> Result:
    """For a function that returns less than a result, and so must say what it leaves out."""
    result = solver.solve(progress=progress)
    if name not in result.values:
        raise InputError(f"there is no answer: the status is {result.status}")
    if result.status != "converged" and not result.values.get("impossible"):
        warn(f"the solve ended with the status {result.status}")
    if result.values.get("error_estimate", 0) > NOTABLE_ERROR:
        warn(f"the answer is approximate, with a mean error of about {result.error_estimate:.1g}")
    return result


def array_of(model: Model, name: str, **keys: Any) -> npt.NDArray[Any]:
    return np.asarray(answer_of(Solver(model, **keys), name).values[name])


def _free_solver(handle: Handle, _model: Model) -> None:
    """Holds the model, so that it is freed after its solver."""
    call("solver_free", handle)
