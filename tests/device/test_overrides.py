"""Kernel files of the user's own, in place of ours."""

import shutil

import pytest
from conftest import ROOT

OURS = ROOT / "kernels.cl.d"
CONFIG = {
    "problem": {"kind": "ising", "rows": 4, "cols": 4},
    "solver": {"kind": "bp", "kernels": "mine"},
}


def test_a_whole_copy_serves_with_its_folders(cli):
    shutil.copytree(OURS, cli.directory / "mine")
    before = cli.run(CONFIG)[0]
    with (cli.directory / "mine/bp/grid_sweep.cl").open("a") as file:
        file.write("#define MINE\n")
    after = cli.run(CONFIG)[0]
    assert not after["warnings"] and after["device"]["kernels"] != before["device"]["kernels"]


def test_other_folders_are_not_searched(cli):
    cli.write("mine/random_drop.cl", (OURS / "bp/random_drop.cl").read_text())
    cli.write("mine/old/grid_sweep.cl", "not OpenCL")
    assert cli.run(CONFIG)[0]["status"] == "converged"


@pytest.mark.parametrize("flaw, code", [("", 2), ("draft x;", 3)])
def test_a_copy_from_another_version_is_refused(cli, flaw, code):
    source = (OURS / "bp/grid_sweep.cl").read_text().replace("/* Interface ", "/* ")
    cli.write("mine/grid_sweep.cl", source + flaw)
    refusal = cli.refusal("run", cli.write("c.json", CONFIG), code=code)
    assert "mine/grid_sweep.cl was written for another version of settle" in refusal


def test_a_copy_with_an_older_mark_does_not_come_to_the_compiler(cli):
    cli.write("mine/bp_update.cl", "/* Interface 4 */\nfrom before;")
    assert cli.refusal("run", cli.write("c.json", CONFIG)).strip().endswith("your changes again")


def test_a_shared_header_may_differ_only_in_comments_and_spaces(cli):
    header = (OURS / "bp/bp_shared.h").read_text()
    cli.write("mine/bp_shared.h", "\ufeff// mine\n" + header.replace("\n", " \r\n"))
    assert cli.run(CONFIG)[0]["status"] == "converged"
    swapped = header.replace("unsigned depth, rows, cols;", "unsigned depth, cols, rows;")
    cli.write("mine/bp_shared.h", swapped)
    assert "mine/bp_shared.h differs" in cli.refusal("run", cli.write("c.json", CONFIG))
