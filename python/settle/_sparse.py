"""scipy.sparse matrices and NetworkX graphs, as the keys that list their entries."""

import math
from numbers import Real
from typing import Any

import numpy as np
import numpy.typing as npt

from ._graphs import finite_weight, warn_of_losses
from ._library import InputError, warn


def _parity_checks(matrix: Any) -> dict[str, Any]:
    ones = matrix.astype(float).tocsr().tocoo()  # with repeats added
    if not np.isin(ones.data, (0, 1)).all():
        raise InputError("a parity-check matrix may hold only 0 and 1")
    return {"file": np.column_stack([ones.row, ones.col])[ones.data == 1], "shape": matrix.shape}


def edge_keys(pairs: npt.ArrayLike, diagonal: npt.ArrayLike) -> dict[str, Any]:
    """`pairs` are rows of two nodes and a weight. Each node gets a loop, so that none is lost."""
    nodes = np.arange(np.size(diagonal))
    loops = np.column_stack([nodes, nodes, np.asarray(diagonal)])
    edges = np.vstack([np.reshape(pairs, (-1, 3)), loops])
    return {"file": edges, "format": "edges", "columns": [0, 1, 2]}


def _square(matrix: Any) -> Any:
    if len(np.shape(matrix)) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"the matrix must be square, not {np.shape(matrix)}")
    return matrix.astype(float).tocsr() if hasattr(matrix, "tocoo") else matrix.astype(float)


def _above_diagonal(matrix: Any) -> npt.NDArray[np.float64]:
    entries = matrix.tocoo()
    above = entries.row < entries.col
    return np.column_stack([entries.row[above], entries.col[above], entries.data[above]])


def _affinities(matrix: Any) -> dict[str, Any]:
    given = _square(matrix)
    if (abs(given - given.T) > 1e-5 * (abs(given) + abs(given.T))).nnz:
        warn("the matrix is not symmetric, so each pair's entries were averaged")
    return edge_keys(_above_diagonal(given / 2 + given.T / 2), given.diagonal())


def _less(matrix: Any, threshold: Any) -> Any:
    """Off the diagonal, and with stored zeros, before an entry is averaged with a missing one."""
    if not isinstance(threshold, Real) or not math.isfinite(threshold):
        raise InputError(f"threshold must be a finite number, not {threshold!r}")
    entries = _square(matrix).tocoo(copy=True)
    entries.data[entries.row != entries.col] -= float(threshold)
    return entries


def _quadratic_terms(matrix: Any) -> dict[str, Any]:
    given = _square(matrix)
    return edge_keys(_above_diagonal(given + given.T), given.diagonal())


def spin_terms(couplings: Any, fields: npt.ArrayLike | None) -> dict[str, Any]:
    """The fields take the place of the diagonal, which adds only a constant to the energy."""
    given = _square(couplings)
    diagonal = np.zeros(given.shape[0]) if fields is None else np.asarray(fields, float)
    if diagonal.shape != given.shape[:1]:
        raise InputError(f"expected {given.shape[0]} fields, not the shape {diagonal.shape}")
    for index in np.flatnonzero(~np.isfinite(diagonal)):
        raise InputError(f"fields[{index}] is {diagonal[index]}, and must be finite")
    if hasattr(given, "tocoo"):
        return edge_keys(_above_diagonal(given + given.T), diagonal)
    np.fill_diagonal(given, diagonal)
    return {"file": given}


def is_network(value: Any) -> bool:
    return hasattr(value, "is_multigraph")


def _network(graph: Any, weight: str | None) -> dict[str, Any]:
    """Its nodes keep their order. All edges between two nodes are added, in either direction."""
    warn_of_losses(graph, weight, any(weight in edge[2] for edge in graph.edges(data=True)))
    number = {node: index for index, node in enumerate(graph)}
    edges = [
        (*sorted((number[a], number[b])), finite_weight(a, b, attributes.get(weight, 1)))
        for a, b, attributes in graph.edges(data=True)
    ]
    return edge_keys(edges, np.zeros(len(number)))


_SPELLINGS = {
    "ldpc": _parity_checks,
    "syndrome": _parity_checks,
    "matrix": _affinities,
    "qubo": _quadratic_terms,
}


def listed(kind: str, keys: dict[str, Any]) -> dict[str, Any]:
    """The keys, with a sparse `file` spelt out. A graph's `weight` is an attribute of its edges."""
    file = keys.get("file")
    if kind in ("matrix", "qubo") and is_network(file):
        return keys | _network(file, keys.get("weight", "weight")) | {"weight": None}
    if kind == "matrix" and hasattr(file, "tocoo") and keys.get("threshold") is not None:
        return keys | _affinities(_less(file, keys["threshold"])) | {"threshold": None}
    return keys | _SPELLINGS[kind](file) if kind in _SPELLINGS and hasattr(file, "tocoo") else keys
