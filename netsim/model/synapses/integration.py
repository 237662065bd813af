"""Advance a synapse's weight between events, and apply jumps to it.

A leaky activation is linear in its inputs. So in `InputMode.CONTRIBUTIONS` each learning synapse
keeps its own contribution to the activation, and steps weight and contribution together, exactly.
"""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.model.enums import ErrorCode, InputMode
from netsim.model.errors import MAX_SUBSTEPS, get_law, raise_synapse_error
from netsim.model.inlining import inline
from netsim.model.neurons.input_window import close_window, get_post_signals, mark_window_integrals
from netsim.model.numerics.brownian_bridge import Step
from netsim.model.numerics.linear_sde import (
    CONSTANT_SDE,
    LinearSDE,
    compute_decay_factor,
    compute_joint_noise,
    compute_mean_contribution,
    integrate_decay,
    step_sde,
    step_unforced,
)
from netsim.model.recording.traces import sample_activation, sample_weight
from netsim.model.rng import (
    BRIDGE_STREAM,
    BROWNIAN_STREAM,
    CONTRIBUTION_STREAM,
    REFLECTION_STREAM,
    draw_exponential,
    draw_normal,
    hash64,
)
from netsim.model.schema import FLAG, NONE, record_field, state_array
from netsim.model.synapses.device import (
    accumulate_law_change,
    clip_to_bounds,
    get_law_weight,
    get_update_gain,
    get_write_period,
    has_device,
    has_discrete_device,
    keep_drift_age,
    program_device,
    read_device,
    update_device,
    write_law_change,
)
from netsim.model.synapses.law_dynamics import (
    get_next_sde,
    is_law_active,
    is_weight_changing,
    is_written_periodically,
    step_signal_filters,
)

if TYPE_CHECKING:
    from netsim.model.state import State


class WeightState:
    """Each synapse's weight and contribution, as of `weight_time`."""

    weight: Array = state_array(float, saved="synapses.weight")
    weight_time: Array = state_array(float, "synapse", saved="synapses.stepped_at")
    step_count: Array = state_array(int, "synapse", saved="synapses.steps")  # the index of draws
    activation_contribution: Array = state_array(float, saved="synapses.share")
    # By neuron: whether any of its weights may change between events.
    has_continuous_weights: Array = record_field(FLAG, saved="neurons.flowing")
    contribution_decay_rate: Array = record_field(float)


@inline
def _check_finite(state: State, synapse: int, weight: float) -> None:
    if not math.isfinite(weight):
        raise_synapse_error(state, ErrorCode.WEIGHT_DIVERGED, synapse)


@inline
def _store_finite_weight(state: State, synapse: int, weight: float) -> None:
    _check_finite(state, synapse, weight)
    state.weight[synapse] = weight


@inline
def set_weight(state: State, synapse: int, weight: float) -> None:
    """Set a weight from outside. `synapse` must have been stepped to the present."""
    if has_device(state, synapse):
        weight = program_device(state, synapse, weight)
    _store_finite_weight(state, synapse, weight)


@inline
def update_weight(state: State, synapse: int, weight: float) -> None:
    """Apply a jump to `weight`. `synapse` must have been stepped to the present."""
    if has_device(state, synapse):
        _check_finite(state, synapse, clip_to_bounds(state, synapse, weight))
        state.weight[synapse] = update_device(state, synapse, weight, state.now)
    else:
        _store_finite_weight(state, synapse, weight)


@inline
def learn_weight(state: State, synapse: int, weight: float) -> None:
    """Apply the jump to `weight` that a law requests, scaled by any device's gain."""
    if has_device(state, synapse) and state.gain_spread[state.device[synapse]]:
        old_weight = state.weight[synapse]
        weight = old_weight + get_update_gain(state, synapse) * (weight - old_weight)
    update_weight(state, synapse, weight)


def learn_weights(state: State, first: int, stop: int, weights: Array) -> None:
    """Call `learn_weight` for the synapses from `first` to `stop`, in a loop that can vectorize."""
    count = stop - first
    finite_count = 0
    for index in range(count):
        finite_count += abs(weights[index]) < math.inf
    if state.has_devices or finite_count < count:
        for index in range(count):
            learn_weight(state, first + index, weights[index])
    else:
        for index in range(count):
            state.weight[first + index] = weights[index]


@inline
def take_draw_index(state: State, synapse: int) -> int:
    """Return the next unused index for the random numbers of `synapse`."""
    state.step_count[synapse] += 1
    return state.step_count[synapse] - 1


@inline
def has_contribution(state: State, synapse: int, neuron: int) -> bool:
    """Return whether `synapse` integrates its own part of the activation of its target `neuron`."""
    return (
        state.input_mode[neuron] == InputMode.CONTRIBUTIONS
        and state.law[synapse] != NONE
        and synapse < state.value_stop[neuron]
    )


@inline
def take_contribution(state: State, synapse: int) -> float:
    """Return the contribution of `synapse`, and reset it to 0."""
    contribution = state.activation_contribution[synapse]
    state.activation_contribution[synapse] = 0.0
    return contribution


@inline
def step_weight(state: State, synapse: int, time: float) -> None:
    """Advance the weight of `synapse` to `time`. Call it before `pre` or `post` changes."""
    if time <= state.weight_time[synapse]:
        return
    neuron = state.target[synapse]
    law = state.law[synapse]
    if (
        state.has_devices
        or state.is_probed[neuron]
        or state.window_half_width[neuron]
        or state.input_mode[neuron] == InputMode.CONTRIBUTIONS
        or (law != NONE and (state.is_nonlinear[law] or state.filter_rate[law]))
    ):
        if is_written_periodically(state, synapse):
            write_periodically(state, synapse, time, includes_end=True)
        _step_general(state, synapse, neuron, time)
        return
    if is_law_active(state, synapse):
        decay, drive = get_law(state, synapse).flow(state.held_value[synapse], state.signal[neuron])
        noise = state.weight_noise_amplitude[synapse]
        duration = time - state.weight_time[synapse]
        key = state.synapse_key[synapse] ^ BROWNIAN_STREAM
        normal = draw_normal(key, state.step_count[synapse]) if noise else 0.0
        weight = step_unforced(
            state.weight[synapse], float(decay), float(drive), noise, duration, normal
        )
        _store_finite_weight(state, synapse, weight)
        state.step_count[synapse] += 1
    state.weight_time[synapse] = time


def write_periodically(state: State, synapse: int, time: float, includes_end: bool) -> None:
    """Step to each end of a write period up to `time`, and write the law's change there."""
    for _ in range(MAX_SUBSTEPS):
        end = get_write_period(state, synapse)[1]
        if end > time or (end == time and not includes_end):
            return
        if end <= state.weight_time[synapse]:
            break
        _step_general(state, synapse, state.target[synapse], end)
        state.weight[synapse] = write_law_change(state, synapse, end)
    raise_synapse_error(state, ErrorCode.TOO_MANY_WRITES, synapse)


def _step_general(state: State, synapse: int, neuron: int, time: float) -> None:
    """Step to `time` with sub-steps, a device, a contribution, a window or traces."""
    if time <= state.weight_time[synapse]:
        return
    weight, contribution, step_count = integrate_weight(state, synapse, time, commits=True)
    if has_discrete_device(state, synapse):
        if is_written_periodically(state, synapse):
            initial = get_law_weight(state, synapse)
            final, _, step_count = _integrate_law(state, synapse, initial, time, commits=True)
            accumulate_law_change(state, synapse, final - initial)
        if state.drift_paused[synapse]:
            keep_drift_age(state, synapse, time)
    state.step_count[synapse] = step_count
    if has_contribution(state, synapse, neuron):
        state.activation_contribution[synapse] = contribution
    if state.law[synapse] != NONE and state.filter_rate[state.law[synapse]]:
        step_signal_filters(state, synapse, time)  # also while frozen, or they would be stale
    if state.window_half_width[neuron]:
        mark_window_integrals(state, synapse, neuron, time)
    _store_finite_weight(state, synapse, weight)
    state.weight_time[synapse] = time


@inline
def integrate_weight(
    state: State, synapse: int, time: float, commits: bool
) -> tuple[float, float, int]:
    """Return the weight, contribution and step count at `time`. It changes nothing but traces.

    `commits` says whether the caller will store the result.
    """
    weight = state.weight[synapse]
    if not has_discrete_device(state, synapse):
        return _integrate_law(state, synapse, weight, time, commits)
    neuron = state.target[synapse]
    start = state.weight_time[synapse]
    final = read_device(state, synapse, time)
    contributes = has_contribution(state, synapse, neuron)
    contribution = state.activation_contribution[synapse] if contributes else 0.0
    if start < time and (state.is_probed[neuron] or contributes):
        # No neuron with a drifting input uses contributions, so they see a constant weight.
        step = describe_step(state, synapse, start, time, CONSTANT_SDE, 0.0, 0)
        contribution = observe_step(state, synapse, weight, final, contribution, step, commits)
    return final, contribution, state.step_count[synapse]


@inline
def _integrate_law(
    state: State, synapse: int, weight: float, time: float, commits: bool
) -> tuple[float, float, int]:
    """Integrate the law from `weight`. Behind a discrete device no trace or neuron sees this."""
    neuron = state.target[synapse]
    start = state.weight_time[synapse]
    step_count = state.step_count[synapse]
    contributes = has_contribution(state, synapse, neuron)
    contribution = state.activation_contribution[synapse] if contributes else 0.0
    is_observed = (state.is_probed[neuron] or contributes) and not has_discrete_device(
        state, synapse
    )
    is_changing = is_weight_changing(state, synapse)
    posts = get_post_signals(state, synapse, neuron, time)
    while start < time:
        sde, end = CONSTANT_SDE, time
        if is_changing:
            sde, end = get_next_sde(state, synapse, weight, start, time, posts)
        if end <= start or step_count - state.step_count[synapse] > MAX_SUBSTEPS:
            raise_synapse_error(state, ErrorCode.TOO_MANY_SUBSTEPS, synapse)
        key = state.synapse_key[synapse] ^ BROWNIAN_STREAM
        normal = draw_normal(key, step_count) if sde.noise else 0.0
        final = step_sde(weight, sde, end - start, normal) if is_changing else weight
        if is_changing and has_device(state, synapse):
            variance = sde.noise * sde.noise * (end - start)
            final = _reflect_path(state, synapse, weight, final, variance, step_count)
        if is_observed:
            step = describe_step(state, synapse, start, end, sde, normal, step_count)
            contribution = observe_step(state, synapse, weight, final, contribution, step, commits)
        _check_finite(state, synapse, final)
        weight = final
        start = end
        step_count += is_changing
    return weight, contribution, step_count


@inline
def describe_step(
    state: State, synapse: int, start: float, end: float, sde: LinearSDE, normal: float, index: int
) -> Step:
    """Return the step with this `index`, in which the weight's noise is the variate `normal`."""
    neuron = state.target[synapse]
    key = state.synapse_key[synapse]
    contributes = has_contribution(state, synapse, neuron)
    contribution_decay = state.contribution_decay_rate[neuron]
    noise = 0.0, 0.0
    if sde.noise and contributes:
        other_normal = draw_normal(key ^ CONTRIBUTION_STREAM, index)
        noise = compute_joint_noise(
            sde.decay, contribution_decay, end - start, normal, other_normal
        )
    elif sde.noise:
        noise = math.sqrt(integrate_decay(2 * sde.decay, end - start)) * normal, 0.0
    bridge_key = hash64(key ^ BRIDGE_STREAM, index) if state.is_probed[neuron] else 0
    return Step(start, end, sde, noise, contributes, contribution_decay, bridge_key)


def observe_step(
    state: State,
    synapse: int,
    initial: float,
    final: float,
    contribution: float,
    step: Step,
    commits: bool,
) -> float:
    """Sample a weight's `step` from `initial` to `final`, and return the final contribution."""
    neuron = state.target[synapse]
    held_value = state.held_value[synapse]
    if state.is_probed[neuron]:
        sample_weight(state, synapse, initial, final, step)
        if step.has_contribution:
            sample_activation(state, neuron, initial, contribution, held_value, step, commits)
    if not step.has_contribution:
        return contribution
    duration = step.end - step.start
    added = compute_mean_contribution(initial, step.sde, step.contribution_decay, duration)
    added += step.sde.noise * step.final_noise[1]
    factor = compute_decay_factor(step.contribution_decay, duration)
    return factor * contribution + held_value * added


def _reflect_path(
    state: State, synapse: int, initial: float, final: float, variance: float, index: int
) -> float:
    """Return `final`, moved back by as much as the noisy path would have exceeded a bound."""
    if variance:
        device = state.device[synapse]
        exponential = draw_exponential(state.synapse_key[synapse] ^ REFLECTION_STREAM, index)
        change = final - initial
        half_range = math.sqrt(change * change + 2 * variance * exponential) / 2
        middle = (initial + final) / 2
        undershoot = max(state.device_low[device] - (middle - half_range), 0.0)
        overshoot = max(middle + half_range - state.device_high[device], 0.0)
        final += undershoot - overshoot
    return clip_to_bounds(state, synapse, final)


@inline
def step_input_weights(state: State, neuron: int) -> None:
    """Advance the weights of the value inputs of `neuron` to the present."""
    if state.has_continuous_weights[neuron] or state.is_probed[neuron]:
        for synapse in range(state.in_indptr[neuron], state.value_stop[neuron]):
            step_weight(state, synapse, state.now)


def step_all_synapses(state: State, neuron: int) -> None:
    """Advance all synapses of `neuron` to the present, which closes its input window."""
    for synapse in range(state.in_indptr[neuron], state.in_indptr[neuron + 1]):
        step_weight(state, synapse, state.now)
    close_window(state, neuron)


def read_weight(state: State, synapse: int, time: float) -> tuple[float, float]:
    """Return the weight and contribution at `time`. Only a noisy weight takes an extra step."""
    if is_written_periodically(state, synapse):  # these writes would also happen without a read
        write_periodically(state, synapse, time, includes_end=False)
    elif state.weight_noise_amplitude[synapse] and not state.frozen[synapse]:
        step_weight(state, synapse, time)
    weight, contribution, _ = integrate_weight(state, synapse, time, commits=False)
    return weight, contribution
