"""The limit on host threads."""

import os
import shutil
import subprocess
import sys

import pytest
import settle

# A library that is loaded first, and so sees each thread that is started.
COUNTER = """
#include <dlfcn.h>
int started;
int pthread_create(void *a, void *b, void *c, void *d) {
    started++;
    int (*real)(void *, void *, void *, void *) = dlsym(RTLD_NEXT, "pthread_create");
    return real(a, b, c, d);
}
"""
# This model needs no device, and the parts of its graph are cut on threads.
SCRIPT = """
import ctypes, os, numpy, settle
started = ctypes.c_int.in_dll(ctypes.CDLL(None), "started")
model = settle.Model("grid", file=numpy.random.default_rng(0).random((256, 256, 2)), state_axis=-1)
def solve():
    started.value = 0
    result = settle.Solver(model, "cut", task="map").solve()
    print(started.value, hash(tuple(result.labels.ravel().tolist())))
solve()
os.environ["SETTLE_THREADS"] = "1"
solve()
settle.set_threads(2)
solve()
settle.set_threads(None)
solve()
"""


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_the_limit_holds_and_changes_no_answer(tmp_path):
    counter = tmp_path / "counter.so"
    build = [
        shutil.which("cc"),
        "-D_GNU_SOURCE",
        "-shared",
        "-fPIC",
        "-xc",
        "-",
        "-o",
        counter,
        "-ldl",
    ]
    subprocess.run(build, input=COUNTER, text=True, check=True)
    preloaded = f"{os.environ.get('LD_PRELOAD', '')} {counter}"
    env = {**os.environ, "LD_PRELOAD": preloaded, "SETTLE_THREADS": ""}
    words = subprocess.check_output([sys.executable, "-c", SCRIPT], env=env, text=True).split()
    assert [int(count) > 0 for count in words[::2]] == [True, False, True, False]
    assert len(set(words[1::2])) == 1


@pytest.mark.parametrize("value", ["0", "-1", "two", "2.5"])
def test_a_bad_limit_is_refused(cli, value):
    config = cli.write("c.json", {"problem": {"kind": "ising", "rows": 2, "cols": 2}})
    assert "SETTLE_THREADS must be" in cli.refusal("run", config, env={"SETTLE_THREADS": value})


def test_python_refuses_one_too():
    with pytest.raises(settle.InputError, match="1 or more"):
        settle.set_threads(0)
