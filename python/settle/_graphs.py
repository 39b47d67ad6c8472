"""Graphs whose nodes have names: pandas' tables, igraph's graphs, and lists and dicts of edges."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple, SupportsFloat

import numpy as np
import numpy.typing as npt

from ._library import InputError, warn

_ENDS = ("source", "target"), ("from", "to")


class Edges(NamedTuple):
    nodes: list[Any]
    rows: npt.NDArray[np.float64]  # the places of two nodes, and a weight


def _is_missing(node: Any) -> bool:
    is_fraction = isinstance(node, Real) and not float(node).is_integer()  # as NaN is
    return node is None or is_fraction or type(node).__name__ == "NAType"


def finite_weight(a: Any, b: Any, value: Any) -> float:
    if not isinstance(value, SupportsFloat) or not math.isfinite(value):
        raise InputError(f"the edge from {a!r} to {b!r} has the weight {value!r}")
    return float(value)


def warn_of_losses(graph: Any, weight: str | None, is_weighted: bool) -> None:
    """For a graph of NetworkX or igraph."""
    if graph.is_directed():
        warn("the graph is directed, and the edges of each pair were added")
    if weight not in ("weight", None) and not is_weighted:
        warn(f"no edge has the attribute {weight!r}, so each has the weight 1")


def _numbered(edges: Iterable[tuple[Any, Any, Any]], nodes: Iterable[Any] = ()) -> Edges:
    place = {node: index for index, node in enumerate(nodes)}
    rows = []
    for a, b, value in edges:
        ends = place.setdefault(a, len(place)), place.setdefault(b, len(place))
        rows.append((*ends, finite_weight(a, b, value)))
    for node in filter(_is_missing, place):
        raise InputError(f"an edge ends in {node!r}, which is no name or whole number")
    return Edges(list(place), np.array(rows, float).reshape(-1, 3))


def is_table(given: Any) -> bool:
    return len(getattr(given, "axes", ())) == 2


def _named_ends(table: Any) -> list[Any]:
    called = {str(column).lower(): column for column in table.columns}
    return next(([called[a], called[b]] for a, b in _ENDS if a in called and b in called), [])


def _has_same_labels(table: Any) -> bool:
    """As text, since a CSV file's headings are read as that and its index as numbers."""
    rows, columns = ({str(label) for label in axis} for axis in table.axes)
    return rows == columns and table.shape == (len(rows), len(rows))


def aligned(table: Any) -> Any:
    """A matrix's columns in the order of its rows, if their labels say what that is."""
    if not _has_same_labels(table):
        if _named_ends(table):
            raise InputError("this table lists pairs; give them as a dict {(a, b): value}")
        return table
    place = {str(label): index for index, label in enumerate(table.columns)}
    return table.iloc[:, [place[str(label)] for label in table.index]]


def matrix_nodes(table: Any) -> list[Any]:
    is_counted = list(table.index) == list(range(len(table)))
    return list(table.columns if is_counted and not _has_same_labels(table) else table.index)


def _is_square(values: npt.NDArray[Any]) -> bool:
    """Two or three edges between numbered nodes make a square too, but seldom a plain one."""
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        return False
    if not all(isinstance(value, Real | np.bool_) for value in values[0]):
        return False
    numbers = values.astype(float)
    ends = numbers[:, :2]
    could_be_edges = ((ends >= 0) & (ends % 1 == 0)).all() and (ends[:, 0] != ends[:, -1]).all()
    is_plain = np.allclose(numbers, numbers.T) and len(set(numbers.diagonal())) <= 1
    if len(values) <= 3 and could_be_edges and not is_plain:
        raise InputError(
            "this could be a matrix or a list of edges; give a matrix as a NumPy array, or edges "
            "as a table with the columns source and target"
        )
    return True


def _lists_edges(table: Any, weight: str | None) -> bool:
    if _has_same_labels(table) and list(table.columns) != list(range(len(table))):
        return False
    return bool(_named_ends(table)) or weight in table.columns or not _is_square(table.to_numpy())


def _weight_column(table: Any, weight: str | None) -> Any:
    if weight is None or weight in table.columns:
        return weight
    if weight != "weight":
        raise InputError(f"the table has no column {weight!r}, only {list(table.columns)}")
    return 2 if list(table.columns) == [0, 1, 2] else "Weight" if "Weight" in table else None


def _table_edges(table: Any, weight: str | None) -> Edges:
    column = _weight_column(table, weight)
    others = [each for each in table.columns if each != column]
    ends = _named_ends(table) or others[:2]
    rest = [each for each in others if each not in ends]
    if len(ends) < 2 or (len(rest) > (column is None) and not _named_ends(table)):
        raise InputError(
            f"a table of the shape {table.shape} is no square matrix; if it lists edges, call "
            "the columns of their nodes source and target"
        )
    for each in rest if weight and column is None else ():
        if table[each].dtype.kind in "iuf":
            raise InputError(f"if {each!r} is the weight, pass weight={each!r}; or weight=None")
    values = [1] * len(table) if column is None else table[column].tolist()
    return _numbered(zip(table[ends[0]].tolist(), table[ends[1]].tolist(), values, strict=True))


def _listed_edge(edge: tuple[Any, ...], weight: str | None) -> tuple[Any, Any, Any]:
    if len(edge) not in (2, 3):
        raise InputError(f"expected a square matrix, or edges (a, b, weight), not {edge!r:.80}")
    value = edge[2] if len(edge) == 3 and weight else 1
    return edge[0], edge[1], value.get(weight, 1) if isinstance(value, Mapping) else value


def _is_list_of_edges(given: Any) -> bool:
    if not isinstance(given, list) or {type(row) for row in given} != {tuple}:
        return False
    return any(len(row) != len(given) for row in given) or not _is_square(np.array(given, object))


def listed_edges(given: Any, weight: str | None) -> Edges | None:
    """None unless it is a table, list or dict of edges. They combine as those of a file do."""
    if is_table(given):
        return _table_edges(given, weight) if _lists_edges(given, weight) else None
    if is_terms(given):
        return terms(given, {})
    is_list = _is_list_of_edges(given)
    return _numbered(_listed_edge(edge, weight) for edge in given) if is_list else None


def igraph_edges(graph: Any, weight: str | None) -> Edges | None:
    """None unless it is igraph's. As in NetworkX's graphs, all edges of a pair add up."""
    if not hasattr(graph, "get_edgelist"):
        return None
    is_weighted = weight in graph.es.attributes()
    warn_of_losses(graph, weight, is_weighted)
    values = graph.es[weight] if is_weighted else [1] * graph.ecount()
    pairs = zip(graph.get_edgelist(), values, strict=True)
    return _numbered(((min(p), max(p), value) for p, value in pairs), range(graph.vcount()))


def is_terms(given: Any) -> bool:
    return isinstance(given, Mapping) and not hasattr(given, "tocoo")


def terms(pairs: Mapping[Any, Any], linear: Mapping[Any, Any]) -> Edges:
    """As dimod has them. The linear terms become loops, and numbered variables go in order."""
    for key in pairs:
        if not isinstance(key, tuple) or len(key) != 2:
            raise InputError(f"the keys of the first dict must be pairs (a, b), not {key!r}")
    listed = [(a, b, value) for (a, b), value in pairs.items()]
    listed += [(a, a, value) for a, value in linear.items()]
    names = {name for a, b, _ in listed for name in (a, b)}
    are_numbers = all(isinstance(name, Integral) for name in names)
    return _numbered(listed, sorted(names) if are_numbers else ())
