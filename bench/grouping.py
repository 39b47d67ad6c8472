"""Communities, cuts and QUBOs, beside leidenalg and dwave-samplers."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import settle
from measure import Row, public, versus

SEEDS = range(5)
EFFORT = 0.1


def lfr_graph(nodes: int, mixing: float) -> Any:
    """Of mean degree about 25, with communities of 20 to 1,000."""
    import networkx as nx

    keys = {"average_degree": 20, "max_degree": 50, "min_community": 20, "max_community": 1000}
    graph = nx.LFR_benchmark_graph(nodes, 2.5, 1.5, mixing, seed=1, **keys)
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    return graph


def over_seeds(work: Callable[[int], Any], seeds: range) -> tuple[list[float], list[Any]]:
    """The seconds that it takes, and what it gives."""
    seconds, found = [], []
    for seed in seeds:
        began = time.perf_counter()
        found.append(work(seed))
        seconds.append(time.perf_counter() - began)
    return seconds, found


def modularity_row(name: str, graph: Any) -> Row:
    """From a graph in memory to labels, each with its defaults. igraph scores both."""
    import igraph
    import leidenalg
    import networkx as nx

    matrix, twin = nx.to_scipy_sparse_array(graph), igraph.Graph.from_networkx(graph)

    def ours(seed: int = 1) -> list[int]:
        return list(settle.group(matrix, objective="modularity", seed=seed))

    theirs = partial(leidenalg.find_partition, twin, leidenalg.ModularityVertexPartition)
    seeds = SEEDS if len(graph) < 10**4 else range(1)
    ours()
    seconds, found = over_seeds(ours, seeds)
    peer_seconds, peer_found = over_seeds(lambda seed: theirs(seed=seed).membership, seeds)
    q, peer_q = (np.mean(list(map(twin.modularity, each))) for each in (found, peer_found))
    return versus(f"{name} / leidenalg", seconds, peer_seconds, q=q, peer_q=peer_q)


def communities(_scratch: Path) -> Iterator[Row]:
    import igraph

    for name in ("football", "polbooks"):
        read = igraph.Graph.Read_GML(str(public(f"graphs/{name}.gml")))
        yield modularity_row(name, read.simplify().to_networkx())
    for nodes in (5000, 100_000):
        for mixing in (0.3, 0.5):
            yield modularity_row(f"LFR {nodes}, mixing {mixing}", lfr_graph(nodes, mixing))


def signed_communities(_scratch: Path) -> Iterator[Row]:
    """A pair's weight is the sum of its ratings. Leiden's objective is its CPM at resolution 0."""
    import igraph
    import leidenalg
    from scipy.sparse import coo_array, triu

    ratings = np.nan_to_num(np.genfromtxt(public("graphs/bitcoin_otc.csv"), delimiter=","))
    ends = np.unique(ratings[:, :2], return_inverse=True)[1].reshape(-1, 2)
    one_way = coo_array((ratings[:, 2], ends.T), shape=(ends.max() + 1,) * 2)
    f = one_way + one_way.T
    pairs = triu(f, 1)
    twin = igraph.Graph(f.shape[0], np.c_[pairs.row, pairs.col].tolist())
    keys = {"weights": pairs.data.tolist(), "resolution_parameter": 0}
    theirs = partial(leidenalg.find_partition, twin, leidenalg.CPMVertexPartition, **keys)
    seconds, found = over_seeds(lambda seed: settle.group(f, "any", seed=seed), SEEDS)
    peer_seconds, peer_found = over_seeds(lambda seed: theirs(seed=seed).membership, SEEDS)
    q, peer_q = (
        np.mean([pairs.data @ (x[pairs.row] == x[pairs.col]) for x in np.array(each)])
        for each in (found, peer_found)
    )
    yield versus("Bitcoin OTC / leidenalg", seconds, peer_seconds, q=q, peer_q=peer_q)


def annealing_row(name: str, bqm: Any, score: Callable[[float], float] = float) -> Row:
    """The peer has our CPU time, as 1, 10 or 100 reads, and its best mean of the three counts."""
    from dwave.samplers import SimulatedAnnealingSampler
    from settle.dimod import Sampler

    def run(sampler: Any, seeds: range = SEEDS, **keys: Any) -> tuple[float, float]:
        began = time.process_time()
        energies = [sampler.sample(bqm, seed=seed, **keys).first.energy for seed in seeds]
        return float(np.mean(energies)), (time.process_time() - began) / len(seeds)

    run(Sampler(), range(1), effort=EFFORT)
    energy, seconds = run(Sampler(), effort=EFFORT)
    peer = partial(run, SimulatedAnnealingSampler())
    fixed, longer = (peer(range(1), num_sweeps=count)[1] for count in (1, 10_001))
    sweeps = max(seconds - fixed, seconds / 2) / (longer - fixed) * 10_000
    peer_energy, peer_seconds = min(
        peer(num_reads=reads, num_sweeps=round(sweeps / reads)) for reads in (1, 10, 100)
    )
    return versus(name, [seconds], [peer_seconds], q=score(energy), peer_q=score(peer_energy))


def max_cut(_scratch: Path) -> Iterator[Row]:
    """Its q is the percentage of the best known cut."""
    import dimod

    for line in public("gset/best_known.csv").read_text().split()[1:]:
        name, best = line.split(",")
        edges = np.loadtxt(public(f"gset/{name}.txt"), skiprows=1, dtype=int)
        bqm = dimod.BQM({}, {(a, b): w for a, b, w in edges.tolist()}, -edges[:, 2].sum(), "SPIN")
        yield annealing_row(f"{name} / dwave-samplers", bqm, partial(np.multiply, -50 / int(best)))


def qubos(_scratch: Path) -> Iterator[Row]:
    """As Beasley's: whole coefficients from -100 to 100."""
    import dimod

    for size, density in ((1000, 0.1), (2500, 0.1), (2500, 0.01), (1500, 1)):
        rng = np.random.default_rng(size)
        q = np.triu(rng.integers(-100, 101, (size, size)) * (rng.random((size, size)) < density))
        yield annealing_row(f"QUBO {size}, density {density} / the same", dimod.BQM(q, "BINARY"))
