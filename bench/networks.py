"""Bayesian networks beside pyAgrum, wide factors beside PGMax, and learning."""

import gzip
import re
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import settle
from measure import ROOT, SETTLE, Row, public, quartiles, solve_times, timed, versus

ENGINES = ["LazyPropagation", "ShaferShenoyInference", "VariableElimination"]
MISSING = 0.3


def cpu_seconds(*command: Any) -> tuple[float, subprocess.CompletedProcess[str]]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done


def pyagrum_infer(*arguments: Any) -> tuple[float, subprocess.CompletedProcess[str]]:
    import_module("pyagrum")  # here, so that its absence is not taken for a crash
    return cpu_seconds(sys.executable, ROOT / "bench/pyagrum_infer.py", *arguments)


def settle_infer(path: Path, targets: list[str], *flags: Any) -> tuple[list[float], str]:
    asks = [word for name in targets for word in ("--ask", name)]
    runs = [cpu_seconds(SETTLE, "infer", path, *asks, *flags) for _ in range(4)][1:]
    return [seconds for seconds, _ in runs], runs[0][1].stdout


def unpacked(path: Path, scratch: Path) -> Path:
    """pyAgrum reads no gzip, and takes the parents in GeNIe's files in reverse order."""
    if path.suffix == ".xdsl":
        turned = re.sub(
            r"(?<=<parents>)[^<]*", lambda found: " ".join(found[0].split()[::-1]), path.read_text()
        )
        (scratch / path.name).write_text(turned)
        return scratch / path.name
    if path.suffix != ".gz":
        return path
    (scratch / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    return scratch / path.stem


def leaves_and_others(net: settle.Model) -> tuple[list[int], list[int]]:
    parents = {int(v) for child in range(len(net)) for v in net.factor(child).variables[0, :-1]}
    return sorted(set(range(len(net))) - parents), sorted(parents)


def agreement(scratch: Path) -> Iterator[Row]:
    """The largest difference in any posterior, with no evidence and with a fifth observed."""
    import pyagrum

    for path in sorted(public("networks").iterdir()):
        net, theirs = settle.load(path), pyagrum.loadBN(str(unpacked(path, scratch)))
        rng = np.random.default_rng(1)
        seen = rng.permutation(len(net))[: len(net) // 5 + 1]
        case = settle.sample(net, 1, seed=1)[0]
        row: Row = {"name": path.name}
        their_name = {  # of a GeNIe node, pyAgrum takes the caption
            name: name if theirs.exists(name) else theirs.variable(index).name()
            for index, name in enumerate(net.variables)
        }
        evidence = {net.variables[v]: net.states(v)[case[v]] for v in seen}
        for label, given in (("no_evidence", {}), ("evidence", evidence)):
            ours, row[label] = settle.query(net, given=given, kind="exact"), 0
            engine = (
                pyagrum.VariableElimination(theirs)
                if "link" in path.name
                else pyagrum.LazyPropagation(theirs)
            )
            engine.setEvidence({their_name[name]: state for name, state in given.items()})
            for name, posterior in ours.items():
                table = engine.posterior(their_name[name])
                expected = [table[{their_name[name]: state}] for state in posterior]
                gaps = np.abs(np.subtract(list(posterior.values()), expected))
                row[label] = max(row[label], gaps.max())
        yield row


def write_cases(net: settle.Model, columns: list[int], count: int, path: Path) -> Path:
    cases = settle.sample(net, count, seed=1)[:, columns]
    cases[np.random.default_rng(1).random(cases.shape) < MISSING] = -1
    cells = [np.array([*net.states(v), ""])[own] for v, own in zip(columns, cases.T, strict=True)]
    rows = [[str(net.variables[v]) for v in columns], *zip(*cells, strict=True)]
    path.write_text("".join(",".join(row) + "\n" for row in rows))
    return path


def first_cases(path: Path, count: int) -> Path:
    lines = path.read_text().splitlines(keepends=True)
    path.with_suffix(".part").write_text("".join(lines[: count + 1]))
    return path.with_suffix(".part")


def bulk(scratch: Path) -> Iterator[Row]:
    """Whole commands, in CPU time. The cases are the leaves, and five other variables are asked.

    pyAgrum's fastest engine gets the first cases, and its time for those is scaled up.
    """
    for name, count, tried in (
        ("alarm", 50_000, 10_000),
        ("hailfinder", 50_000, 5000),
        ("munin", 10_000, 100),
    ):
        path = unpacked(public(f"networks/{name}.bif.gz"), scratch)
        net = settle.load(path)
        leaves, others = leaves_and_others(net)
        targets = [str(net.variables[v]) for v in np.random.default_rng(1).permutation(others)[:5]]
        table = write_cases(net, leaves, count, scratch / "cases.csv")
        few = first_cases(table, tried // 20)
        ways = [*ENGINES, *(f"{each}+soft" for each in ENGINES[:2])]
        engine = min(ways, key=lambda each: pyagrum_infer(each, path, few, *targets)[0])
        seconds, done = pyagrum_infer(engine, path, first_cases(table, tried), *targets)
        start = float(done.stderr.split()[-1])
        ours, answers = settle_infer(path, targets, "--cases", table)
        found = np.loadtxt(answers.splitlines()[1 : tried + 1], delimiter=",")[:, :-1]
        gap = np.abs(found - np.loadtxt(done.stdout.splitlines(), delimiter=",")).max()
        theirs = [start + (seconds - start) * count / tried]
        yield versus(f"{name}, {count} cases / {engine}", ours, theirs, largest_gap=gap)


def link(scratch: Path) -> Iterator[Row]:
    """Whole commands with no evidence, in CPU time. The one target has the most ancestors."""
    path = unpacked(public("networks/link.bif.gz"), scratch)
    import pyagrum

    network = pyagrum.loadBN(str(path))
    deepest = max(sorted(network.names()), key=lambda name: len(network.ancestors(name)))
    for label, targets in (("one target", [deepest]), ("all posteriors", [])):
        engines = ENGINES if targets else ["VariableElimination"]
        seconds, engine = min(
            (pyagrum_infer(each, path, "-", *targets)[0], each) for each in engines
        )
        yield versus(f"link, {label} / {engine}", settle_infer(path, targets)[0], [seconds])


def building(_scratch: Path) -> Iterator[Row]:
    first = np.arange(10**6) // 2
    pairs = np.c_[first, first + 1 + np.arange(10**6) % 2 * 999]
    tables, states = np.random.default_rng(1).random((10**6, 2, 2)), np.full(pairs.max() + 1, 2)
    seconds = timed(lambda: settle.Model.from_factors(states).add_factors(pairs, tables))
    yield {"name": "a million pair factors", **quartiles(seconds)}


def bp_samples(scratch: Path) -> Iterator[Row]:
    """BP on an evidence file of 10,000 samples, of the networks' leaves."""
    rng = np.random.default_rng(1)
    for name in ("asia", "hailfinder", "alarm"):
        net = settle.load(public(f"networks/{name}.bif.gz"))
        net.save(scratch / "m.uai")
        leaves, lines = leaves_and_others(net)[0], ["10000"]
        for case in settle.sample(net, 10_000, seed=1):
            pairs = [f"{v} {case[v]}" for v in leaves if rng.random() > MISSING]
            lines.append(" ".join([str(len(pairs)), *pairs]))
        (scratch / "m.evid").write_text("\n".join(lines))
        model = settle.Model("model", file=scratch / "m.uai", evidence=scratch / "m.evid")
        yield {"name": f"{name}, 10,000 samples", **quartiles(solve_times(model, kind="bp"))}


def pgmax_or(on: Any, iterations: int) -> Any:
    """Gives the parents' marginals, once the child is known to be on."""
    import jax
    from pgmax import fgraph, fgroup, infer, vgroup

    variables = vgroup.NDVarArray(num_states=2, shape=(len(on) + 1,))
    graph = fgraph.FactorGraph(variable_groups=variables)
    graph.add_factors(fgroup.ORFactorGroup([[variables[v] for v in range(len(on) + 1)]]))
    bp = infer.build_inferer(graph.bp_state, backend="bp")

    def marginals(unaries: Any) -> Any:
        start = bp.init(evidence_updates={variables: unaries})
        done = bp.run(start, num_iters=iterations, damping=0.0, temperature=1.0)
        return infer.get_marginals(bp.get_beliefs(done))[variables]

    compiled_once = jax.jit(marginals)
    return lambda unaries: np.asarray(compiled_once(unaries))


def wide_or(_scratch: Path) -> Iterator[Row]:
    """An OR of 1,000 parents whose child is on: from nothing to marginals, and a solve alone."""
    on = np.random.default_rng(1).uniform(0, 0.002, 1000)
    unaries, truth = np.log(np.r_[np.c_[1 - on, on], [[1e-30, 1]]]), on / (1 - np.prod(1 - on))

    def build() -> Any:
        model = settle.Model.from_factors([2] * len(unaries))
        model.add_factors([range(len(unaries))], kind="or")
        solver = settle.Solver(model, "bp")
        return lambda given: solver.solve(unaries=given).marginals

    ours, theirs = build(), pgmax_or(on, 1)
    errors = {
        name: np.abs(each(unaries)[:-1, 1] / truth - 1).max()
        for name, each in (("relative_error", ours), ("peer_relative_error", theirs))
    }
    whole = timed(lambda: build()(unaries)), timed(lambda: pgmax_or(on, 1)(unaries))
    yield versus("OR of 1,000, built and solved / PGMax", *whole, **errors)
    again = timed(lambda: ours(unaries), 50), timed(lambda: theirs(unaries), 50)
    yield versus("OR of 1,000, solved again / PGMax", *again)


def em(_scratch: Path) -> Iterator[Row]:
    """20,000 cases of alarm with cells missing, scored on 20,000 whole ones."""
    alarm = settle.load(public("networks/alarm.bif.gz"))
    cases, fresh = np.split(settle.sample(alarm, 40_000, seed=1), 2)
    cases[np.random.default_rng(1).random(cases.shape) < MISSING] = -1
    truth = settle.log_likelihood(alarm, fresh)[0]
    for prior in (0, 0.1):
        fit = settle.fit(alarm, cases, start="uniform", prior=prior)
        yield {
            "name": f"EM on alarm, prior {prior}",
            "seconds": fit.values["seconds.solve"],
            "iterations": fit.iterations,
            "least_gain": np.diff(fit.history).min(),
            "percent_short": 100 * (settle.log_likelihood(fit.model, fresh)[0] / truth - 1),
        }


def rbm(_scratch: Path) -> Iterator[Row]:
    """On 8 x 8 digits, by exact log-likelihood. scikit-learn gets the best of nine settings."""
    from scipy.special import logsumexp
    from sklearn.datasets import load_digits
    from sklearn.neural_network import BernoulliRBM

    pixels = np.random.default_rng(1).permutation(load_digits().data > 7)
    train, test, visible, hidden = pixels[:1400], pixels[1400:], 64, 8
    patterns = np.arange(2**hidden)[:, None] >> np.arange(hidden) & 1

    def scores(weights: Any, of_pixels: Any, of_hidden: Any) -> list[float]:
        log_z = logsumexp(
            patterns @ of_hidden + np.logaddexp(0, patterns @ weights + of_pixels).sum(1)
        )
        each = pixels @ of_pixels + np.logaddexp(0, pixels @ weights.T + of_hidden).sum(1) - log_z
        return [each[: len(train)].mean(), each[-len(test) :].mean()]

    trials = []
    for rate, epochs in ((r, e) for r in (0.1, 0.03, 0.01) for e in (30, 200, 1000)):
        began = time.perf_counter()
        peer = BernoulliRBM(hidden, learning_rate=rate, n_iter=epochs, random_state=1).fit(train)
        both = scores(peer.components_, peer.intercept_visible_, peer.intercept_hidden_)
        trials.append((both[::-1], time.perf_counter() - began))
    (peer_test, peer_train), seconds = max(trials)

    model = settle.Model.from_factors([2] * (visible + hidden))
    pairs = model.add_factors(
        [(visible + h, v) for h in range(hidden) for v in range(visible)],
        np.ones((hidden * visible, 2, 2)),
    )
    fit = settle.fit(model, dict(enumerate(train.T)), start="random", decay=1)
    logs = pairs.tables(fit.tables).reshape(hidden, visible, 2, 2)
    logs = logs - logs[..., :1, :1]
    of_pixels, of_hidden = logs[..., 0, 1], logs[..., 1, 0]
    ours = scores(logs[..., 1, 1] - of_pixels - of_hidden, of_pixels.sum(0), of_hidden.sum(1))
    found = {"train": ours[0], "peer_train": peer_train, "test": ours[1], "peer_test": peer_test}
    yield versus("RBM, 64 x 8 / scikit-learn", [fit.values["seconds.solve"]], [seconds], **found)
