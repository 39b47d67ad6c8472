"""A first run in a bare container, and one that is stopped."""

import os
import signal
import subprocess

from conftest import BUILD
from events import HUNG, running

SPINS = {"problem": {"kind": "ising", "rows": 6, "cols": 7}, "solver": {"kind": "bp"}}


def test_a_home_that_cannot_be_written(cli, monkeypatch):
    for name in "XDG_CACHE_HOME", "POCL_CACHE_DIR", "SETTLE_CACHE_DIR":
        monkeypatch.delenv(name, raising=False)
    bare = {"HOME": cli.write("home", ""), "TMPDIR": str(cli.directory)}
    assert "Portable" in cli("devices", env={**bare, "SETTLE_CACHE_DIR": "kept"}).stdout
    assert (cli.directory / "kept/pocl").is_dir()
    assert "Portable" in cli("devices", env=bare).stdout
    private = cli.directory / f"settle-{os.geteuid()}"
    assert (private / "pocl").is_dir()

    private.chmod(0o777)  # another user could now put code there
    done = subprocess.run(
        [BUILD / "settle", "devices"], env=bare, capture_output=True, text=True, cwd=cli.directory
    )
    assert "Portable" not in done.stdout
    assert done.returncode == 0 or "set POCL_CACHE_DIR" in done.stderr


def test_ctrl_c_does_not_wait_for_the_compiler(cli):
    """The messages of a grid are exported by a kernel that is compiled in mid-solve. This version
    of it would keep the compiler busy for days."""
    doubling = "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(40))
    cli.write("mine/grid_export.cl", "#define M0\n" + doubling + "M40\n")
    config = {**SPINS, "save": ["messages"]}
    cli.run(config)
    words = "run", "config.json", "--out", "out", "--set", "solver.kernels=mine"
    with running(cli, *words, stderr=subprocess.PIPE, text=True) as run:
        assert any("compiling kernels" in line for line in run.stderr)
        run.send_signal(signal.SIGINT)
        assert run.wait(HUNG) == 130
