"""Index the components: the distinct laws, neurons and distances whose hooks the model calls."""

from collections.abc import Callable
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.checks import check_float, get_parameters
from netsim.descriptions.hooks import check_component
from netsim.descriptions.neurons import Leaky
from netsim.descriptions.spiking import LIF
from netsim.model.state import State

# No hook reads these parameters, so neurons that differ only in them share a component.
INITIAL_VALUE_PARAMETERS: dict[type, str] = {LIF: "potential", Leaky: "activation"}


class ComponentList(list[Any]):
    """A list of components, in which those of equal class and parameters are stored once."""

    def __init__(self) -> None:
        self._index_by_key: dict[Any, int] = {}

    def intern(self, component: Any) -> int:
        """Return the index of `component`. If it is new, validate and append it."""
        try:
            parameters = get_parameters(component)
            parameters.pop(INITIAL_VALUE_PARAMETERS.get(type(component), ""), None)
            key = type(component), *parameters.items()
            index = self._index_by_key.setdefault(key, len(self))
        except TypeError:  # a parameter is unhashable
            index = self._index_by_key.setdefault(id(component), len(self))
        if index == len(self):
            check_component(component)
            self.append(component)
        return index


def map_components(
    state: State, component_indices: Array, get_value: Callable[[Any], Any], default: Any = False
) -> Array:
    """Return ``get_value(component)`` for each of `component_indices`, and `default` for NONE.

    `get_value` is called once for each component that occurs, and for no other.
    """
    is_used = np.zeros(len(state.components) + 1, bool)  # the last entry is for NONE
    is_used[component_indices] = True
    values = [
        get_value(component) if is_used[index] else default
        for index, component in enumerate(state.components)
    ]
    return np.array([*values, default])[component_indices]


def read_float_parameter(
    component: Any, name: str, *, default: float = 0.0, minimum: float = 0.0
) -> float:
    """Return the attribute `name` of `component`, or `default`. It must be at least `minimum`."""
    value = getattr(component, name, default)
    return check_float(f"{type(component).__name__}.{name}", value, minimum)
