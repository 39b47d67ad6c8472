"""Exact inference beside NumPy's einsum and the machine's limits."""

import json
from collections.abc import Iterator
from pathlib import Path
from string import ascii_letters
from typing import Any

import numpy as np
from measure import ROOT, SETTLE, Row, output_of, public, timed, versus

MODELS = [
    "uai_mar/Grids_15", "uai_hard/DBN_15", "uai_hard/linkage_11", "uai_hard/linkage_25",
    "uai_hard/ObjectDetection_40",
]  # fmt: skip
LARGE_STEP = 2**20  # multiply-adds


def einsum_log_z(nodes: list[dict[str, Any]], leaves: list[Any]) -> float:
    """Goes up the tree and back down for every leaf's marginal, in float32."""
    axes = [[axis for axis, _ in node["axes"]] for node in nodes]

    def product(a: Any, of_a: int, b: Any, of_b: int, of_out: int) -> tuple[Any, float]:
        letter = dict(zip(dict.fromkeys(axes[of_a] + axes[of_b]), ascii_letters, strict=False))
        first, second, out = (
            "".join(letter.get(axis, "") for axis in axes[node]) for node in (of_a, of_b, of_out)
        )
        large = max(a.size, b.size) > 256  # BLAS pays from about here
        result = np.asarray(np.einsum(f"{first},{second}->{out}", a, b, optimize=large))
        top = result.max()
        return result / top if result.base is not None else np.divide(result, top, out=result), top

    values, log_z = list(leaves), 0.0
    for node in range(len(leaves), len(nodes)):
        a, b = nodes[node]["children"]
        value, top = product(values[a], a, values[b], b, node)
        values.append(value)
        log_z += float(np.log(top))
    environments = {len(nodes) - 1: np.ones((), np.float32)}
    for node in reversed(range(len(leaves), len(nodes))):
        (a, b), environment = nodes[node]["children"], environments.pop(node)
        environments[a] = product(environment, node, values[b], b, a)[0]
        environments[b] = product(environment, node, values[a], a, b)[0]
        values.pop()
    for leaf, environment in environments.items():
        marginal = environment * leaves[leaf]
        marginal /= marginal.sum()
    return log_z


def run_of(path: Path, scratch: Path, *flags: str) -> dict[str, Any]:
    output_of(SETTLE, "infer", path, "--evidence", f"{path}.evid", "--out", scratch, *flags)
    run: dict[str, Any] = json.loads((scratch / "result.json").read_text())["runs"][0]
    return run


def against_einsum(name: str, ours: list[float], plan: dict[str, Any]) -> Row:
    """Our time includes the search, and NumPy is given the tree."""
    nodes = plan["nodes"]
    logs = [
        np.reshape(node["logs"], [states for _, states in node["axes"]])
        for node in nodes
        if "logs" in node
    ]
    leaves = [np.asarray(np.exp(table - table.max()), np.float32) for table in logs]
    theirs = timed(lambda: einsum_log_z(nodes, leaves))
    log_z = einsum_log_z(nodes, leaves) + sum(table.max() for table in logs)
    return versus(f"{name} / einsum", ours, theirs, log_z_gap=abs(log_z - plan["log_z"]))


def against_limits(name: str, plan: dict[str, Any], products_a_second: float) -> Row:
    """A step must move its three tensors once, and do its multiply-adds."""
    large = [step for step in plan["steps"] if step["products"] >= LARGE_STEP]
    least = sum(
        max(
            plan["entry_bytes"] * sum(step["entries"]) / plan["bandwidth"],
            step["products"] / products_a_second,
        )
        for step in large
    )
    seconds = sum(step["seconds"] for step in large)
    return {
        "name": f"{name}, large steps",
        "ms": 1e3 * seconds,
        "steps": len(large),
        "percent_of_limit": 100 * least / seconds,
        "stream_gb_s": plan["bandwidth"] / 1e9,
        "sgemm_gflops": 2 * products_a_second / 1e9,
    }


def contraction(scratch: Path) -> Iterator[Row]:
    square = np.ones((2048, 2048), np.float32)
    sgemm = len(square) ** 3 / float(np.median(timed(lambda: square @ square)))
    for name in MODELS:
        path = public(f"{name}.uai")
        plan = json.loads(output_of(ROOT / "build/bench/settle-bench-steps", path, f"{path}.evid"))
        ours = [run_of(path, scratch, "--solver", "exact")["seconds"]["solve"] for _ in range(5)]
        yield against_einsum(path.stem, ours, plan)
        yield against_limits(path.stem, plan, sgemm)


def public_models(scratch: Path) -> Iterator[Row]:
    """`settle infer` with no options, against the published marginals."""
    paths = [*public("uai_mar").glob("*.uai"), *public("uai_hard").glob("*.uai")]
    for path in sorted(paths, key=lambda each: each.name):
        if path.stem == "relational_3":  # its answers are for other evidence
            continue
        run = run_of(path, scratch, "--set", f"problem.truth={path}.MAR")
        yield {
            "name": f"{path.stem}, {run['arithmetic']}",
            "log2_work": np.log2(run["operations"]),
            "mb": run["table_bytes"] / 1e6,
            "search_s": run["seconds"]["search"],
            "contract_s": run["seconds"]["solve"] - run["seconds"]["search"],
            "max_error": run["max_error"],
        }
