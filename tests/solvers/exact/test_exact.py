"""Exact inference as its users meet it: the command, configs and Python."""

import itertools
import json
import re

import numpy as np
import pytest
import settle
from conftest import CONFIGS, solve
from events import interrupt

SPRINKLER = CONFIGS / "data/sprinkler.uai"
NO_DRIVER = {"OCL_ICD_VENDORS": "/nonexistent"}


def ising(side, kind="auto", **solver):
    return {
        "problem": {"kind": "ising", "rows": side, "cols": side},
        "solver": {"kind": kind, **solver},
    }


def network(seed, count=9):
    """A Bayesian network, and its whole table."""
    rng = np.random.default_rng(seed)
    states, factors = rng.integers(2, 4, count), []
    for child in range(count):
        scope = [*rng.permutation(child)[:3], child]
        factors.append((scope, rng.dirichlet(np.ones(states[child]), tuple(states[scope[:-1]]))))
    operands = itertools.chain(*((table, list(map(int, scope))) for scope, table in factors))
    return settle.Model.from_factors(states, factors), np.einsum(*operands, range(count))


@pytest.mark.parametrize("seed", range(5))
def test_queries_on_a_network_with_childless_nodes(seed):
    model, table = network(seed)
    given = table[:, :, :, :, 1]
    expected = given.sum((0, 2, 4, 5, 6, 7)).T / given.sum()
    assert settle.joint(model, [3, 1], {4: 1}) == pytest.approx(expected, abs=1e-6)
    best = np.unravel_index(expected.argmax(), expected.shape)
    assert tuple(settle.marginal_map(model, [3, 1], {4: 1})) == best
    draws = settle.sample(model, 20000, {4: 1}, seed=seed)
    assert (draws[:, 4] == 1).all()
    assert np.mean((draws[:, 3] == best[0]) & (draws[:, 1] == best[1])) == pytest.approx(
        expected.max(), abs=0.02
    )
    assert solve(model, "exact", task="pr").operations < 10  # it is all pruned away


def test_factor_marginals_keep_a_variable_that_a_table_ignores():
    rng = np.random.default_rng(0)
    pair, ignoring = rng.random((2, 3)), np.repeat(rng.random((2, 1, 2)), 3, axis=1)
    model = settle.Model.from_factors([2, 3, 2], [([0, 1], pair), ([0, 1, 2], ignoring)])
    table = pair[:, :, None] * ignoring / (pair[:, :, None] * ignoring).sum()
    for arithmetic in ("float64", "float32"):
        result = solve(model, "exact", save=["factor_marginals"], arithmetic=arithmetic)
        assert result.factor_marginals == pytest.approx(
            np.r_[table.sum(2).ravel(), table.ravel()], abs=1e-6
        )
        assert result.operations == solve(model, "exact", arithmetic=arithmetic).operations


def test_samples_follow_the_seed():
    first, again, other = (settle.sample(SPRINKLER, 200, seed=seed) for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


def test_the_one_call_functions_are_exact_unless_given_a_key_of_bp():
    model = settle.Model("ising", rows=6, cols=6, coupling=5)
    exact, bp = solve(model, "exact").marginals, solve(model, "bp").marginals
    assert np.abs(exact - bp).max() > 1e-3
    for keys in ({}, {"tolerance": 1e-4}, {"max_iterations": 3}, {"seed": 2}):
        assert settle.marginals(model, **keys) == pytest.approx(exact, abs=1e-7)
    for keys in ({"schedule": "auto"}, {"restarts": 1}, {"kind": "bp"}):
        assert (settle.marginals(model, **keys) == bp).all()


def test_the_command_prints_each_answer(cli):
    table = settle.joint(SPRINKLER, [2, 0])
    query = cli.write("q.query", "2 2 0\r\n")
    first, second = np.unravel_index(table.argmax(), table.shape)
    answer = cli("infer", SPRINKLER, "--task", "mmap", "--query", query).stdout
    assert answer == f"MMAP\n2 2 {first} 0 {second}\n"
    words = cli("infer", SPRINKLER, "--task", "joint", "--query", query).stdout.split()
    assert words[:6] == ["JOINT", "2", "2", "2", "0", "2"]
    assert list(map(float, words[6:])) == pytest.approx(table.ravel())
    flags = "--task", "sample", "--set", "solver.samples=3"
    heading, *rows = cli("infer", SPRINKLER, *flags).stdout.splitlines()
    assert heading == "SAMPLE" and [len(row.split()) for row in rows] == [5] * 3


@pytest.mark.parametrize(
    "content, message",
    [
        ("2 1 1", "q:1: variable 1 is asked about twice"),
        ("1\n9", "q:2: .*variable 9"),
        ("2 1", "q:1: .*a variable"),
        ("1 1 2", "q:1: .*the last variable"),
    ],
)
def test_a_bad_query_file_is_refused(cli, content, message):
    flags = "--task", "mmap", "--query", cli.write("q", content)
    assert re.search(message, cli.refusal("infer", SPRINKLER, *flags))


def test_a_query_goes_with_its_tasks(cli):
    assert "--query" in cli.refusal("infer", SPRINKLER, "--task", "mmap")
    assert "no use for a query" in cli("infer", SPRINKLER, "--query", cli.write("q", "1 0")).stderr
    assert "does not do the task" in cli.refusal(
        "infer", SPRINKLER, "--task", "sample", "--solver", "bp"
    )
    with pytest.raises(settle.InputError, match=r"solver\.query: variable 0 is asked about twice"):
        settle.joint(SPRINKLER, [0, 0])
    with pytest.raises(settle.InputError, match='which has no key "effort"'):
        settle.marginals(SPRINKLER, schedule="flood", effort=2)


def test_a_refusal_names_an_effort_that_does(cli):
    config = cli.write("c.json", ising(18, "exact", effort=1e-3))
    effort = re.search(r"multiply-adds.*solver.effort to ([\d.e-]+)", cli.refusal("run", config))[1]
    assert cli.run(ising(18, "exact", effort=float(effort)))[0]["answer"] == "exact"
    assert cli.run(ising(18, effort=1e-3))[0]["answer"] == "approximate"
    assert "too wide" in cli.refusal("run", cli.write("c.json", ising(200, "exact")))


def test_a_tiny_model_opens_no_device_and_a_large_one_can_do_without(cli):
    assert "using the" not in cli("infer", SPRINKLER).stderr
    on_device = cli.run(ising(17))[0]
    on_host = cli.run(ising(17), env=NO_DRIVER)[0]
    assert (on_device["arithmetic"], on_host["arithmetic"]) == ("float32", "float64")
    assert on_host["log10_z"] == pytest.approx(on_device["log10_z"], abs=1e-5)
    assert "solved on the host" in on_host["warnings"][0]


def test_a_new_model_compiles_nothing(cli):
    dumped = cli.directory / "kernels"
    for side in (17, 19):
        cli.run(ising(side), env={"SETTLE_DUMP_KERNELS": str(dumped)})
    assert len(list(dumped.iterdir())) == 1


def test_a_solver_keeps_its_tree_while_the_shape_holds():
    rng = np.random.default_rng(0)
    couplings = {"right": rng.normal(0, 0.3, (18, 17)), "down": rng.normal(0, 0.3, (17, 18))}
    solver = settle.Solver(settle.Model("ising", **couplings), "exact")
    assert solver.solve().trees_tried > 0
    field = rng.normal(0, 1, (18, 18))
    again, fresh = solver.solve(unaries=field), settle.Model("ising", field=field, **couplings)
    assert again.trees_tried == 0 and (again.marginals == settle.marginals(fresh)).all()


def test_a_long_contraction_tells_the_time_left_and_can_be_stopped():
    model = settle.Model("ising", rows=26, cols=26)
    left = []

    def progress(step, _seconds, value):
        left.extend([value] * (step > 0))
        return len(left) < 3

    result = settle.Solver(model, "exact", max_gigabytes=0.05).solve(progress=progress)
    assert result.status == "interrupted" and "marginals" not in result.values
    assert len(left) == 3 and min(left) > 0


def test_ctrl_c_ends_a_long_search(cli):
    interrupt(cli, ising(36, "exact", effort=1e9), at="preparing")
    assert cli.summary()["runs"][0]["status"] == "interrupted"


def test_a_dry_run_gives_the_work_and_memory(cli):
    plan = json.loads(cli("run", cli.write("c.json", ising(18)), "--dry-run").stdout)["runs"][0]
    run = cli.run(ising(18))[0]
    assert plan["operations"] == run["operations"]
    assert 0 < plan["device_bytes"] <= run["table_bytes"]


def chain(count, table, first=(1, 1)):
    pairs = [([v, v + 1], table) for v in range(count - 1)]
    return settle.Model.from_factors([2] * count, [([0], first), *pairs])


@pytest.mark.parametrize("arithmetic", [None, "float32", "wide"])
def test_long_chains_have_their_closed_forms(arithmetic):
    """On the device each of the many steps rounds to a float, and those errors add up."""
    keys, allowed = {"arithmetic": arithmetic}, 1e-3 if arithmetic else 1e-6
    sticky = chain(7000, [[1 - 1e-5, 1e-5], [1e-5, 1 - 1e-5]], (1, 0))
    expected = (1 + (1 - 2e-5) ** np.arange(7000)) / 2
    assert solve(sticky, "exact", **keys).marginals[:, 0] == pytest.approx(expected, abs=allowed)

    field, coupling = 1e-4, 5
    transfer = np.exp(coupling * np.array([[1, -1], [-1, 1]]) + [field, -field] - coupling)
    half = np.linalg.matrix_power(transfer, 999)
    middle = (np.exp([field, -field]) @ half @ transfer) * half.sum(1)
    row = settle.Model(
        "ising",
        field=np.full((1, 2000), field),
        right=np.full((1, 1999), coupling),
        down=np.zeros((0, 2000)),
    )
    assert solve(row, "exact", **keys).marginals[0, 1000, 0] == pytest.approx(
        middle[0] / middle.sum(), abs=allowed
    )

    fields = [[38, -1, 33, -33, -91, 84]]
    rigid = settle.Model(
        "ising", field=np.array(fields), right=np.full((1, 5), 100), down=np.zeros((0, 6))
    )
    assert solve(rigid, "exact", **keys).marginals[0, :, 0] == pytest.approx(1, abs=1e-6)


def grid_factors(side):
    rng, site = np.random.default_rng(side), np.arange(side * side).reshape(side, side)
    pairs = [
        *zip(site[:, :-1].flat, site[:, 1:].flat, strict=True),
        *zip(site[:-1].flat, site[1:].flat, strict=True),
    ]
    return [(pair, rng.normal(size=(2, 2))) for pair in pairs]


def logs_model(cli, states, factors):
    scopes = [" ".join(map(str, [len(scope), *scope])) for scope, _ in factors]
    tables = [" ".join(map(str, [np.size(logs), *np.ravel(logs)])) for _, logs in factors]
    lines = ["MARKOV", len(states), " ".join(map(str, states)), len(factors), *scopes, *tables]
    return settle.Model("model", file=cli.directory / cli.write("m.LG", "\n".join(map(str, lines))))


@pytest.mark.parametrize(
    "extra, arithmetic",
    [
        ([((0, 1), [0, -1e9, 0, 0])], "float32"),
        ([((0, 1), [0, -1e9, -1e9, 0]), ((0, 1), [-2e9, 0, 0, -2e9])], "float64"),
        ([((289,), np.linspace(0, 1, 5000))], "float32"),
    ],
)
def test_an_odd_factor_keeps_a_model_on_the_device_if_it_can(cli, extra, arithmetic):
    model = logs_model(cli, [2] * 289 + [5000], grid_factors(17) + extra)
    ours, doubles = solve(model, "exact"), solve(model, "exact", arithmetic="float64")
    assert ours.arithmetic == arithmetic
    assert np.abs(ours.marginals - doubles.marginals).max() <= 1e-5  # approx would take seconds
    assert ours.log10_z == pytest.approx(doubles.log10_z, abs=1e-4)


def test_queries_of_any_length_and_several_samples_of_evidence(cli):
    grid = settle.Model("ising", rows=17, cols=17)
    assert (settle.marginal_map(grid, range(289)) == settle.map(grid).ravel()).all()
    assert settle.joint(SPRINKLER, []) == 1
    evidence = cli.directory / cli.write("e", "2\n1 0 1\n1 0 0\n")
    model = settle.Model("model", file=SPRINKLER, evidence=evidence)
    assert settle.sample(model, 3)[:, :, 0].tolist() == [[1, 1, 1], [0, 0, 0]]
    assert settle.joint(model, [0, 1]).sum(2) == pytest.approx(np.array([[0, 1], [1, 0]]))


def test_a_contraction_that_is_cut_short_claims_nothing(cli):
    logs_model(cli, [2] * 676, grid_factors(26))
    done = cli("infer", "m.LG", "--solver", "exact", "--set", "solver.max_seconds=1e-9", code=4)
    assert done.stdout == "" and "there is no answer" in done.stderr


def test_the_energy_at_beta_0_is_the_mean_over_all_assignments():
    model = settle.Model("potts", states=3, shape=[4, 4], periodic=True, coupling=0.5, beta=0)
    assert solve(model, "exact").energy == pytest.approx(-2 * 0.5 / 3)
