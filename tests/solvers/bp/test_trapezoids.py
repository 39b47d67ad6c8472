"""Sweeps that a CPU begins early must be the plain sweeps, count for count."""

import numpy as np
import pytest
from conftest import GPU_SHAPE

SHARES = ("groups=1", "groups=3")
SWEEP = {"schedule": "sweep"}


def outcome(cli, run, array):
    return cli.untimed_trace(run), cli.array(array, run).tobytes()


def assert_as_plain(cli, problem, solver, array="marginals"):
    tunings = [f"group=1,{each}" for each in ("trip_sites=0", *SHARES)]
    solver = {"kind": "bp", "max_iterations": 130, **solver}
    runs = cli.run({"problem": problem, "solver": solver, "sweep": {"tuning": tunings}})
    plain, *others = (outcome(cli, f"run/{index}", array) for index in range(len(tunings)))
    for early in others:
        assert early[0] == plain[0]
        assert early[1] == plain[1]
    return runs[0]


@pytest.mark.parametrize("solver", [{}, SWEEP, {**SWEEP, "inertia": 0.5, "damping": 0.2}])
def test_images_of_spins(cli, solver):
    """Weak couplings halt where a trip could have gone on, and strong ones need slow anchors."""
    statuses = set()
    for rows, cols, coupling in (150, 1100, 0.7), (200, 131, 2), (90, 150, 7), (5, 2, 3):
        problem = {"kind": "ising", "rows": rows, "cols": cols, "coupling": coupling}
        statuses.add(assert_as_plain(cli, problem, solver)["status"])
    assert statuses == {"converged", "iteration_limit"}


@pytest.mark.parametrize(("shape", "neighbours"), [((120, 70), 4), ((99, 50), 8), ((40, 5, 35), 6)])
def test_more_states_and_neighbours(cli, shape, neighbours):
    costs = 2 * np.random.default_rng(1).random((*shape, 3), "f4")
    problem = {"kind": "grid", "file": cli.write("costs.npy", costs), "state_axis": -1}
    problem["smoothness"] = {"weight": 2 / neighbours, "neighbours": neighbours}
    assert assert_as_plain(cli, problem, {})["status"] == "converged"
    if neighbours == 4:
        assert_as_plain(cli, problem, {"task": "map"}, "labels")


def test_they_stop_where_the_true_error_is_measured(cli):
    problem = {"kind": "ising", "rows": 60, "cols": 6, "coupling": 5, "truth": "exact"}
    assert_as_plain(cli, problem, SWEEP)


def test_a_gpu_makes_the_same_sweeps_one_at_a_time(cli):
    problem = {"kind": "ising", "rows": 70, "cols": 90, "coupling": 2}
    config = {"problem": problem, "solver": {"kind": "bp", "max_iterations": 30}}
    (found,) = cli.run(config)
    marginals = cli.array("marginals")
    (expected,) = cli.run(config, env=GPU_SHAPE)
    assert found["updates"] == pytest.approx(expected["updates"], rel=1e-3)
    np.testing.assert_allclose(marginals, cli.array("marginals"), atol=1e-5)
