"""The linear SDE that a weight follows between events, and how long that SDE is valid."""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.model.errors import get_law
from netsim.model.inlining import inline
from netsim.model.numerics.linear_sde import (
    CONSTANT_SDE,
    LinearSDE,
    compute_decay_factor,
    integrate_decay,
)
from netsim.model.numerics.threshold_crossing import (
    compute_time_to_displacement,
    compute_time_to_distance,
)
from netsim.model.schema import FLAG, INDEX, parameter_array, scalar, state_array
from netsim.model.synapses.device import (
    get_drift_rate,
    get_update_gain,
    get_write_period,
    has_device,
    has_discrete_device,
    is_stuck,
)

if TYPE_CHECKING:
    from netsim.model.state import State

SMOOTH_PRE_SLOT = 0
SMOOTH_POST_SLOT = 1

type PostSignals = tuple[float, float]
"""The target's signal, twice; or its mean over a step, minus and plus its standard deviation."""


class LawState:
    """Each synapse's law with its named state, and each law's parameters."""

    law: Array = parameter_array(INDEX, broadcastable=True)  # in `components`, or NONE
    frozen: Array = state_array(FLAG, saved="synapses.frozen")  # always, if there is no law
    weight_noise_amplitude: Array = parameter_array(float, saved="synapses.noise")
    law_slot_count: int = scalar(int)
    law_state: Array = state_array(float, "law slot")
    # By component.
    has_continuous_dynamics: Array = parameter_array(FLAG, "component")  # even without noise
    is_nonlinear: Array = parameter_array(FLAG, "component")
    max_substep: Array = parameter_array(float, "component")
    tolerance: Array = parameter_array(float, "component")
    coupling: Array = parameter_array(float, "component")
    filter_rate: Array = parameter_array(float, "component")  # 0 unless the law is differential


@inline
def get_law_state(state: State, synapse: int, slot: int) -> float:
    """Return the variable at index `slot` of the `state` that the synapse's law declares."""
    return state.law_state[synapse * state.law_slot_count + slot]


@inline
def set_law_state(state: State, synapse: int, slot: int, value: float) -> None:
    """Set the variable at index `slot` of the `state` that the synapse's law declares."""
    state.law_state[synapse * state.law_slot_count + slot] = value


@inline
def is_law_active(state: State, synapse: int) -> bool:
    """Return whether the law of `synapse` acts between events."""
    if state.frozen[synapse]:
        return False
    has_dynamics = state.has_continuous_dynamics[state.law[synapse]] != 0
    return has_dynamics or state.weight_noise_amplitude[synapse] != 0


@inline
def is_weight_changing(state: State, synapse: int) -> bool:
    """Return whether the law changes the weight between events, at once or at the next write."""
    if not is_law_active(state, synapse):
        return False
    return not (has_device(state, synapse) and is_stuck(state, synapse))


@inline
def is_written_periodically(state: State, synapse: int) -> bool:
    """Return whether the law of `synapse` updates a discrete device every write period."""
    return has_discrete_device(state, synapse) and is_weight_changing(state, synapse)


def get_next_write_time(state: State, neuron: int) -> float:
    """Return the time of the next periodic write to the weight of any value input of `neuron`."""
    time = math.inf
    for synapse in range(state.in_indptr[neuron], state.value_stop[neuron]):
        if is_written_periodically(state, synapse):
            time = min(time, get_write_period(state, synapse)[1])
    return time


@inline
def get_next_sde(
    state: State, synapse: int, weight: float, start: float, end: float, posts: PostSignals
) -> tuple[LinearSDE, float]:
    """Return the SDE from `weight` at `start`, and the time up to `end` when it expires."""
    gain = get_update_gain(state, synapse) if has_device(state, synapse) else 1.0
    if state.is_nonlinear[state.law[synapse]]:
        sde, duration = _linearize_law(state, synapse, weight, end - start, posts, gain)
        if duration != end - start:
            end = start + duration
    else:
        sde = _get_linear_sde(state, synapse, start, posts, gain)
    if has_device(state, synapse):
        return _limit_step_at_bounds(state, synapse, weight, sde, start, end)
    return sde, end


@inline
def _get_linear_sde(
    state: State, synapse: int, start: float, posts: PostSignals, gain: float
) -> LinearSDE:
    law = state.law[synapse]
    pre = state.held_value[synapse]
    law_decay, law_drive = get_law(state, synapse).flow(pre, posts[0])
    decay, drive = float(law_decay), float(law_drive)
    if posts[1] != posts[0]:
        law_decay, law_drive = get_law(state, synapse).flow(pre, posts[1])
        decay = (decay + float(law_decay)) / 2
        drive = (drive + float(law_drive)) / 2
    rate = state.filter_rate[law]
    forcing = 0.0
    if rate:  # each velocity decays at the filter's rate, so their product is a decaying drive
        pre_velocity = rate * (pre - get_law_state(state, synapse, SMOOTH_PRE_SLOT))
        post_velocity = rate * (posts[0] - get_law_state(state, synapse, SMOOTH_POST_SLOT))
        forcing = state.coupling[law] * pre_velocity * post_velocity
        if start > state.weight_time[synapse]:
            forcing *= compute_decay_factor(2 * rate, start - state.weight_time[synapse])
    noise = state.weight_noise_amplitude[synapse]
    return LinearSDE(gain * decay, gain * drive, noise, gain * forcing, 2 * rate)


def step_signal_filters(state: State, synapse: int, time: float) -> None:
    """Advance the two low-pass filters of a differential law to `time`."""
    duration = time - state.weight_time[synapse]
    factor = compute_decay_factor(state.filter_rate[state.law[synapse]], duration)
    pre, post = state.held_value[synapse], state.signal[state.target[synapse]]
    pre_lag = pre - get_law_state(state, synapse, SMOOTH_PRE_SLOT)
    post_lag = post - get_law_state(state, synapse, SMOOTH_POST_SLOT)
    set_law_state(state, synapse, SMOOTH_PRE_SLOT, pre - pre_lag * factor)
    set_law_state(state, synapse, SMOOTH_POST_SLOT, post - post_lag * factor)


def _evaluate_drift(state: State, synapse: int, weight: float, posts: PostSignals) -> float:
    """Return a nonlinear law's rate of change at `weight`, averaged over `posts`."""
    pre = state.held_value[synapse]
    drift = float(get_law(state, synapse).drift(weight, pre, posts[0]))
    if posts[1] == posts[0]:
        return drift
    return (drift + float(get_law(state, synapse).drift(weight, pre, posts[1]))) / 2


def _linearize_law(
    state: State, synapse: int, weight: float, duration: float, posts: PostSignals, gain: float
) -> tuple[LinearSDE, float]:
    """Return a nonlinear law's tangent, and a duration over which its error is within tolerance.

    The remainder at the step's expected end then corrects the drive: an exponential Rosenbrock
    step of third order. The duration depends on no random number, or it would bias the noise.
    """
    law = state.law[synapse]
    noise = state.weight_noise_amplitude[synapse]
    slope = gain * _evaluate_drift(state, synapse, weight, posts)
    is_changing = slope != 0 or noise != 0
    if is_changing:
        duration = min(duration, state.max_substep[law])
    delta = math.copysign(1e-7 * (abs(weight) + noise * math.sqrt(duration)) + 1e-12, slope)
    decay = (slope - gain * _evaluate_drift(state, synapse, weight + delta, posts)) / delta
    if decay < 0 and is_changing:
        duration = min(duration, -1 / decay)
    while True:
        decay_integral = integrate_decay(decay, duration) if is_changing else 0.0
        change = slope * decay_integral
        sd = noise * math.sqrt(integrate_decay(2 * decay, duration)) if noise else 0.0
        final_slope = gain * _evaluate_drift(state, synapse, weight + change, posts)
        remainder = upper_remainder = lower_remainder = final_slope - slope + decay * change
        if noise:
            upper_slope = gain * _evaluate_drift(state, synapse, weight + change + sd, posts)
            lower_slope = gain * _evaluate_drift(state, synapse, weight + change - sd, posts)
            upper_remainder = upper_slope - slope + decay * (change + sd)
            lower_remainder = lower_slope - slope + decay * (change - sd)
        error = decay_integral * max(abs(remainder), abs(upper_remainder), abs(lower_remainder))
        max_error = state.tolerance[law] * (abs(weight) + abs(change) + sd) + 1e-15
        if error <= max_error or duration < 1e-300:
            if not decay_integral:
                return CONSTANT_SDE, duration
            noise_correction = ((upper_remainder + lower_remainder) / 2 - remainder) / 2
            drive = slope + decay * weight + remainder / 3 + noise_correction
            return LinearSDE(decay, drive, noise, 0.0, 0.0), duration
        duration *= max(0.8 * math.sqrt(max_error / error), 0.1) if error < math.inf else 0.1


def _limit_step_at_bounds(
    state: State, synapse: int, weight: float, sde: LinearSDE, start: float, end: float
) -> tuple[LinearSDE, float]:
    """Shorten a step near a device's bound, so that its drift is nearly constant."""
    device = state.device[synapse]
    low, high = state.device_low[device], state.device_high[device]
    slope = sde.drive - sde.decay * weight
    if sde.noise or sde.forcing:
        speed = abs(slope) + abs(sde.forcing)
        rate = abs(sde.decay) + (sde.forcing_decay if abs(sde.forcing) > 1e-9 * speed else 0.0)
        min_duration = compute_time_to_distance(0.2 * (high - low), 0.0, sde.noise)
        if rate:
            min_duration = min(min_duration, 0.02 / rate)
        bound_distance = min(weight - low, high - weight)
        duration = max(min_duration, compute_time_to_distance(bound_distance, speed, sde.noise))
    else:  # a smooth step ends where it reaches the bound, and then the weight is constant
        displacement = (high if slope > 0 else low) - weight
        duration = compute_time_to_displacement(displacement, slope, sde.decay)
        if start + duration == start:
            return CONSTANT_SDE, end
    return sde, start + duration if duration < end - start else end


@inline
def estimate_weight_speed(state: State, synapse: int, post: float) -> tuple[float, float, float]:
    """Return a weight's speed without noise, the decay rate of that speed, and its noise."""
    if has_discrete_device(state, synapse):
        rate = get_drift_rate(state, synapse)
        return rate * abs(state.weight[synapse]), rate, 0.0
    if not is_weight_changing(state, synapse):
        return 0.0, 0.0, 0.0
    weight = state.weight[synapse]
    start = state.weight_time[synapse]
    end = start + 1e-6 * (1 + 1e-6 * abs(start))
    sde, _ = get_next_sde(state, synapse, weight, start, end, (post, post))
    slope = sde.drive - sde.decay * weight
    if has_device(state, synapse):
        device = state.device[synapse]
        if weight == (state.device_high[device] if slope > 0 else state.device_low[device]):
            slope = 0.0
    return abs(slope) + abs(sde.forcing), sde.decay, sde.noise
