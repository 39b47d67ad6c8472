import csv
import json
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("SETTLE_BUILD", "build")
CONFIGS = ROOT / "configs"
RELEASE = ROOT / "tests/release"
YEAR_2000 = 946684800
os.environ.update(
    SETTLE_LIBRARY=str(BUILD / "libsettle.so"),
    PYTHONPATH=str(ROOT / "python"),
    POCL_WORK_GROUP_SPECIALIZATION="0",
    SETTLE_ALWAYS_ON_DEVICE="1",  # most tests of the kernels have small models
)
sys.path.insert(0, str(ROOT / "python"))


GPU_SHAPE = {"SETTLE_TUNING": "width=1,group=32,groups=3"}
SCHEDULES = [
    "auto", "flood", "sweep", "partition", "color_extract", "color_wave", "rnbp", "splash",
    "residual",
]  # fmt: skip


def solve(model, *kind, **keys):
    """The result, with its warnings joined as `warned`."""
    import settle

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = settle.Solver(model, *kind, **keys).solve()
    result.values["warned"] = "; ".join(str(each.message) for each in caught)
    return result


def spin_model(fields, pairs, couplings):
    import settle

    agree = np.array([[1, -1], [-1, 1]])
    unaries = [((v,), np.exp([field, -field])) for v, field in enumerate(fields)]
    tables = [(pair, np.exp(j * agree)) for pair, j in zip(pairs, couplings, strict=True)]
    return settle.Model.from_factors([2] * len(fields), unaries + tables)


def mean_error(marginals, truth):
    """The total variation, averaged over the variables."""
    return np.abs(marginals - truth).sum(-1).mean() / 2


class Command:
    """Runs settle in a directory of its own."""

    def __init__(self, directory):
        self.directory = directory

    def __call__(self, *words, code=0, env=None, **options):
        done = subprocess.run(
            [BUILD / "settle", *map(str, words)],
            cwd=self.directory,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            **options,
        )
        assert done.returncode == code, done.stderr
        return done

    def write(self, name, content):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            np.save(path, content)
        else:
            text = json.dumps(content) if isinstance(content, dict) else content
            path.write_bytes(text.encode() if isinstance(text, str) else text)
        return name

    def run(self, config, *words, **options):
        """The runs of a config, given as a dict or a path."""
        path = self.write("config.json", config) if isinstance(config, dict) else config
        self("run", path, "--out", "out", *words, **options)
        return self.summary()["runs"]

    def summary(self, out="out"):
        return json.loads((self.directory / out / "result.json").read_text())

    def array(self, name="labels", run="run"):
        return np.load(self.directory / "out" / run / f"{name}.npy")

    def untimed_trace(self, run):
        with open(self.directory / "out" / run / "trace.csv") as file:
            return [{**row, "seconds": 0} for row in csv.DictReader(file)]

    def refusal(self, *words, code=2, **options):
        return self(*words, "--quiet", code=code, **options).stderr


@pytest.fixture
def cli(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def user(cli):
    """The command, in a copy of the releases' files, dated as they were when those ran."""
    shutil.copytree(RELEASE, cli.directory, dirs_exist_ok=True)
    for path in cli.directory.rglob("*"):
        os.utime(path, (YEAR_2000, YEAR_2000))
    return cli


@pytest.fixture
def data():
    if not os.environ.get("SETTLE_TEST_DATA"):
        pytest.skip("SETTLE_TEST_DATA is not set")
    return Path(os.environ["SETTLE_TEST_DATA"]).resolve()


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")
        )
        print(
            f"{passed} passed, {failed + errors} failed"
            + (f", {skipped} skipped" if skipped else "")
        )
