"""A binary graph's messages are ratios where its tables allow, and agree with logs in doubles."""

import shutil
from functools import cache

import numpy as np
import pytest
import settle
from conftest import GPU_SHAPE, ROOT, solve
from settle import _devices

VARIABLES = 150


def tangle(strength):
    """Variable 0 is a hub, 1 has nearly as many factors, and the last has none."""
    rng = np.random.default_rng(3)
    first = np.r_[np.zeros(100, int), np.ones(60, int), rng.integers(2, 75, 150)]
    second = np.r_[np.arange(2, 102), np.arange(80, 140), rng.integers(75, VARIABLES - 1, 150)]
    logs = rng.uniform(0, strength, (len(first), 2, 2))
    return np.c_[first, second], logs, rng.normal(0, strength / 2, (VARIABLES, 2))


def model_of(pairs, logs, unaries):
    model = settle.Model.from_factors([2] * len(unaries))
    model.add_factors(pairs, logs=logs)
    model.set_unaries(unaries)
    return model


def normalised(logs):
    return logs - np.logaddexp(logs[..., :1], logs[..., 1:])


def floods(pairs, logs, unaries, count):
    """The marginals after so many."""
    messages = np.zeros((len(pairs), 2, 2))
    for _ in range(count + 1):
        beliefs = unaries.copy()
        np.add.at(beliefs, pairs, messages)
        cavities = normalised(beliefs)[pairs] - messages
        to_first = np.logaddexp.reduce(logs + cavities[:, 1, None, :], axis=2)
        to_second = np.logaddexp.reduce(logs + cavities[:, 0, :, None], axis=1)
        messages = normalised(np.stack([to_first, to_second], 1))
    return np.exp(normalised(beliefs))


def assert_floods(model, pairs, logs, unaries):
    found = solve(model, schedule="flood", tolerance=0, max_iterations=4)
    assert found.marginals == pytest.approx(floods(pairs, logs, unaries, 4), abs=1e-4)


@pytest.fixture(params=["", GPU_SHAPE["SETTLE_TUNING"]], ids=["cpu", "gpu"])
def shape(request, monkeypatch):
    """A device takes its tuning when it is opened, so the test gets one of its own."""
    monkeypatch.setenv("SETTLE_TUNING", request.param)
    monkeypatch.setattr(_devices, "open_device", cache(_devices.open_device.__wrapped__))


@pytest.mark.parametrize("strength", [1, 19.9])
def test_floods_with_evidence_and_unaries_of_any_size(shape, strength):
    pairs, logs, unaries = tangle(strength)
    unaries[10:20] *= 400
    model = model_of(pairs, logs, unaries)
    model.set_evidence({30: 0, 90: 1, 91: 0})
    unaries[[30, 90, 91], [1, 0, 1]] = -np.inf
    assert_floods(model, pairs, logs, unaries)


@pytest.mark.parametrize("schedule", ["flood", "sweep"])
def test_damping_and_drop_go_as_they_do_in_logs(schedule):
    """A pair that is joined to nothing else, and has a zero, keeps the whole model in logs."""
    pairs, logs, unaries = tangle(3)
    pairs, unaries = np.r_[pairs, [[VARIABLES, VARIABLES + 1]]], np.r_[unaries, np.zeros((2, 2))]
    keys = {"schedule": schedule, "damping": 0.4, "drop": {"after": 1, "rate": 0.2}}
    ratios, in_logs = (
        solve(
            model_of(pairs, np.r_[logs, [[[0, 0], [0, last]]]], unaries), max_iterations=5, **keys
        )
        for last in (0, -np.inf)
    )
    assert ratios.marginals[:VARIABLES] == pytest.approx(in_logs.marginals[:VARIABLES], abs=1e-4)


def test_a_product_that_leaves_the_floats_and_comes_back(shape):
    """Thirty sure neighbours pull variable 0 one way, by e^570 in all, and thirty pull it back."""
    pairs = np.c_[np.zeros(60, int), np.arange(1, 61)]
    logs = np.tile(19 * np.eye(2), (60, 1, 1))
    unaries = np.r_[[[0.7, 0]], [[90, 0]] * 30, [[0, 90]] * 30]
    assert_floods(model_of(pairs, logs, unaries), pairs, logs, unaries)


@pytest.mark.parametrize("pull", [512, 30000])
def test_equal_messages_that_cancel_at_a_hub(pull):
    """So many sure neighbours pull it each way, and all their messages round alike."""
    pairs = np.c_[np.zeros(2 * pull, int), np.arange(1, 2 * pull + 1)]
    logs = np.tile(3 * np.eye(2), (2 * pull, 1, 1))
    unaries = np.r_[[[0.4, 0]], [[30, 0]] * pull, [[0, 30]] * pull]
    assert_floods(model_of(pairs, logs, unaries), pairs, logs, unaries)


def test_tables_that_outgrow_the_ratios():
    pairs, logs, unaries = tangle(1)
    model = model_of(pairs, logs, unaries)
    solver = settle.Solver(model, schedule="flood", tolerance=0, max_iterations=4)
    solver.solve()
    for table in [[100, 0], [0, 100]], [[0, -np.inf], [0, 0]]:
        logs[200] = table
        model.set_tables(logs=logs.ravel())
        assert solver.solve().marginals == pytest.approx(floods(pairs, logs, unaries, 4), abs=1e-4)


@pytest.mark.parametrize("schedule", ["auto", "flood"])
def test_a_warm_start_follows_the_evidence(shape, schedule):
    model = model_of(*tangle(0.5))
    solver = settle.Solver(model, schedule=schedule, readout="device", tolerance=1e-6)
    for turn, evidence in enumerate([{1: 0, 40: 1}, {40: 0, 0: 1}, {}]):
        model.set_evidence(evidence)
        found = solver.solve(warm=turn > 0)
        expected = solve(model, schedule="residual", tolerance=1e-7)
        assert found.status == "converged"
        assert found.marginals == pytest.approx(expected.marginals, abs=1e-5)
        assert found.log10_z == pytest.approx(expected.log10_z, abs=1e-4)


@pytest.mark.parametrize(
    "name, sound, spoilt",
    [
        ("graph_update.cl", "VALUE(weight, k) += joint * sum;", "VALUE(weight, k) = 1;"),
        ("graph_messages.cl", "chosen = own.used &", "chosen = NONE &"),
    ],
)
def test_an_edit_of_the_plain_kernels_takes_effect(tmp_path, name, sound, spoilt):
    """Both edits leave every message uniform."""
    path = shutil.copy(ROOT / "kernels.cl.d/bp" / name, tmp_path / name)
    path.write_text(path.read_text().replace(sound, spoilt))
    pairs, logs, unaries = tangle(1)
    model = model_of(pairs, logs, unaries)
    found = solve(model, schedule="flood", max_iterations=2, kernels=str(tmp_path))
    assert found.marginals == pytest.approx(np.exp(normalised(unaries)), abs=1e-5)
