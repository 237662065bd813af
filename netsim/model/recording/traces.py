"""Fill in the samples of traces that fall inside a step, without changing the step."""

from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.model.numerics.brownian_bridge import Step, compute_noise_at
from netsim.model.numerics.linear_sde import (
    compute_decay_factor,
    compute_mean,
    compute_mean_contribution,
)
from netsim.model.schema import FLAG, INDEX, NONE, record_field, scalar, state_array
from netsim.model.synapses.device import (
    clip_to_bounds,
    has_device,
    has_discrete_device,
    read_device,
    reflect_at_bounds,
)

if TYPE_CHECKING:
    from netsim.model.state import State


class TraceState:
    """A trace samples at the times start + k * numerator / denominator, with a probe per agent."""

    trace_start: Array = state_array(float)
    trace_numerator: Array = state_array(float)
    trace_denominator: Array = state_array(float)
    trace_width: Array = state_array(int)
    trace_is_input: Array = state_array(FLAG)  # it samples weight * held value
    is_probed: Array = record_field(FLAG)  # its activation or one of its synapses is
    # Each agent's probes form a linked list.
    first_synapse_probe: Array = state_array(INDEX)
    first_neuron_probe: Array = state_array(INDEX)
    next_probe: Array = state_array(INDEX)
    probe_trace: Array = state_array(INDEX)
    probe_column: Array = state_array(INDEX)
    # An activation's samples are sums over steps. A step that is not committed adds to this
    # trace alone, whose reader then restores the samples.
    provisional_trace: int = scalar(int, NONE)


def _get_sample_time(state: State, trace: int, row: int) -> float:
    offset = row * state.trace_numerator[trace] / state.trace_denominator[trace]
    return state.trace_start[trace] + offset


def _count_samples_until(state: State, trace: int, time: float) -> int:
    """Return how many of the samples of `trace` fall at or before `time`."""
    elapsed = time - state.trace_start[trace]
    estimate = elapsed * state.trace_denominator[trace] / state.trace_numerator[trace]
    count = int(max(estimate - 1, 0.0))
    while _get_sample_time(state, trace, count) <= time:
        count += 1
    return count


def sample_weight(state: State, synapse: int, initial: float, final: float, step: Step) -> None:
    """Store the samples of a weight that goes from `initial` to `final` during `step`."""
    probe = state.first_synapse_probe[synapse]
    while probe != NONE:
        trace = state.probe_trace[probe]
        first_row = _count_samples_until(state, trace, step.start)
        for row in range(first_row, _count_samples_until(state, trace, step.end)):
            time = _get_sample_time(state, trace, row)
            value = final if time == step.end else _get_weight(state, synapse, initial, step, time)
            if state.trace_is_input[trace]:
                value *= state.held_value[synapse]
            index = row * state.trace_width[trace] + state.probe_column[probe]
            state.trace_samples[trace][index] = value
        probe = state.next_probe[probe]


def _get_weight(state: State, synapse: int, initial: float, step: Step, time: float) -> float:
    if has_discrete_device(state, synapse):
        return read_device(state, synapse, time)
    value = compute_mean(initial, step.sde, time - step.start)
    if step.sde.noise:
        value += step.sde.noise * compute_noise_at(step, time)[0]
    if not has_device(state, synapse):
        return value
    if step.sde.noise:
        return reflect_at_bounds(state, synapse, value)
    return clip_to_bounds(state, synapse, value)


def sample_activation(
    state: State,
    neuron: int,
    initial: float,
    contribution: float,
    held_value: float,
    step: Step,
    commits: bool,
) -> None:
    """Add one part of an activation to its samples.

    If `step.has_contribution`, the part is that of a synapse whose weight starts at `initial`, with
    the given `contribution` and `held_value`. Otherwise it is the neuron's own, from `initial`.
    """
    sde = step.sde
    probe = state.first_neuron_probe[neuron]
    while probe != NONE:
        trace = state.probe_trace[probe]
        if commits or trace == state.provisional_trace:
            first_row = _count_samples_until(state, trace, step.start)
            for row in range(first_row, _count_samples_until(state, trace, step.end)):
                time = _get_sample_time(state, trace, row)
                elapsed = time - step.start
                noise = compute_noise_at(step, time) if sde.noise else (0.0, 0.0)
                if step.has_contribution:
                    decay = step.contribution_decay
                    added = compute_mean_contribution(initial, sde, decay, elapsed)
                    added += sde.noise * noise[1]
                    part = compute_decay_factor(decay, elapsed) * contribution + held_value * added
                else:
                    part = compute_mean(initial, sde, elapsed) + sde.noise * noise[0]
                    if sde.noise:  # above the threshold it would have fired
                        part = min(part, state.threshold[neuron])
                index = row * state.trace_width[trace] + state.probe_column[probe]
                state.trace_samples[trace][index] += part
        probe = state.next_probe[probe]
