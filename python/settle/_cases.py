"""Tables of cases, as users hold them and as the library takes them."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from ._library import Cases, InputError, warn
from ._names import find_state, find_variables, state_names, variable_name

# A DataFrame, a dict of columns, a list of dicts, an array of cases x variables, or a file.
CaseTable = Mapping[Any, Any] | Iterable[Any] | str | os.PathLike[str]
LOST_BY_PANDAS = {"None", "NA", "N/A", "n/a", "null", "NULL", "nan", "NaN"}


def _distinct(column: Any) -> tuple[npt.NDArray[Any], Iterable[Any]]:
    """A code for each cell, or -1, and the value of each code."""
    if hasattr(column, "factorize"):
        codes, values = column.factorize()
        return codes, values.tolist()
    if np.ma.isMaskedArray(column):
        column = column.tolist()
    if isinstance(column, np.ndarray) and column.dtype.kind != "O":
        values, codes = np.unique(column, return_inverse=True)
        return codes, values.tolist()
    seen: dict[tuple[type, Any], int] = {}  # True equals 1, and need not mean the same state
    found = [seen.setdefault((type(cell), cell), len(seen)) for cell in column]
    return np.array(found, np.intp), [cell for _, cell in seen]


def _encode_column(handle: int, index: int, column: Any) -> npt.NDArray[np.int32]:
    codes, values = _distinct(column)
    states: list[int] = []
    try:
        for value in values:
            states.append(find_state(handle, index, value))
    except InputError as cause:
        row = np.argmax(codes == len(states))
        raise InputError(f"case {row + 1}, counting from 1: {cause}") from None
    has_gaps = (codes < 0).any() or any(
        isinstance(each, float) and np.isnan(each) for each in values
    )
    for state, name in enumerate(state_names(handle, index) if has_gaps else ()):
        if name in LOST_BY_PANDAS and state not in states:
            warn(
                f'{variable_name(handle, index)} has a state "{name}", which pandas reads as a '
                "missing cell; if that happened here, give read_csv keep_default_na=False"
            )
    return np.take(np.array([*states, -1], np.int32), codes)


def _columns(cases: Any, variables: int) -> tuple[int, list[tuple[Any, Any]]]:
    """How many cases there are, and each column with its variable."""
    if hasattr(cases, "items"):
        columns = [(name, cells) for name, cells in cases.items() if name != "Unnamed: 0"]
        if any(np.ndim(column) != 1 for _, column in columns):
            raise InputError("each column of the cases must be a list, with a cell for each case")
        lengths = {len(column) for _, column in columns} or {len(cases)}
        if len(lengths) > 1:
            raise InputError(f"the columns of the cases have {sorted(lengths)} cells")
        return lengths.pop(), columns
    rows = list(cases)
    if not all(hasattr(row, "items") for row in rows):
        raise InputError(
            "cases are a DataFrame, a dict of columns, a list of dicts, a file, or an array of "
            f"whole numbers with a column for each of the {variables} variables"
        )
    names = dict.fromkeys(name for row in rows for name in row)
    return len(rows), [(name, [row.get(name) for row in rows]) for name in names]


def _is_matrix(cases: Any, variables: int) -> bool:
    return (
        isinstance(cases, np.ndarray)
        and cases.dtype.kind in "biu"
        and cases.shape[1:] == (variables,)
    )


def encode_cases(handle: int, variables: int, cases: Any) -> Cases:
    """A view for the library, which keeps its data alive."""
    if _is_matrix(cases, variables):
        indices = np.arange(variables, dtype=np.uint32)
        states = np.ascontiguousarray(
            np.clip(np.ma.filled(cases.astype(np.int64), -1), -2, 2**31 - 1), np.int32
        )
    else:
        count, columns = _columns(cases, variables)
        indices = find_variables(handle, [variable for variable, _ in columns])
        states = np.empty((count, len(columns)), np.int32)
        for place, (_, column) in enumerate(columns):
            states[:, place] = _encode_column(handle, int(indices[place]), column)
    view = Cases(*states.shape, indices.ctypes.data, states.ctypes.data)
    view.owner = indices, states
    return view
