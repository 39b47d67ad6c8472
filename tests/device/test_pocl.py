"""What PoCL makes of a kernel."""

import subprocess

import pytest
from conftest import ROOT

ISING = {"problem": {"kind": "ising", "rows": 4, "cols": 4}, "solver": {"kind": "bp"}}
ADDED = """
KERNEL inner(global uint *out) { out[own_group()] = 1; }
KERNEL outer(global uint *out) { inner(out); }
"""


def symbols(library):
    """Their sizes, by name; an undefined one has none."""
    listing = subprocess.run(["nm", "-P", library], capture_output=True, text=True, check=True)
    rows = [line.split() for line in listing.stdout.splitlines()]
    return {row[0]: int(row[3], 16) if len(row) > 3 else None for row in rows}


def test_a_kernel_is_compiled_once_and_may_call_another(cli):
    if "Portable Computing Language, driver 3.1" not in cli("devices").stdout:
        pytest.skip("this is about PoCL 3.1")
    (cli.directory / "mine").mkdir()
    cli.write("mine/grid_basics.cl", (ROOT / "kernels.cl.d/bp/grid_basics.cl").read_text() + ADDED)
    cache = cli.directory / "cache"
    places = {"SETTLE_CACHE_DIR": str(cache), "POCL_CACHE_DIR": str(cache / "pocl")}
    cli("run", cli.write("c.json", ISING), "--set", "solver.kernels=mine", env=places)

    sizes = symbols(next(cache.rglob("grid_check.so")))
    assert sizes["_pocl_kernel_grid_check_workgroup"] < sizes["_pocl_kernel_grid_check"] / 2
    assert not [name for name in symbols(next(cache.rglob("outer.so"))) if "inner" in name]
