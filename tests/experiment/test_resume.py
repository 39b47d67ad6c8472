"""--resume keeps a run only if nothing that it read has changed, and clears up after a kill."""

import json
import os
import subprocess
import sys

import pytest
from conftest import ROOT

DROP = (ROOT / "kernels.cl.d/bp/random_drop.cl").read_text()
ISING = {"kind": "ising", "rows": 4, "cols": 4}


def kept(cli, **options):
    return (
        "kept from an earlier run"
        in cli("run", "c.json", "--out=out", "--resume", **options).stdout
    )


@pytest.mark.parametrize(
    "keys, env", [({"kernels": "mine"}, {}), ({}, {"SETTLE_KERNEL_PATH": "mine"})]
)
def test_an_edited_kernel_is_run_again(cli, keys, env):
    cli.write("c.json", {"problem": ISING, "solver": keys})
    cli.write("mine/random_drop.cl", DROP)
    assert [kept(cli, env=env), kept(cli, env=env)] == [False, True]
    cli.write("mine/random_drop.cl", DROP + "\n")
    assert [kept(cli, env=env), kept(cli, env=env)] == [False, True]


def test_a_stamp_with_no_kernels_holds_until_one_is_edited(cli):
    cli.write("c.json", {"problem": ISING, "solver": {"kernels": "mine"}})
    cli.write("mine/random_drop.cl", DROP)
    assert not kept(cli)
    record = cli.directory / "out/run/run.json"
    run = json.loads(record.read_text())
    record.write_text(json.dumps({**run, "inputs": run["inputs"].split("-")[0]}))
    assert kept(cli)
    cli.write("mine/random_drop.cl", DROP + "\n")
    assert not kept(cli)


@pytest.mark.parametrize(
    "name, warning",
    [
        ("randm_drop.cl", "the nearest is random_drop.cl"),
        ("random_drop.cl.txt", "has no .cl file"),
        ("random_drop.cl", ""),
    ],
)
def test_a_kernel_that_replaces_nothing_gets_a_warning(cli, name, warning):
    cli.write(f"mine/{name}", DROP)
    warned = "".join(cli.run({"problem": ISING, "solver": {"kernels": "mine"}})[0]["warnings"])
    assert warning in warned and bool(warning) == bool(warned)


def test_drafts_of_dead_processes_go(cli):
    cli.write("c.json", {"problem": ISING, "solver": {"kind": "exact"}})
    assert not kept(cli)
    dead = int(subprocess.check_output([sys.executable, "-c", "import os; print(os.getpid())"]))
    gone = [f"out/.settle-{dead}-1", f"out/run/.settle-{dead}-2", f"out/.settle-{dead}-3@0"]
    stay = [f"out/run/.settle-{os.getpid()}-4", f"out/.settle-{dead}-5@0", "out/.settle-notes"]
    for name in gone + stay:
        cli.write(name, "half")
    os.utime(cli.directory / gone[2], (0, 0))  # another host's, and old
    assert kept(cli)
    assert [name for name in gone + stay if (cli.directory / name).exists()] == stay
