"""Starts settle-mpi on this machine's shared memory, and compares it with one process."""

import json
import os
import subprocess

import numpy as np
import pytest
from conftest import BUILD
from events import HUNG
from PIL import Image

needs_mpi = pytest.mark.skipif(not (BUILD / "settle-mpi").exists(), reason="built without MPI")

ON_ONE_MACHINE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_osc": "sm",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "POCL_MAX_PTHREAD_COUNT": "1",
}
# What tells of the machines and not of the answer.
INCIDENTAL = {"seconds", "device", "ranks", "inputs", "checksums", "resumed_at"}


def start(cli, ranks, *words, env=None):
    """`ranks` is their number, or a list with each one's environment."""
    groups = [(ranks, {})] if isinstance(ranks, int) else [(1, own) for own in ranks]
    line = ["mpirun"]
    for count, own in groups:
        settings = [f"{name}={value}" for name, value in own.items()]
        line += [":", "-n", count, "env", *settings, BUILD / "settle-mpi", *words]
    return subprocess.Popen(
        [str(word) for word in line[:1] + line[2:]],
        cwd=cli.directory,
        env={**os.environ, **ON_ONE_MACHINE, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(job):
    try:
        out, err = job.communicate(timeout=HUNG)
    finally:
        job.terminate()
    return subprocess.CompletedProcess(job.args, job.returncode, out, err)


def mpirun(cli, ranks, *words, code=0, env=None):
    done = finish(start(cli, ranks, *words, env=env))
    assert done.returncode == code, done.stderr
    return done


def uai_text(rng, states, scopes, strength):
    tables = [np.exp(strength * rng.normal(size=np.prod([states[v] for v in s]))) for s in scopes]
    rows = [states, [len(scopes)], *([len(row), *row] for row in [*scopes, *tables])]
    return f"MARKOV\n{len(states)}\n" + "\n".join(" ".join(map(str, row)) for row in rows)


class Run:
    def __init__(self, directory, record):
        self.directory, self.record = directory / record["dir"], record

    def __getitem__(self, name):
        return self.record[name]

    def array(self, name):
        return np.load(self.directory / f"{name}.npy")


def runs_in(cli, out):
    return [Run(cli.directory / out, record) for record in cli.summary(out)["runs"]]


def alone(cli, config, *words, env=None):
    cli.write("c.json", config)
    cli("run", "c.json", "--out", "alone", *words, env={**ON_ONE_MACHINE, **(env or {})})
    return runs_in(cli, "alone")


def split(cli, ranks, *words, env=None):
    """The runs of the config that `alone` wrote, each split among all the ranks."""
    mpirun(cli, ranks, "run", "c.json", "--out", "split", "--split", "models", *words, env=env)
    runs = runs_in(cli, "split")
    count = ranks if isinstance(ranks, int) else len(ranks)
    for run in runs:
        assert run.record.get("ranks", {"count": 1})["count"] == count, run["warnings"]
    return runs


def assert_same(ours, theirs):
    """Arrays and pictures bit for bit, and sums but for their order."""
    assert len(ours) == len(theirs)
    for one, other in zip(ours, theirs, strict=True):
        assert one.record.keys() - INCIDENTAL == other.record.keys() - INCIDENTAL
        for name in one.record.keys() - INCIDENTAL:
            value, where = other[name], (one["label"], name)
            if isinstance(value, float):
                assert one[name] == pytest.approx(value, rel=1e-9, abs=1e-12), where
            else:
                assert json.dumps(one[name]) == json.dumps(value), where
        for name in one["files"]:
            if name.endswith((".npy", ".png")):
                read = np.load if name.endswith(".npy") else Image.open
                first, second = (np.asarray(read(run.directory / name)) for run in (one, other))
                assert np.array_equal(first, second), (one["label"], name)
