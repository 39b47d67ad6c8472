"""The best assignment beside toulbar2 and graph cuts, and the cost of a volume."""

import sys
import time
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from math import ceil
from pathlib import Path
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import settle
from measure import Row, output_of, public, timed, versus

Array = npt.NDArray[Any]
Factors = list[tuple[Any, Array]]

PEAK_MEMORY = """
import re, numpy as np, settle
costs = 2 * np.random.default_rng(0).random((128, 128, 128, 4), dtype="f4")
settle.Solver(settle.Model("grid", file=costs), "bp", max_iterations=30).solve()
print(int(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1]) * 1024 / 1e6)
"""


def beside_toulbar2(path: Path, scratch: Path) -> Row:
    """Each of its three searches gets our time, in whole seconds, and its best counts."""
    evidence = [file for file in [Path(f"{path}.evid")] if file.exists()]
    model = settle.Model("model", file=path, evidence=evidence[0] if evidence else None)
    ours = settle.Solver(model, "auto", task="map").solve()
    seconds, scores = ours.values["seconds.solve"], [-np.inf]
    for search in ([], ["-A"], ["-vns"]):
        solution = scratch / (path.stem + "".join(search))
        output_of("toulbar2", path, *evidence, f"-timer={ceil(seconds)}", f"-w={solution}", *search)
        if solution.exists() and solution.stat().st_size:
            states = dict(enumerate(map(int, solution.read_text().split()[-len(model) :])))
            scores.append(settle.Solver(model, "exact", task="pr").solve(evidence=states).log10_z)
    return {
        "name": f"{path.stem} / toulbar2",
        "s": seconds,
        "score": ours.log10_score,
        "peer_score": max(scores),
        "gap": ours.gap,
    }


def toulbar2(scratch: Path) -> Iterator[Row]:
    for folder in ("map_hard", "uai_map"):
        for path in sorted(public(folder).glob("*.uai")):
            yield beside_toulbar2(path, scratch)


def generated() -> Iterator[tuple[str, list[int], Factors]]:
    rng = np.random.default_rng(18)

    def scopes(variables: int, arity: int, count: int) -> list[Array]:
        return [rng.permutation(variables)[:arity] for _ in range(count)]

    def one_of(shape: list[int], weight: float) -> Array:
        table = np.ones(shape)
        table.flat[rng.integers(table.size)] = weight
        return table

    sites = np.arange(1000).reshape(10, 10, 10)
    bonds = [
        pair
        for axis in range(3)
        for pair in zip(sites.flat, np.roll(sites, 1, axis).flat, strict=True)
    ]
    yield "glass_3d", [2] * 1000, [(pair, np.exp(rng.normal() * np.eye(2))) for pair in bonds]
    yield (
        "dense",
        [6] * 50,
        [(pair, np.exp(rng.normal(size=(6, 6)))) for pair in combinations(range(50), 2)],
    )
    yield (
        "max_3_sat",
        [2] * 300,
        [(scope, one_of([2] * 3, rng.random())) for scope in scopes(300, 3, 1800)],
    )
    colours: Factors = [((v,), np.exp(rng.normal(size=4))) for v in range(300)]
    yield "colouring", [4] * 300, colours + [(pair, 1 - np.eye(4)) for pair in scopes(300, 2, 950)]


def unseen_models(scratch: Path) -> Iterator[Row]:
    for name, states, factors in generated():
        words = ["MARKOV", len(states), *states, len(factors)]
        words += [word for scope, _ in factors for word in (len(scope), *scope)]
        words += [word for _, table in factors for word in (table.size, *table.flat)]
        (scratch / f"{name}.uai").write_text("\n".join(map(str, words)) + "\n")
        yield beside_toulbar2(scratch / f"{name}.uai", scratch)


def scene(shape: tuple[int, ...], labels: int, noise: float) -> Array:
    """Smooth blobs, seen through noisy logits. Costs are whole, as gco needs."""
    from scipy.ndimage import gaussian_filter

    rng = np.random.default_rng(0)
    fields = [gaussian_filter(rng.normal(size=shape), 30 / len(shape)) for _ in range(labels)]
    logits = 2 * np.eye(labels)[np.argmax(fields, 0)] + noise * rng.normal(size=(*shape, labels))
    costs: Array = np.rint(100 * (logits.max(-1, keepdims=True) - logits)).astype(np.int32)
    return costs


def energy_of(costs: Array, weight: int, labels: Array) -> float:
    cuts = sum(np.count_nonzero(np.diff(labels, axis=axis)) for axis in range(labels.ndim))
    return float(np.take_along_axis(costs, labels[..., None].astype(int), -1).sum() + weight * cuts)


def beside_cuts(name: str, costs: Array, weight: int, peer: Any, count: int) -> Iterator[Row]:
    """Both are timed from arrays to labels."""
    found: dict[str, Array] = {}

    def ours(kind: Literal["auto", "cut"]) -> None:
        model = settle.Model("grid", file=costs, state_axis=-1, smoothness={"weight": weight})
        found[kind] = settle.map(model, kind=kind)

    theirs = timed(lambda: found.update(peer=peer()), count)
    for kind in ("auto", "cut"):
        times = timed(partial(ours, kind), count)
        excess = energy_of(costs, weight, found[kind]) - energy_of(costs, weight, found["peer"])
        yield versus(
            f"{costs.shape} by {kind} / {name}",
            times,
            theirs,
            energy=energy_of(costs, weight, found[kind]),
            above_peer=excess,
        )


def graph_cuts(_scratch: Path) -> Iterator[Row]:
    import maxflow

    def cut(costs: Array, weight: int) -> Any:
        graph = maxflow.Graph[int](costs[..., 0].size, (costs.ndim - 1) * costs[..., 0].size)
        nodes = graph.add_grid_nodes(costs.shape[:-1])
        forward = maxflow.vonNeumann_structure(costs.ndim - 1, directed=True)
        graph.add_grid_edges(nodes, weight, forward, symmetric=True)
        graph.add_grid_tedges(nodes, costs[..., 1], costs[..., 0])
        graph.maxflow()
        return graph.get_grid_segments(nodes)

    for shape, noise, weight in (
        ((375, 500), 2, 150),
        ((1000, 1000), 2, 150),
        ((104,) * 3, 2, 70),
        ((104,) * 3, 4, 200),
    ):
        costs = scene(shape, 2, noise)
        yield from beside_cuts("PyMaxflow", costs, weight, partial(cut, costs, weight), 5)


def expansion(_scratch: Path) -> Iterator[Row]:
    import gco

    def expand(costs: Array, weight: int) -> Any:
        shape, labels = costs.shape[:-1], costs.shape[-1]
        potts = weight * (1 - np.eye(labels, dtype=np.int32))
        if len(shape) == 2:
            return gco.cut_grid_graph_simple(costs, potts, n_iter=-1).reshape(shape)
        sites = np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
        edges = np.concatenate(
            [
                np.c_[np.delete(sites, -1, i).ravel(), np.delete(sites, 0, i).ravel()]
                for i in range(3)
            ]
        )
        ones = np.ones(len(edges), np.int32)
        return gco.cut_general_graph(
            edges, ones, costs.reshape(-1, labels), potts, down_weight_factor=1
        ).reshape(shape)

    for shape, labels, weight in ((375, 500), 21, 150), ((104,) * 3, 4, 70):
        costs = scene(shape, labels, 1.5)
        yield from beside_cuts("gco", costs, weight, partial(expand, costs, weight), 1)


def message_times(shape: tuple[int, ...], schedule: Literal["flood", "sweep"]) -> float:
    """Seconds for a message, from the iterations after the first few."""
    costs = 2 * np.random.default_rng(0).random((*shape, 4), dtype="f4")
    model = settle.Model("grid", file=costs, smoothness={"weight": 0.7})
    marks: list[tuple[int, float]] = []
    settle.Solver(model, schedule=schedule, tolerance=0, max_iterations=12).solve(
        progress=lambda iteration, *_: marks.append((iteration, time.perf_counter()))
    )
    (first, began), (last, ended) = marks[1], marks[-1]
    return (ended - began) / (last - first) / (2 * len(shape) * costs[..., 0].size)


def volumes(_scratch: Path) -> Iterator[Row]:
    for schedule in ("sweep", "flood"):
        pairs = [
            [message_times(shape, schedule) for shape in ((128,) * 3, (1024, 2048))]
            for _ in range(3)
        ]
        voxel, pixel = np.median(pairs, axis=0)
        yield {"name": f"a voxel's message, {schedule}", "ns": 1e9 * voxel, "pixels": voxel / pixel}
    yield {
        "name": "sum-product, 128^3 x 4",
        "peak_mb": float(output_of(sys.executable, "-c", PEAK_MEMORY)),
    }
