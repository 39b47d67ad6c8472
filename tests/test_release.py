"""Programs written against the release, and what it stored, keep working."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT

RELEASE = ROOT / "tests/release"
YEAR_2000 = 946684800


@pytest.fixture
def user(cli):
    """The command, in a copy of the release's files."""
    shutil.copytree(RELEASE, cli.directory, dirs_exist_ok=True)
    for path in cli.directory.rglob("*"):
        os.utime(path, (YEAR_2000, YEAR_2000))
    return cli


@pytest.mark.parametrize("headers", [RELEASE, ROOT], ids=["old headers", "new headers"])
def test_the_c_client(user, headers):
    link = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lsettle", "-lm"]
    for command in (["cc", "-Werror", f"-I{headers}/include", "client.c", *link], ["./a.out"]):
        subprocess.run(command, cwd=user.directory, check=True)


def test_the_python_example(user):
    printed = subprocess.check_output([sys.executable, "example.py"], cwd=user.directory, text=True)
    assert "[1 0 1 1]" in printed and printed.count("converged") == 3


@pytest.mark.parametrize(
    "name", sorted({path.stem for path in RELEASE.glob("configs/*.json")} - {"schema"})
)
def test_a_config(user, name):
    brief = ["solver.max_iterations=2", "repeat=1"]
    brief += ["problem.rows=50"] if name == "bp_paper" else []
    runs = user.run(f"configs/{name}.json", *(word for each in brief for word in ("--set", each)))
    assert runs and {run["status"] for run in runs} <= {"converged", "iteration_limit"}


def keys_of(schema, path=""):
    """The dotted names of all properties in a JSON schema."""
    if isinstance(schema, list):
        return set().union(*(keys_of(item, path) for item in schema))
    if not isinstance(schema, dict):
        return set()
    named = schema.get("properties", {})
    return keys_of([schema[key] for key in schema if key != "properties"], path).union(
        *({path + name} | keys_of(named[name], f"{path}{name}.") for name in named)
    )


def test_no_key_has_gone(cli):
    before = keys_of(json.loads((RELEASE / "configs/schema.json").read_text()))
    assert len(before) > 100
    assert before <= keys_of(json.loads(cli("keys", "--format", "schema").stdout))


@pytest.mark.parametrize("name, stored, total", [("sweep", 2, 4), ("kinds", 10, 10)])
def test_stored_results_open_and_resume(user, name, stored, total):
    out = f"stored/{name}"
    files = [path for path in RELEASE.glob(f"{out}/*/**/*") if path.is_file()]
    before = user.summary(out)["runs"]
    user("report", out)
    assert user.summary(out)["runs"] == before and len(before) == stored

    printed = user("run", f"{out}.json", "--out", out, "--resume").stdout
    assert printed.count("kept from an earlier run") == stored
    assert len(user.summary(out)["runs"]) == total
    for path in files:
        if path.parent.name != "plots":
            assert (user.directory / path.relative_to(RELEASE)).read_bytes() == path.read_bytes()


def test_the_tuning_profile(user):
    (run, *_) = user.run("stored/sweep.json", "--profile", "profile.json")
    applied = dict(pair.split("=") for pair in run["device"]["tuning"].split(","))
    for name, value in json.loads((RELEASE / "profile.json").read_text())["tuning"].items():
        assert float(applied[name]) == pytest.approx(value, rel=1e-5)


GRID = {"kind": "ising", "rows": 5, "cols": 6}
CUSTOM = {"file": "configs/near_the_top.cl", "parameters": [0.5, 0.6]}


@pytest.mark.parametrize(
    "problem, solver",
    [
        (GRID, {"schedule": "partition", "drop": {"after": 2}}),
        (GRID, {"schedule": "color_extract", "engine": "general"}),
        (GRID, {"schedule": "rnbp", "drop": "adaptive"}),
        (GRID, {"schedule": "splash"}),
        (GRID, {"schedule": "custom", "custom": CUSTOM}),
        ({"kind": "image", "file": "stored/tiny.pgm", "layers": 2}, {"method": "sclm"}),
    ],
    ids=lambda keys: keys.get("schedule", keys.get("method", "")),
)
def test_overridden_kernels(user, problem, solver):
    runs = [{"label": "ours"}, {"label": "theirs", "solver": {"kernels": "kernels"}}]
    ours, theirs = user.run({"problem": problem, "solver": solver, "runs": runs})
    assert theirs["status"] == "converged" and theirs["iterations"] == ours["iterations"]
    assert (user.array(run="ours") == user.array(run="theirs")).all()
