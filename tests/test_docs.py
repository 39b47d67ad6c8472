"""Runs the examples in the README and the docs, and compares what they print with what is shown.

A `text` block directly after an example is its output; `shown.py` has the rules of the comparison.
Experiments whose output is not shown are cut short.
"""

import os
import re
import subprocess
import sys

import pytest
from conftest import BUILD, CONFIGS, ROOT
from shown import shows

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"```(sh|python|json)\n(.*?)```(?:\s*```text\n(.*?)```)?", re.S)
EXAMPLES = [
    pytest.param(*found, id=f"{page.name}-{found[0]}")
    for page in PAGES
    for found in EXAMPLE.findall(page.read_text())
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


def script_of(code, in_full):
    lines = [line.split(" #")[0] for line in code.splitlines()]
    if in_full:
        assert not any(line.startswith(ELSEWHERE) for line in lines), "its output cannot be checked"
        return "\n".join(lines)
    return "\n".join(
        f"{line} {QUICK}" if line.startswith("settle run") else line
        for line in lines
        if not line.startswith(ELSEWHERE)
    )


@pytest.mark.parametrize("language, code, output", EXAMPLES)
def test_an_example(cli, monkeypatch, language, code, output):
    monkeypatch.delenv("SETTLE_ALWAYS_ON_DEVICE")  # as for a reader
    (cli.directory / "configs").symlink_to(CONFIGS)
    if language == "json":
        assert cli.run(cli.write("example.json", code), *QUICK.split()) and not output
        return
    in_python = language == "python"
    printed = subprocess.check_output(
        [sys.executable, "-c", code] if in_python else ["bash", "-ec", script_of(code, output)],
        cwd=cli.directory,
        env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"},
        text=True,
    )
    assert not output or shows(output, printed), f"it printed:\n{printed}"


def test_the_example_solver_compiles():
    [source] = re.findall(r"```c\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.S)
    flags = "-std=c11 -D_GNU_SOURCE -Wall -Wextra -Wno-missing-field-initializers -Werror"
    command = f"cc {flags} -Iinclude -Isrc -Ikernels.cl.d -fsyntax-only -xc -"
    subprocess.run(command.split(), input=source, text=True, cwd=ROOT, check=True)


TABLE = "run  iterations  seconds  result\n"


@pytest.mark.parametrize(
    "page, printed, expected",
    [
        ("[0.82 1. ]", "[0.8210636  1.       ]\n", True),
        ("0.823", "0.8210636", False),
        ("gap 3.4e-06", "gap 3.3611991e-06", True),
        ("gap 3.4e-06", "gap 3.6e-06", False),
        ("0.5", "-0.5", False),
        ("0.5", "nan", False),
        ("person0,1", "person0,2", False),
        ("exact", "approximate", False),
        ("a", "a\nb", False),
        ("a\n...\nd 1", "a\nd\nc\nd 1", True),
        ("a ... d", "a b c", False),
        (TABLE + "a b         185    0.180  0.5", TABLE + "a b 9 12.5 0.5", True),
        (TABLE + "a b         185    0.180  0.5", TABLE + "a b 9 12.5 0.7", False),
    ],
)
def test_the_comparison(page, printed, expected):
    assert shows(page, printed) == expected


@pytest.mark.parametrize(
    "path",
    sorted(set(CONFIGS.glob("*.json")) - {CONFIGS / "schema.json"}),
    ids=lambda path: path.stem,
)
def test_a_config_runs(cli, path):
    smaller = ["--set", "problem.rows=4"] if path.stem == "bp_comparison" else []  # for its truths
    assert cli.run(path, *QUICK.split(), *smaller)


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


def test_the_rules_that_the_manual_shows_are_the_examples():
    files = [path.read_text() for path in (CONFIGS / "rules").rglob("*.cl")]
    shown = re.findall(r"```c\n(.*?)```", (ROOT / "docs/rules.md").read_text(), re.S)
    assert sorted(shown) == sorted(text.split("*/\n\n", 1)[1] for text in files)
