"""The CLM on weights of very different size, on ties, and at its local optimum."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import settle
from conftest import solve


def planted(rng, size, groups, density, flipped):
    truth = np.arange(size) % groups
    signs = np.where((truth[:, None] == truth) != (rng.random((size, size)) < flipped), 1.0, -1.0)
    upper = np.triu(signs * (rng.random((size, size)) < density), 1)
    return upper + upper.T, truth


def objective(f, labels):
    return np.triu(f * (labels[:, None] == labels), 1).sum()


def model_of(f, layers, sparse):
    if not sparse:
        return settle.Model("matrix", file=f, layers=layers)
    edges = np.column_stack(scipy.sparse.find(np.triu(f)))
    return settle.Model("matrix", file=edges, format="edges", layers=layers)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("weight", [20, 100, 1e4, 1e9])
@pytest.mark.parametrize("count", [1, 30])
def test_a_few_heavy_constraints_do_not_hide_the_rest(sparse, weight, count):
    """The constraints agree with the planted groups, so those are worth at least their Q."""
    rng = np.random.default_rng(count)
    f, truth = planted(rng, 400, 4, 0.1, 0.12)
    for a, b in (rng.choice(400, 2, replace=False) for _ in range(count)):
        f[a, b] = f[b, a] = weight if truth[a] == truth[b] else -weight
    result = solve(model_of(f, 4, sparse))
    assert result.objective == objective(f, result.labels) >= objective(f, truth)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("heavy", [100, 500])
def test_parts_in_other_units_are_each_grouped(sparse, heavy):
    rng = np.random.default_rng(1)
    parts = [planted(rng, size, 3, 40 / size, 0.15) for size in (heavy, 600 - heavy)]
    f = scipy.linalg.block_diag(1e6 * parts[0][0], parts[1][0])
    labels = np.split(solve(model_of(f, 3, sparse)).labels, [heavy])
    for (part, truth), found in zip(parts, labels, strict=True):
        assert objective(part, found) >= objective(part, truth)


def test_a_chain_of_must_links_moves_as_one():
    f, truth = planted(np.random.default_rng(2), 120, 3, 1, 0.1)
    chain = [0, 3, 6, 9, 12, 15, 1, 4, 7]
    f[chain[:-1], chain[1:]] = f[chain[1:], chain[:-1]] = 1e7
    truth[chain] = 0
    assert solve(model_of(f, 3, False)).objective >= objective(f, truth)


@pytest.mark.parametrize("method", ["sclm", "aclm"])
def test_the_papers_methods_say_when_weights_are_uneven(method):
    f, _ = planted(np.random.default_rng(3), 24, 3, 1, 0)
    assert "differ" not in solve(model_of(f, 3, False), method=method).warned
    f[0, 1] = f[1, 0] = -1e5
    assert "differ greatly" in solve(model_of(f, 3, False), method=method, max_iterations=50).warned


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("method", ["anneal", "sclm", "aclm"])
def test_a_tie_does_not_join_what_nothing_connects(sparse, method):
    f = np.kron(np.eye(5), 1 - np.eye(4))
    for seed in range(4):
        result = solve(model_of(f, 6, sparse), method=method, seed=seed)
        assert result.labels.tolist() == np.arange(5).repeat(4).tolist()


@pytest.mark.parametrize("layers, offset", [(2, 0), (3, 0), (6, -0.002), (4, 0.001)])
def test_no_single_move_improves_the_answer(layers, offset):
    rng = np.random.default_rng(layers)
    f = np.triu((rng.random((2000, 2000)) < 0.0025) * rng.choice([-1, -1, 1], (2000, 2000)), 1)
    edges = np.vstack([np.column_stack(scipy.sparse.find(f)), [1999, 1999, 0]])
    model = settle.Model("matrix", file=edges, format="edges", layers=layers, offset=offset)
    f = f + f.T + offset * (1 - np.eye(2000))
    for seed in range(3):
        result = solve(model, seed=seed)
        support = f @ np.eye(layers)[result.labels]
        assert (support.max(axis=1) <= support[np.arange(2000), result.labels] + 1e-6).all()
        assert result.objective == pytest.approx(objective(f, result.labels))
