"""From what users call variables and states to the library's numbers, given a model's handle."""

import ctypes
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import numpy.typing as npt

from ._library import InputError, call

Variable = int | str
Evidence = Mapping[Any, Any]
MISSING = ("", "NA", "?")  # unless a state has that name
TRUE_FIRST = (["true", "false"], ["yes", "no"], ["t", "f"], ["y", "n"], ["on", "off"])


def find_variable(handle: int, variable: Variable) -> int:
    """From its name or its number; for a .fg file, its label."""
    if isinstance(variable, str):
        named = ctypes.c_uint32()
        call("model_find_name", handle, variable.encode(), ctypes.byref(named))
        return named.value
    if not 0 <= variable < 2**32 or variable != int(variable):
        raise InputError(f"there is no variable {variable}")
    index = ctypes.c_size_t()
    call("model_find_variable", handle, int(variable), ctypes.byref(index))
    return index.value


def find_variables(handle: int, variables: Iterable[Variable]) -> npt.NDArray[np.uint32]:
    return np.array([find_variable(handle, each) for each in variables], np.uint32)


def as_labels(handle: int, variables: Iterable[Variable]) -> list[int]:
    """As the key `query` takes them."""
    return [find_variable(handle, each) if isinstance(each, str) else each for each in variables]


def as_list(given: Any) -> list[Any]:
    """One thing stands for a list of it."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def variable_name(handle: int, index: int) -> Variable:
    name = call("model_variable_name", handle, index)
    return int(call("model_variable_label", handle, index)) if name is None else str(name.decode())


def state_names(handle: int, index: int) -> list[Any]:
    """Their numbers, in a model with no names."""
    states = range(call("model_states", handle, index))
    if call("model_variable_name", handle, index) is None:
        return list(states)
    return [call("model_state_name", handle, index, state).decode() for state in states]


def _is_place(handle: int, index: int, state: Any) -> bool:
    """A number is a state's place, unless the variable has states that are called by numbers."""
    if call("model_variable_name", handle, index) is None:
        return not isinstance(state, str)
    if isinstance(state, bool) or not isinstance(state, Real):
        return False
    names = state_names(handle, index)
    if state in (0, 1) and [name.lower() for name in names] in TRUE_FIRST:
        raise InputError(
            f"{state} could mean either state of {variable_name(handle, index)}, since "
            f'"{names[0]}" comes first; give the name'
        )
    return not any(re.fullmatch(r"[-+]?[\d.]+(e[-+]?\d+)?", name, re.I) for name in names)


def find_state(handle: int, index: int, state: Any) -> int:
    """-1 for one that is missing."""
    if state is None or str(state == state) != "True":  # NaN, and pandas' NA
        return -1
    if _is_place(handle, index, state):
        last = call("model_states", handle, index) - 1
        if not -1 <= state <= last or state != int(state):
            name = variable_name(handle, index)
            raise InputError(f"variable {name} has states 0 to {last}, and no state {state}")
        return int(state)
    if state in MISSING and state not in state_names(handle, index):
        return -1
    found = ctypes.c_int32()
    call("model_find_state", handle, index, str(state).encode(), ctypes.byref(found))
    return found.value


def states_of(handle: int, evidence: Evidence) -> npt.NDArray[np.int32]:
    """A state for each variable, or -1."""
    if not hasattr(evidence, "items"):
        raise InputError("evidence maps variables to states; a file of it goes to Model")
    states = np.full(call("model_size", handle), -1, np.int32)
    for variable, state in evidence.items():
        index = find_variable(handle, variable)
        states[index] = find_state(handle, index, state)
    return states
