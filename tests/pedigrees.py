"""Models for genetic linkage, whose tables are full of zeros."""

import numpy as np
import settle


def family_tree(rng, people):
    """Each person's parents, or None for a founder. Some marry relatives."""
    parents = [None, None]
    while len(parents) < people:
        one = rng.integers(len(parents))
        if rng.random() < 0.8 or len(parents) < 5:
            parents.append(None)
            other = len(parents) - 1
        else:
            other = (one + rng.integers(1, len(parents))) % len(parents)
        parents += [(one, other)] * rng.integers(1, 4)
    return parents


def linkage(seed, people=20, loci=2, alleles=3):
    """A person has two alleles at each locus, and a selector says which of a parent's each is. The
    selectors of neighbouring loci mostly agree. Some people's unordered pairs are known."""
    rng = np.random.default_rng(seed)
    parents = family_tree(rng, people)
    is_typed = [rng.random() < (0.5 if pair else 0.15) for pair in parents]
    same = np.eye(alleles)
    inherits = np.stack(np.broadcast_arrays(same[:, None], same[None]), 2)
    states, factors, selectors = [], [], {}

    def variable(count):
        states.append(count)
        return len(states) - 1

    def selector(meiosis, crossing):
        new, side = variable(2), rng.integers(2)
        if meiosis in selectors:
            last, side = selectors[meiosis]
            side ^= rng.random() < crossing
            factors.append(([last, new], np.where(np.eye(2), 1 - crossing, crossing)))
        selectors[meiosis] = new, side
        return new, side

    for _ in range(loci):
        frequencies, crossing = rng.dirichlet([3] * alleles), rng.uniform(0.02, 0.2)
        genes = [[variable(alleles), variable(alleles)] for _ in parents]
        truth = rng.choice(alleles, (len(parents), 2), p=frequencies)
        for person, pair in enumerate(parents):
            for half, gene in enumerate(genes[person]):
                if pair:
                    choice, side = selector((person, half), crossing)
                    truth[person, half] = truth[pair[half], side]
                    factors.append(([*genes[pair[half]], choice, gene], inherits))
                else:
                    factors.append(([gene], frequencies))
            if is_typed[person]:
                seen = np.outer(*same[truth[person]])
                factors.append((genes[person], np.maximum(seen, seen.T)))
    return states, factors


def pedigree(seed):
    return settle.Model.from_factors(*linkage(seed))
