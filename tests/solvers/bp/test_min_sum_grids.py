"""Min-sum's short cuts on a grid, against residuals worked out here in double precision."""

import csv

import numpy as np
import pytest
from conftest import GPU_SHAPE

ROWS, COLS, STATES, WEIGHT, TOLERANCE = 19, 37, 5, 1.2, 1e-4
SHAPES = pytest.mark.parametrize("env", [None, GPU_SHAPE], ids=["cpu", "gpu"])


def some_costs():
    """A site's two best states differ by about 1, as an edge's do, so min-sum does not rescale."""
    rng = np.random.default_rng(3)
    ranks = rng.permuted(np.tile(np.arange(STATES), (ROWS, COLS, 1)), axis=-1)
    return (1.4 * ranks + 0.3 * rng.random(ranks.shape)).astype("f4")


COSTS = some_costs()


def run_min_sum(cli, env, costs=COSTS, **solver):
    problem = {
        "kind": "grid",
        "file": cli.write("costs.npy", costs),
        "state_axis": -1,
        "smoothness": {"kind": "linear", "truncate": 2, "weight": WEIGHT},
    }
    solver = {"kind": "bp", "task": "map", **solver}
    (run,) = cli.run({"problem": problem, "solver": solver, "save": ["messages"]}, env=env)
    return run


def ends_of_messages(rows=ROWS, cols=COLS):
    """The source and the target of each."""
    site = np.arange(rows * cols).reshape(rows, cols)
    along = [(site[:, :-1], site[:, 1:]), (site[:-1], site[1:])]
    target = np.concatenate([np.stack(ends, axis=-1).ravel() for ends in along])
    return target[np.arange(target.size) ^ 1], target


SOURCE, TARGET = ends_of_messages()


def candidates(messages):
    logs = np.log(messages.astype(float))
    beliefs = -COSTS.reshape(-1, STATES).astype(float)
    np.add.at(beliefs, TARGET, logs)
    cavities = beliefs[SOURCE] - logs[np.arange(TARGET.size) ^ 1]
    pair = WEIGHT * np.minimum(abs(np.subtract.outer(range(STATES), range(STATES))), 2)
    weights = np.exp((cavities[:, None] - pair).max(axis=-1))
    return weights / weights.sum(axis=1, keepdims=True)


def true_residuals(messages):
    return abs(candidates(messages) - messages).max(axis=1)


@SHAPES
@pytest.mark.parametrize("iterations", [1, 8])
def test_a_run_that_is_cut_short_counts_its_true_residuals(cli, env, iterations):
    run = run_min_sum(cli, env, max_iterations=iterations)
    residuals = true_residuals(cli.array("messages"))
    large = residuals > TOLERANCE
    assert run["status"] == "iteration_limit" and 0 < large.sum() < large.size
    assert run["max_residual"] == pytest.approx(residuals.max(), rel=1e-3)
    doubtful = np.isclose(residuals, TOLERANCE, rtol=0.01).sum()
    by_site = np.bincount(TARGET, large).reshape(ROWS, COLS)
    assert abs(cli.array("unconverged") - by_site).sum() <= doubtful
    assert run["unconverged"] == cli.array("unconverged").sum()


@SHAPES
def test_a_converged_run_has_no_large_residual(cli, env):
    run = run_min_sum(cli, env, max_iterations=2000)
    assert run["status"] == "converged"
    assert true_residuals(cli.array("messages")).max() <= TOLERANCE


def test_a_sweep_misses_no_large_residual(cli):
    """After a sweep only the first colour's messages can move, and the next sweep meets them so."""
    run_min_sum(cli, None, max_iterations=8)
    residuals = true_residuals(cli.array("messages"))
    run_min_sum(cli, None, max_iterations=9)
    with open(cli.directory / "out/run/trace.csv") as file:
        ninth = list(csv.DictReader(file))[8]
    assert float(ninth["unconverged"]) >= (residuals > TOLERANCE).sum() > 0
    assert float(ninth["max_residual"]) >= residuals.max()


@SHAPES
def test_a_site_starts_with_the_messages_of_its_block(cli, env):
    """Both sides are odd, so the last blocks are cut short."""
    rows, cols = (ROWS + 1) // 2, (COLS + 1) // 2
    blocks = np.pad(COSTS, [(0, 1), (0, 1), (0, 0)]).reshape(rows, 2, cols, 2, -1).sum(axis=(1, 3))
    run_min_sum(cli, env, blocks, levels=1, max_iterations=8)
    coarse = dict(
        zip(zip(*ends_of_messages(rows, cols), strict=True), cli.array("messages"), strict=True)
    )
    row, col = np.divmod(TARGET, COLS)
    block = row // 2 * cols + col // 2
    beside = block + (SOURCE // COLS - row) * cols + SOURCE % COLS - col
    start = [coarse.get(ends, np.ones(STATES)) for ends in zip(beside, block, strict=True)]

    run_min_sum(cli, env, levels=2, max_iterations=1)
    first_colour = (row + col) % 2 == 0
    gaps = cli.array("messages") - candidates(np.array(start))
    assert abs(gaps[first_colour]).max() < 10 * TOLERANCE
