"""settle as a sampler for dimod, which this module needs.

settle.dimod.Sampler().sample(bqm, num_reads=4, effort=0.1)
"""

from typing import Any

import dimod
import numpy as np
from dimod.core.sampler import Sampler as AnySampler

from ._library import InputError
from ._model import Model
from ._solver import array_of
from ._sparse import edge_keys

KEYS = "num_reads", "seed", "effort", "max_seconds", "device"


def _reads(
    bqm: Any, variables: list[Any], seed: int | None, count: int, keys: dict[str, Any]
) -> Any:
    linear, quadratic, _ = bqm.to_numpy_vectors(variables)
    model = Model(
        "qubo",
        variables="spins" if bqm.vartype is dimod.SPIN else "bits",
        **edge_keys(np.column_stack(quadratic).astype(float), linear.astype(float)),
    )
    seeds = np.random.default_rng(seed).integers(1 << 31, size=count)
    reads = [array_of(model, "labels", keys, seed=each) for each in seeds.tolist()]
    return np.array(reads, np.int8), variables


class Sampler(AnySampler):
    """Each read is a whole search, so one long read does better than many short ones.

    `effort` and `max_seconds` are for each read.
    """

    @property
    def parameters(self) -> dict[str, list[str]]:
        return {name: [] for name in KEYS}

    @property
    def properties(self) -> dict[str, Any]:
        return {}

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        num_reads: int = 1,
        seed: int | None = None,
        *,
        effort: float | None = None,
        max_seconds: float | None = None,
        device: str | None = None,
        **others: object,
    ) -> dimod.SampleSet:
        """As with other samplers, the seed is random unless it is given, and `others` only warn."""
        self.remove_unknown_kwargs(**others)
        keys = {"effort": effort, "max_seconds": max_seconds, "device": device}
        if num_reads < 1:
            raise InputError(f"num_reads must be at least 1, not {num_reads}")
        variables = list(bqm.variables)
        reads = _reads(bqm, variables, seed, num_reads, keys) if variables else []
        found: dimod.SampleSet = dimod.SampleSet.from_samples_bqm(reads, bqm)
        return found
