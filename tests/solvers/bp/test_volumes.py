"""Volumes and 8 neighbours, against factor graphs built here and against the general engine."""

import functools

import numpy as np
import pytest
import settle
from conftest import SCHEDULES, solve

STEPS = {
    6: {"deep": (1, 0, 0), "down": (0, 1, 0), "right": (0, 0, 1)},
    8: {"right": (0, 1), "down": (1, 0), "down_right": (1, 1), "down_left": (1, -1)},
}


def pairs_along(shape, step):
    for site in np.ndindex(*shape):
        other = np.add(site, step)
        if (other >= 0).all() and (other < shape).all():
            yield np.ravel_multi_index(site, shape), np.ravel_multi_index(other, shape)


def random_grid(shape, states, seed=0, spacing=None, table=None, strength=0.6):
    """The model as a grid, and as factors."""
    rng, neighbours = np.random.default_rng(seed), 6 if len(shape) == 3 else 8
    costs = 2 * rng.random((*shape, states))
    lengths = np.ones(len(shape)) if spacing is None else np.divide(spacing, min(spacing))
    smoothness = {"neighbours": neighbours, "table": table}
    table = 1 - np.eye(states) if table is None else table
    factors = [((v,), np.exp(-row)) for v, row in enumerate(costs.reshape(-1, states))]
    for name, step in STEPS[neighbours].items():
        weights = smoothness[name] = strength * rng.random(np.subtract(shape, np.abs(step)))
        for pair, weight in zip(pairs_along(shape, step), weights.flat, strict=True):
            factors.append((pair, np.exp(-weight / np.linalg.norm(lengths * step) * table)))
    grid = settle.Model("grid", file=costs, state_axis=-1, smoothness=smoothness, spacing=spacing)
    return grid, settle.Model.from_factors([states] * np.prod(shape), factors)


@pytest.mark.parametrize("shape", [(3, 4, 37), (4, 3, 2), (2, 1, 5), (5, 37), (4, 2)])
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_every_schedule_finds_the_fixed_point_of_the_same_factors(shape, schedule):
    table = np.random.default_rng(1).random((3, 3))
    grid, graph = random_grid(shape, 3, spacing=[2.5, 1, 0.5][: len(shape)], table=table)
    ours = solve(grid, schedule=schedule, tolerance=1e-6, save=["messages"])
    theirs = solve(graph, schedule="residual", tolerance=1e-7, save=["messages"])
    assert ours.status == "converged"
    assert ours.marginals.shape == (*shape, 3)
    assert np.abs(ours.marginals.reshape(-1, 3) - theirs.marginals).max() < 1e-4
    assert np.abs(ours.messages - theirs.messages).max() < 1e-4
    assert ours.log10_z == pytest.approx(theirs.log10_z, abs=1e-3)


@pytest.mark.parametrize("shape", [(3, 5, 35), (6, 35)])
@pytest.mark.parametrize(
    "keys", [{"schedule": "partition"}, {"schedule": "rnbp"}, {"schedule": "flood", "task": "map"}]
)
def test_the_steps_are_the_general_engines(shape, keys):
    grid, _ = random_grid(shape, 3)
    keys = {**keys, "tolerance": 0, "levels": 1, "max_iterations": 4, "save": ["messages"]}
    ours, general = solve(grid, **keys), solve(grid, engine="general", **keys)
    assert np.abs(ours.messages - general.messages).max() < 1e-5


@pytest.mark.parametrize("shape", [(12, 20, 40), (40, 70)])
def test_no_site_sleeps_through_a_change(shape):
    """One strong site's news must spread over a grid that starts at a fixed point."""
    costs = np.zeros((*shape, 3))
    costs[tuple(side // 2 for side in shape)] = 0, 9, 9
    smoothness = {"weight": 0.45 if len(shape) == 3 else 0.4, "neighbours": 12 - 2 * len(shape)}
    grid = settle.Model("grid", file=costs, state_axis=-1, smoothness=smoothness)
    flooded = solve(grid, schedule="flood", tolerance=1e-6).marginals
    for schedule in "auto", "sweep", "partition":
        result = solve(grid, schedule=schedule, tolerance=1e-6)
        assert result.status == "converged"
        assert np.abs(result.marginals - flooded).max() < 1e-4


@pytest.mark.parametrize("shape", [(2, 2, 3), (3, 4)])
@pytest.mark.parametrize("kind", ["exact", "regions", "gibbs"])
def test_the_other_solvers_take_them(shape, kind):
    grid, graph = random_grid(shape, 2)
    ours = solve(grid, kind, effort=0.05).marginals
    assert np.abs(ours.reshape(-1, 2) - solve(graph, "exact").marginals).max() < 5e-3


@pytest.mark.parametrize("shape", [(20, 18, 21), (40, 37)])
def test_a_coarse_start_and_the_labels_follow_the_neighbours(shape):
    grid, graph = random_grid(shape, 3, strength=0.25)
    ours = solve(grid, task="map", levels=3, max_iterations=200)
    theirs = solve(grid, task="map", engine="general", max_iterations=200)
    labels = dict(enumerate(ours.labels.flat))
    graph.set_evidence(labels)
    assert solve(graph, "exact", task="pr").log10_z == pytest.approx(ours.log10_score, rel=1e-6)
    assert ours.log10_score == pytest.approx(theirs.log10_score, rel=2e-3)


@pytest.mark.parametrize("states", [2, 3])
def test_a_potts_lattice_gives_what_its_factor_graph_does(states):
    rng, shape = np.random.default_rng(states), [3, 4, 5]
    coupling = rng.uniform(-0.5 if states == 2 else 0, 0.5, 2 * 20 + 3 * 15 + 4 * 12)
    field = rng.normal(size=(60, states))
    model = settle.Model(
        "potts", shape=shape, states=states, coupling=coupling, field=field, beta=0.9
    )
    keys = {"tolerance": 1e-6, "save": ["messages", "factor_marginals"]}
    ours, general = (
        settle.Solver(model, "bp", **keys),
        settle.Solver(model, engine="general", **keys),
    )
    for change in {}, {"unaries": 300 + field[::-1]}, {"evidence": {7: 1}}:
        a, b = ours.solve(**change), general.solve(**change)
        for name in "marginals", "labels", "messages", "factor_marginals", "energy", "entropy":
            assert np.shape(a.values[name]) == np.shape(b.values[name])
            assert a.values[name] == pytest.approx(b.values[name], abs=1e-4), name
    assert solve(model, "bp", task="map").log10_score == pytest.approx(
        solve(model, "exact", task="map").log10_score, rel=1e-6
    )


def test_a_potts_lattice_and_an_ising_map_stay_on_the_grid_engine():
    """Only that engine has a coarse start, or maps a factor graph's unconverged messages."""
    field = np.random.default_rng(0).normal(size=(4 * 5 * 6, 3))
    lattice = settle.Model("potts", shape=[4, 5, 6], states=3, field=field)
    assert solve(lattice, "bp", max_iterations=1).unconverged_by_site.shape == (120,)
    spins = settle.Model("ising", rows=6, cols=9, coupling=6)
    keys = {"task": "map", "schedule": "flood", "max_iterations": 3, "save": ["messages"]}
    ours, general = solve(spins, **keys), solve(spins, engine="general", **keys)
    assert np.abs(ours.messages - general.messages).max() < 1e-5
    assert ours.log10_score == pytest.approx(solve(spins, "exact", task="map").log10_score)


def test_each_way_to_save_a_volume_is_the_same_volume(cli):
    rng = np.random.default_rng(0)
    chances = rng.dirichlet([1, 1, 1], (5, 12, 13))
    scan = rng.normal(0, 500, (5, 12, 13)).astype(np.int16)
    smooth = functools.partial(settle.smooth, effort=0.05)  # alike, however roughly solved
    wanted = smooth(chances, scan)
    for same in np.moveaxis(chances, -1, 0), np.asfortranarray(chances):
        assert (smooth(same, scan) == wanted).all()
    problem = {"kind": "grid", "input": "probabilities", "guide": cli.write("scan.npy", scan)}
    batch = cli.write("batch.npy", np.moveaxis(chances, -1, 0)[None])
    cli.run({"problem": {**problem, "file": batch}, "solver": {"effort": 0.05}})
    assert np.abs(cli.array("marginals") - wanted).max() < 1e-5
    one = chances[..., 0]
    both = smooth(np.stack([1 - one, one], -1))
    for same in smooth(one, neighbours=6), smooth(one[..., None]):
        assert np.abs(same - both).max() < 1e-6
    with pytest.raises(settle.InputError, match="If this is a volume"):
        settle.smooth(rng.random((3, 20, 20)))


def test_a_mask_is_probabilities_and_seeds_hold():
    rng = np.random.default_rng(0)
    mask, seeds = rng.integers(-1, 3, (4, 9, 8)), np.full((4, 9, 8), -1)
    chances = np.where(mask[..., None] < 0, 1 / 3, np.where(np.eye(3)[mask] > 0, 0.8, 0.1))
    gap = settle.smooth(mask, confidence=0.8, weight=0.3) - settle.smooth(chances, weight=0.3)
    assert np.abs(gap).max() < 1e-5
    seeds[1, 2, 3], seeds[3, 8, 7], chances[1, 2, 3] = 2, 0, (0.5, 0.5, 0)
    assert settle.smooth(chances, seeds=seeds, weight=9)[1, 2, 3, 2] == 1
    model = settle.Model("grid", file=chances, seeds=seeds, smoothness={"weight": 9})
    model.set_unaries(rng.random(chances.shape) + 1000 * np.eye(3)[2])
    labels = solve(model, "bp", task="map").labels
    assert (labels[seeds >= 0] == seeds[seeds >= 0]).all()


VOLUME, IMAGE = np.ones((9, 9, 9, 2)), np.ones((9, 9, 2))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"file": VOLUME, "smoothness.neighbours": 8}, "must be 6 in a volume"),
        ({"file": IMAGE, "smoothness.neighbours": 5}, "4 or 8 in an image"),
        ({"file": VOLUME, "spacing": [1, 2]}, "has 2 numbers, and the grid has 3 axes"),
        ({"file": VOLUME, "smoothness.deep": np.ones((9, 9, 9))}, "must be 8 x 9 x 9"),
        ({"file": IMAGE, "smoothness.down_left": np.ones((8, 8))}, "has no such edges"),
        ({"file": VOLUME, "smoothness.down": np.full((9, 8, 9), np.nan)}, "down edge at slice 0"),
        ({"file": VOLUME, "guide": np.ones((9, 9))}, "a volume's must be"),
        ({"file": VOLUME, "guide": np.ones((9, 9, 8)), "state_axis": 3}, "must be 9 x 9 x 9"),
        ({"file": np.ones((5, 30, 30, 9))}, "set problem.state_axis"),
        ({"file": IMAGE, "seeds": np.zeros((9, 9))}, "mark the free ones with -1"),
        ({"file": IMAGE, "seeds": np.full((9, 9), 2)}, r"\[0, 0\] is 2"),
        ({"file": np.full((9, 9), 0.5), "input": "labels"}, "must be a whole number"),
        ({"file": 2 * np.eye(9) - 1, "input": "labels"}, "its only label is 1"),
        ({"file": IMAGE, "input": "logits", "spacing": [1, 1, 1], "state_axis": 2}, "four axes"),
        ({"file": np.eye(9), "input": "labels", "confidence": 0.5}, "no better than a guess"),
    ],
)
def test_bad_input_is_named(keys, words):
    with pytest.raises(settle.InputError, match=words):
        settle.Model("grid", **keys)
