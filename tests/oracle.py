"""Random models of every kind of factor, and their answers by enumeration in double precision."""

import itertools

import numpy as np
import settle

GATES = {"or": any, "and": all}


def dense(kind, table, states, rows=None):
    """A factor's value at every assignment, from the definition of its kind."""
    if kind == "table":
        return table
    out = np.zeros(states)
    for x in itertools.product(*map(range, states)):
        if kind == "potts":
            out[x] = table[int(x[0] == x[1])]
        elif kind == "parity":
            out[x] = table[sum(x) % 2]
        elif kind in GATES:
            out[x] = table[int(GATES[kind](x[:-1]) == x[-1])]
        elif kind == "noisy_or":
            off = np.prod(1 - table[np.array([*x[:-1], 1], bool)])
            out[x] = 1 - off if x[-1] else off
    for row, weight in zip(() if rows is None else rows, table, strict=False):
        out[tuple(row)] = weight
    return out


class Enumerated:
    """A model, beside the weight of each of its assignments."""

    def __init__(self, states):
        self.states = np.array(states)
        self.model = settle.Model.from_factors(states)
        self.groups = []

    def add(self, *arguments, **keys):
        self.groups.append(self.model.add_factors(*arguments, **keys))
        return self.groups[-1]

    def joint(self, logs=None):
        logs = self.model.logs if logs is None else logs
        everything = list(range(len(self.states)))
        joint = np.ones(self.states)
        for group in self.groups:
            tables = np.exp(group.tables(logs)).reshape((-1, *group.table_shape))
            chosen = range(len(group)) if group.table_of is None else group.table_of
            for scope, which in zip(group.variables.tolist(), chosen, strict=True):
                table = tables[which if len(tables) > 1 else 0]
                values = dense(group.kind, table, self.states[scope], group.rows)
                joint = np.einsum(joint, everything, values, scope, everything)
        return joint

    def log_likelihood(self, cases, logs=None):
        joint = self.joint(logs)
        return sum(np.log(given(joint, case).sum() / joint.sum()) for case in cases)


def given(joint, case):
    """With 0 for all that a case rules out; -1 rules out nothing."""
    out = np.zeros_like(joint)
    part = tuple(slice(None) if state < 0 else state for state in case)
    out[part] = joint[part]
    return out


def marginal(joint, *variables):
    return np.einsum(joint, range(joint.ndim), variables) / joint.sum()


def posteriors(joint, case, asked):
    return np.concatenate([marginal(given(joint, case), v) for v in asked])


def draw(rng, joint, count, missing=0.0):
    """Cases, in which each cell is -1 with a chance that may go by variable."""
    picks = rng.choice(joint.size, count, p=joint.ravel() / joint.sum())
    cases = np.transpose(np.unravel_index(picks, joint.shape))
    return np.where(rng.random(cases.shape) < missing, -1, cases)


def random_network(rng, variables=8, zeros=0.2, most_parents=3):
    net = Enumerated(rng.integers(1, 4, variables) + (rng.random(variables) < 0.8))
    for v in range(variables):
        scope = [*rng.permutation(v)[: rng.integers(1, most_parents + 1)], v]
        table = rng.random(net.states[scope]) ** 2 * (rng.random(net.states[scope]) > zeros)
        table[..., 0] += table.sum(-1) == 0
        net.add([scope], table / table.sum(-1, keepdims=True))
    return net


def every_kind(rng, wide=5):
    """A loopy model, whose gates have `wide` variables."""
    net = Enumerated([2] * wide + [3, 3, 3])
    three = wide + np.arange(3)
    net.add(np.arange(wide)[:, None], logs=rng.normal(size=(wide, 2)))
    net.add(
        [[0, three[0]], [1, three[1]], [2, three[2]]], rng.random((2, 2, 3)), table_of=[1, 0, 1]
    )
    net.add([three[:2], three[1:]], [1, 2.5], kind="potts")
    for kind in ("or", "and", "parity"):
        net.add([rng.permutation(wide)], rng.random(2) + 0.1, kind=kind)
    net.add([rng.permutation(wide)], rng.uniform(0.05, 0.6, wide), kind="noisy_or")
    rows = np.transpose(np.unravel_index(rng.permutation(54)[:12], (2, 3, 3, 3)))
    net.add([[0, *three]], rng.random(12), kind="rows", rows=rows)
    return net


def slopes(function, point, step=1e-6):
    """By central differences; 0 where a coordinate is infinite."""
    moves = step * np.eye(len(point))
    return np.array(
        [(function(point + move) - function(point - move)) / 2 / step for move in moves]
    )


def adjusted_rand(ours, theirs):
    """Hubert and Arabie's index of two labellings."""
    ours, theirs = (np.unique(np.ravel(each), return_inverse=True)[1] for each in (ours, theirs))
    a, b, both = (
        (np.bincount(each) * (np.bincount(each) - 1.0)).sum()
        for each in (ours, theirs, ours * (theirs.max() + 1) + theirs)
    )
    by_chance = a * b / (ours.size * (ours.size - 1.0))
    return (both - by_chance) / ((a + b) / 2 - by_chance)
