"""Factors from arrays, and the kinds that are no tables."""

import copy
import pickle

import numpy as np
import pytest
import settle
from conftest import CONFIGS, solve
from oracle import Enumerated, every_kind, marginal


def assert_marginals(result, joint, within=1e-5):
    for v, states in enumerate(joint.shape):
        assert result.marginals[v, :states] == pytest.approx(marginal(joint, v), abs=within)


@pytest.mark.parametrize("wide", [3, 6, 12])
def test_every_kind_is_exact_for_each_task(wide):
    net = every_kind(np.random.default_rng(wide), wide)
    joint = net.joint()
    result = solve(net.model, "exact")
    assert_marginals(result, joint)
    assert result.log10_z == pytest.approx(np.log10(joint.sum()), abs=1e-5)
    assert joint[tuple(settle.map(net.model))] == pytest.approx(joint.max())
    assert settle.sample(net.model, 5).shape == (5, joint.ndim)


@pytest.mark.parametrize("kind", ["gibbs", "regions"])
def test_other_solvers_take_every_kind(kind):
    net = every_kind(np.random.default_rng(1))
    assert_marginals(solve(net.model, kind, effort=0.05), net.joint(), 0.03)


@pytest.mark.parametrize("schedule", ["auto", "flood", "residual"])
@pytest.mark.parametrize("kind", ["or", "and", "parity", "noisy_or", "rows", "potts"])
def test_bp_is_exact_on_one_wide_factor(kind, schedule):
    rng = np.random.default_rng(2)
    states = {"potts": [40, 40], "rows": [5] * 6}.get(kind, [2] * 11)
    net = Enumerated(states)
    net.add(np.arange(len(states))[:, None], logs=rng.normal(size=(len(states), states[0])))
    rows = np.unique(rng.integers(5, size=(30, 6)), axis=0) if kind == "rows" else None
    size = len(rows) if kind == "rows" else len(states) if kind == "noisy_or" else 2
    net.add([range(len(states))], rng.random(size), kind=kind, rows=rows)
    result = solve(net.model, "bp", schedule=schedule, tolerance=1e-6)
    assert_marginals(result, net.joint())
    assert result.log10_z == pytest.approx(np.log10(net.joint().sum()), abs=1e-4)


@pytest.mark.parametrize("kind", ["bp", "exact"])
@pytest.mark.parametrize("strength", [1, 0.3])
def test_an_or_of_a_thousand_parents_has_its_closed_form(kind, strength):
    on = np.random.default_rng(3).uniform(0, 0.002, 1000)
    model = settle.Model.from_factors([2] * 1001)
    model.add_factors(np.arange(1000)[:, None], np.stack([1 - on, on], 1))
    if strength == 1:
        model.add_factors([range(1001)], kind="or")
    else:
        model.add_factors([range(1001)], [strength] * 1000 + [0], kind="noisy_or")
    off = np.prod(1 - strength * on)
    expected = on * (1 - off * (1 - strength) / (1 - strength * on)) / (1 - off)
    assert settle.marginals(model, kind=kind)[-1, 0] == pytest.approx(off, abs=1e-5)
    found = settle.marginals(model, {1000: 1}, kind=kind)[:-1, 1]
    assert found == pytest.approx(expected, rel=1e-3, abs=1e-9)


def test_factor_marginals_have_the_shape_of_the_tables():
    net = every_kind(np.random.default_rng(4))
    found = solve(net.model, "exact", save=["factor_marginals"]).factor_marginals
    joint, (_, pairs, potts, *_, rows) = net.joint(), net.groups
    expected = np.array([marginal(joint, *scope) for scope in pairs.variables.tolist()])
    assert pairs.marginals(found) == pytest.approx(expected, abs=1e-6)
    agree = [np.trace(marginal(joint, *scope)) for scope in potts.variables.tolist()]
    assert potts.marginals(found)[:, 1] == pytest.approx(agree, abs=1e-6)
    listed = marginal(joint, *rows.variables[0].tolist())[tuple(rows.rows.T)]
    assert rows.marginals(found)[0] == pytest.approx(listed, abs=1e-6)


@pytest.mark.parametrize("kind", ["exact", "bp", "auto"])
def test_a_solver_follows_new_tables_and_new_zeros(kind):
    rng = np.random.default_rng(5)
    net = Enumerated([3] * 7)
    net.add(np.arange(7)[:, None], rng.random((7, 3)))
    chain = net.add([(v, v + 1) for v in range(6)], np.eye(3))
    solver = settle.Solver(net.model, kind)
    for table in (rng.random((3, 3)), np.triu(rng.random((3, 3))), rng.random((3, 3)) ** 40):
        solver.solve()
        net.model.set_tables(chain, table)
        assert net.model.table(chain) == pytest.approx(table)
        assert_marginals(solver.solve(), net.joint())


def test_copies_and_files_keep_kinds_and_changed_tables(tmp_path):
    net = every_kind(np.random.default_rng(6))
    net.model.set_tables(net.groups[2], logs=[0, -1])
    for name in ("model.json", "model.uai"):
        net.model.save(tmp_path / name)
    loaded = settle.load(tmp_path / "model.json")
    assert loaded.logs == pytest.approx(net.model.logs)
    for model in (copy.copy(net.model), pickle.loads(pickle.dumps(net.model)), loaded):
        assert_marginals(solve(model, "exact"), net.joint())
    tables = settle.marginals(tmp_path / "model.uai")
    assert tables == pytest.approx(settle.marginals(net.model), abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "keys", "words"),
    [
        (([[0, 1]], np.ones((3, 2))), {}, r"has the shape \(2, 3\)"),
        (([[0, 9]], np.ones((2, 2))), {}, "factor 0: there is no variable 9"),
        (([[0, 2], [2, 2]], np.ones((2, 2))), {}, "factor 1: variable 2 is in its scope twice"),
        (([[0, 2], [0, 1]], np.ones((2, 2))), {}, "factor 1: variable 1 has 3 states"),
        (([[0.5, 1]], np.ones((2, 3))), {}, "whole numbers"),
        (([[-1]], [1, 1]), {}, "hold -1"),
        (([[0], [2]], np.ones((3, 2))), {}, "3 tables"),
        (([[0], [2]], [[1, 1], [1, -1]]), {}, "table 1, entry 1"),
        (([[0]], [1, 1]), {"logs": [0, 0]}, "not both"),
        (([[0]],), {"logs": [0, np.nan]}, "nan"),
        (([[0]],), {}, "table"),
        (([[0], [2]], np.ones((2, 2))), {"table_of": [0, 2]}, "factor 1 has table 2"),
        (([[0, 1]],), {"kind": "or"}, "variable 1 has 3 states, and needs 2"),
        (([[0, 2]],), {"kind": "xor"}, "not a kind of factor"),
        (([[0, 2]], [1.5, 0]), {"kind": "noisy_or"}, "above 1"),
        (([[0, 1]],), {"kind": "rows", "rows": [[0, 3]]}, "row 0 has the state 3"),
        (([[0, 1]],), {"kind": "rows", "rows": [[0, 1], [0, 1]]}, "are the same"),
    ],
)
def test_a_bad_batch_is_refused_whole(arguments, keys, words):
    model = settle.Model.from_factors([2, 3, 2])
    with pytest.raises(settle.InputError, match=words):
        model.add_factors(*arguments, **keys)
    assert model.logs.size == 0


def test_auto_keeps_a_potts_factor_of_many_states_compact():
    model = settle.Model.from_factors([20_000] * 3)
    model.add_factors([[0, 1], [1, 2]], [1, 19_999], kind="potts")
    result = solve(model, "auto", given={0: 7})
    assert (result.solver, result.answer) == ("bp", "exact")
    assert result.marginals[1, 7] == pytest.approx(0.5)


def test_a_saved_model_has_its_soft_evidence_and_no_other(tmp_path):
    net = settle.load(CONFIGS / "data/clinic.bif", given={"fever": "high"})
    net.add_factors([["season", "cough"]], [[1, 2], [3, 4]])
    net.set_unaries(np.arange(18).reshape(6, 3) / 9)
    for name in ("m.json", "m.uai"):
        net.save(tmp_path / name)
        assert settle.marginals(tmp_path / name) == pytest.approx(
            settle.marginals(net, {}), abs=1e-6
        )
    net = settle.load(CONFIGS / "data/clinic.bif")
    net.set_unaries(np.eye(6, 3))
    with pytest.raises(settle.InputError, match="soft evidence on season"):
        net.save(tmp_path / "m.bif")
