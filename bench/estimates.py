"""The solvers that estimate their own error: their speed, their errors, and their honesty."""

import os
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import settle
from measure import ROOT, Row, output_of, public

ONE_CORE = """
import settle
model = settle.Model("ising", rows=128, cols=128, coupling=3)
run = settle.Solver(model, "gibbs", effort=0.2, tolerance=0).solve()
print(run.updates / run.values["seconds.solve"])
"""


def spin_updates(_scratch: Path) -> Iterator[Row]:
    """The peer is timed inside its own loop, at our temperature and on its own schedule."""
    from dimod import BQM
    from dwave.samplers import SimulatedAnnealingSampler

    rng, site = np.random.default_rng(1), np.arange(128 * 128).reshape(128, 128)
    pairs = np.r_[
        np.c_[site[:, :-1].ravel(), site[:, 1:].ravel()], np.c_[site[:-1].ravel(), site[1:].ravel()]
    ]
    couplings = {(int(a), int(b)): 3 * (rng.random() - 0.5) for a, b in pairs}
    problem = BQM.from_ising(dict(enumerate(rng.logistic(0, 0.5, site.size))), couplings)
    core = str(min(os.sched_getaffinity(0)))
    ours = np.median(
        [float(output_of("taskset", "-c", core, sys.executable, "-c", ONE_CORE)) for _ in range(3)]
    )
    for name, betas in (("beta 1", (1, 1)), ("its schedule", None)):
        runs = [
            SimulatedAnnealingSampler().sample(problem, num_sweeps=1000, beta_range=betas)
            for _ in range(3)
        ]
        theirs = 1000 * site.size / np.median([run.info["timing"]["sampling_ns"] for run in runs])
        yield {
            "name": f"gibbs / dwave-samplers, {name}",
            "millions_a_second": ours / 1e6,
            "peer": theirs * 1e3,
            "times_faster": ours / theirs / 1e9,
        }


def large_grids(_scratch: Path) -> Iterator[Row]:
    for side in (500, 1000, 1500):
        run = settle.Solver(settle.Model("ising", rows=side, cols=side, coupling=3), "auto").solve()
        yield {
            "name": f"auto, {side} x {side}, by {run.solver}",
            "seconds": run.values["seconds.solve"],
            "us_a_site": 1e6 * run.values["seconds.solve"] / side**2,
            "estimate": run.error_estimate,
        }


def generated() -> Iterator[tuple[str, settle.Model]]:
    rng, site = np.random.default_rng(7), np.arange(96).reshape(6, 4, 4)
    turned = [np.moveaxis(site, axis, 0) for axis in range(3)]
    for strength in np.linspace(0.2, 1.4, 7):
        graphs = {
            "glass": np.concatenate(
                [np.c_[each[:-1].ravel(), each[1:].ravel()] for each in turned]
            ),
            "machine": np.array(list(product(range(18), range(18, 48)))),
            "random": np.array([rng.choice(100, 2, replace=False) for _ in range(200)]),
        }
        for name, pairs in graphs.items():
            couplings = rng.normal(0, strength / (2 if name == "machine" else 1), len(pairs))
            tables = np.exp(couplings[:, None] * [1, -1, -1, 1]).reshape(-1, 2, 2)
            model = settle.Model.from_factors(
                [2] * (pairs.max() + 1), zip(pairs, tables, strict=True)
            )
            model.set_unaries(rng.normal(0, 0.4, (len(model), 2)))
            yield f"{name} {strength:.1f}", model


def published() -> Iterator[tuple[str, settle.Model]]:
    for path in sorted([*public("uai_mar").glob("*.uai"), *public("uai_hard").glob("*.uai")]):
        if path.stem != "relational_3":
            yield path.stem, settle.Model("model", file=path, evidence=f"{path}.evid")


def narrowest(model: settle.Model) -> float:
    """log2 of the entries of the largest table that the exact solver makes."""
    try:
        settle.Solver(model, "exact", max_width=1).solve()
    except settle.InputError as refusal:
        return float(str(refusal).split("width of ")[1].split(",")[0])
    return 1


def plot(points: list[dict[str, Any]]) -> str:
    def place(value: float) -> float:
        return float(80 * (np.log10(np.clip(value, 1e-5, 1)) + 5))

    parts = [
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 490 470' width='490' "
        "font-family='sans-serif' font-size='13'><rect width='490' height='470' fill='white'/>",
        "<rect x='70' y='20' width='400' height='400' fill='none' stroke='#888'/>",
        "<path d='M70 420 470 20' stroke='#bbb'/>",
        "<text x='270' y='460' text-anchor='middle'>estimated mean error</text>",
        "<text transform='translate(18 220) rotate(-90)' text-anchor='middle'>",
        "true mean error</text>",
    ]
    for power in range(-5, 1):
        at = place(10.0**power)
        parts.append(f"<text x='{70 + at}' y='438' text-anchor='middle'>{10.0**power:g}</text>")
        parts.append(f"<text x='64' y='{424 - at}' text-anchor='end'>{10.0**power:g}</text>")
    limit = (f"{70 + place(x):.0f},{420 - place(3 * x + 1e-3):.0f}" for x in np.logspace(-5, -0.48))
    parts.append(
        f"<polyline points='{' '.join(limit)}' fill='none' stroke='#888' stroke-dasharray='4'/>"
    )
    for point in points:
        colour = "#0072b2" if point["solver"] == "gibbs" else "#d55e00"
        x, y = 70 + place(point["estimate"]), 420 - place(point["error"])
        parts.append(
            f"<circle cx='{x:.0f}' cy='{y:.0f}' "
            f"r='4' stroke='{colour}' fill='{'none' if point['in_doubt'] else colour}'/>"
        )
    return "\n".join([*parts, "</svg>\n"])


def honesty(_scratch: Path) -> Iterator[Row]:
    """`auto`, held to 0.6 of each model's width. It draws build/estimates.svg."""
    points = []
    for group in (published, generated):
        rows: list[dict[str, Any]] = []
        for name, model in group():
            truth = settle.Solver(model, "exact").solve().marginals
            run = settle.Solver(model, "auto", max_width=max(1, 0.6 * narrowest(model))).solve()
            errors = [
                np.abs(found - truth).sum(1).mean() / 2
                for found in (run.marginals, settle.marginals(model, kind="bp"))
            ]
            row = {"error": errors[0], "estimate": run.error_estimate, "in_doubt": run.in_doubt}
            rows.append({**row, "bp_error": errors[1], "solver": run.solver})
            yield {"name": f"{name}, by {run.solver}", **row, "s": run.values["seconds.solve"]}
        yield {
            "name": f"{len(rows)} {group.__name__} models",
            "error": np.mean([row["error"] for row in rows]),
            "bp_error": np.mean([row["bp_error"] for row in rows]),
            "too_low": sum(row["error"] > 3 * row["estimate"] + 1e-3 for row in rows),
            "far_too_high": sum(row["estimate"] > 10 * row["error"] for row in rows),
        }
        points += rows
    (ROOT / "build/estimates.svg").write_text(plot(points))
