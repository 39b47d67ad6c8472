"""Questions by name: of one case, or of a table of them."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any, Literal, TypeVar, overload

import numpy as np

from ._generated import TableKeys
from ._hints import Array, CaseTable, DataFrame, Evidence, State, Unpack, Variable
from ._inference import lists_keys
from ._library import InputError
from ._model import Model, Source, as_model
from ._names import as_list, state_names, variable_name
from ._results import Result
from ._solver import answer_of

Frame = TypeVar("Frame", bound=DataFrame)


def _asked(model: Model, result: Result) -> list[tuple[Variable, list[Any]]]:
    indices = result.asked.tolist() if "asked" in result.values else range(len(model))
    return [
        (variable_name(model.handle, each), state_names(model.handle, each)) for each in indices
    ]


@overload
def query(
    model: Source,
    ask: Iterable[Variable] | None = None,
    given: Evidence | None = None,
    *,
    task: Literal["mar"] = "mar",
    **keys: Unpack[TableKeys],
) -> dict[Variable, dict[State, float]]: ...
@overload
def query(
    model: Source,
    ask: Iterable[Variable] | None = None,
    given: Evidence | None = None,
    *,
    task: Literal["map"],
    **keys: Unpack[TableKeys],
) -> dict[Variable, State]: ...
@lists_keys
def query(
    model: Source,
    ask: Iterable[Variable] | None = None,
    given: Evidence | None = None,
    *,
    task: str = "mar",
    **keys: Unpack[TableKeys],
) -> dict[Variable, Any]:
    """For each variable asked about, the probability of each state.

    For `task="map"`, their likeliest states together, with all other variables summed out.
    """
    if task not in ("mar", "map"):
        raise InputError(f'a query has the task "mar" or "map", not "{task}"')
    model = as_model(model, keys)
    keys["save"] = [*as_list(keys.get("save") or ()), "packed"]
    name = "marginals" if task == "mar" else "labels"
    result = answer_of(model, name, keys, ask=ask, given=given, task=task)
    if task == "map":
        chosen = zip(_asked(model, result), result.labels, strict=True)
        return {name: states[label] for (name, states), label in chosen}
    if result.marginals.ndim > 1:
        raise InputError("the model has several samples of evidence; a query takes one, as `given`")
    chances = iter(result.marginals.tolist())
    return {
        name: dict(zip(states, chances, strict=False)) for name, states in _asked(model, result)
    }


@overload
def query_cases(
    model: Source,
    cases: Frame,
    ask: Iterable[Variable] | None = None,
    given: Evidence | None = None,
    *,
    task: Literal["mar", "map", "pr"] = "mar",
    **keys: Unpack[TableKeys],
) -> Frame: ...
@overload
def query_cases(
    model: Source,
    cases: CaseTable,
    ask: Iterable[Variable] | None = None,
    given: Evidence | None = None,
    *,
    task: Literal["mar", "map", "pr"] = "mar",
    **keys: Unpack[TableKeys],
) -> dict[Variable, Array]: ...
@lists_keys
def query_cases(
    model: Source,
    cases: CaseTable | DataFrame,
    ask: Iterable[Variable] | None = None,
    given: Evidence | None = None,
    *,
    task: Literal["mar", "map", "pr"] = "mar",
    **keys: Unpack[TableKeys],
) -> DataFrame | dict[Variable, Array]:
    """A row for each case, with the columns of `settle infer --cases`.

    A DataFrame gives a DataFrame with the same index; any other table gives a dict of columns.
    """
    if task not in ("mar", "map", "pr"):
        raise InputError(f'cases have the task "mar", "map" or "pr", not "{task}"')
    model = as_model(model, keys)
    last = "log10_score" if task == "map" else "log10_z"
    result = answer_of(model, f"case_{last}", keys, ask=ask, given=given, cases=cases, task=task)
    asked = _asked(model, result)
    columns: dict[Any, Any] = {}
    if task == "map":
        for (name, states), labels in zip(asked, result.labels.T, strict=True):
            columns[name] = np.array([*states, None])[labels]
    else:
        headings = (f"{name}={state}" for name, states in asked for state in states)
        columns.update(zip(headings, result.posteriors.T, strict=True))
    columns[last] = result.values[f"case_{last}"]
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(cases, pandas.DataFrame | pandas.Series):
        frame: DataFrame = pandas.DataFrame(columns, index=cases.index[: len(columns[last])])
        return frame
    return columns
