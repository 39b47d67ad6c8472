"""From what users call variables and states to the library's numbers, given a model's handle."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import numpy.typing as npt

from ._hints import Variable
from ._library import Handle, InputError, call, fetch

# Unless a state has that name. They are those of a file of cases, in any case.
MISSING = ("", "na", "?", "n/a", "nan", "#n/a", "<na>", "null", "*")
LOST_BY_PANDAS = ("None", "NA", "N/A", "n/a", "null", "NULL", "nan", "NaN")
FALSE_AND_TRUE = (["false", "true"], ["no", "yes"], ["f", "t"], ["n", "y"], ["off", "on"])


def find_variable(handle: Handle, variable: Variable) -> int:
    """From its name or its number; for a .fg file, its label."""
    if isinstance(variable, str):
        return int(fetch("uint32_t", "model_find_name", handle, variable.encode()))
    if not 0 <= variable < 2**32 or variable != int(variable):
        raise InputError(f"there is no variable {variable}")
    return int(fetch("size_t", "model_find_variable", handle, int(variable)))


def find_variables(handle: Handle, variables: Iterable[Variable]) -> npt.NDArray[np.uint32]:
    return np.array([find_variable(handle, each) for each in variables], np.uint32)


def as_labels(handle: Handle, variables: Iterable[Variable]) -> list[int]:
    """As the key `query` takes them."""
    return [find_variable(handle, each) if isinstance(each, str) else each for each in variables]


def as_list(given: Any) -> list[Any]:
    """One thing stands for a list of it."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def variable_name(handle: Handle, index: int) -> Variable:
    name = call("model_variable_name", handle, index)
    return int(call("model_variable_label", handle, index)) if name is None else str(name)


def state_names(handle: Handle, index: int) -> list[Any]:
    """Their numbers, in a model with no names."""
    states = range(call("model_states", handle, index))
    if call("model_variable_name", handle, index) is None:
        return list(states)
    return [call("model_state_name", handle, index, state) for state in states]


def has_names(handle: Handle) -> bool:
    return call("model_variable_name", handle, 0) is not None


def is_nan(value: Any) -> bool:
    """Or pandas' NA."""
    return str(value == value) != "True"


def refuse_lost_states(handle: Handle, index: int, seen: Iterable[int]) -> None:
    """For a variable that is NaN somewhere, and was `seen` in these states elsewhere."""
    for state, name in enumerate(state_names(handle, index)):
        if name in LOST_BY_PANDAS and state not in seen:
            raise InputError(
                f'{variable_name(handle, index)} has a state "{name}", which pandas reads as NaN. '
                'Give read_csv keep_default_na=False; or if the cells are missing, fillna("?")'
            )


def _numbered_state(handle: Handle, index: int, state: Any) -> int:
    last = call("model_states", handle, index) - 1
    if isinstance(state, Real) and state in range(last + 1):
        return int(float(state))
    hint = "; a spin needs its state's number, and what is missing is None" if state == -1 else ""
    name = variable_name(handle, index)
    raise InputError(f"variable {name} has states 0 to {last}, and no state {state}{hint}")


def _truth_state(handle: Handle, index: int, state: Any) -> int | None:
    """A bool means yes or no. So do 1 and 0, where that agrees with the states' places."""
    if call("model_states", handle, index) != 2 or not isinstance(state, Real):
        return None
    names = [name.lower() for name in state_names(handle, index)]
    if isinstance(state, bool) and sorted(names) == ["0", "1"]:
        return names.index(str(int(state)))
    if state not in (0, 1) or not (names in FALSE_AND_TRUE or names[::-1] in FALSE_AND_TRUE):
        return None
    if names not in FALSE_AND_TRUE and not isinstance(state, bool):
        raise InputError(
            f"{state} could mean either state of {variable_name(handle, index)}, since "
            f'"{names[0]}" comes first; give the name'
        )
    return int(bool(state) == (names in FALSE_AND_TRUE))


def find_state(handle: Handle, index: int, state: Any) -> int:
    """-1 for one that is missing."""
    if isinstance(state, np.generic | np.ndarray):
        state = state.tolist()
    if state is None or is_nan(state):
        return -1
    if isinstance(state, str):
        is_exact = state == state.strip() and state.lower() not in MISSING
        if not is_exact and state not in (names := state_names(handle, index)):
            state = state.strip()
            if state.lower() in MISSING and state not in names:
                return -1
    elif not has_names(handle):
        return _numbered_state(handle, index, state)
    elif (truth := _truth_state(handle, index, state)) is not None:
        return truth
    return int(fetch("int32_t", "model_find_state", handle, index, str(state).encode()))
