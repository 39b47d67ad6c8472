"""The best assignment and its bound, against enumeration and against a minimum cut by scipy."""

import csv
import itertools

import numpy as np
import pytest
import settle
from conftest import CONFIGS, solve, spin_model
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import maximum_flow

LN10 = np.log(10)
NO_CONTRACTION = {"kind": "auto", "task": "map", "max_width": 1, "effort": 0.02}


def random_factors(rng, most_states, most_arity):
    """With zeros, ties and logs of very different sizes."""
    states = rng.integers(1, most_states + 1, rng.integers(3, 9))
    factors = []
    for _ in range(rng.integers(2, 22)):
        scope = rng.permutation(len(states))[: rng.integers(1, most_arity + 1)]
        logs = rng.normal(size=states[scope]) * rng.choice([1e-4, 1, 1, 3, 150])
        logs = np.clip(np.round(logs) if rng.random() < 0.3 else logs, -600, 600)
        factors.append((scope, np.exp(logs) * (rng.random(logs.shape) > rng.choice([0, 0, 0.2]))))
    return states, factors


def all_scores(states, factors):
    scores, places = np.zeros(states), np.indices(states)
    with np.errstate(divide="ignore"):
        for scope, table in factors:
            scores += np.log10(table)[tuple(places[v] for v in scope)]
    return scores


def check_claims(result, scores):
    best = scores.max()
    assert result.log10_bound >= best - 1e-11
    assert result.status != "contradiction" or best == -np.inf
    if "labels" in result.values:
        assert result.log10_score == pytest.approx(scores[tuple(result.labels.flat)], abs=1e-9)
        assert result.gap == pytest.approx(result.log10_bound - result.log10_score, abs=1e-9)
    if result.answer == "exact":
        assert result.log10_score == pytest.approx(best, abs=1e-9) and result.gap == 0


@pytest.mark.parametrize(
    ("keys", "most_states", "most_arity"),
    [
        ({"kind": "dual"}, 4, 3),
        ({"kind": "dual"}, 2, 2),
        ({"kind": "dual", "max_iterations": 2}, 4, 3),
        ({"kind": "cut"}, 4, 2),
        ({"kind": "cut"}, 2, 2),
        (NO_CONTRACTION, 4, 3),
    ],
)
def test_no_bound_on_a_graph_is_below_the_optimum(keys, most_states, most_arity):
    proofs = 0
    for seed in range(150):
        states, factors = random_factors(np.random.default_rng(seed), most_states, most_arity)
        scores = all_scores(states, factors)
        result = solve(settle.Model.from_factors(states, factors), **keys)
        check_claims(result, scores)
        proofs += result.answer == "exact"
        if keys is NO_CONTRACTION:
            assert result.log10_score == pytest.approx(scores.max(), abs=1e-9)
    assert proofs > 15


def grid_edges(shape, neighbours):
    steps = {4: [(0, 1), (1, 0)], 8: [(0, 1), (1, 0), (1, 1), (1, -1)], 6: np.eye(3, dtype=int)}
    names = {6: ["deep", "down", "right"]}.get(
        neighbours, ["right", "down", "down_right", "down_left"]
    )
    sites = np.arange(np.prod(shape)).reshape(shape)
    for name, step in zip(names, steps[neighbours], strict=False):
        ends = [
            sites[
                tuple(
                    slice(max(-sign * s, 0), side - max(sign * s, 0))
                    for s, side in zip(step, shape, strict=True)
                )
            ]
            for sign in (1, -1)
        ]
        yield name, *ends, np.float32(1 / np.linalg.norm(step))


@pytest.mark.parametrize("kind", ["dual", "cut"])
@pytest.mark.parametrize(
    ("shape", "neighbours", "states", "smooth"),
    [
        ((3, 3), 4, 3, {"kind": "potts"}),
        ((2, 3), 8, 5, {"kind": "linear", "truncate": 2.5}),
        ((2, 3), 4, 6, {"kind": "quadratic", "truncate": 5}),
        ((2, 2, 2), 6, 3, {"kind": "table"}),
        ((1, 13), 4, 2, {"kind": "potts"}),
        ((3, 4), 8, 2, {"kind": "potts"}),
    ],
)
def test_no_bound_on_a_grid_is_below_the_optimum(kind, shape, neighbours, states, smooth):
    gaps, places = (
        np.abs(np.subtract.outer(*[range(states)] * 2)),
        np.indices([states] * np.prod(shape)),
    )
    for seed in range(25):
        rng = np.random.default_rng(seed)
        costs = (rng.random((*shape, states)) * rng.choice([1e-3, 2, 2, 100])).astype("f4")
        costs[..., 1:] += rng.choice([0, 0, 0, 0, 1e9, np.inf], costs[..., 1:].shape)
        given = {**smooth, "neighbours": neighbours}
        table = np.minimum(
            gaps ** (2 if smooth["kind"] == "quadratic" else 1), smooth.get("truncate", 1)
        )
        if smooth["kind"] == "table":
            table = given["table"] = rng.normal(size=gaps.shape).astype("f4")
        energies = sum(
            row.astype(float)[places[v]] for v, row in enumerate(costs.reshape(-1, states))
        )
        for name, first, second, scale in grid_edges(shape, neighbours):
            given[name] = rng.uniform(-1 if seed % 5 == 0 else 0, 2, first.shape).astype("f4")
            for u, v, weight in zip(
                first.flat, second.flat, (given[name] * scale).flat, strict=True
            ):
                energies = energies + float(weight) * table.astype(float)[places[u], places[v]]
        model = settle.Model("grid", file=costs, state_axis=-1, smoothness=given, beta=0.7)
        check_claims(solve(model, kind), -0.7 * energies / LN10)


def least_energy(costs, pairs, weights):
    """Of whole costs on two labels, as the value of a maximum flow."""
    sites = np.arange(len(costs))
    source, sink = np.full_like(sites, len(sites)), np.full_like(sites, len(sites) + 1)
    tails, heads = np.r_[pairs[0], pairs[1], source, sites], np.r_[pairs[1], pairs[0], sites, sink]
    capacities = np.r_[weights, weights, costs[:, 1], costs[:, 0]].astype(np.int32)
    network = sparse.csr_matrix((capacities, (tails, heads)), shape=(len(sites) + 2,) * 2)
    return maximum_flow(network, len(sites), len(sites) + 1).flow_value


@pytest.mark.parametrize(("shape", "neighbours"), [((300, 260), 4), ((90, 30, 31), 6), ((9, 7), 4)])
def test_a_cut_is_a_minimum_cut(shape, neighbours):
    """The large ones are solved in ranges that are then joined."""
    rng = np.random.default_rng(0)
    costs, edges = rng.integers(0, 40, (*shape, 2)), list(grid_edges(shape, neighbours))
    given = {name: rng.integers(0, 48 // len(shape), first.shape) for name, first, *_ in edges}
    pairs = [np.concatenate([each[end].ravel() for each in edges]) for end in (1, 2)]
    least = least_energy(
        costs.reshape(-1, 2), pairs, np.concatenate([each.ravel() for each in given.values()])
    )
    model = settle.Model("grid", file=costs, state_axis=-1, smoothness=given)
    for kind in "cut", "auto":
        result = solve(model, kind, task="map")
        assert (result.energy, result.answer, result.gap) == (least, "exact", 0)
    dual = solve(model, "dual")
    assert least * (1 - 1e-3) < -dual.log10_bound * LN10 <= least <= dual.energy < least * 1.005


def test_repelling_spins_on_two_sides_are_cut_exactly():
    rng = np.random.default_rng(0)
    pairs = list(itertools.product(range(8), range(8, 16)))
    model = spin_model(rng.normal(size=16) * 4, pairs, -rng.random(64))
    result = solve(model, "cut")
    assert result.answer == "exact"
    assert result.log10_score == pytest.approx(solve(model, "exact", task="map").log10_score)


def test_a_cut_names_a_factor_that_it_cannot_take():
    model = settle.Model.from_factors([2] * 3, [((0,), [1, 2]), ((0, 1, 2), np.ones((2, 2, 2)))])
    with pytest.raises(settle.InputError, match=r"factor 1 .* has 3"):
        solve(model, "cut")


@pytest.mark.parametrize("kind", ["bp", "dual", "cut", "auto"])
def test_a_thin_weak_boundary_is_found(kind):
    """BP's coarse start blurs it, and for a while no bound moves."""
    costs, right = np.zeros((24, 24, 2)), np.ones((24, 23))
    costs[:, :2, 1] = costs[:, -2:, 0] = 100
    right[:, 6] = 0.1
    model = settle.Model("grid", file=costs, smoothness={"right": right})
    assert solve(model, kind, task="map").energy == pytest.approx(2.4)


def test_many_labels_end_within_the_tolerance_of_the_bound():
    rng = np.random.default_rng(0)
    truth = np.add.outer(np.arange(150) // 40, np.arange(170) // 50)
    costs = 2 * (np.arange(8) != truth[..., None]) + rng.normal(0, 1.5, (150, 170, 8))
    model = settle.Model(
        "grid", file=costs - costs.min(-1, keepdims=True), smoothness={"weight": 1.5}
    )
    best, moved = solve(model, "auto", task="map"), solve(model, "cut")
    assert best.gap <= 1e-4 * abs(best.log10_score)
    assert best.energy <= moved.energy < 1.005 * best.energy


def test_ruling_states_out_proves_what_contraction_cannot():
    """Each variable has two likely states of twelve, and their couplings are frustrated."""
    rng, side = np.random.default_rng(0), 10
    pairs = [
        pair
        for _, *ends, _ in grid_edges((side, side), 4)
        for pair in zip(*(end.flat for end in ends), strict=True)
    ]
    tables = np.exp(rng.normal(size=(len(pairs), 1, 1)) * 2 * np.eye(12))
    unaries = np.exp(0.1 * rng.normal(size=(side**2, 12)) - 90 * (np.arange(12) >= 2))

    def model_of(states):
        factors = [((v,), row[:states]) for v, row in enumerate(unaries)]
        factors += zip(pairs, tables[:, :states, :states], strict=True)
        return settle.Model.from_factors([states] * side**2, factors)

    assert solve(model_of(12), "dual").answer == "approximate"
    result = solve(model_of(12), "auto", task="map")
    assert result.answer == "exact"
    assert result.log10_score == pytest.approx(solve(model_of(2), "exact", task="map").log10_score)


@pytest.mark.parametrize("scale", [1e-3, 1, 30])
def test_a_planted_ground_state_of_a_dense_glass_is_found(scale):
    """A ferromagnet with a third of its bonds reversed, seen through random spins."""
    rng, spins = np.random.default_rng(1), 120
    planted, pairs = rng.choice([-1, 1], spins), list(itertools.combinations(range(spins), 2))
    signs = rng.choice([-1, 1, 1], len(pairs))
    model = spin_model(
        np.zeros(spins),
        pairs,
        [scale * sign * planted[u] * planted[v] for sign, (u, v) in zip(signs, pairs, strict=True)],
    )
    result = solve(model, "auto", task="map", effort=0.2)
    assert result.log10_score * LN10 >= scale * signs.sum() * (1 - 1e-9)
    assert result.answer == "approximate" and result.gap > 0


def test_solves_repeat_and_follow_new_unaries():
    rng = np.random.default_rng(0)
    fields = rng.normal(size=(2, 40, 40))
    couplings = {"right": rng.normal(size=(40, 39)), "down": rng.normal(size=(39, 40))}
    for kind in "dual", "auto":
        keys = {"task": "map", "effort": 0.1}
        solver = settle.Solver(settle.Model("ising", field=fields[0], **couplings), kind, **keys)
        solver.solve()
        again = solver.solve(unaries=fields[1])
        fresh = solve(settle.Model("ising", field=fields[1], **couplings), kind, **keys)
        assert (again.labels == fresh.labels).all() and again.log10_bound == fresh.log10_bound


@pytest.mark.parametrize("kind", ["dual", "cut", "auto"])
def test_a_search_that_is_stopped_has_labels_and_a_bound(kind):
    model = settle.Model("ising", rows=60, cols=60, coupling=5)
    full = solve(model, "auto", task="map", effort=0.2)
    for result in (
        settle.Solver(model, kind, task="map").solve(progress=lambda *_: False),
        solve(model, kind, task="map", max_seconds=1e-6),
        solve(model, kind, task="map", max_iterations=1),
    ):
        assert result.status in ("interrupted", "time_limit", "iteration_limit")
        assert result.labels.shape == (60, 60) and result.log10_bound >= full.log10_score


def test_the_trace_never_turns_back_and_the_report_draws_both_lines(cli):
    for run in cli.run(CONFIGS / "best.json"):
        with (cli.directory / "out" / run["dir"] / "trace.csv").open() as trace:
            rows = list(csv.DictReader(trace))
        scores, bounds = (
            [float(row[name]) for row in rows] for name in ("log10_score", "log10_bound")
        )
        assert len(rows) > 5 and scores == sorted(scores) and bounds == sorted(bounds, reverse=True)
        assert (scores[-1], bounds[-1]) == pytest.approx((run["log10_score"], run["log10_bound"]))
    assert "bound, " in (cli.directory / "out/plots/by_time.svg").read_text()


def test_smoothness_that_outweighs_the_data_beats_a_constant_image_at_once():
    costs = np.random.default_rng(0).normal(size=(16, 40, 40, 8))
    model = settle.Model("grid", file=costs, smoothness={"weight": 0.7})
    result = solve(model, "auto", task="map", max_iterations=30)
    assert result.energy <= costs.sum((0, 1, 2)).min() + 0.01


def test_weights_count_among_hard_constraints():
    """An assignment problem, as variables that must all differ."""
    weights = np.random.default_rng(0).normal(size=(16, 16))
    factors = [((v,), np.exp(row)) for v, row in enumerate(weights)]
    factors += [(pair, 1 - np.eye(16)) for pair in itertools.combinations(range(16), 2)]
    result = solve(settle.Model.from_factors([16] * 16, factors), "auto", task="map", effort=0.3)
    assert result.log10_score * LN10 == pytest.approx(
        weights[linear_sum_assignment(-weights)].sum()
    )


def test_infer_tells_the_gap(cli):
    problem = {"kind": "ising", "rows": 12, "cols": 12, "coupling": 9}
    cli.run({"problem": problem, "solver": {"max_iterations": 1}, "save": ["model"]})
    limits = "--set", "solver.max_width=2", "--set", "solver.effort=0.05"
    told = cli("infer", "out/run/model.uai", "--task", "map", *limits).stderr
    assert "the best log10 score is at most" in told and "null" not in told
