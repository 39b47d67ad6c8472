"""Decoders beside the first release, their latency, and what fixed point costs."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import settle
from measure import SETTLE, Row, output_of, public, release_command, timed, versus

PRECISIONS = ["float32", "int16", "int8"]
NR = {"k": 6144, "n": 12288}


def simulate(command: Path, scratch: Path, problem: Any, solver: Any) -> tuple[float, float]:
    """The seconds for a frame, channel included, and the frame error rate."""
    (scratch / "c.json").write_text(json.dumps({"problem": problem, "solver": solver}))
    output_of(command, "run", scratch / "c.json", "--out", scratch)
    run = json.loads((scratch / "result.json").read_text())["runs"][0]
    return run["seconds"]["solve"] / problem["frames"], run["points"][0]["fer"]


def dvb_s2(scratch: Path) -> Iterator[Row]:
    """Rate 1/2 at 1.3 dB. The release gets its default scale, and the one that is best here."""
    file = str(public("codes/DVB-S2_64800x32400.alist"))
    run = partial(
        simulate,
        scratch=scratch,
        problem={"kind": "ldpc", "file": file, "ebn0_db": [1.3], "frames": 8192},
    )
    keys = {"task": "map", "max_iterations": 50}
    ours = [
        run(SETTLE, solver={**keys, "precision": "int8", "min_sum": {"offset": 0.25}})
        for _ in range(3)
    ]
    for scale in (0.8, 0.875):
        seconds, fer = run(release_command(), solver={**keys, "min_sum": {"scale": scale}})
        name = f"a DVB-S2 frame, int8 / the release at {scale}"
        yield versus(name, [each for each, _ in ours], [seconds], fer=ours[0][1], peer_fer=fer)


def nr_speed(scratch: Path) -> Iterator[Row]:
    """(12288, 6144) at 1.5 dB by offset min-sum, with at most 10 iterations."""
    problem = {"kind": "nr_ldpc", **NR, "ebn0_db": [1.5], "frames": 20_000}
    variance = 10**-0.15
    llr = np.random.default_rng(1).normal(2 / variance, 2 / variance**0.5, NR["n"]).astype("f4")
    for precision in PRECISIONS:
        keys: dict[str, Any] = {"task": "map", "precision": precision, "max_iterations": 10}
        seconds, fer = simulate(SETTLE, scratch, problem, keys)
        decoder = settle.Decoder(settle.Model("nr_ldpc", **NR), **keys)
        yield {
            "name": f"NR, {precision}",
            "mb_s": NR["k"] / seconds / 1e6,
            "fer": fer,
            "one_frame_ms": 1e3 * np.median(timed(partial(decoder.decode, llr), 200)),
            "in_library_ms": 1e3 * decoder.decode(llr).values["seconds.solve"],
        }


def fixed_point_loss(_scratch: Path) -> Iterator[Row]:
    """The Eb/N0 at which that code's frame error rate is 0.01, on the same noise."""
    model = settle.Model("nr_ldpc", **NR, ebn0_db=[1.45, 1.55], frames=40_000)
    for precision in PRECISIONS:
        points = (
            settle.Solver(model, task="map", precision=precision, max_iterations=10).solve().points
        )
        high, low = (np.log(point["fer"] / 0.01) for point in points)
        yield {"name": f"NR, {precision}", "ebn0_db": 1.45 + 0.1 * high / (high - low)}


def polar(_scratch: Path) -> Iterator[Row]:
    """(1024, 512) at 2 dB."""
    for task, crc, size in (
        ("mar", 0, 1),
        ("mar", 0, 8),
        ("mar", 11, 8),
        ("map", 0, 1),
        ("map", 0, 8),
    ):
        model = settle.Model("polar", k=512, n=1024, crc=crc, ebn0_db=[2], frames=8000)
        result = settle.Solver(model, task=task, list=size).solve()
        yield {
            "name": f"polar, {task}, CRC {crc}, list {size}",
            "fer": result.points[0]["fer"],
            "frames_s": 8000 / result.values["seconds.solve"],
        }
