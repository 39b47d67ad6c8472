"""Work that is under way, or was cut short, is as safe as a finished run."""

import json
import os
import signal
import subprocess

from events import running, wait_until

SMALL = {"problem": {"kind": "ising", "rows": 3, "cols": 3}, "solver": {"kind": "exact"}}
ENDLESS = {
    "problem": {"kind": "ising", "rows": 30, "cols": 30, "coupling": 9},
    "solver": {"schedule": "flood", "max_iterations": 0},
    "checkpoint_seconds": 0.01,
}


def started(cli, config):
    words = "run", cli.write("a/config.json", config)
    return running(cli, *words, stderr=subprocess.PIPE, text=True)


def first_checkpoint(cli, run):
    path = cli.directory / "results/config/run/checkpoint"
    wait_until(path.exists, run)
    return path


def test_an_interrupted_run_does_not_replace_a_finished_one(cli):
    cli("run", cli.write("a/config.json", SMALL))
    answer = (cli.directory / "results/config/run/marginals.npy").read_bytes()
    with started(cli, ENDLESS) as run:
        checkpoint = first_checkpoint(cli, run)
        run.send_signal(signal.SIGINT)
        assert "held a finished run" in run.stderr.read()
    assert (cli.directory / "results/config/_earlier/1/run/marginals.npy").read_bytes() == answer
    assert checkpoint.exists()
    assert cli.summary("results/config")["runs"][0]["status"] == "interrupted"


def test_a_killed_run_keeps_its_checkpoint_from_another_config(cli):
    with started(cli, ENDLESS) as run:
        checkpoint = first_checkpoint(cli, run)
    state = checkpoint.read_bytes()
    assert "another experiment" in cli.refusal("run", cli.write("b/config.json", SMALL))
    assert checkpoint.read_bytes() == state
    cli("run", "b/config.json", "--out", "results/config")
    assert (cli.directory / "results/config/_earlier/1/run/checkpoint").read_bytes() == state


def test_a_run_that_ends_later_keeps_what_came_meanwhile(cli):
    os.mkfifo(pipe := cli.directory / "m.uai")
    with started(cli, {"problem": {"kind": "model", "file": str(pipe)}}) as run:
        with pipe.open("w") as model:  # which holds the first run up
            cli("run", cli.write("b/config.json", SMALL))
            answer = (cli.directory / "results/config/run/marginals.npy").read_bytes()
            model.write("MARKOV 1 2 1 1 0 2 1 3\n")
        assert "another experiment's run" in run.stderr.read()
    kept = cli.directory / "results/config/_earlier/1/run"
    assert (kept / "marginals.npy").read_bytes() == answer
    assert json.loads((kept / "record.json").read_text())["solver"] == "exact"


def test_a_report_says_what_it_moves(cli):
    cli.run(SMALL)
    edited = (cli.directory / "out/summary.csv").read_text() + "mine,1\n"
    cli.write("out/summary.csv", edited)
    assert "out/_earlier/1/summary.csv" in cli("report", "out", "--quiet").stderr
    assert (cli.directory / "out/_earlier/1/summary.csv").read_text() == edited


def test_resume_keeps_runs_whose_numbers_have_changed(cli):
    def by_point(label, couplings, repeat, *words):
        sweep = {"problem.rows": [2, 3], "problem.coupling": couplings}
        runs = cli.run({**SMALL, "label": label, "sweep": sweep, "repeat": repeat}, *words)
        assert len(runs) == 2 * len(couplings) * repeat
        assert {run["label"] for run in runs} == {label}
        return {
            (json.dumps(run["sweep"]), run["seed"]): (
                run["seconds"],
                cli.array("marginals", run["dir"]).tobytes(),
            )
            for run in runs
        }

    first = by_point("a", [1, 2], 1)
    grown = by_point("b", [3, 2, 1], 2, "--resume")
    assert {point: grown[point] for point in first} == first
    assert not (cli.directory / "out/_earlier").exists()
    assert not (cli.directory / "out/a").exists()
    shrunk = by_point("b", [1], 2, "--resume")
    assert shrunk == {point: grown[point] for point in shrunk}
    assert len(list(cli.directory.glob("out/_earlier/1/b/*/record.json"))) == 8
    assert by_point("b", [1], 2, "--resume") == shrunk
