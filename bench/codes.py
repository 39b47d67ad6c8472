"""The speed of decoders, their latency, and what fixed point costs."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import settle
from measure import Row, public, timed

PRECISIONS: list[Literal["float32", "int16", "int8"]] = ["float32", "int16", "int8"]
NR: dict[str, Any] = {"k": 6144, "n": 12288}


def simulate(model: settle.Model, **keys: Any) -> tuple[float, dict[str, float]]:
    """The CPU seconds for a frame, channel included, and the point's counts."""
    solver = settle.Solver(model, **keys)
    solver.solve()  # compiles
    start = time.process_time()
    point = solver.solve().points[0]
    return (time.process_time() - start) / point["frames"], point


def dvb_s2(_scratch: Path) -> Iterator[Row]:
    """Rate 1/2 at 1.3 dB in int8, by the default correction and by the classical ones."""
    file = public("codes/DVB-S2_64800x32400.alist")
    model = settle.Model("ldpc", file=file, ebn0_db=[1.3], frames=2048)
    for correction in ({}, {"offset": 0.25}, {"scale": 0.8}):
        seconds, point = simulate(model, precision="int8", min_sum=correction, max_iterations=50)
        yield {
            "name": f"DVB-S2, {correction or 'default'}",
            "cpu_ms": 1e3 * seconds,
            "frame_errors": point["frame_errors"],
            "iterations": point["mean_iterations"],
        }


def nr_speed(_scratch: Path) -> Iterator[Row]:
    """(12288, 6144) at 1.5 dB by min-sum, with at most 10 iterations."""
    model = settle.Model("nr_ldpc", **NR, ebn0_db=[1.5], frames=5000)
    variance = 10**-0.15
    llr = np.random.default_rng(1).normal(2 / variance, 2 / variance**0.5, NR["n"]).astype("f4")
    for precision in PRECISIONS:
        keys: dict[str, Any] = {"task": "map", "precision": precision, "max_iterations": 10}
        seconds, point = simulate(model, **keys)
        decoder = settle.Decoder(settle.Model("nr_ldpc", **NR), **keys)
        yield {
            "name": f"NR, {precision}",
            "mb_per_cpu_s": NR["k"] / seconds / 1e6,
            "fer": point["fer"],
            "one_frame_ms": 1e3 * np.median(timed(partial(decoder.decode, llr), 200)),
            "in_library_ms": 1e3 * decoder.decode(llr).values["seconds.solve"],
        }


def fixed_point_loss(_scratch: Path) -> Iterator[Row]:
    """The Eb/N0 at which that code's frame error rate is 0.01, on the same noise."""
    model = settle.Model("nr_ldpc", **NR, ebn0_db=[1.4, 1.5], frames=20_000)
    for precision in PRECISIONS:
        points = (
            settle.Solver(model, task="map", precision=precision, max_iterations=10).solve().points
        )
        high, low = (np.log(point["fer"] / 0.01) for point in points)
        yield {"name": f"NR, {precision}", "ebn0_db": 1.4 + 0.1 * high / (high - low)}


def polar(_scratch: Path) -> Iterator[Row]:
    """(1024, 512) at 2 dB."""
    settings: list[tuple[Literal["mar", "map"], int, int]] = [
        ("mar", 0, 1),
        ("mar", 0, 8),
        ("mar", 11, 8),
        ("map", 0, 1),
        ("map", 0, 8),
    ]
    for task, crc, size in settings:
        model = settle.Model("polar", k=512, n=1024, crc=crc, ebn0_db=[2], frames=8000)
        result = settle.Solver(model, task=task, list=size).solve()
        yield {
            "name": f"polar, {task}, CRC {crc}, list {size}",
            "fer": result.points[0]["fer"],
            "frames_s": 8000 / result.values["seconds.solve"],
        }
