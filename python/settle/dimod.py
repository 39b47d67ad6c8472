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

    def sample(self, bqm: Any, num_reads: int = 1, seed: int | None = None, **keys: Any) -> Any:
        """As with other samplers, the seed is random unless it is given."""
        keys = self.remove_unknown_kwargs(**keys)
        if num_reads < 1:
            raise InputError(f"num_reads must be at least 1, not {num_reads}")
        variables = list(bqm.variables)
        if not variables:
            return dimod.SampleSet.from_samples_bqm([], bqm)
        linear, quadratic, _ = bqm.to_numpy_vectors(variables)
        model = Model(
            "qubo",
            variables="spins" if bqm.vartype is dimod.SPIN else "bits",
            **edge_keys(np.column_stack(quadratic).astype(float), linear.astype(float)),
        )
        seeds = np.random.default_rng(seed).integers(1 << 31, size=num_reads)
        reads = [array_of(model, "labels", seed=each, **keys) for each in seeds.tolist()]
        return dimod.SampleSet.from_samples_bqm((np.array(reads, np.int8), variables), bqm)
