"""An MPI library that allows no threads."""

import subprocess

from launch import mpirun, needs_mpi

pytestmark = needs_mpi

SINGLE = """
int PMPI_Init_thread(int *, char ***, int, int *);
int MPI_Init_thread(int *count, char ***words, int required, int *provided) {
    return PMPI_Init_thread(count, words, 0, provided);
}"""


def test_it_is_refused_once(cli):
    words = "cc", "-shared", "-fPIC", cli.write("single.c", SINGLE), "-o", "single.so"
    subprocess.run(words, cwd=cli.directory, check=True)
    config = cli.write("c.json", {"problem": {"kind": "ising", "rows": 2, "cols": 2}})
    ranks = [{"LD_PRELOAD": cli.directory / "single.so"}] * 2
    done = mpirun(cli, ranks, "run", config, "--out", "out", code=1)
    assert done.stderr.count("MPI_THREAD_FUNNELED") == 1 and not (cli.directory / "out").exists()
