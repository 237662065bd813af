"""Load the `Cell` that a neuron's hook receives, and store what the hook has written to it."""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.descriptions.neurons import Cell
from netsim.model.enums import ErrorCode, NeuronKind
from netsim.model.errors import raise_neuron_error
from netsim.model.inlining import inline
from netsim.model.neurons.activation import (
    add_to_activation,
    step_activation,
    store_activation_fields,
)
from netsim.model.neurons.input_sum import clear_spike_input, sum_inputs
from netsim.model.neurons.input_tracking import advance_window
from netsim.model.schema import (
    FLAG,
    INDEX,
    NONE,
    parameter_array,
    record_field,
    scalar,
    state_array,
)
from netsim.model.timers import get_main_timer

if TYPE_CHECKING:
    from netsim.model.state import State


class CellState:
    """Which hooks each neuron has, and the variables that only they use."""

    component: Array = record_field(INDEX, NONE)  # its description, or a competitor's law
    wakes_on_arrival: Array = record_field(FLAG)
    has_react_hook: Array = record_field(FLAG)
    has_tick_hook: Array = parameter_array(FLAG, "component")
    reads_spikes: Array = record_field(FLAG)  # otherwise they add to its activation
    tick_count: Array = record_field(int, saved="neurons.ticks")
    memory: Array = record_field(float, saved="neurons.memory")
    neuron_slot_count: int = scalar(int)
    neuron_state: Array = state_array(float, "neuron slot")


@inline
def count_tick(state: State, neuron: int) -> None:
    """Count a tick of `neuron`."""
    state.tick_count[neuron] += 1


@inline
def store_memory(state: State, neuron: int, memory: float) -> None:
    """Store the `memory` of a neuron, or of a competitor's law."""
    state.memory[neuron] = memory


@inline
def advance_neuron(state: State, neuron: int) -> None:
    """Advance the activation of `neuron` to the present, and add any spikes that no hook reads."""
    step_activation(state, neuron)
    if state.pending_spike_sum[neuron] and not state.reads_spikes[neuron]:
        add_to_activation(state, neuron, state.pending_spike_sum[neuron])
        clear_spike_input(state, neuron)


@inline
def load_cell(state: State, neuron: int, resums: bool) -> Cell:
    """Advance `neuron` and return its cell, whose input is a full sum if `resums`."""
    if state.has_activation_dynamics[neuron]:
        advance_neuron(state, neuron)
    if state.window_half_width[neuron]:
        advance_window(state, neuron)
    if resums and state.kind[neuron] != NeuronKind.SOURCE:
        total = sum_inputs(state, neuron)
    else:
        total = state.input_sum[neuron]
    component = state.component[neuron]
    cell = state.cell_records[component]
    cell.time = state.now
    cell.ticks = state.tick_count[neuron]
    cell.input = total
    cell.signal = state.output[neuron]
    cell.activation = state.activation[neuron]
    cell.memory = state.memory[neuron]
    cell.spikes = state.pending_spike_sum[neuron]
    cell.current = state.current[neuron]
    cell.threshold = state.threshold[neuron]
    cell.rest_until = state.rest_until[neuron]
    cell.next_tick = state.timer_time[get_main_timer(neuron)]
    cell.uniform = cell.exponential = math.nan
    for slot in range(state.slot_count[component]):
        cell.slots[slot] = state.neuron_state[neuron * state.neuron_slot_count + slot]
    return cell


@inline
def store_cell(state: State, neuron: int, cell: Cell) -> None:
    """Store what a hook of `neuron` has written to `cell`."""
    component = state.component[neuron]
    store_activation_fields(state, neuron, cell)
    state.memory[neuron] = cell.memory
    clear_spike_input(state, neuron)
    if cell.threshold != math.inf and not (
        state.has_activation_dynamics[neuron] and state.has_tick_hook[component]
    ):
        raise_neuron_error(state, ErrorCode.INVALID_THRESHOLD, neuron)
    for slot in range(state.slot_count[component]):
        state.neuron_state[neuron * state.neuron_slot_count + slot] = cell.slots[slot]


def compute_cell_digest(state: State, neuron: int, cell: Cell) -> tuple[float, float, float, float]:
    """Return values that differ if a hook has changed the state in `cell`."""
    slot_sum = 0.0
    for slot in range(state.slot_count[state.component[neuron]]):
        slot_sum += (slot + math.pi) * cell.slots[slot]
    return float(cell.activation), float(cell.memory), float(cell.current), slot_sum
