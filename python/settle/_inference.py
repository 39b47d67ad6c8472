"""One call for each question of a graphical model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from ._generated import InferenceKeys, TableKeys
from ._help import adds_help
from ._hints import Array, Evidence, Integer, Labels, Unpack, Variable
from ._library import InputError
from ._model import Source, as_model
from ._names import as_labels
from ._solver import answer_of, array_of

Probabilities = npt.NDArray[np.float32]
lists_keys = adds_help(TableKeys.__doc__)


def _observing(evidence: Evidence | None, keys: Mapping[str, Any]) -> Mapping[str, Any]:
    if evidence is None:
        return keys
    if keys.get("given") is not None:
        raise InputError("`evidence` and `given` are the same thing, so put it all in one of them")
    return {**keys, "given": evidence}


def _answer(
    model: Source, name: str, evidence: Evidence | None, keys: Mapping[str, Any], **task: Any
) -> Array:
    return array_of(as_model(model, keys), name, _observing(evidence, keys), **task)


@lists_keys
def marginals(
    model: Source, evidence: Evidence | None = None, **keys: Unpack[InferenceKeys]
) -> Probabilities:
    """The marginals of a model or its file: exact if `effort` allows.

    `evidence` holds for this call alone, in place of the model's.
    """
    return _answer(model, "marginals", evidence, keys, task="mar")


@lists_keys
def map(model: Source, evidence: Evidence | None = None, **keys: Unpack[InferenceKeys]) -> Labels:
    """The best assignment that `effort` allows; `Solver` says whether it is proved."""
    return _answer(model, "labels", evidence, keys, task="map")


@lists_keys
def marginal_map(
    model: Source,
    query: Iterable[Variable],
    evidence: Evidence | None = None,
    **keys: Unpack[InferenceKeys],
) -> Labels:
    """The likeliest states of the query's variables, with all others summed out."""
    model = as_model(model, keys)
    labels = as_labels(model.handle, query)
    return _answer(model, "query_labels", evidence, keys, task="mmap", query=labels)


@lists_keys
def joint(
    model: Source,
    query: Iterable[Variable],
    evidence: Evidence | None = None,
    **keys: Unpack[InferenceKeys],
) -> Probabilities:
    """The joint marginal of the query's variables, with an axis for each."""
    model = as_model(model, keys)
    labels = as_labels(model.handle, query)
    result = answer_of(model, "joint", _observing(evidence, keys), task="joint", query=labels)
    shape = np.atleast_2d(result.joint_shape).max(axis=0)  # a row for each sample of evidence
    return result.joint.reshape((*result.joint.shape[:-1], *shape))


@lists_keys
def sample(
    model: Source, samples: Integer, evidence: Evidence | None = None, **keys: Unpack[InferenceKeys]
) -> Labels:
    """Draws from the model, independent if it can be solved exactly: samples x variables."""
    return _answer(model, "samples", evidence, keys, task="sample", samples=samples)
