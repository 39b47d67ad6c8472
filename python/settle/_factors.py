"""Factors from arrays, and where their entries lie among a model's."""

from dataclasses import dataclass, field
from math import prod
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from ._library import Handle, InputError, call, fetch, ffi, struct, text

Counts = npt.NDArray[np.uint32]
Values = npt.NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class FactorGroup:
    """Factors that were added together. It serves for the model's copies too."""

    kind: str
    variables: Counts = field(repr=False)  # factors x arity
    shape: tuple[int, ...]  # of the tables, as they were given
    table_shape: tuple[int, ...]
    first_factor: int
    first_entry: int
    first_marginal: int
    rows: Counts | None = field(repr=False, default=None)
    table_of: Counts | None = field(repr=False, default=None)

    def __len__(self) -> int:
        return len(self.variables)

    def tables(self, entries: npt.NDArray[Any]) -> npt.NDArray[Any]:
        """Its part of an array by entry, such as `Model.logs` or a gradient."""
        return entries[self.first_entry :][: prod(self.shape)].reshape(self.shape)

    def marginals(self, factor_marginals: npt.NDArray[Any]) -> npt.NDArray[Any]:
        """Its part of a result's `factor_marginals`: a table for each factor."""
        shape = len(self), *self.table_shape
        return factor_marginals[self.first_marginal :][: prod(shape)].reshape(shape)


def counts(values: npt.ArrayLike, name: str, axes: int) -> Counts:
    given = np.array(values, ndmin=axes)
    if given.ndim != axes or (given.size and given.dtype.kind not in "iub"):
        raise InputError(
            f"{name} must be whole numbers on {axes} axes, not {given.dtype}{given.shape}"
        )
    if given.size and not 0 <= given.min() <= given.max() < 2**31:
        raise InputError(f"{name} hold {given.min() if given.min() < 0 else given.max()}")
    return np.ascontiguousarray(given, np.uint32)


def one_of(potentials: npt.ArrayLike | None, logs: npt.ArrayLike | None) -> Values | None:
    if potentials is not None and logs is not None:
        raise InputError("give potentials or logs, and not both")
    given = logs if potentials is None else potentials
    return None if given is None else np.asarray(given, np.float64, order="C")


def table_shape(
    handle: Handle, kind: str, variables: Counts, rows: Counts | None
) -> tuple[int, ...]:
    if rows is not None and rows.shape[1] != variables.shape[1]:
        raise InputError(f"a row has {rows.shape[1]} states, for {variables.shape[1]} variables")
    if kind == "table":
        return tuple(call("model_states", handle, int(each)) for each in variables[:1].flat)
    return (len(rows) if rows is not None else variables.shape[1] if kind == "noisy_or" else 2,)


def add_group(handle: Handle, group: FactorGroup, values: Values | None, are_logs: bool) -> None:
    """A table shape with a 0 in it has a variable that does not exist, which the library names."""
    one, size = group.table_shape, prod(group.table_shape)
    if len(group) and size and one not in (group.shape, group.shape[1:]):
        raise InputError(f"a table here has the shape {one}, and those given have {group.shape}")
    if group.table_of is not None and len(group.table_of) != len(group):
        raise InputError(f"table_of has {len(group.table_of)} items, for {len(group)} factors")
    batch = struct(
        "settle_factors",
        kind=group.kind,
        count=len(group),
        arity=group.variables.shape[1],
        scopes=group.variables,
        tables=prod(group.shape) // max(size, 1),
        size=size,
        values=values,
        logs=are_logs,
        table_of=group.table_of,
        rows=group.rows,
    )
    call("model_add_factors", handle, batch)


class StoredFactor(NamedTuple):
    kind: str
    scope: list[int]
    first: int  # of its entries among the model's
    size: int


def factor_at(handle: Handle, index: int) -> StoredFactor:
    if index < 0:
        raise InputError(f"there is no factor {index}")
    factor = fetch("settle_factor", "model_factor", handle, index)
    scope = [factor.scope[place] for place in range(factor.arity)]
    return StoredFactor(text(factor.kind), scope, factor.first, factor.size)


def entries_of(handle: Handle) -> Values:
    """A view, which lasts until the model changes."""
    count = ffi.new("size_t *")
    entries = call("model_tables", handle, count)
    return np.frombuffer(ffi.buffer(entries, count[0] * ffi.sizeof("double")))
