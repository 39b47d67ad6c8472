"""Configs, flags and exit codes."""

import json

import jsonschema
import numpy as np
import pytest
from conftest import CONFIGS, ROOT

TINY = {"kind": "ising", "rows": 3, "cols": 4}
PROBLEM = '"problem": {"kind": "ising", "rows": 3, "cols": 4}'


@pytest.mark.parametrize(
    "rest, message",
    [
        (
            '"solver": {"shedule": "flood"}',
            'c.json:2: solver.shedule is not a key; did you mean "schedule"?',
        ),
        ('"solver": {"schedule": "flod"}', 'did you mean "flood"?'),
        ('"Solver": {}', 'did you mean "solver"?'),
        (
            '"solver": {"rnbp": {"low": 0.1}}',
            "rnbp.low does not apply here: it needs schedule=rnbp",
        ),
        ('"solver": {"kind": "clm"}', "does not solve this problem"),
        ('"solver": {"kind": "exact", "damping": 0.5}', "solver.damping is not a key"),
        ('"solver": {"schedule": "custom"}', "solver.custom.file is missing"),
        ('"solver": {"init": 2}', "the model's states are 0 to 1"),
        ('"seed": 1, "seed": 2', 'c.json:2: the key "seed" is given twice'),
        ('"repeat": 2.9', "repeat must be a whole number"),
        ('"repeat": "5"', 'not "5"'),
        ('"repeat": 3e9', "from 1 to 100000"),
        ('"seed": 1e999', "too large"),
        ('"seed": 9007199254740993', "seed must be"),
        ('"label": "a\\u0000b"', "may not hold"),
        ('"seed": 1} {', "more text after the end"),
        ('"seed": 1,', "a comma may not come before"),
        ('// note\n"seed": 1', "c.json:2:1: JSON has no comments"),
        ('"runs": ' + "[" * 40, "nest at most 16"),
        ('"runs": [{"label": "a"}, {"label": "a"}]', 'two runs have the label "a"'),
        ('"repeat": 100000, "sweep": {"seed": [1, 2]}', "at most 100000 runs"),
        ('"sweep": {"problem.cupling": [1]}', 'did you mean "coupling"?'),
        ('"version": 2', "this settle reads version 1"),
    ],
)
def test_a_bad_config_is_refused_with_its_place_and_cause(cli, rest, message):
    cli.write("c.json", "{" + PROBLEM + ",\n" + rest + "}")
    refusal = cli.refusal("run", "c.json")
    assert message in refusal and refusal.count("\n") == 1


def test_usage_and_missing_files(cli):
    assert "nowhere.json: cannot open it" in cli.refusal("run", "nowhere.json")
    assert "nowhere.png" in cli.refusal("segment", "nowhere.png", "-o", "out.png")
    assert "unknown flag --nope" in cli.refusal("run", "x", "--nope")
    assert "unknown flag --res" in cli.refusal("run", "x", "--res")
    assert "unknown flag -o" in cli.refusal("run", "x", "-o", "y")
    assert "unknown flag -out=y" in cli.refusal("segment", "x", "-out=y")
    assert "no value goes with --resume" in cli.refusal("run", "x", "--resume=1")
    assert "no value after --out" in cli("run", "x", "--out", code=2).stderr
    assert "unexpected argument y" in cli.refusal("run", "x", "y")
    assert "--x: cannot open" in cli("run", "--", "--x", code=2).stderr
    assert "no/p.png: cannot write" in cli.refusal("segment", "x", "-o=no/p.png", code=1)
    assert "KEY=VALUE" in cli.refusal("run", CONFIGS / "model.json", "--set", "x")
    assert "--set solver.damping=2: " in cli.refusal(
        "run", CONFIGS / "sweep.json", "--set", "solver.damping=2"
    )
    assert 'problem.kind "stereo"' in cli("run", "--help").stdout
    assert "--require-converged" not in cli("compile", "--help").stdout


def test_devices_and_their_faults(cli):
    config = cli.write(
        "c.json", {"problem": TINY, "solver": {"kind": "bp"}, "device": "no such device"}
    )
    first = json.loads(cli("devices", "--json").stdout)[0]
    assert first["name"] in cli.refusal("run", config, code=3)
    for spec in ("0", first["type"], first["type"] + ":0", first["name"][:7].upper()):
        assert (
            cli.run(config, "--device", spec, env={"SETTLE_DEVICE": "nor this"})[0]["device"][
                "name"
            ]
            == first["name"]
        )
    (cli.directory / "empty").mkdir()
    assert "pocl-opencl-icd" in cli.refusal("run", config, code=3, env={"OCL_ICD_VENDORS": "empty"})
    cli.write("mine/bp_update.cl", "\n\nthis is not OpenCL\n")
    assert "bp_update.cl:3" in cli.refusal(
        "run", config, "--device", "0", "--set", "solver.kernels=mine", code=3
    )


def test_runs_merge_and_the_resolved_config_runs_again_elsewhere(cli):
    cli.write("in/h.npy", np.linspace(-1, 1, 12).reshape(3, 4))
    cli.write("in/j.npy", np.full((3, 3), 0.1 + 0.2))
    config = {
        "seed": 7,
        "repeat": 2,
        "problem": {"kind": "ising", "field": "h.npy", "right": "j.npy", "beta": 0.1 + 0.2},
        "solver": {"schedule": "flood", "drop": {"floor": 0.5}, "init": "random"},
        "runs": [
            {"label": "a", "solver": {"drop": {"after": 2}}},
            {"label": "b", "solver": {"drop": "adaptive"}},
            {"label": "c", "solver": {"kind": "exact"}, "repeat": 1},
        ],
    }
    runs = cli.run(cli.write("in/c.json", config), "--set", "solver.tolerance=1e-5")
    assert [(run["dir"], run["seed"]) for run in runs] == [
        ("a/0", 7),
        ("a/1", 8),
        ("b/0", 7),
        ("b/1", 8),
        ("c", 7),
    ]
    resolved = cli.summary()["config"]
    assert resolved["runs"][0]["solver"]["drop"] == {"after": 2, "rate": 0.005, "floor": 0.5}
    assert resolved["problem"]["beta"] == 0.1 + 0.2 and resolved["solver"]["tolerance"] == 1e-5
    assert runs[0]["entropy"] == pytest.approx(runs[4]["entropy"], abs=1e-4)
    again = cli.run(cli.write("far/away/c.json", resolved))
    assert [run["log10_z"] for run in again] == [run["log10_z"] for run in runs]
    assert cli.summary()["config"] == resolved


def test_limits_are_a_status_unless_convergence_is_required(cli):
    config = {"problem": TINY, "solver": {"kind": "bp", "max_iterations": 1}}
    assert cli.run(config)[0]["status"] == "iteration_limit"
    assert cli.run(config, "--require-converged", code=4)[0]["unconverged"] > 0
    for engine in ("auto", "general"):
        run = cli.run(config, "--set", f"solver.engine={engine}")[0]
        assert cli.array("unconverged").sum() == run["unconverged"]


def test_a_dry_run_writes_nothing(cli):
    plan = json.loads(cli("run", CONFIGS / "sweep.json", "--dry-run").stdout)
    assert len(plan["runs"]) == 18 and plan["runs"][0]["device_bytes"] > 44 * 100 * 100
    assert not list(cli.directory.iterdir())


def test_the_schema_and_the_reference_are_current(cli):
    schema = json.loads(cli("keys", "--format", "schema").stdout)
    assert schema == json.loads((CONFIGS / "schema.json").read_text())
    assert cli("keys", "--format", "markdown").stdout in (ROOT / "docs" / "keys.md").read_text()
    for path in set(CONFIGS.glob("*.json")) - {CONFIGS / "schema.json"}:
        jsonschema.validate(json.loads(path.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"solver": {"shedule": "flood"}}, schema)


def test_what_cannot_be_saved_is_refused_before_any_run(cli):
    runs = [{"label": "first"}, {"label": "second", "solver": {"kind": "exact"}}]
    config = cli.write(
        "c.json",
        {"problem": {"kind": "ising", "rows": 2, "cols": 2}, "save": ["messages"], "runs": runs},
    )
    for flag in ("--dry-run", "--resume"):
        assert 'second: solver.kind "exact": this solver' in cli.refusal("run", config, flag)
    assert not (cli.directory / "results").exists()


def test_a_dry_run_estimates_the_work(cli):
    runs = [{"problem": {"rows": n, "cols": n}} for n in (4, 8, 200)]
    config = cli.write(
        "c.json", {"problem": {"kind": "ising"}, "solver": {"kind": "exact"}, "runs": runs}
    )
    small, larger, vast = (
        run["operations"] for run in json.loads(cli("run", config, "--dry-run").stdout)["runs"]
    )
    assert 16 < small < 2**16 and larger >= 2**9 and larger > small and vast is None


def test_a_problems_effort_is_not_recorded_for_a_method_that_takes_none(cli):
    problem = {"kind": "qubo", "file": cli.write("q.npy", np.array([[-1.0, 2], [0, -2]]))}
    runs = cli.run({"problem": problem, "solver": {"method": "aclm"}})
    cli("report", "out")
    assert cli.summary()["runs"] == runs
