"""Tables of cases, as users hold them and as the library takes them."""

import re
from collections.abc import Iterable, Mapping, Set, Sized
from typing import Any

import numpy as np
import numpy.typing as npt

from ._evidence import is_soft
from ._library import Handle, InputError, call, struct
from ._names import find_state, find_variables, has_names, is_nan, refuse_lost_states

ONE_STATE = "a cell of the cases holds one state; soft evidence goes in `given`"


def _distinct(column: Any) -> tuple[npt.NDArray[Any], Iterable[Any]]:
    """A code for each cell, or -1, and the value of each code."""
    if hasattr(column, "factorize"):
        codes, values = column.factorize()
        return codes, values.tolist()
    if np.ma.isMaskedArray(column) or getattr(column, "ndim", 1) > 1:
        column = column.tolist()
    if isinstance(column, np.ndarray) and column.dtype.kind != "O":
        values, codes = np.unique(column, return_inverse=True)
        return codes, values.tolist()
    seen: dict[tuple[type, Any], int] = {}  # True equals 1, and need not mean the same state
    found = [seen.setdefault((type(cell), cell), len(seen)) for cell in column]
    return np.array(found, np.intp), [cell for _, cell in seen]


def _encode_column(handle: Handle, index: int, column: Any) -> npt.NDArray[np.int32]:
    try:
        codes, values = _distinct(column)
    except TypeError:  # a cell that cannot be hashed
        raise InputError(ONE_STATE) from None
    states: list[int] = []
    try:
        for value in values:
            if is_soft(value):
                raise InputError(ONE_STATE)
            states.append(find_state(handle, index, value))
    except InputError as cause:
        row = np.argmax(codes == len(states))
        raise InputError(f"case {row + 1}, counting from 1: {cause}") from None
    if (codes < 0).any() or any(map(is_nan, values)):
        refuse_lost_states(handle, index, states)
    return np.take(np.array([*states, -1], np.int32), codes)


def _is_unnamed(heading: Any) -> bool:
    """As pandas calls a column that had no heading."""
    return isinstance(heading, str) and re.fullmatch(r"Unnamed: \d+", heading) is not None


def _is_column(cells: Any) -> bool:
    return is_soft(cells) and isinstance(cells, Sized) and not isinstance(cells, Mapping | Set)


def _trimmed(heading: Any) -> Any:
    return heading.strip() if isinstance(heading, str) else heading


def _check_columns(columns: list[Any]) -> None:
    if not all(map(_is_column, columns)):
        raise InputError("each column of the cases must be a list, with a cell for each case")
    if len(lengths := set(map(len, columns))) > 1:
        raise InputError(f"the columns of the cases have {sorted(lengths)} cells")
    indexes = [column.index for column in columns if hasattr(column, "axes")]
    if not all(indexes[0].equals(index) for index in indexes):
        raise InputError(
            "the columns of the cases have different indexes. To match them by those, give "
            "pd.DataFrame(cases); to match them by place, give each one's to_numpy()"
        )


def _row_by_variable(row: Any, variables: int, by_place: bool) -> dict[Any, Any]:
    if hasattr(row, "items"):
        return dict(row.items())
    if by_place and _is_column(row) and len(row) == variables:
        return dict(enumerate(row.tolist() if isinstance(row, np.ndarray) else row))
    raise InputError(
        "cases are a DataFrame, a dict of columns, a list of dicts, a file, or an array of "
        f"whole numbers with a column for each of the {variables} variables"
    )


def _columns(cases: Any, variables: int, by_place: bool) -> tuple[int, list[tuple[Any, Any]]]:
    """How many cases there are, and each column with its variable.

    `by_place` lets rows be lists, which only a model with no names can read in one way.
    """
    if isinstance(cases, np.ndarray):
        if cases.dtype.names:
            return len(cases), [(name, cases[name]) for name in cases.dtype.names]
        if _is_matrix(cases, variables) or (by_place and cases.shape[1:] == (variables,)):
            return len(cases), list(enumerate(cases.T))
    if hasattr(cases, "to_frame") and cases.name is not None:  # a Series is one column
        cases = cases.to_frame()
    if hasattr(cases, "items"):
        columns = [(name, cells) for name, cells in cases.items() if not _is_unnamed(name)]
        _check_columns([cells for _, cells in columns])
        return len(columns[0][1] if columns else cases), columns
    rows = [_row_by_variable(row, variables, by_place) for row in cases]
    names = dict.fromkeys(name for row in rows for name in row if not _is_unnamed(name))
    return len(rows), [(name, [row.get(name) for row in rows]) for name in names]


def _is_matrix(cases: Any, variables: int) -> bool:
    return (
        isinstance(cases, np.ndarray)
        and cases.dtype.kind in "biu"
        and cases.shape[1:] == (variables,)
    )


def _refuse_spins(handle: Handle, matrix: npt.NDArray[Any]) -> None:
    """Spins are -1 and 1, or -1, 0 and 1, so each column of them lacks one number of a state.

    Only a column that has both -1 and that number shows that -1 is a missing cell.
    """
    if matrix.size == 0 or matrix.min() != -1:
        return
    sizes = np.array([call("model_states", handle, index) for index in range(matrix.shape[1])])
    down, zero, up, two = (np.ma.filled((matrix == k).any(axis=0), False) for k in (-1, 0, 1, 2))
    never_spins = (sizes == 2) & zero | (sizes == 3) & two
    like_spins = down & up & ((sizes == 2) | (sizes == 3) & zero)
    if like_spins.any() and not (down & never_spins).any():
        raise InputError(
            "these cases look like spins of -1 and 1, but -1 is a missing cell. Give the numbers "
            "of the states, from 0; or if the cells are missing, np.ma.masked_equal(cases, -1)"
        )


def encode_cases(handle: Handle, variables: int, cases: Any, ignored: Iterable[Any]) -> Any:
    """A settle_cases."""
    if _is_matrix(cases, variables) and not (cases.dtype == bool and has_names(handle)):
        if ignored:
            raise InputError("an array has no headings to ignore; mask the columns with np.ma")
        _refuse_spins(handle, cases)
        indices = np.arange(variables, dtype=np.uint32)
        states = np.ascontiguousarray(
            np.clip(np.ma.filled(cases.astype(np.int64), -1), -2, 2**31 - 1), np.int32
        )
    else:
        count, columns = _columns(cases, variables, not has_names(handle))
        others = set(map(str, ignored))
        columns = [each for each in columns if str(_trimmed(each[0])) not in others]
        indices = find_variables(handle, [_trimmed(variable) for variable, _ in columns])
        states = np.empty((count, len(columns)), np.int32)
        for place, (_, column) in enumerate(columns):
            states[:, place] = _encode_column(handle, int(indices[place]), column)
    count, width = states.shape
    return struct("settle_cases", count=count, width=width, columns=indices, states=states)
