"""Checkpoints, signals and deaths. Jobs are stopped by what they have written, not by the clock."""

import contextlib
import ctypes
import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD
from events import wait_until, written_at
from launch import ON_ONE_MACHINE, alone, assert_same, finish, mpirun, needs_mpi, runs_in, start
from pedigrees import pedigree
from rules import REMEMBERING

FRUSTRATED = {"kind": "ising", "rows": 83, "cols": 61, "coupling": 9}
REMEMBERS = {
    "schedule": "custom",
    "custom": {"file": "mine.cl"},
    "parameters": [0.3],
    "max_iterations": 700,
}
CASES = {
    "auto": (FRUSTRATED, {"max_iterations": 1500}),
    "partition": (
        FRUSTRATED,
        {"schedule": "partition", "drop": "adaptive", "max_iterations": 3000},
    ),
    "restarts": (FRUSTRATED, {"schedule": "flood", "restarts": 300, "max_iterations": 9}),
    "map": ({"kind": "grid", "file": "costs.npy"}, {"task": "map", "restarts": 20}),
    "graph": (FRUSTRATED, {"engine": "general", "max_iterations": 1000}),
    "momentum": ({"kind": "model", "file": "pedigree.uai"}, {}),
    "memory": (FRUSTRATED, REMEMBERS),
    "memory on a graph": (FRUSTRATED, {**REMEMBERS, "engine": "general"}),
}
OFTEN = ("--set", "checkpoint_seconds=1e-9")  # after each batch of iterations, however quick


def prepare(cli, case):
    cli.write("costs.npy", 2 * np.random.default_rng(1).random((70, 40, 3)))
    cli.write("mine.cl", REMEMBERING)
    pedigree(1).save(cli.directory / "pedigree.uai")
    problem, solver = CASES[case]
    return alone(cli, {"problem": problem, "solver": {"kind": "bp", **solver}})


def start_job(cli, ranks, *words):
    words = ("run", "c.json", "--out", "split", *words)
    if ranks:
        return start(cli, ranks, *words)
    return subprocess.Popen(
        [BUILD / "settle", *words],
        cwd=cli.directory,
        env={**os.environ, **ON_ONE_MACHINE},
        stderr=subprocess.PIPE,
        text=True,
    )


def checkpoint_of(cli):
    return cli.directory / "split/run/checkpoint"


def wait_for_checkpoint(cli, job, after=0):
    wait_until(lambda: written_at(checkpoint_of(cli)) > after, job)


def ranks_of(job):
    lists = Path(f"/proc/{job.pid}/task").glob("*/children")
    return [int(child) for children in lists for child in children.read_text().split()]


def kill_one_and_reap_all(job, victims):
    """mpirun may end before it has reaped its ranks, and a zombie's drafts count as in use."""
    prctl, set_child_subreaper = ctypes.CDLL(None).prctl, 36
    prctl(set_child_subreaper, 1, 0, 0, 0)
    try:
        os.kill(victims[-1], signal.SIGKILL)
        assert finish(job).returncode != 0
        for victim in victims:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(victim, 0)
    finally:
        prctl(set_child_subreaper, 0, 0, 0, 0)


def kill_after_checkpoint(cli, ranks):
    """A pipe in place of run.json keeps a quick job from ending first."""
    record = checkpoint_of(cli).with_name("run.json")
    record.parent.mkdir(parents=True)
    os.mkfifo(record)
    job = start_job(cli, ranks, *OFTEN)
    wait_for_checkpoint(cli, job)
    kill_one_and_reap_all(job, ranks_of(job) if ranks else [job.pid])
    record.unlink()


def resume(cli, ranks):
    done = finish(start_job(cli, ranks, "--resume"))
    assert done.returncode == 0, done.stderr
    (run,) = runs_in(cli, "split")
    assert 0 < run["resumed_at"] <= run["iterations"]
    trace = np.loadtxt(run.directory / "trace.csv", delimiter=",", skiprows=1)
    assert np.array_equal(trace[:, 0], np.arange(run["iterations"] + 1))
    assert (np.diff(trace[:, 1]) >= 0).all()
    assert sorted(os.listdir(run.directory)) == sorted([*run["files"], "run.json"])
    return [run]


@pytest.mark.parametrize("case", CASES)
def test_one_process_goes_on_after_a_kill(cli, case):
    expected = prepare(cli, case)
    kill_after_checkpoint(cli, 0)
    found = resume(cli, 0)
    assert_same(found, expected)


@needs_mpi
@pytest.mark.parametrize(
    "case, before, after",
    [
        ("auto", 3, 2),
        ("partition", 2, 0),
        ("map", 0, 3),
        ("graph", 2, 3),
        ("momentum", 0, 2),
        ("memory", 2, 3),
        ("memory on a graph", 3, 2),
    ],
)
def test_a_rank_dies_and_another_number_goes_on(cli, case, before, after):
    expected = prepare(cli, case)
    kill_after_checkpoint(cli, before)
    assert_same(resume(cli, after), expected)


@needs_mpi
def test_sigterm_to_any_rank_leaves_a_checkpoint_and_the_answer_so_far(cli):
    endless = {"schedule": "flood", "max_iterations": 0}
    cli.write("c.json", {"problem": FRUSTRATED, "solver": endless})
    written, reached = 0, None
    for ranks in 3, 2:
        job = start_job(cli, ranks, *OFTEN, "--resume")
        try:
            wait_for_checkpoint(cli, job, after=written)
            os.kill(ranks_of(job)[1], signal.SIGTERM)
        finally:
            assert finish(job).returncode == 130
        (stopped,) = runs_in(cli, "split")
        assert (stopped["status"], stopped.record.get("resumed_at")) == ("interrupted", reached)
        assert stopped.array("marginals").shape == (83, 61, 2)
        written, reached = written_at(checkpoint_of(cli)), stopped["iterations"]


@needs_mpi
def test_no_run_starts_after_one_rank_is_interrupted(cli):
    solver = {"schedule": "flood", "max_iterations": 0, "max_seconds": 2}
    cli.write("c.json", {"problem": FRUSTRATED, "solver": solver, "repeat": 50})
    job = start_job(cli, 2, *OFTEN)
    wait_until(lambda: len(list(cli.directory.glob("split/run/*/checkpoint"))) >= 2, job)
    os.kill(ranks_of(job)[1], signal.SIGTERM)
    assert finish(job).returncode == 130
    assert len(runs_in(cli, "split")) < 25


def test_a_solve_goes_on_if_there_is_no_room_for_its_checkpoints(cli):
    prepare(cli, "auto")  # the driver fills its caches over two runs
    (expected,) = prepare(cli, "auto")
    room = 120_000  # bytes in a file: enough for the results, and not for the state

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    (found,) = cli.run("c.json", *OFTEN, env=ON_ONE_MACHINE, preexec_fn=limit)
    assert found["log10_z"] == expected["log10_z"]
    assert "a checkpoint was not saved" in found["warnings"][0]
    assert sorted(os.listdir(cli.directory / "out/run")) == sorted([*found["files"], "run.json"])


def test_a_checkpoint_that_does_not_fit(cli):
    prepare(cli, "auto")
    kill_after_checkpoint(cli, 0)
    path = checkpoint_of(cli)
    good = path.read_bytes()
    words = ("run", "c.json", "--out", "split", "--resume")
    flipped = good[:9000] + bytes([good[9000] ^ 1]) + good[9001:]
    for content, reason in [
        (flipped, "is damaged"),
        (good[:-400], "is damaged"),
        (good[:10], "is too short"),
        (good[:16] + b"\1" + good[17:], "comes from another version"),
        (b"x" * 100, "was not written by settle"),
    ]:
        path.write_bytes(content)
        assert f"checkpoint: this checkpoint {reason}" in cli.refusal(*words)
        assert path.read_bytes() == content
    path.write_bytes(good)
    other = ("--set", "problem.coupling=1")
    cli(*words, *other)
    cli("run", "c.json", "--out", "alone", *other)
    assert_same(runs_in(cli, "split"), runs_in(cli, "alone"))


@needs_mpi
def test_a_rank_that_fails_alone_ends_the_job_with_one_message(cli):
    cli.write("c.json", {"problem": FRUSTRATED, "solver": {"kind": "bp"}})
    told = mpirun(cli, [{}, {"SETTLE_DEVICE": "absent"}, {}], "run", "c.json", "--quiet", code=3)
    assert told.stderr.count("settle:") == 1
    assert 'no device matches "absent"' in told.stderr
