"""What PoCL makes of a kernel."""

import subprocess

import pytest
from conftest import ROOT

ISING = {"problem": {"kind": "ising", "rows": 4, "cols": 4}, "solver": {"kind": "bp"}}
ADDED = """
KERNEL inner(global uint *out) { out[own_group()] = cbrt(8.0 * *out); }
KERNEL outer(global uint *out) { inner(out); }
"""


def symbols(library):
    """Their sizes, by name; an undefined one has none."""
    listing = subprocess.run(["nm", "-P", library], capture_output=True, text=True, check=True)
    rows = [line.split() for line in listing.stdout.splitlines()]
    return {row[0]: int(row[3], 16) if len(row) > 3 else None for row in rows}


@pytest.fixture
def empty_caches(cli):
    if "Portable Computing Language, driver 3." not in cli("devices").stdout:
        pytest.skip("this is about PoCL 3")
    cache = cli.directory / "cache"
    return {"SETTLE_CACHE_DIR": str(cache), "POCL_CACHE_DIR": str(cache / "pocl")}


def test_our_kernels_are_compiled_once_and_without_the_header(cli, empty_caches):
    log = cli("run", cli.write("c.json", ISING), env=empty_caches | {"POCL_DEBUG": "llvm"}).stderr
    builds = [line for line in log.splitlines() if "all build options" in line]
    assert builds and all("-D_OPENCL_H_" in line for line in builds)
    sizes = symbols(next(cli.directory.rglob("grid_check.so")))
    assert sizes["_pocl_kernel_grid_check_workgroup"] < sizes["_pocl_kernel_grid_check"] / 2


def test_a_users_kernel_may_call_another_and_any_built_in_function(cli, empty_caches):
    (cli.directory / "mine").mkdir()
    cli.write("mine/grid_basics.cl", (ROOT / "kernels.cl.d/bp/grid_basics.cl").read_text() + ADDED)
    cli("run", cli.write("c.json", ISING), "--set", "solver.kernels=mine", env=empty_caches)
    assert not [name for name in symbols(next(cli.directory.rglob("outer.so"))) if "inner" in name]
