"""A model: a problem, loaded."""

from __future__ import annotations

import copy
import os
import weakref
from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
import numpy.typing as npt

from ._evidence import Observations
from ._factors import FactorGroup, add_group, counts, entries_of, factor_at, one_of, table_shape
from ._generated import ModelOptions, TakesProblemKeys
from ._help import adds_help, help_of_kinds
from ._hints import Evidence, File, Unpack, Variable
from ._labelled import in_order, refuse_labels
from ._library import Handle, InputError, call, to_c
from ._names import find_variable, find_variables, state_names, variable_name
from ._options import flatten, is_array, options
from ._pillow import with_pictures_as_seen
from ._recipe import Factors, InMemory, KeptArray, KeptFile, Problem
from ._sparse import listed

Indices = Sequence[int] | npt.NDArray[np.integer[Any]]
Factor = tuple[Indices, npt.ArrayLike]


@adds_help(help_of_kinds("problem"))
class Model(TakesProblemKeys):
    """A problem of any kind, with a config's keys; an array may stand in for any file.

    It can be copied and pickled, with its evidence, unaries and tables.
    """

    def _start(self, kind: str, keys: Mapping[str, Any]) -> None:
        keys = dict(flatten(listed(kind, with_pictures_as_seen(kind, dict(keys)))))
        with options(call("options_new", kind), keys) as given:
            handle = call("model_new", given)
            paths = {name: call("options_path", given, name) for name in keys}
        problem = Problem(kind, {})
        self._adopt(handle, problem)
        for name, value in keys.items():
            if paths[name] and not isinstance(value, InMemory):
                problem.keys[name] = KeptFile(str(value))
            else:
                problem.keys[name] = KeptArray(value) if is_array(value) else copy.copy(value)

    def _adopt(self, handle: Handle, source: Problem | Factors) -> None:
        self.handle = handle
        self._source = source
        self._evidence: Observations | None = None
        self._groups: list[FactorGroup] = []
        self._has_new_tables = False
        self._unaries: KeptArray | None = None
        weakref.finalize(self, call, "model_free", handle)

    @classmethod
    def from_factors(cls, cardinalities: Indices, factors: Iterable[Factor] = ()) -> Model:
        """Each factor is its variables, and a table of potentials with an axis for each."""
        model = cls.__new__(cls)
        model._build(cardinalities, factors)
        return model

    def _build(self, cardinalities: Indices, factors: Iterable[Factor]) -> None:
        states = np.array(cardinalities, np.uint32, ndmin=1)
        kept = Factors(states)
        self._adopt(call("model_new_graph", states.size, states), kept)
        for variables, potentials in factors:
            scope = np.ascontiguousarray(variables, np.int64).astype(np.uint32)
            table = np.ascontiguousarray(potentials, np.float64)
            shaped = table.ndim > 1 and (scope < states.size).all()
            if shaped and table.shape != tuple(states[scope]):
                raise InputError(f"the table over {list(variables)} has the shape {table.shape}")
            call("model_add_factor", self.handle, scope, scope.size, table, table.size)
            kept.add(scope, table)

    def __getstate__(self) -> dict[str, Any]:
        state = {
            name: value
            for name, value in self.__dict__.items()
            if name not in ("handle", "_inputs")
        }
        return {**state, "_logs": self.logs if self._groups or self._has_new_tables else None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        source, evidence, unaries, groups, logs = (
            state.pop(name, None)
            for name in ("_source", "_evidence", "_unaries", "_groups", "_logs")
        )
        self.__dict__.update(state)
        if isinstance(source, Factors):
            self._build(source.cardinalities, source)
        else:
            self._load(source)
        for group in groups or ():
            add_group(self.handle, group, group.tables(logs), True)
            self._groups.append(group)
        if logs is not None:
            self.set_tables(logs=logs)
        if evidence is not None:
            self._observe(evidence)
        if unaries is not None:
            self.set_unaries(unaries.restore())

    def _load(self, problem: Problem) -> None:
        self._inputs = dict(problem.restored_keys())  # which the library may read as it solves
        with options(call("options_new", problem.kind), self._inputs) as given:
            self._adopt(call("model_new", given), problem)

    def __len__(self) -> int:
        return int(call("model_size", self.handle))

    def __repr__(self) -> str:
        kind = self._source.kind if isinstance(self._source, Problem) else "factors"
        return f"<Model {kind!r} of size {len(self)}>"

    def set_evidence(self, evidence: Evidence) -> None:
        """Replaces what was observed: of each variable a state, or a weight for each state."""
        self._observe(evidence)

    def _observe(self, evidence: Evidence | Observations) -> None:
        """A pickle from version 0.1 holds the evidence as it was given."""
        if not isinstance(evidence, Observations):
            evidence = Observations(self.handle, evidence)
        evidence.give_to("model", self.handle)
        self._evidence = evidence

    def set_unaries(self, values: npt.ArrayLike) -> None:
        """A factor graph's n x K log potentials, an Ising field, or a grid's costs."""
        refuse_labels(self.handle, values)
        call("model_set_unaries", self.handle, to_c(values))
        self._unaries = KeptArray(values)

    @property
    def variables(self) -> list[Variable]:
        """Their names; in a model that has none, their numbers."""
        return [variable_name(self.handle, index) for index in range(len(self))]

    def states(self, variable: Variable) -> list[Any]:
        return state_names(self.handle, find_variable(self.handle, variable))

    def add_factors(
        self,
        variables: npt.ArrayLike,
        potentials: npt.ArrayLike | None = None,
        *,
        logs: npt.ArrayLike | None = None,
        kind: str = "table",
        rows: npt.ArrayLike | None = None,
        table_of: npt.ArrayLike | None = None,
    ) -> FactorGroup:
        """Adds a factor for each row of `variables`.

        They share one table, or the tables have a first axis: by factor, or by `table_of`.
        """
        variables = np.asarray(variables)
        if variables.dtype.kind == "U":
            variables = find_variables(self.handle, variables.flat).reshape(variables.shape)
        scopes = counts(variables, "variables", 2)
        values = one_of(*(in_order(self.handle, kind, scopes, each) for each in (potentials, logs)))
        listed = None if rows is None else counts(rows, "rows", 2)
        one = table_shape(self.handle, kind, scopes, listed)
        shape = (0,) if len(scopes) == 0 else one if values is None else values.shape
        places = call("model_factor_count", self.handle), entries_of(self.handle).size
        chosen = None if table_of is None else counts(table_of, "table_of", 1)
        group = FactorGroup(kind, scopes, shape, one, *places, self._marginals(), listed, chosen)
        add_group(self.handle, group, values, logs is not None)
        self._groups.append(group)
        return group

    def _marginals(self) -> int:
        """How many entries its factor marginals have."""
        if self._groups:
            last = self._groups[-1]
            return last.first_marginal + len(last) * prod(last.table_shape)
        factors = range(call("model_factor_count", self.handle))
        return sum(factor_at(self.handle, index).size for index in factors)

    def factor(self, which: int | str) -> FactorGroup:
        """One factor by its number; or by a name, the first whose last variable that is."""
        child = find_variable(self.handle, which) if isinstance(which, str) else None
        wanted = range(
            call("model_factor_count", self.handle) if isinstance(which, str) else which + 1
        )
        marginals = 0
        for index in wanted:
            each = factor_at(self.handle, index)
            if index == which or each.scope[-1:] == [child]:
                kind, scope = each.kind, np.array([each.scope], np.uint32)
                shape = (
                    table_shape(self.handle, kind, scope, None) if kind == "table" else (each.size,)
                )
                return FactorGroup(kind, scope, shape, shape, index, each.first, marginals)
            marginals += each.size
        raise InputError(f"there is no factor {which!r}")

    def _group(self, factors: FactorGroup | int | str) -> FactorGroup:
        if not isinstance(factors, FactorGroup):
            return self.factor(factors)
        for scope in factors.variables[:1].tolist():
            first = factor_at(self.handle, factors.first_factor)
            if first.scope != scope or first.size != prod(factors.table_shape):
                raise InputError("these factors belong to another model")
        return factors

    def table(self, factors: FactorGroup | int | str) -> npt.NDArray[np.float64]:
        """Their potentials. In a network, a variable's table has its parents' axes first."""
        potentials: npt.NDArray[np.float64] = np.exp(
            self._group(factors).tables(entries_of(self.handle))
        )
        return potentials

    @property
    def logs(self) -> npt.NDArray[np.float64]:
        """A copy of the logs of all tables, end to end. Gradients are in the same order."""
        return entries_of(self.handle).copy()

    def set_tables(
        self,
        factors: FactorGroup | int | str | None = None,
        potentials: npt.ArrayLike | None = None,
        *,
        logs: npt.ArrayLike | None = None,
    ) -> None:
        """Replaces the tables of some factors, or all end to end. Solvers keep their plans."""
        group = None if factors is None else self._group(factors)
        kind, scopes = ("", np.zeros(0)) if group is None else (group.kind, group.variables)
        values = one_of(*(in_order(self.handle, kind, scopes, each) for each in (potentials, logs)))
        shape = entries_of(self.handle).shape if group is None else group.shape
        if values is None or values.shape != shape:
            raise InputError(f"expected potentials or logs of the shape {shape}")
        first = 0 if group is None else group.first_entry
        call("model_set_tables", self.handle, first, values, values.size, logs is not None)
        self._has_new_tables = True

    def save(self, path: File) -> None:
        """As .bif, .uai, or .json, which alone keeps kinds of factor and shared tables."""
        call("model_save", self.handle, os.fspath(path))


Source = Model | File


def load(path: File, **keys: Unpack[ModelOptions]) -> Model:
    """A Bayesian network or a factor graph, from a file of any format.

    The keys are those of a Model of the kind "model".
    """
    return Model("model", file=os.fspath(path), **keys)


def as_model(model: Source, keys: Mapping[str, Any]) -> Model:
    """A file is read in the `encoding` that a solver's `keys` may name."""
    return model if isinstance(model, Model) else load(model, encoding=keys.get("encoding"))
