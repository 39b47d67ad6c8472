"""scipy.sparse matrices, as the keys that list their entries."""

from typing import Any

import numpy as np

from ._library import InputError, warn


def _parity_checks(matrix: Any) -> dict[str, Any]:
    ones = matrix.astype(float).tocsr().tocoo()  # with repeats added
    if not np.isin(ones.data, (0, 1)).all():
        raise InputError("a parity-check matrix may hold only 0 and 1")
    return {"file": np.column_stack([ones.row, ones.col])[ones.data == 1], "shape": matrix.shape}


def _affinities(matrix: Any) -> dict[str, Any]:
    size = matrix.shape[0]
    if matrix.shape != (size, size):
        raise InputError(f"the matrix must be square, not {matrix.shape}")
    given = matrix.astype(float).tocsr()
    if (abs(given - given.T) > 1e-5 * (abs(given) + abs(given.T))).nnz:
        warn("the matrix is not symmetric, so each pair's entries were averaged")
    pairs = (given / 2 + given.T / 2).tocoo()
    edges = np.column_stack([pairs.row, pairs.col, pairs.data])[pairs.row < pairs.col]
    loops = np.column_stack([np.arange(size), np.arange(size), given.diagonal()])
    return {"file": np.vstack([edges, loops]), "format": "edges", "columns": [0, 1, 2]}


def listed(kind: str, keys: dict[str, Any]) -> dict[str, Any]:
    """The keys, with a sparse `file` spelt out."""
    spell = {"ldpc": _parity_checks, "syndrome": _parity_checks, "matrix": _affinities}.get(kind)
    return keys | spell(keys["file"]) if spell and hasattr(keys.get("file"), "tocoo") else keys
