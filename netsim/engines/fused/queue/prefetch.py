"""Prefetch the memory that upcoming events will need, so that their cache misses overlap.

These are hints to the processor: a wrong or missing one costs only time.
"""

from netsim.arrays import CACHE_LINE_BYTES
from netsim.descriptions.distributions import FIXED
from netsim.engines.fused.buffers import CompiledState
from netsim.engines.fused.jit.instructions import prefetch
from netsim.engines.fused.queue.buffers import NEXT_SLOT, SLOT_SIZE, SYNAPSE
from netsim.engines.fused.queue.radix_queue import decode_timer_item, get_batch_item, is_signal_item
from netsim.model.enums import EdgeType, NeuronKind
from netsim.model.inlining import inline
from netsim.model.schema import NONE, get_record_dtype
from netsim.model.state import State
from netsim.model.timers import get_main_timer, get_timer_owner
from netsim.model.topology import get_spike_port, get_value_port

RECORD_SIZE = get_record_dtype(State).itemsize
PREFETCH_DISTANCE = 4  # events


def prefetch_batch(state: CompiledState) -> None:
    """Prefetch the slots of a new batch, and the agents of its first events."""
    for index in range(state.batch_stop):
        item = state.batch_item[index]
        if is_signal_item(item):
            prefetch(state.slot_int, item * SLOT_SIZE)
        else:
            _prefetch_replay(state, get_timer_owner(decode_timer_item(item)))
    if state.is_large:
        for position in range(1 - 2 * PREFETCH_DISTANCE, 1):
            prefetch_upcoming(state, position)


@inline
def prefetch_upcoming(state: CompiledState, position: int) -> None:
    """Prefetch for events after `position` in the batch. A synapse precedes its target."""
    item = get_batch_item(state, position + 2 * PREFETCH_DISTANCE - 1)
    if is_signal_item(item):
        _prefetch_synapse(state, state.slot_int[item * SLOT_SIZE + SYNAPSE])
    item = get_batch_item(state, max(position + PREFETCH_DISTANCE - 1, 0))
    if is_signal_item(item):
        neuron = state.target[state.slot_int[item * SLOT_SIZE + SYNAPSE]]
    else:
        neuron = get_timer_owner(decode_timer_item(item))
    _prefetch_neuron(state, neuron)


def prefetch_event_chain(state: CompiledState, first_slot: int) -> None:
    """Prefetch the synapses, and then the targets, of the signals chained to `first_slot`."""
    slot = state.slot_int[first_slot * SLOT_SIZE + NEXT_SLOT]
    while slot != NONE:
        _prefetch_synapse(state, state.slot_int[slot * SLOT_SIZE + SYNAPSE])
        slot = state.slot_int[slot * SLOT_SIZE + NEXT_SLOT]
    slot = state.slot_int[first_slot * SLOT_SIZE + NEXT_SLOT]
    while slot != NONE:
        _prefetch_neuron(state, state.target[state.slot_int[slot * SLOT_SIZE + SYNAPSE]])
        slot = state.slot_int[slot * SLOT_SIZE + NEXT_SLOT]


def _prefetch_synapse(state: CompiledState, synapse: int) -> None:
    prefetch(state.target, synapse)
    prefetch(state.weight, synapse)
    if state.edge_type[synapse] != EdgeType.SPIKE:
        prefetch(state.held_number, synapse)
        prefetch(state.held_value, synapse)
        prefetch(state.input_term, synapse)
    if state.law[synapse] != NONE:
        prefetch(state.frozen, synapse)
        prefetch(state.weight_time, synapse)
        prefetch(state.law_state, synapse * state.law_slot_count)


def _prefetch_neuron(state: CompiledState, neuron: int) -> None:
    for offset in range(0, RECORD_SIZE, CACHE_LINE_BYTES):
        prefetch(state.records, neuron * RECORD_SIZE + offset)
    prefetch(state.output, neuron)
    prefetch(state.timer_time, get_main_timer(neuron))
    prefetch(state.timer_rank, get_main_timer(neuron))
    prefetch(state.neuron_key, neuron)
    prefetch(state.in_indptr, neuron)
    prefetch(state.value_stop, neuron)


def prefetch_links(state: CompiledState, neuron: int, synapse: int) -> None:
    """Prefetch the other links of the port on which `neuron` sends, if `synapse` is its first."""
    is_spike = state.edge_type[synapse] == EdgeType.SPIKE
    port = get_spike_port(neuron) if is_spike else get_value_port(neuron)
    if synapse == state.out_indices[state.out_indptr[port]]:
        for index in range(state.out_indptr[port] + 1, state.out_indptr[port + 1]):
            prefetch(state.delay_a, state.out_indices[index])
            if (
                state.delay_family[synapse] != FIXED
                or state.loss[synapse]
                or state.value_noise[synapse]
            ):
                prefetch(state.synapse_key, state.out_indices[index])


def _prefetch_replay(state: CompiledState, neuron: int) -> None:
    if state.kind[neuron] == NeuronKind.REPLAY:
        index = state.replay_indptr[neuron] + state.tick_count[neuron]
        prefetch(state.replay_time, index + 1)
        prefetch(state.replay_value, index)
