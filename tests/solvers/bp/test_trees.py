"""Seeded trees, large enough for errors to add up, against two passes in double precision."""

import functools

import numpy as np
import pytest
import settle
from conftest import SCHEDULES, solve

LOG_1E300 = 300 * np.log(10)
SHAPES = {
    "chain": lambda rng, v: v - 1,
    "star": lambda rng, v: 0,
    "bush": lambda rng, v: rng.integers(v),
    "vine": lambda rng, v: max(0, v - rng.integers(1, 4)),
    "forest": lambda rng, v: v - 1 if rng.random() < 0.99 else None,
}


def ordinary(rng, states):
    return rng.uniform(-2, 2, states), rng.uniform(-2, 2, (states, states))


def extreme(rng, states):
    return (rng.uniform(-LOG_1E300, LOG_1E300, shape) for shape in (states, (states, states)))


def strong(rng, states):
    return rng.uniform(-90, 90, states), 200 * np.eye(states)[rng.permutation(states)]


def tied(rng, states):
    """Hard constraints, along which evidence adds up without loss."""
    return rng.normal(0, 2, states), np.where(np.eye(states)[rng.permutation(states)], 0, -np.inf)


def holes(rng, states):
    """State 0 stays possible, so that there is an answer."""
    unary, table = rng.uniform(-30, 30, states), rng.uniform(-30, 30, (states, states))
    unary[1:][rng.random(states - 1) < 0.01] = -np.inf
    table.flat[1 + np.flatnonzero(rng.random(states**2 - 1) < 0.3)] = -np.inf
    return unary, table


def faint(rng, states):
    """Fields far below the tolerance, all one way."""
    return np.arange(states) * rng.uniform(0, 1e-4), 12 * np.eye(states)


class Tree:
    def __init__(self, shape, potentials, size, seed):
        rng = np.random.default_rng([seed, size, *map(ord, shape + potentials.__name__)])
        self.states = 2 + seed % 3
        self.parents = [None] + [SHAPES[shape](rng, v) for v in range(1, size)]
        self.unaries, self.tables = zip(
            *(potentials(rng, self.states) for _ in range(size)), strict=True
        )
        self.names = rng.permutation(size)

    def children(self):
        return [(v, parent) for v, parent in enumerate(self.parents) if parent is not None]

    def model(self, with_loop=False):
        """The loop is a component of its own, and keeps the model from being a forest."""
        size = len(self.names)
        factors = [([self.names[v]], np.exp(unary)) for v, unary in enumerate(self.unaries)]
        factors += [(self.names[[p, v]], np.exp(self.tables[v])) for v, p in self.children()]
        factors += [([size, size + 1], np.full((2, 2), 0.5))] * 2 * with_loop
        return settle.Model.from_factors([self.states] * size + [2, 2] * with_loop, factors)

    def inward(self, combine):
        """Each variable's unary plus its children's messages, those messages, and the total."""
        below, sent = np.array(self.unaries), {}
        for v, parent in reversed(self.children()):
            sent[v] = combine.reduce(self.tables[v] + below[v], axis=1)
            below[parent] += sent[v]
        roots = [v for v, parent in enumerate(self.parents) if parent is None]
        return below, sent, combine.reduce(below[roots], axis=1).sum()

    def exact(self):
        """p(child) is the sum of p(parent) p(child | parent)."""
        below, sent, log_z = self.inward(np.logaddexp)
        marginals = np.exp(below - np.logaddexp.reduce(below, axis=1, keepdims=True))
        for v, parent in self.children():
            possible = np.isfinite(sent[v])
            given = np.exp(self.tables[v][possible] + below[v] - sent[v][possible, None])
            marginals[v] = marginals[parent][possible] @ given
        return marginals, log_z / np.log(10)


@pytest.mark.parametrize("potentials", [ordinary, extreme, strong, tied, holes, faint])
@pytest.mark.parametrize("shape", SHAPES)
def test_auto_is_exact(shape, potentials):
    for seed, size in enumerate((10_000, 1000, 100)):
        tree = Tree(shape, potentials, size, seed)
        model, (marginals, log10_z) = tree.model(), tree.exact()
        result = solve(model, "bp")
        assert (result.status, result.iterations, result.warned) == ("converged", 1, "")
        assert np.abs(result.marginals[tree.names] - marginals).max() <= 1e-5
        assert result.log10_z == pytest.approx(log10_z, rel=1e-9)
        best = tree.inward(np.maximum)[2] / np.log(10)
        assert solve(model, "bp", task="map").log10_score == pytest.approx(best, rel=1e-9)


@functools.cache
def trees_of(potentials, with_loop):
    """Each with its model and its marginals, which take longer to make than BP takes."""
    trees = [
        Tree(shape, potentials, size, seed)
        for shape in SHAPES
        for seed, size in enumerate((300, 40, 6))
    ] + [Tree("bush", potentials, 10_000, 0)]
    return [(tree, tree.model(with_loop), tree.exact()[0]) for tree in trees]


@pytest.mark.parametrize("with_loop", [False, True], ids=["alone", "beside a loop"])
@pytest.mark.parametrize("potentials", [extreme, strong, tied, holes])
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_no_schedule_converges_to_a_wrong_answer(schedule, potentials, with_loop):
    """Beside a loop there is no exact answer to compare with, so the checks must hold alone."""
    trees, converged = trees_of(potentials, with_loop), 0
    for tree, model, marginals in trees:
        result = solve(model, schedule=schedule, max_iterations=5000)
        if result.status == "converged":
            converged += 1
            found = result.marginals[tree.names, : tree.states]
            assert np.abs(found - marginals).max() <= (2e-3 if with_loop else 1e-3)
    assert converged > len(trees) / 2


@pytest.mark.parametrize("shape", ["chain", "star"])
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_changes_below_the_tolerance_do_not_add_up(schedule, shape):
    tree = Tree(shape, faint, 600, 0)
    for with_loop in (False, True):
        result = solve(tree.model(with_loop), schedule=schedule)
        assert result.status == "converged"
        assert np.abs(result.marginals[tree.names] - tree.exact()[0]).max() <= 1e-3
