"""Laws that act at events: on an arrival, and on a spike of the target."""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.descriptions.laws import Synapse
from netsim.model.errors import get_law
from netsim.model.inlining import inline
from netsim.model.rng import HOOK_NORMAL_STREAM, HOOK_UNIFORM_STREAM, draw_normal, draw_uniform
from netsim.model.schema import FLAG, NONE, parameter_array
from netsim.model.synapses.integration import learn_weight, step_weight, take_draw_index
from netsim.model.synapses.law_dynamics import get_law_state, set_law_state

if TYPE_CHECKING:
    from netsim.model.state import State


class PlasticityState:
    """Which event hooks each component defines."""

    has_on_arrival_hook: Array = parameter_array(FLAG, "component")
    has_on_pre_hook: Array = parameter_array(FLAG, "component")
    has_on_post_hook: Array = parameter_array(FLAG, "component")
    uses_random_draws: Array = parameter_array(FLAG, "component")
    slot_count: Array = parameter_array(FLAG, "component")  # the length of its `state`


@inline
def learn_on_arrival(state: State, synapse: int, pre: float) -> None:
    """Run the law's hooks for the arrival of `pre`. `synapse` is up to date and not frozen."""
    law = state.law[synapse]
    if state.has_on_arrival_hook[law]:
        post = state.signal[state.target[synapse]]
        weight = get_law(state, synapse).on_arrival(state.weight[synapse], pre, post)
        learn_weight(state, synapse, weight)
    if state.has_on_pre_hook[law]:
        context = _load_context(state, synapse, pre)
        get_law(state, synapse).on_pre(context)
        _store_context(state, synapse, context)


def learn_on_spike(state: State, neuron: int) -> None:
    """Run the `on_post` hook of each synapse of `neuron`, which has just fired."""
    for synapse in range(state.in_indptr[neuron], state.in_indptr[neuron + 1]):
        law = state.law[synapse]
        if law != NONE and state.has_on_post_hook[law] and not state.frozen[synapse]:
            if state.has_continuous_weights[neuron] or state.is_probed[neuron]:
                step_weight(state, synapse, state.now)
            context = _load_context(state, synapse, state.held_value[synapse])
            get_law(state, synapse).on_post(context)
            _store_context(state, synapse, context)


@inline
def _load_context(state: State, synapse: int, pre: float) -> Synapse:
    """Return the argument for a law's hook."""
    law = state.law[synapse]
    context = state.synapse_records[law]
    context.time = state.now
    context.weight = state.weight[synapse]
    context.pre = pre
    context.post = state.signal[state.target[synapse]]
    context.uniform = context.normal = math.nan
    if state.uses_random_draws[law]:
        index = take_draw_index(state, synapse)
        context.uniform = draw_uniform(state.synapse_key[synapse] ^ HOOK_UNIFORM_STREAM, index)
        context.normal = draw_normal(state.synapse_key[synapse] ^ HOOK_NORMAL_STREAM, index)
    for slot in range(state.slot_count[law]):
        context.slots[slot] = get_law_state(state, synapse, slot)
    return context


@inline
def _store_context(state: State, synapse: int, context: Synapse) -> None:
    """Store what a law's hook has written to `context`."""
    for slot in range(state.slot_count[state.law[synapse]]):
        set_law_state(state, synapse, slot, context.slots[slot])
    learn_weight(state, synapse, float(context.weight))
