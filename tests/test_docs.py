"""Runs the examples in the README and the docs, with long runs cut short."""

import os
import re
import subprocess
import sys

import pytest
from conftest import BUILD, CONFIGS, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = [
    (page.name, *found)
    for page in PAGES
    for found in re.findall(r"```(sh|python|json)\n(.*?)```", page.read_text(), re.S)
]
# These build, test, install or measure; .ci/run, bench/run and tests/mpi are where they are run.
ELSEWHERE = (
    "tools/",
    "meson ",
    "pip ",
    "bench/",
    "settle tune",
    "settle selftest",
    "settle compile",
    "cc ",
    "export ",
    "mpirun ",
)
QUICK = "--set solver.max_iterations=3 --set repeat=1"


@pytest.mark.parametrize(
    "page, language, code", BLOCKS, ids=[f"{page}-{language}" for page, language, _ in BLOCKS]
)
def test_an_example(cli, page, language, code):
    (cli.directory / "configs").symlink_to(CONFIGS)
    if language == "json":
        assert cli.run(cli.write("example.json", code), *QUICK.split())
    elif language == "python":
        subprocess.run([sys.executable, "-c", code], cwd=cli.directory, check=True)
    else:
        lines = [
            line.split(" #")[0] for line in code.splitlines() if not line.startswith(ELSEWHERE)
        ]
        script = "\n".join(
            f"{line} {QUICK}" if line.startswith("settle run") else line for line in lines
        )
        subprocess.run(
            ["bash", "-ec", script],
            cwd=cli.directory,
            env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"},
            check=True,
        )


@pytest.mark.parametrize(
    "path",
    sorted(set(CONFIGS.glob("*.json")) - {CONFIGS / "schema.json"}),
    ids=lambda path: path.stem,
)
def test_a_config_runs(cli, path):
    assert cli.run(path, *QUICK.split())


@pytest.mark.parametrize(
    "task, tasks, parts, runs",
    [("2", "9", [], [1, 10]), ("3", "1", [], [2, 6, 10, 14]), ("7", "1", ["10"], [6, 16])],
)
def test_the_slurm_example(cli, task, tasks, parts, runs):
    slurm = {
        "PATH": f"{BUILD}:{os.environ['PATH']}",
        "SLURM_ARRAY_TASK_ID": task,
        "SLURM_ARRAY_TASK_COUNT": tasks,
    }
    subprocess.run(
        ["bash", ROOT / "examples/sweep.slurm", CONFIGS / "sweep.json", *parts],
        cwd=cli.directory,
        env={**os.environ, **slurm},
        check=True,
    )
    done = [run["dir"] for run in cli.summary("results/sweep")["runs"]]
    assert done == [f"run/{index}" for index in runs]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page, name)
