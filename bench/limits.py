"""BP's costs that no peer shares: whole solves of images, set-up, a first run, and hubs."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import settle
from measure import ROOT, SETTLE, Row, public, quartiles, solve_times, timed, versus


def min_sum_solves(_scratch: Path) -> Iterator[Row]:
    left, right = (public(f"stereo/scene1.row3.col{column}.ppm") for column in (3, 4))
    noisy = ROOT / "configs/data/camera_noisy.png"
    for name, model in (
        ("Tsukuba, K=16", settle.Model("stereo", left=left, right=right, disparities=16)),
        ("Tsukuba, K=64", settle.Model("stereo", left=left, right=right, disparities=64)),
        ("denoising, K=256", settle.Model("denoise", file=noisy, levels=256)),
    ):
        yield {"name": name, **quartiles(solve_times(model, kind="bp"))}


def graph_setup(_scratch: Path) -> Iterator[Row]:
    """All of a solve of one iteration, on a random graph."""
    rng, count = np.random.default_rng(1), 500_000
    first = np.arange(3 * count) % count
    model = settle.Model.from_factors([2] * count)
    model.add_factors(
        np.c_[first, (first + rng.integers(1, count, first.size)) % count],
        logs=rng.uniform(-1, 1, (first.size, 2, 2)),
    )
    seconds = solve_times(model, schedule="flood", max_iterations=1)
    yield {"name": "set-up of 1.5M pairs", **quartiles(seconds)}


def first_run(scratch: Path) -> Iterator[Row]:
    """The whole command, with empty caches."""
    config, cache = scratch / "config.json", scratch / "cache"
    problem = {"kind": "ising", "rows": 100, "cols": 100}
    config.write_text(json.dumps({"problem": problem, "solver": {"kind": "bp"}}))
    caches = {"SETTLE_CACHE_DIR": str(cache), "POCL_CACHE_DIR": str(cache / "pocl")}

    def run() -> None:
        shutil.rmtree(cache, ignore_errors=True)
        subprocess.run(
            [SETTLE, "run", config, "--out", scratch / "out"],
            env=os.environ | caches,
            capture_output=True,
            check=True,
        )

    yield {"name": "a first Ising run", **quartiles(timed(run))}


def hubs(_scratch: Path) -> Iterator[Row]:
    """How the time grows with a hub's degree. One edge between two leaves makes a loop."""

    def star(degree: int) -> settle.Model:
        rng, model = np.random.default_rng(1), settle.Model.from_factors([2] * (degree + 1))
        pairs = np.r_[np.c_[np.zeros(degree, int), 1 : degree + 1], [[1, 2]]]
        model.add_factors(pairs, logs=rng.uniform(-1, 1, (len(pairs), 2, 2)))
        return model

    for schedule in ("partition", "sweep"):
        small, large = (
            solve_times(star(degree), 3, schedule=schedule) for degree in (1000, 10_000)
        )
        yield versus(f"{schedule}, a hub of 1,000 / of 10,000", small, large)
