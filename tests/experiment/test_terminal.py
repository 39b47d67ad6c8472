"""What the command takes from its user, and what it tells them."""

import json
import re
import subprocess
import sys

import pytest
from conftest import ROOT

LOOPY = {"problem": {"kind": "ising", "rows": 4, "cols": 4}}


def test_the_table_and_the_report_say_what_kind_of_answer_it_is(cli):
    solvers = {kind: {"kind": kind} for kind in ("bp", "exact")} | {
        "gibbs": {"kind": "gibbs", "effort": 0.001},
        "dual": {"kind": "dual", "max_iterations": 1},
    }
    runs = [{"label": label, "solver": solver} for label, solver in solvers.items()]
    cli.write("c.json", {**LOOPY, "runs": runs})
    for _ in "solved", "kept":
        table = cli("run", "c.json", "--out=out", "--resume").stdout
        bp, exact, gibbs, dual = table.splitlines()[1:5]
        assert "converged" in bp and "answer approximate" in bp and "answer exact" in exact
        assert re.search("answer approximate .* error_estimate", gibbs)
        assert re.search("answer .* gap", dual)
    page = (cli.directory / "out/report.html").read_text()
    assert "<td>bp</td><td>converged</td><td>approximate</td>" in page
    assert "<td>exact</td><td>converged</td><td>exact</td>" in page
    assert "<th>estimated error</th>" in page and "<th>gap</th>" in page


@pytest.mark.parametrize(
    "solver, flags, code, warns",
    [
        ({"max_iterations": 1}, [], 0, False),
        ({"max_seconds": 1e-9}, [], 0, False),
        ({"max_seconds": 1000}, [], 0, True),
        ({"max_iterations": 1}, ["--quiet"], 0, True),
        ({"max_iterations": 1}, ["--require-converged"], 4, True),
    ],
)
def test_only_a_limit_that_was_given_and_is_in_the_table_has_no_warning(
    cli, solver, flags, code, warns
):
    never_still = {"kind": "ising", "rows": 4, "cols": 4, "coupling": 10}
    cli.write("c.json", {"problem": never_still, "solver": {"schedule": "flood", **solver}})
    printed = cli("run", "c.json", "--out=out", *flags, code=code).stderr
    (run,) = cli.summary()["runs"]
    assert run["status"].endswith("_limit") and (f"{run['status']}: " in printed) == warns


@pytest.mark.parametrize(
    "key, typed, meant",
    [
        ("solver.max_seconds", ".5", 0.5),
        ("solver.max_seconds", "+2.", 2),
        ("solver.max_seconds", "+.25E1", 2.5),
        ("solver", '{"max_seconds": .5}', {"max_seconds": 0.5}),
        ("sweep", '{"problem.coupling": [.5, +1,2.]}', {"problem.coupling": [0.5, 1, 2]}),
    ],
)
def test_numbers_as_people_type_them(cli, key, typed, meant):
    config = cli.write("c.json", {**LOOPY, "solver": {"kind": "exact"}})
    found = json.loads(cli("run", config, "--dry-run", "--set", f"{key}={typed}").stdout)["config"]
    for name in key.split("."):
        found = found[name]
    assert found == (found | meant if isinstance(meant, dict) else meant)


@pytest.mark.parametrize("label", ['a" .5', ".5 or +1", "\\", "+1"])
def test_text_is_not_respelt(cli, label):
    config = cli.write("c.json", {**LOOPY, "solver": {"kind": "exact"}})
    runs = json.dumps([{"label": label}, {"label": ".5"}])
    plan = json.loads(cli("run", config, "--dry-run", "--set", f"runs={runs}").stdout)
    assert [run["label"] for run in plan["runs"]] == [label, ".5"]


def test_no_score_is_minus_zero(cli):
    problem = {"kind": "model", "file": cli.write("m.uai", "MARKOV 1 2 1 1 0 2 1 0\n")}
    runs = [{"solver": {"kind": kind, "task": "map"}} for kind in ("exact", "bp")]
    table = cli("run", cli.write("c.json", {"problem": problem, "runs": runs})).stdout
    assert table.count("log10_score 0") == 2 and " -0" not in table


@pytest.mark.parametrize(
    "trouble, outcome",
    [
        ("output_of(SETTLE, 'no-such-command')", "failed"),
        ("output_of(ROOT / 'build/not-built')", "failed"),
        ("output_of('a-peer-that-is-not-installed')", "skipped"),
        ("public('no/such.file')", "skipped"),
    ],
)
def test_a_benchmark_is_skipped_only_for_what_is_missing(trouble, outcome):
    script = f"from peers import *; print(*measured(lambda _: {trouble}))"
    done = subprocess.run(
        [sys.executable, "-Bc", script], cwd=ROOT / "bench", capture_output=True, text=True
    )
    assert f"'{outcome}': " in done.stdout, done.stderr
