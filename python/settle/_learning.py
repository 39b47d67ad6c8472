"""Likelihoods with their gradients, and fitting."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from ._factors import FactorGroup
from ._generated import FittingKeys, InferenceKeys, LikelihoodKeys
from ._help import adds_help
from ._hints import CaseTable, Unpack
from ._inference import lists_keys
from ._library import warn
from ._model import Model, Source, as_model
from ._names import as_list
from ._results import Result
from ._solver import ProgressHandler, answer_of

Gradient = npt.NDArray[np.float64]


class Fit(Result):
    """A result, with the fitted model."""

    model: Model
    """A copy, with the fitted tables."""
    history: npt.NDArray[np.float64]
    """The log-likelihood at each iteration."""


def _with_gradient(model: Source, name: str, keys: Mapping[str, Any], **own: Any) -> Result:
    result = answer_of(as_model(model, keys), name, keys, save=["gradient"], **own)
    if result.answer != "exact":
        warn(f"{name} is an estimate by the solver {result.solver}, and so is its gradient")
    return result


@lists_keys
def log_z(model: Source, **keys: Unpack[InferenceKeys]) -> tuple[float, Gradient]:
    """ln Z, and its gradient in `Model.logs`."""
    result = _with_gradient(model, "log_z", keys)
    return result.log_z, result.log_z_gradient


@lists_keys
def log_likelihood(
    model: Source, cases: CaseTable, **keys: Unpack[LikelihoodKeys]
) -> tuple[float, Gradient]:
    """The natural log of the probability of all the cases, and its gradient in `Model.logs`."""
    result = _with_gradient(model, "log_likelihood", keys, cases=cases)
    return result.log_likelihood, result.gradient


def _table_names(fixed: Iterable[FactorGroup | int | str]) -> Iterator[int | str]:
    for each in fixed:
        if isinstance(each, FactorGroup):
            yield from range(each.first_factor, each.first_factor + len(each))
        else:
            yield each


@adds_help(FittingKeys.__doc__)
def fit(
    model: Source,
    cases: CaseTable,
    *,
    fixed: Iterable[FactorGroup | int | str] = (),
    progress: ProgressHandler | None = None,
    **keys: Unpack[FittingKeys],
) -> Fit:
    """Fits the tables to the cases, with the keys of the solver `learn`.

    The result's `model` is a fitted copy, and its `history` the log-likelihood at each iteration.
    """
    history: dict[int, float] = {}

    def follow(iteration: int, seconds: float, value: float) -> bool | np.bool_ | None:
        if np.isnan(value):
            return None
        is_new = iteration not in history
        history[iteration] = value
        return progress(iteration, seconds, value) if progress and is_new else None

    model = as_model(model, keys)
    fitted = copy.copy(model)
    names = list(_table_names(as_list(fixed)))
    result = answer_of(model, "tables", keys, follow, kind="learn", cases=cases, fixed=names)
    fitted.set_tables(logs=result.tables)
    more = {"model": fitted, "history": np.array(list(history.values()))}
    return Fit(result.status, result.values | more)
