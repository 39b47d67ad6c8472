"""A small model that settles by plain sweeps is answered on the host, as a device would."""

import numpy as np
import pytest
import settle
from conftest import CONFIGS, ROOT, solve, spin_model

ISING = {"problem": {"kind": "ising", "rows": 6, "cols": 7}, "solver": {"kind": "bp"}}
NOTICE = "compiling kernels"


@pytest.fixture(autouse=True)
def as_for_a_user(monkeypatch):
    for name in ("SETTLE_ALWAYS_ON_DEVICE", "SETTLE_DEVICE", "SETTLE_TUNING"):
        monkeypatch.delenv(name, raising=False)


def loopy_graph(seed, strength):
    rng = np.random.default_rng(seed)
    states = rng.integers(2, 4, 14)
    model = settle.Model.from_factors(states)
    for arity in [1] * 8 + [2] * 18 + [3] * 3:
        scope = rng.choice(len(states), arity, replace=False)
        table = np.exp(strength * rng.normal(size=states[scope]))
        table.flat[0] *= rng.random() > 0.2
        model.add_factors([scope], [table])
    return model


def models():
    for seed, strength in enumerate([0.3, 0.6, 1, 1.5, 2, 3, 4, 6]):
        yield loopy_graph(seed, strength / 2)
        yield settle.Model("ising", rows=5 + seed, cols=8, coupling=2 * strength, seed=seed)


def test_it_finds_the_fixed_point_of_the_kernels():
    """The same bytes show that a solve was left to the device."""
    left = []
    for model in models():
        free = solve(model, "bp", save=["messages"])
        named = solve(model, "bp", save=["messages"], device="cpu")
        assert (free.status, dir(free)) == (named.status, dir(named))
        assert free.marginals == pytest.approx(named.marginals, abs=1e-4)
        assert free.messages == pytest.approx(named.messages, abs=1e-4)
        assert free.log10_z == pytest.approx(named.log10_z, abs=1e-4)
        left.append(np.array_equal(free.messages, named.messages))
    assert any(left) and not all(left)


def test_it_is_not_held_to_the_steps_of_a_device(cli):
    config = cli.write("c.json", ISING)
    cli("run", config, "--out", "free")
    cli("run", config, "--out", "named", "--device", "cpu")
    assert cli.summary("free")["runs"][0]["device"]["name"] == "host"
    cli("compare", "free", "named")


def test_it_compiles_nothing(cli):
    empty = {"SETTLE_CACHE_DIR": str(cli.directory / "cache")}
    done = cli("run", cli.write("c.json", ISING), "--set", "problem.truth=exact", env=empty)
    assert "converged" in done.stdout and NOTICE not in done.stderr
    assert (
        NOTICE not in cli("infer", CONFIGS / "data/clinic.bif", "--solver", "bp", env=empty).stderr
    )
    assert not list((cli.directory / "cache").glob("*.bin"))


@pytest.mark.parametrize(
    "words, env",
    [
        (["--device", "cpu"], {}),
        (["--set", "tuning=rate=1"], {}),
        (["--set", "solver.schedule=sweep"], {}),
        (["--set", "solver.max_iterations=2"], {}),
        (["--set", "solver.kernels=mine"], {}),
        ([], {"SETTLE_ALWAYS_ON_DEVICE": "1"}),
    ],
)
def test_kernels_run_where_they_are_asked_for(cli, words, env):
    (cli.directory / "mine").mkdir()
    cli.write("mine/inertia.cl", (ROOT / "kernels.cl.d/bp/inertia.cl").read_text())
    dump = cli.directory / "dump"
    cli("run", cli.write("c.json", ISING), *words, env=env | {"SETTLE_DUMP_KERNELS": str(dump)})
    assert list(dump.iterdir())


def test_a_warm_start_goes_on_from_the_last_answer():
    model = loopy_graph(1, 0.3)
    solver = settle.Solver(model, "bp")
    first = solver.solve()
    again = solver.solve(warm=True)
    assert again.iterations == 1 < first.iterations
    assert again.marginals == pytest.approx(first.marginals, abs=1e-6)


@pytest.mark.parametrize("as_grid", [True, False])
def test_a_warm_start_that_outgrows_the_host_keeps_its_fixed_point(as_grid):
    """A magnet stays as a strong field has left it, against a weak one. It then settles slowly."""
    sites = np.arange(36).reshape(6, 6)
    pairs = np.r_[
        np.c_[sites[:, :-1].flat, sites[:, 1:].flat], np.c_[sites[:-1].flat, sites[1:].flat]
    ]

    def magnets(**keys):
        def costs(field):
            return np.tile([-field, field], (6, 6, 1))

        model = (
            settle.Model(
                "grid", file=costs(1.0), state_axis=-1, smoothness={"kind": "potts", "weight": 0.95}
            )
            if as_grid
            else spin_model([0] * 36, pairs, [0.475] * len(pairs))
        )
        solver = settle.Solver(model, "bp", **keys)
        for field, warm in (1.0, False), (-0.005, True), (-0.006, True), (-0.006, False):
            model.set_unaries(costs(field) if as_grid else -costs(field).reshape(36, 2))
            yield solver.solve(warm=warm)

    free, named = list(magnets()), list(magnets(device="cpu"))
    assert free[1].iterations > 25
    assert [each.marginals[..., 0].mean() > 0.5 for each in free] == [True, True, True, False]
    for ours, theirs in zip(free, named, strict=True):
        assert ours.marginals == pytest.approx(theirs.marginals, abs=1e-3)


def test_warm_starts_follow_a_devices_when_evidence_is_taken_back():
    """Strong couplings give several fixed points, so the start decides."""
    rng = np.random.default_rng(0)
    for _ in range(40):
        pairs = [(v, (v + 1) % 6) for v in range(6)] + [(0, 3), (1, 4)]
        model = spin_model(rng.normal(0, 1, 6), pairs, rng.uniform(1, 4, len(pairs)))
        solvers = settle.Solver(model, "bp"), settle.Solver(model, "bp", device="cpu")
        for evidence in {int(v): 1 for v in rng.choice(6, 2, replace=False)}, {}:
            free, named = (each.solve(evidence=evidence, warm=True) for each in solvers)
            assert free.status == named.status
            assert free.marginals == pytest.approx(named.marginals, abs=1e-3)
