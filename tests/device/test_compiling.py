"""The first run, and compiling ahead of it."""

import subprocess
import sys

ISING = {"problem": {"kind": "ising", "rows": 4, "cols": 4}, "solver": {"kind": "bp"}}
NOTICE = "compiling kernels"


def cache_in(cli):
    return {"SETTLE_CACHE_DIR": str(cli.directory / "cache")}


def test_only_the_first_run_says_that_it_compiles(cli):
    words = "run", cli.write("c.json", ISING), "--out", "out"
    assert cli(*words, env=cache_in(cli)).stderr.count(NOTICE) == 1
    assert len(list((cli.directory / "cache").iterdir())) == 2
    assert NOTICE not in cli(*words, env=cache_in(cli)).stderr


def test_a_config_is_compiled_ahead_and_leaves_no_results(cli):
    """Its floods never converge, and have no limit."""
    endless = {"problem": {**ISING["problem"], "rows": 30, "cols": 30, "coupling": 9}}
    endless["solver"] = {"schedule": "flood", "max_iterations": 0}
    done = cli("compile", cli.write("c.json", endless), env=cache_in(cli))
    assert NOTICE in done.stderr and not done.stdout and not (cli.directory / "results").exists()
    again = cli("run", "c.json", "--set", "solver.max_iterations=3", env=cache_in(cli))
    assert NOTICE not in again.stderr


def test_the_usual_kernels_are_compiled_with_no_config(cli):
    assert "photographs" in cli("compile").stdout


def test_a_cache_that_cannot_be_written_is_an_error(cli):
    blocked = {"SETTLE_CACHE_DIR": str(cli.directory / cli.write("file", "") / "cache")}
    for words in (["compile"], ["compile", cli.write("c.json", ISING)]):
        assert "file/cache" in cli.refusal(*words, env=blocked, code=1)


def test_python_logs_it_and_compiles_ahead(cli, monkeypatch):
    monkeypatch.setenv("SETTLE_CACHE_DIR", cache_in(cli)["SETTLE_CACHE_DIR"])
    script = f"""
import logging, settle
logging.basicConfig(level=logging.INFO)
settle.compile_kernels({ISING})
logging.info("then")
settle.Solver(settle.Model("ising", rows=5, cols=9), "bp").solve()
logging.info("then")
settle.Solver(settle.Model("ising", rows=5, cols=9), schedule="flood").solve()
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert [NOTICE in part for part in done.stderr.split("then")] == [True, False, True]


def test_ctrl_c_while_python_compiles_is_a_keyboard_interrupt(cli, monkeypatch):
    monkeypatch.setenv("SETTLE_CACHE_DIR", cache_in(cli)["SETTLE_CACHE_DIR"])
    script = """
import logging, signal, settle
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with none
logging.basicConfig(level=logging.INFO)
logging.getLogger("settle").addFilter(lambda _: signal.raise_signal(signal.SIGINT))
try:
    settle.compile_kernels()
except KeyboardInterrupt:
    print("interrupted")
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "interrupted\n"
