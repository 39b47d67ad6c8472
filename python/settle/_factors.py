"""Factors from arrays, and where their entries lie among a model's."""

import ctypes
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np
import numpy.typing as npt

from ._library import Factor, Factors, InputError, call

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


def table_shape(handle: int, kind: str, variables: Counts, rows: Counts | None) -> tuple[int, ...]:
    if rows is not None and rows.shape[1] != variables.shape[1]:
        raise InputError(f"a row has {rows.shape[1]} states, for {variables.shape[1]} variables")
    if kind == "table":
        return tuple(call("model_states", handle, int(each)) for each in variables[:1].flat)
    return (len(rows) if rows is not None else variables.shape[1] if kind == "noisy_or" else 2,)


def add_group(handle: int, group: FactorGroup, values: Values | None, are_logs: bool) -> None:
    """A table shape with a 0 in it has a variable that does not exist, which the library names."""
    one, size = group.table_shape, prod(group.table_shape)
    if len(group) and size and one not in (group.shape, group.shape[1:]):
        raise InputError(f"a table here has the shape {one}, and those given have {group.shape}")
    if group.table_of is not None and len(group.table_of) != len(group):
        raise InputError(f"table_of has {len(group.table_of)} items, for {len(group)} factors")
    scopes, data, table_of, rows = (
        None if each is None else each.ctypes.data
        for each in (group.variables, values, group.table_of, group.rows)
    )
    tables = prod(group.shape) // max(size, 1)
    kind, shape = group.kind.encode(), group.variables.shape
    batch = Factors(kind, *shape, scopes, tables, size, data, are_logs, table_of, rows)
    call("model_add_factors", handle, ctypes.byref(batch))


def factor_at(handle: int, index: int) -> Factor:
    if index < 0:
        raise InputError(f"there is no factor {index}")
    factor = Factor()
    call("model_factor", handle, index, ctypes.byref(factor))
    return factor


def entries_of(handle: int) -> Values:
    """A view, which lasts until the model changes."""
    count = ctypes.c_size_t()
    address = call("model_tables", handle, ctypes.byref(count))
    return np.asarray((ctypes.c_double * count.value).from_address(address) if address else ())
