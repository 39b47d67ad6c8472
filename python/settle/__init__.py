"""Inference in graphical models, decoding of error-correcting codes, and grouping, on OpenCL.

Further keywords are the solver's keys, as in a config, and `device`. A nested key is a dict:
`drop={"floor": 0.1}`. A solve that ends short of convergence warns; `Solver` gives the status.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from ._decoder import Decoder
from ._devices import set_threads
from ._experiments import compile_kernels, run
from ._factors import FactorGroup
from ._grouping import communities, group, ising, qubo
from ._lateral import Interaction, fit_features, fit_regions, group_features, regions
from ._learning import fit, log_likelihood, log_z
from ._library import DeviceError, InputError, SettleError, call
from ._model import Model, as_model, load
from ._names import Variable, as_labels
from ._pictures import File, segment, smooth
from ._queries import query, query_cases
from ._solver import Result, Solver, answer_of, array_of
from ._syndromes import SyndromeDecoder

__all__ = [
    "Decoder", "DeviceError", "FactorGroup", "InputError", "Interaction", "Model", "Result",
    "SettleError", "Solver", "SyndromeDecoder",
    "communities", "compile_kernels", "fit", "fit_features", "fit_regions", "group",
    "group_features", "ising",
    "joint", "load", "log_likelihood", "log_z", "map", "marginal_map", "marginals", "qubo", "query",
    "query_cases", "regions", "run", "sample", "segment", "set_threads", "smooth",
]  # fmt: skip
__version__: str = call("version")

Evidence = Mapping[Any, Any] | None


def _answer(model: Model, name: str, evidence: Evidence = None, **keys: Any) -> npt.NDArray[Any]:
    keys.setdefault("given", evidence)
    return array_of(model, name, **keys)


def marginals(
    model: Model | File, evidence: Evidence = None, **keys: Any
) -> npt.NDArray[np.float32]:
    """The marginals of a model or its file: exact if `effort` allows.

    `evidence` holds for this call alone, in place of the model's.
    """
    return _answer(as_model(model, keys), "marginals", evidence, task="mar", **keys)


def map(model: Model | File, evidence: Evidence = None, **keys: Any) -> npt.NDArray[np.int32]:
    """The best assignment that `effort` allows; `Solver` says whether it is proved."""
    return _answer(as_model(model, keys), "labels", evidence, task="map", **keys)


def marginal_map(
    model: Model | File, query: Iterable[Variable], evidence: Evidence = None, **keys: Any
) -> npt.NDArray[np.int32]:
    """The likeliest states of the query's variables, with all others summed out."""
    model = as_model(model, keys)
    keys = {"task": "mmap", "query": as_labels(model.handle, query), **keys}
    return _answer(model, "query_labels", evidence, **keys)


def joint(
    model: Model | File, query: Iterable[Variable], evidence: Evidence = None, **keys: Any
) -> npt.NDArray[np.float32]:
    """The joint marginal of the query's variables, with an axis for each."""
    model = as_model(model, keys)
    keys = {"task": "joint", "query": as_labels(model.handle, query), **keys}
    result = answer_of(Solver(model, **{"given": evidence, **keys}), "joint")
    table: npt.NDArray[np.float32] = result.joint
    shape = np.atleast_2d(result.joint_shape).max(axis=0)  # a row for each sample of evidence
    return table.reshape((*table.shape[:-1], *shape))


def sample(
    model: Model | File, samples: int, evidence: Evidence = None, **keys: Any
) -> npt.NDArray[np.int32]:
    """Draws from the model, independent if it can be solved exactly: samples x variables."""
    keys = {"task": "sample", "samples": samples, **keys}
    return _answer(as_model(model, keys), "samples", evidence, **keys)
