"""Groups in a matrix or graph, and QUBOs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, TypeVar, overload

import numpy as np
import numpy.typing as npt

from ._generated import GroupingKeys
from ._graphs import (
    Edges,
    aligned,
    igraph_edges,
    is_table,
    is_terms,
    listed_edges,
    matrix_nodes,
    terms,
)
from ._help import adds_help
from ._hints import DataFrame, File, IGraph, Integer, Labels, Matrix, Unpack, file_or_array, is_file
from ._library import InputError
from ._model import Model
from ._solver import array_of
from ._sparse import edge_keys, is_network, spin_terms

Node = TypeVar("Node")
Pairs = Mapping[tuple[Node, Node], float]
EdgeList = list[tuple[Node, Node]] | list[tuple[Node, Node, Any]]
Fixed = Mapping[Any, int] | npt.ArrayLike | File | None
Fields = Mapping[Any, float] | npt.ArrayLike | None
Layers = Integer | Literal["auto", "any"] | None
lists_keys = adds_help(GroupingKeys.__doc__)


class _GraphKeys(GroupingKeys, total=False):
    threshold: float | None
    scale: float
    offset: float | Literal["mean"]
    fixed: Fixed
    weight: str | None
    encoding: str | None


class GroupKeys(_GraphKeys, total=False):
    objective: Literal["affinity", "modularity"] | None
    resolution: float | None


class CommunityKeys(_GraphKeys, total=False):
    layers: Layers


def _as_matrix(given: Any) -> Any:
    if hasattr(given, "vartype"):
        raise InputError("a model from dimod goes to settle.dimod.Sampler().sample")
    is_ready = is_file(given) or hasattr(given, "tocoo") or is_network(given)
    return given if is_ready else np.asarray(aligned(given) if is_table(given) else given)


def _nodes(graph: Any) -> list[Any]:
    if is_file(graph):
        raise InputError("this needs a NetworkX graph or a matrix, not a file; see settle.group")
    if isinstance(graph, Edges):
        return graph.nodes
    if is_table(graph):
        return matrix_nodes(graph)
    return list(graph if is_network(graph) else range(next(iter(np.shape(graph)), 0)))


def _file_keys(given: Any) -> dict[str, Any]:
    if isinstance(given, Edges):
        return edge_keys(given.rows, np.zeros(len(given.nodes)))
    return {"file": _as_matrix(given)}


def _by_node(given: Edges, labels: Labels) -> dict[Any, int]:
    return dict(zip(given.nodes, labels.tolist(), strict=True))


def _fixed_groups(graph: Any, fixed: Fixed) -> Any:
    if not isinstance(fixed, Mapping):
        return file_or_array(fixed)
    groups = dict.fromkeys(_nodes(graph), -1)
    for node in fixed.keys() - groups.keys():
        raise InputError(f"fixed: there is no node {node!r}")
    for node, label in fixed.items():
        if isinstance(label, str):
            raise InputError(f"fixed: the group of {node!r} must be a number, not {label!r}")
    return np.array(list((groups | dict(fixed)).values()))


@overload
def group(
    affinity: Pairs[Node] | EdgeList[Node], layers: Layers = None, **keys: Unpack[GroupKeys]
) -> dict[Node, int]: ...
@overload
def group(
    affinity: DataFrame, layers: Layers = None, **keys: Unpack[GroupKeys]
) -> Labels | dict[Any, int]: ...
@overload
def group(
    affinity: Matrix | IGraph, layers: Layers = None, **keys: Unpack[GroupKeys]
) -> Labels: ...
@lists_keys
def group(
    affinity: Any,
    layers: Layers = None,
    *,
    threshold: float | None = None,
    scale: float = 1.0,
    offset: float | Literal["mean"] = 0.0,
    objective: Literal["affinity", "modularity"] | None = None,
    resolution: float | None = None,
    fixed: Fixed = None,
    weight: str | None = "weight",
    encoding: str | None = None,
    **keys: Unpack[GroupingKeys],
) -> Labels | dict[Any, int]:
    """Groups by attraction and repulsion: a matrix, a NetworkX or igraph graph, or edges.

    The answer is an array; or for a table, list or dict of edges, a dict by node.
    The number of groups is found, unless `layers` bounds it. An edge whose weight is below
    `threshold` repels, and a pair with no edge stays neutral.
    `fixed` has the groups that are known, by node. `weight` is an attribute or column of the edges.
    """
    edges = listed_edges(affinity, weight)
    given = edges or igraph_edges(affinity, weight) or affinity
    model = Model(
        "matrix",
        **_file_keys(given),
        layers=layers,
        threshold=threshold,
        scale=scale,
        offset=offset,
        objective=objective,
        resolution=resolution,
        fixed=_fixed_groups(given, fixed),
        encoding=encoding,
        weight=weight if is_network(given) else None,
    )
    labels = array_of(model, "labels", keys)
    return _by_node(edges, labels) if edges else labels


@lists_keys
def communities(
    graph: Any, resolution: float = 1.0, **keys: Unpack[CommunityKeys]
) -> list[set[Any]]:
    """The sets of nodes that give the highest modularity found. `keys` are as for `group`."""
    labels = group(graph, objective="modularity", resolution=resolution, **keys)
    if not isinstance(labels, dict):
        nodes = range(len(labels)) if hasattr(graph, "vcount") else _nodes(graph)
        labels = dict(zip(nodes, labels.tolist(), strict=True))
    members: dict[int, set[Any]] = {label: set() for label in sorted(set(labels.values()))}
    for node, label in labels.items():
        members[label].add(node)
    return list(members.values())


def _lowest(
    given: Edges, variables: Literal["bits", "spins"], keys: Mapping[str, Any]
) -> dict[Any, int]:
    if not given.nodes:
        return {}
    model = Model("qubo", variables=variables, **_file_keys(given))
    return _by_node(given, array_of(model, "labels", keys))


@overload
def qubo(matrix: Pairs[Node], **keys: Unpack[GroupingKeys]) -> dict[Node, int]: ...
@overload
def qubo(
    matrix: Matrix, *, encoding: str | None = None, **keys: Unpack[GroupingKeys]
) -> Labels: ...
@lists_keys
def qubo(
    matrix: Any, *, encoding: str | None = None, **keys: Unpack[GroupingKeys]
) -> Labels | dict[Any, int]:
    """The bits x with the lowest x'Qx found: an array, or a dict if Q is a dict by pairs."""
    if is_terms(matrix):
        return _lowest(terms(matrix, {}), "bits", keys)
    return array_of(Model("qubo", file=_as_matrix(matrix), encoding=encoding), "labels", keys)


def _by_name(fields: Any) -> dict[Any, Any]:
    if hasattr(fields, "items"):
        return dict(fields.items())
    return dict(enumerate(() if fields is None else fields))


def _spins_by_name(
    couplings: Any, fields: dict[Any, Any], keys: Mapping[str, Any]
) -> dict[Any, int]:
    """A spin's coupling to itself adds only a constant."""
    is_swapped = any(isinstance(k, tuple) and k and set(k) <= couplings.keys() for k in fields)
    if is_swapped:
        raise InputError("settle.ising takes the couplings first, and then the fields")
    pairs = {
        key: 0 if isinstance(key, tuple) and len(set(key)) == 1 else value
        for key, value in couplings.items()
    }
    return _lowest(terms(pairs, fields), "spins", keys)


def _in_order(fields: Any, nodes: list[Any]) -> Any:
    """A Series that pandas has only numbered goes by place."""
    named = _by_name(fields)
    if not isinstance(fields, Mapping) and list(named) == list(range(len(named))):
        return fields
    for node in named.keys() - set(nodes):
        raise InputError(f"fields: there is no spin {node!r}")
    return [named.get(node, 0) for node in nodes]


@overload
def ising(
    couplings: Pairs[Node], fields: Fields = None, **keys: Unpack[GroupingKeys]
) -> dict[Node, int]: ...
@overload
def ising(couplings: Matrix, fields: Fields = None, **keys: Unpack[GroupingKeys]) -> Labels: ...
@lists_keys
def ising(
    couplings: Any, fields: Any = None, **keys: Unpack[GroupingKeys]
) -> Labels | dict[Any, int]:
    """The spins s, each -1 or 1, with the lowest s'Js + h's found; a dict if J is one."""
    if is_terms(couplings):
        return _spins_by_name(couplings, _by_name(fields), keys)
    if isinstance(fields, Mapping) or (hasattr(fields, "items") and is_table(couplings)):
        fields = _in_order(fields, _nodes(couplings))
    given = spin_terms(_as_matrix(couplings), fields)
    return array_of(Model("qubo", variables="spins", **given), "labels", keys)
