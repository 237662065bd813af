"""Convert the state variables of neurons and laws to and from graph attributes.

The variable `x` is the node attribute `neuron_x` or the edge attribute `law_x`. A variable that
holds a point in time is stored relative to the time of the snapshot, because a new simulation has
its own clock.
"""

import functools
from collections import defaultdict
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.checks import check_float
from netsim.descriptions.competitive import has_relevances
from netsim.descriptions.hooks import get_hook_usage, get_state_names, get_time_state
from netsim.model.enums import NeuronKind
from netsim.model.numerics.linear_sde import compute_decay_factor
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.simulation.layout.network import Network

RELEVANCE_SLOT = 0


class Storage(Enum):
    """The arrays that hold state variables."""

    LAW_STATE = auto()
    NEURON_STATE = auto()
    MEMORY = auto()
    UPDATE_COUNT = auto()

    def get_array(self, state: State) -> Array:
        """Return this array of `state`."""
        match self:
            case Storage.LAW_STATE:
                return state.law_state
            case Storage.NEURON_STATE:
                return state.neuron_state
            case Storage.MEMORY:
                return state.memory
            case Storage.UPDATE_COUNT:
                return state.update_count


class Variable(NamedTuple):
    """A state variable, whose value for an agent is at ``agent * stride + slot`` in `storage`."""

    attribute: str
    storage: Storage
    is_time: bool
    stride: int = 1
    slot: int = 0

    def get_index(self, agent: int) -> int:
        """Return the index in `storage` of the value of `agent`."""
        return agent * self.stride + self.slot


def find_slots(state: State, name: str, component_indices: Array) -> Array:
    """Return the slot of the state variable `name` for each of `component_indices`, or NONE."""
    names_by_component = map(get_state_names, [*state.components, None])
    slots = [names.index(name) if name in names else NONE for names in names_by_component]
    return np.array(slots)[component_indices]


def _find_law_variables(state: State, component_index: int) -> list[Variable]:
    if component_index == NONE:
        return []
    law = state.components[component_index]
    time_names = get_time_state(law)
    return [
        Variable(f"law_{name}", Storage.LAW_STATE, name in time_names, state.law_slot_count, slot)
        for slot, name in enumerate(get_state_names(law))
    ]


def _find_neuron_variables(
    state: State, component_index: int, *, is_competitor: bool
) -> list[Variable]:
    if component_index == NONE:
        return []
    component = state.components[component_index]  # for a competitor, its law
    time_names = get_time_state(component)
    usage = get_hook_usage(component)
    variables = []
    if usage.may_access("memory"):
        variables.append(Variable("neuron_memory", Storage.MEMORY, "memory" in time_names))
    if not is_competitor:
        stride = state.neuron_slot_count
        variables += [
            Variable(f"neuron_{name}", Storage.NEURON_STATE, name in time_names, stride, slot)
            for slot, name in enumerate(get_state_names(component))
        ]
    elif usage.may_access("updates"):
        variables.append(Variable("neuron_updates", Storage.UPDATE_COUNT, "updates" in time_names))
    return variables


class NamedState:
    """The state variables of the neurons and laws in `state`."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._get_law_variables = functools.cache(functools.partial(_find_law_variables, state))
        self._get_neuron_variables = functools.cache(
            functools.partial(_find_neuron_variables, state)
        )

    def _get_node_variables(self, neuron: int) -> list[Variable]:
        component_index = int(self._state.component[neuron])
        is_competitor = bool(self._state.kind[neuron] == NeuronKind.COMPETITOR)
        return self._get_neuron_variables(component_index, is_competitor=is_competitor)

    def get_node_attributes(self, neuron: int, now: float) -> dict[str, float]:
        """Return the state variables of the neuron with index `neuron` at time `now`."""
        return self._get_attributes(self._get_node_variables(neuron), neuron, now)

    def get_edge_attributes(self, synapse: int, now: float) -> dict[str, float]:
        """Return the state variables of the law of the synapse with index `synapse` at `now`."""
        state = self._state
        law = int(state.law[synapse])
        attributes = self._get_attributes(self._get_law_variables(law), synapse, now)
        if attributes and state.filter_rate[law]:  # the filters are as of the synapse's last step
            elapsed = now - state.weight_time[synapse]
            decay_factor = compute_decay_factor(state.filter_rate[law], elapsed)
            signals = {
                "law_smooth_pre": state.held_value[synapse],
                "law_smooth_post": state.signal[state.target[synapse]],
            }
            for name, signal in signals.items():
                attributes[name] = float(signal - (signal - attributes[name]) * decay_factor)
        return attributes

    def _get_attributes(self, variables: list[Variable], agent: int, now: float) -> dict[str, Any]:
        attributes = {}
        for variable in variables:
            value = variable.storage.get_array(self._state)[variable.get_index(agent)].item()
            attributes[variable.attribute] = value - now if variable.is_time else value
        return attributes

    def load_attributes(self, network: Network) -> dict[Storage, Array]:
        """Write the values in the attributes of `network` to the state.

        Return the indices of the loaded times, which are relative to the start of the run.
        """
        time_indices = self._load_node_attributes(network)
        if any(str(name).startswith("law_") for name in network.edge_attributes):
            time_indices[Storage.LAW_STATE] = self._load_edge_attributes(network)
        return {storage: np.array(entries, np.int64) for storage, entries in time_indices.items()}

    def _load_node_attributes(self, network: Network) -> dict[Storage, list[int]]:
        time_indices = defaultdict(list)
        for node, attributes in network.node_data.items():
            if len(attributes) == 1:  # only `neuron`
                continue
            neuron = network.node_indices[node]
            for variable in self._get_node_variables(neuron):
                name = variable.attribute
                if name not in attributes:
                    continue
                index = variable.get_index(neuron)
                value = _check_value(f"node {node!r}: {name}", attributes[name])
                variable.storage.get_array(self._state)[index] = value
                if variable.is_time:
                    time_indices[variable.storage].append(index)
        return time_indices

    def _load_edge_attributes(self, network: Network) -> list[int]:
        state = self._state
        time_indices = []
        edges = zip(
            network.synapse_of_edge.tolist(), network.edge_data.iter_attributes(), strict=True
        )
        for synapse, attributes in edges:
            law = int(state.law[synapse])
            for variable in self._get_law_variables(law):
                name = variable.attribute
                if name not in attributes:
                    continue
                value = attributes[name]
                if variable.slot == RELEVANCE_SLOT and has_relevances(state.components[law]):
                    value = check_float(f"{network.format_edge(synapse)}: {name}", value, 0)
                elif type(value) is not float:
                    value = _check_value(f"{network.format_edge(synapse)}: {name}", value)
                index = variable.get_index(synapse)
                state.law_state[index] = value
                if variable.is_time:
                    time_indices.append(index)
        return time_indices


def _check_value(name: str, value: Any) -> float:
    """Return `value` as a float. A hook may store inf or NaN, for example to mean "never"."""
    return value if isinstance(value, float) else check_float(name, value)
