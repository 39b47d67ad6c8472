"""`settle infer`, done with pyAgrum: ENGINE[+soft] NETWORK CASES|- [TARGET ...].

It prints the posteriors as CSV, and on its standard error the CPU seconds before the first case.
One thread takes the least CPU time. Soft evidence keeps the junction tree from case to case.
"""

import csv
import sys
import time
from collections.abc import Iterator
from functools import cache

import pyagrum

engine_name, path, table, *targets = sys.argv[1:]
pyagrum.setNumberOfThreads(1)
network = pyagrum.loadBN(path)
engine = getattr(pyagrum, engine_name.removesuffix("+soft"))(network)
engine.setNumberOfThreads(1)
if targets:
    engine.setTargets(set(targets))


def cases() -> Iterator[dict[str, str]]:
    with open(table, newline="") as file:
        yield from csv.DictReader(file)


@cache
def likelihoods(name: str, seen: str) -> list[float]:
    return [1 if seen in ("", state) else 1e-30 for state in network.variable(name).labels()]


out = csv.writer(sys.stdout)
print(time.process_time(), file=sys.stderr)
for case in [{}] if table == "-" else cases():
    if engine_name.endswith("+soft"):
        for name, state in case.items():
            change = engine.chgEvidence if engine.hasEvidence(name) else engine.addEvidence
            change(name, likelihoods(name, state))
    else:
        engine.setEvidence({name: state for name, state in case.items() if state})
    engine.makeInference()
    out.writerow(p for name in targets or network.names() for p in engine.posterior(name).tolist())
