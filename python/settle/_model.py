"""A model: a problem, loaded."""

import copy
import ctypes
import os
import tempfile
import weakref
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from ._library import InputError, call, to_c
from ._options import flatten, is_array, options
from ._recipe import Factors, KeptArray, KeptFile, Problem
from ._sparse import listed

Indices = Sequence[int] | npt.NDArray[np.integer[Any]]
Factor = tuple[Indices, npt.ArrayLike]


class Model:
    """A problem of any kind, with a config's keys; an array may stand in for any file.

    It can be copied and pickled, with its evidence and unaries.
    """

    def __init__(self, kind: str, **keys: Any) -> None:
        keys = dict(flatten(listed(kind, keys)))
        with options(call("options_new", kind), keys) as given:
            handle = call("model_new", given)
            paths = {name: call("options_path", given, name) for name in keys}
        problem = Problem(kind, {})
        self._adopt(handle, problem)
        for name, value in keys.items():
            if paths[name]:
                problem.keys[name] = KeptFile(os.fsdecode(paths[name]))
            else:
                problem.keys[name] = KeptArray(value) if is_array(value) else copy.copy(value)

    def _adopt(self, handle: int, source: Problem | Factors) -> None:
        self.handle = handle
        self._source = source
        self._evidence: dict[int, int] | None = None
        self._unaries: KeptArray | None = None
        weakref.finalize(self, call, "model_free", handle)

    @classmethod
    def from_factors(cls, cardinalities: Indices, factors: Iterable[Factor]) -> "Model":
        """Each factor is its variables, and a table of potentials with an axis for each."""
        model = cls.__new__(cls)
        model._build(cardinalities, factors)
        return model

    def _build(self, cardinalities: Indices, factors: Iterable[Factor]) -> None:
        states = np.array(cardinalities, np.uint32, ndmin=1)
        kept = Factors(states)
        self._adopt(call("model_new_graph", states.size, states.ctypes.data), kept)
        for variables, potentials in factors:
            scope = np.ascontiguousarray(variables, np.int64).astype(np.uint32)
            table = np.ascontiguousarray(potentials, np.float64)
            shaped = table.ndim > 1 and (scope < states.size).all()
            if shaped and table.shape != tuple(states[scope]):
                raise InputError(f"the table over {list(variables)} has the shape {table.shape}")
            arrays = scope.ctypes.data, scope.size, table.ctypes.data, table.size
            call("model_add_factor", self.handle, *arrays)
            kept.add(scope, table)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "handle"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        source, evidence, unaries = (
            state.pop(name) for name in ("_source", "_evidence", "_unaries")
        )
        self.__dict__.update(state)
        if isinstance(source, Factors):
            self._build(source.cardinalities, source)
        else:
            self._load(source)
        if evidence is not None:
            self.set_evidence(evidence)
        if unaries is not None:
            self.set_unaries(unaries.restore())

    def _load(self, problem: Problem) -> None:
        with tempfile.TemporaryDirectory() as folder:
            keys = dict(problem.restored_keys(Path(folder)))
            with options(call("options_new", problem.kind), keys) as given:
                self._adopt(call("model_new", given), problem)

    def __len__(self) -> int:
        return int(call("model_size", self.handle))

    def set_evidence(self, evidence: Mapping[int, int]) -> None:
        """Replaces the observed states, by variable; for a .fg file, by label."""
        states = states_of(self, evidence)
        call("model_set_evidence", self.handle, states.ctypes.data, states.size)
        self._evidence = dict(evidence)

    def set_unaries(self, values: npt.ArrayLike) -> None:
        """A factor graph's n x K log potentials, an Ising field, or a grid's costs."""
        call("model_set_unaries", self.handle, to_c(values))
        self._unaries = KeptArray(values)


def states_of(model: Model, evidence: Mapping[int, int]) -> npt.NDArray[np.int32]:
    """A state for each variable, or -1."""
    if not hasattr(evidence, "items"):
        raise InputError("evidence maps variables to states; a file of it goes to Model")
    states = np.full(len(model), -1, np.int32)
    index = ctypes.c_size_t()
    for label, state in evidence.items():
        if not 0 <= label < 2**32 or label != int(label):
            raise InputError(f"there is no variable {label}")
        if not -1 <= state < 2**31 or state != int(state):
            raise InputError(f"variable {label} has no state {state}")
        call("model_find_variable", model.handle, int(label), ctypes.byref(index))
        states[index.value] = state
    return states


def as_model(model: Model | str | os.PathLike[str]) -> Model:
    return model if isinstance(model, Model) else Model("model", file=os.fspath(model))
