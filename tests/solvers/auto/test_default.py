"""Which solver answers when none is named, and when BP's answer is left to stand."""

import itertools
import json
import resource
import signal
import subprocess
import sys

import numpy as np
import pytest
import settle
from conftest import BUILD, mean_error, solve, spin_model
from events import running, wait_until, written_at

SIGNS = np.array([[1, -1], [-1, 1]])


def knot():
    """Five spins that hold together. BP is sure of the side to which a faint field leans."""
    return spin_model([0.02] * 5, list(itertools.combinations(range(5), 2)), [1.5] * 10)


KNOT = 1 / (1 + np.exp(-0.2))


@pytest.mark.parametrize("keys", [{}, {"tolerance": 1e-7}, {"max_iterations": 50}, {"seed": 4}])
def test_no_key_that_others_have_asks_for_bp(cli, keys):
    assert solve(knot(), **keys).marginals[0, 0] == pytest.approx(KNOT, abs=1e-4)
    knot().save(cli.directory / "m.uai")
    keys = {name: value for name, value in keys.items() if name != "seed"}
    (run,) = cli.run({"problem": {"kind": "model", "file": "m.uai"}, "solver": keys})
    assert run["answer"] == "exact"


@pytest.mark.parametrize("keys", [{"kind": "bp"}, {"damping": 0}, {"restarts": 1}])
def test_a_key_of_its_own_does(keys):
    result = solve(knot(), **keys)
    assert result.solver == "bp" and result.marginals[0, 0] > 0.99


def test_a_shared_key_may_be_for_other_runs_than_those_of_bp(cli):
    runs = [{"solver": {"schedule": "flood"}}, {}]
    config = {"problem": {"kind": "ising", "rows": 3, "cols": 3}, "solver": {"effort": 0.1}}
    assert [run["solver"] for run in cli.run({**config, "runs": runs})] == ["bp", "exact"]


def test_smoothing_is_exact_where_that_is_cheap():
    chances = np.random.default_rng(0).dirichlet([9, 9], (4, 5))
    exact = settle.smooth(chances, weight=3, kind="exact")
    assert mean_error(settle.smooth(chances, weight=3, kind="bp"), exact) > 0.02
    assert settle.smooth(chances, weight=3) == pytest.approx(exact, abs=1e-6)


def test_a_problem_that_asks_for_the_best_labels_gets_them():
    model = settle.Model("denoise", file=np.random.default_rng(1).random((4, 4)), levels=3)
    result = solve(model)
    assert "marginals" not in result.values and result.gap == 0


def test_a_long_chain_is_solved_by_two_passes():
    rng = np.random.default_rng(2)
    model = spin_model(rng.normal(size=300), [(v, v + 1) for v in range(299)], rng.normal(size=299))
    result = solve(model)
    assert (result.solver, result.answer) == ("bp", "exact")
    assert result.marginals == pytest.approx(solve(model, "exact").marginals, abs=1e-6)


@pytest.mark.parametrize("coupling", [0.7, 1, 1.5])
def test_the_audit_of_bp_is_near_its_true_error(coupling):
    model = settle.Model("ising", rows=64, cols=64, coupling=coupling)
    result = solve(model, tolerance=0.05)
    error = mean_error(result.marginals, solve(model, "regions", effort=0.03).marginals)
    assert result.solver == "bp" and error / 4 < result.error_estimate < 4 * error


def test_bp_stands_where_it_is_close_and_not_where_more_is_asked():
    model = settle.Model("ising", rows=64, cols=64, coupling=1)
    assert (solve(model).marginals == solve(model, "bp").marginals).all()
    assert solve(model, tolerance=1e-5, effort=0.05).solver != "bp"
    assert "marginals" not in solve(model, task="pr").values


def test_one_knot_in_a_large_easy_graph_is_not_left_to_bp():
    rng, size = np.random.default_rng(3), 4200
    pairs = np.c_[np.tile(np.arange(size), 2), rng.integers(0, size, 2 * size)]
    model = settle.Model.from_factors([2] * (size + 5))
    model.add_factors(pairs[pairs[:, 0] != pairs[:, 1]], logs=0.02 * SIGNS)
    assert solve(model, effort=0.05).solver == "bp"
    model.add_factors(list(itertools.combinations(range(size, size + 5), 2)), logs=1.5 * SIGNS)
    model.add_factors(np.arange(size, size + 5)[:, None], logs=[0.02, -0.02])
    assert solve(model, effort=0.05).marginals[-1, 0] == pytest.approx(KNOT, abs=1e-3)


def test_a_grid_too_large_for_the_others_gets_bp_and_its_error():
    chances = np.random.default_rng(4).dirichlet([0.1] * 64, (52, 52))
    model = settle.Model("grid", file=chances, input="probabilities", state_axis=-1)
    result = solve(model, tolerance=1e-5)
    assert (
        result.solver == "bp" and "too large" in result.reason and result.errors.shape == (52, 52)
    )


def test_the_resolved_config_gives_the_same_answer(cli):
    (first,) = cli.run({"problem": {"kind": "ising", "rows": 64, "cols": 64, "coupling": 1}})
    resolved = json.loads(json.dumps(cli.summary()["config"]))
    cli("run", cli.write("again.json", resolved), "--out", "again")
    (again,) = cli.summary("again")["runs"]
    assert (again["solver"], again["log10_z"]) == (first["solver"], first["log10_z"])


def test_one_wide_variable_does_not_widen_every_row(cli):
    """Padded, the marginals would take 3.6 GB."""
    model = settle.Model.from_factors([30_000] + [2] * 30_000)
    model.add_factors(np.arange(1, 30_001)[:, None], [1, 3])
    model.save(cli.directory / "m.uai")
    script = "import settle; print(settle.query('m.uai')[7][1], settle.query('m.uai', [9])[9][0])"

    def printed(*words):
        def limit():
            resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))

        return subprocess.check_output(
            words, cwd=cli.directory, preexec_fn=limit, text=True
        ).split()

    assert printed(BUILD / "settle", "infer", "m.uai", "--quiet")[-3:] == ["2", "0.25", "0.75"]
    assert printed(sys.executable, "-c", script) == ["0.75", "0.25"]


def test_a_variable_too_wide_for_chains_is_left_to_the_others():
    model = settle.Model.from_factors([2] * 5 + [33_000])
    model.add_factors(list(itertools.combinations(range(5), 2)), logs=0.3 * SIGNS)
    model.add_factors([[0, 5]], np.repeat([[1], [3]], 33_000, axis=1))
    assert solve(model, max_width=1, effort=0.01).marginals[0, 1] > 0.7


def test_packed_marginals_are_the_rows_without_their_padding():
    model = settle.Model.from_factors([2, 4, 3], [((0, 1), np.arange(1, 9).reshape(2, 4))])
    rows = solve(model, ask=[2, 0]).marginals
    packed = solve(model, ask=[2, 0], save=["packed"]).marginals
    assert rows.shape == (2, 4) and packed == pytest.approx([1 / 3] * 3 + [10 / 36, 26 / 36])
    assert (rows[rows > 0] == packed).all()


def test_bp_goes_on_from_its_checkpoint(cli):
    """With no tolerance, BP never ends by itself; and the grid is too large for the others."""
    costs = cli.write("c.npy", np.random.default_rng(5).random((52, 52, 64), "f4"))
    problem = {"kind": "grid", "file": costs, "state_axis": -1}
    config = {"problem": problem, "solver": {"tolerance": 0, "max_iterations": 0}}
    words = "run", cli.write("c.json", config), "--out", "out", "--resume", "--quiet"
    checkpoint, stops = cli.directory / "out/run/checkpoint", []
    for _ in range(2):
        before = written_at(checkpoint)
        with running(cli, *words, "--set", "checkpoint_seconds=0.001") as run:
            wait_until(lambda before=before: written_at(checkpoint) > before, run)
            run.send_signal(signal.SIGINT)
            assert run.wait() == 130
        stops += cli.summary()["runs"]
    assert stops[1]["solver"] == "bp" and stops[1]["resumed_at"] == stops[0]["iterations"]
