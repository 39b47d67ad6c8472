"""Several iterations in a trip to memory must be the plain iterations, count for count."""

import pytest
from conftest import GPU_SHAPE, ROOT

DROP = {"after": 3, "rate": 0.05, "floor": 0.4}
CPU, GPU = "grid.group=1,grid.width=16", GPU_SHAPE["SETTLE_TUNING"]
FLOOD, PARTITION = {"schedule": "flood"}, {"schedule": "partition", "drop": DROP}


def both_ways(cli, shape, problem, solver):
    """The marginals and the trace, without trips and with them."""
    tunings = [f"{shape},trip_sites={sites}" for sites in (0, 1)]
    config = {"problem": {"kind": "ising", **problem}, "solver": solver}
    runs = cli.run({**config, "sweep": {"tuning": tunings}})
    assert runs[0]["device"]["kernels"] != runs[1]["device"]["kernels"]
    for index in range(2):
        run = f"run/{index}"
        yield cli.array("marginals", run).tobytes(), cli.untimed_trace(run)


@pytest.mark.parametrize(
    "shape, solver",
    [
        (CPU, FLOOD),
        (GPU, FLOOD),
        (CPU, PARTITION),
        (GPU, PARTITION),
        (CPU, {**FLOOD, "damping": 0.3, "drop": DROP}),
        (CPU, {"schedule": "color_extract", "damping": 0.2}),
    ],
)
def test_trips_keep_the_iterates_and_the_counts(cli, shape, solver):
    """Weak couplings come to a halt inside a trip, and strong ones never do."""
    for rows, cols, coupling in (85, 403, 3), (41, 800, 0.7), (1, 33, 2), (50, 1, 2), (3, 24, 9):
        problem = {"rows": rows, "cols": cols, "coupling": coupling}
        plain, trips = both_ways(cli, shape, problem, {**solver, "max_iterations": 70})
        assert trips[1] == plain[1]
        assert trips[0] == plain[0]


def test_trips_stop_where_the_true_error_is_measured(cli):
    problem = {"rows": 6, "cols": 40, "coupling": 3, "truth": "exact"}
    plain, trips = both_ways(cli, CPU, problem, {**FLOOD, "max_iterations": 150})
    assert trips == plain and sum(bool(row["error"]) for row in trips[1]) > 10


def edited(cli, name, old, new):
    source = (ROOT / "kernels.cl.d/bp" / name).read_text()
    assert old in source
    cli.write(f"mine/{name}", source.replace(old, new))
    problem = {"kind": "ising", "rows": 9, "cols": 40}
    solver = {**PARTITION, "max_iterations": 5, "kernels": "mine"}
    return {"problem": problem, "solver": solver}


def test_an_edited_drop_is_not_passed_over(cli):
    config = edited(cli, "random_drop.cl", "return ALL;", "return NONE;")
    config["solver"]["drop"] = "none"
    assert cli.run({**config, "tuning": "trip_sites=1"})[0]["updates"] == 0


def test_an_edited_trip_is_made_on_a_small_grid_too(cli):
    config = edited(cli, "trip_common.cl", "state) & kept;", "state) & NONE;")
    assert cli.run({**config, "tuning": CPU})[0]["updates"] == 0
