"""A neuron's activation x between events, and the time at which it reaches a threshold.

    dx = (drive - decay * x + current) dt + noise dB, where the current decays exponentially

Until `rest_until`, x is constant while the current goes on decaying.
"""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.descriptions.neurons import Cell
from netsim.model.enums import ErrorCode
from netsim.model.errors import get_component, raise_neuron_error
from netsim.model.inlining import inline
from netsim.model.numerics.brownian_bridge import Step
from netsim.model.numerics.decimal_time import align_time
from netsim.model.numerics.linear_sde import (
    CONSTANT_SDE,
    LinearSDE,
    compute_decay_factor,
    integrate_decay,
    step_sde,
)
from netsim.model.numerics.threshold_crossing import (
    compute_time_to_displacement,
    compute_time_to_distance,
    find_crossing,
)
from netsim.model.recording.traces import sample_activation
from netsim.model.rng import (
    BRIDGE_STREAM,
    BROWNIAN_STREAM,
    CROSSING_STREAM,
    draw_exponential,
    draw_normal,
    hash64,
)
from netsim.model.schema import FLAG, record_field, state_array
from netsim.model.timers import get_auxiliary_timer

if TYPE_CHECKING:
    from netsim.model.state import State


class ActivationState:
    """Each neuron's activation as of `activation_time`, and its equation from then on."""

    has_activation_dynamics: Array = record_field(FLAG)  # it defines `flow`
    activation: Array = record_field(float, saved="activations.value")
    activation_time: Array = record_field(float, saved="activations.stepped_at")
    activation_step_count: Array = record_field(int, saved="activations.steps")
    activation_decay: Array = record_field(float, saved="activations.decay")
    activation_drive: Array = record_field(float, saved="activations.drive")
    activation_noise: Array = record_field(float)
    current: Array = record_field(float, saved="activations.current")
    current_decay_rate: Array = record_field(float)
    rest_until: Array = record_field(float, -math.inf, saved="activations.rest_until")
    threshold: Array = record_field(float, math.inf, saved="activations.threshold")
    # Under noise: threshold - activation after the last tick, or 0 until that has been measured.
    reset_distance: Array = state_array(float, "neuron", saved="activations.reset_distance")


@inline
def add_to_activation(state: State, neuron: int, change: float) -> None:
    """Add `change` to the activation of `neuron`, which is up to date."""
    state.activation[neuron] += change


@inline
def store_activation_fields(state: State, neuron: int, cell: Cell) -> None:
    """Store the activation, current, threshold and rest time that a hook has left in `cell`."""
    state.activation[neuron] = cell.activation
    state.current[neuron] = cell.current
    state.threshold[neuron] = cell.threshold
    if cell.rest_until != state.rest_until[neuron]:
        state.rest_until[neuron] = align_time(state.now, float(cell.rest_until))


@inline
def update_activation_dynamics(state: State, neuron: int) -> None:
    """Get the activation's equation for the present input from the neuron's `flow`."""
    decay, drive = get_component(state, neuron).flow(state.input_sum[neuron], state.output[neuron])
    state.activation_decay[neuron] = decay
    state.activation_drive[neuron] = drive


@inline
def clear_reset_distance(state: State, neuron: int) -> None:
    """Make a noisy `neuron` measure its distance to the threshold again."""
    state.reset_distance[neuron] = 0.0


@inline
def step_activation(state: State, neuron: int) -> None:
    """Advance the activation and the current of `neuron` to the present."""
    if state.now > state.activation_time[neuron]:
        value = integrate_activation(state, neuron, state.now, commits=True)
        if not math.isfinite(value):
            raise_neuron_error(state, ErrorCode.SIGNAL_DIVERGED, neuron)
        if state.current[neuron]:
            duration = state.now - state.activation_time[neuron]
            state.current[neuron] *= compute_decay_factor(
                state.current_decay_rate[neuron], duration
            )
        state.activation[neuron] = value
        state.activation_time[neuron] = state.now
        state.activation_step_count[neuron] += 1


@inline
def integrate_activation(state: State, neuron: int, time: float, commits: bool) -> float:
    """Return the activation at `time`, without contributions. It changes nothing but traces.

    `commits` says whether the caller will store the result.
    """
    start = state.activation_time[neuron]
    initial = state.activation[neuron]
    if state.rest_until[neuron] > start:
        rest_end = min(state.rest_until[neuron], time)
        if state.is_probed[neuron]:
            _sample_step(state, neuron, start, rest_end, CONSTANT_SDE, 0.0, commits)
        start = rest_end
    if time <= start:
        return initial
    sde = _get_activation_sde(state, neuron, start)
    key = state.neuron_key[neuron]
    index = state.activation_step_count[neuron]
    normal = draw_normal(key ^ BROWNIAN_STREAM, index) if sde.noise else 0.0
    final = step_sde(initial, sde, time - start, normal)
    if state.is_probed[neuron]:
        _sample_step(state, neuron, start, time, sde, normal, commits)
    threshold = state.threshold[neuron]
    if sde.noise and max(initial, final) < threshold < math.inf:
        # The path may have crossed and returned, with the probability that a Brownian bridge does.
        product = 2 * (threshold - initial) * (threshold - final)
        variance = sde.noise * sde.noise * (time - start)
        if product < variance * draw_exponential(key ^ CROSSING_STREAM, index):
            return threshold
    if initial < threshold <= final and not (sde.noise or _can_cross(state, neuron)):
        return threshold - 1e-15 * abs(threshold) - 1e-300  # only rounding error has crossed
    return final


def _sample_step(
    state: State,
    neuron: int,
    start: float,
    end: float,
    sde: LinearSDE,
    normal: float,
    commits: bool,
) -> None:
    noise = math.sqrt(integrate_decay(2 * sde.decay, end - start)) * normal if sde.noise else 0.0
    key = hash64(state.neuron_key[neuron] ^ BRIDGE_STREAM, state.activation_step_count[neuron])
    step = Step(
        start, end, sde, (noise, 0.0), has_contribution=False, contribution_decay=0.0, key=key
    )
    sample_activation(state, neuron, state.activation[neuron], 0.0, 0.0, step, commits)


@inline
def _get_activation_sde(state: State, neuron: int, start: float) -> LinearSDE:
    current = state.current[neuron]
    current_decay = state.current_decay_rate[neuron]
    if current and start > state.activation_time[neuron]:
        current *= compute_decay_factor(current_decay, start - state.activation_time[neuron])
    decay, drive = state.activation_decay[neuron], state.activation_drive[neuron]
    return LinearSDE(decay, drive, state.activation_noise[neuron], current, current_decay)


@inline
def bound_crossing_time(state: State, neuron: int) -> float:
    """Return a lower bound on the time of the next threshold crossing, from the steepest slope.

    Under noise, return the time of the next step.
    """
    start = max(state.now, state.rest_until[neuron])
    activation, threshold = state.activation[neuron], state.threshold[neuron]
    distance = threshold - activation
    if distance <= 0:
        return start
    decay = state.activation_decay[neuron]
    slope = state.activation_drive[neuron] - decay * (activation if decay >= 0 else threshold)
    current = max(state.current[neuron], 0.0)
    if state.activation_noise[neuron]:
        return start + _choose_noisy_step(state, neuron, start, distance, max(slope + current, 0.0))
    check_time = state.timer_time[get_auxiliary_timer(neuron)]
    if state.now < check_time < math.inf:  # that bound mostly still holds, and needs no logarithm
        decay_integral = integrate_decay(max(decay, 0.0), max(check_time - start, 0.0))
        # A current adds no more than if it were constant, and no more than its total integral.
        current_reduction = max(state.current_decay_rate[neuron] * decay_integral, 1.0)
        remaining = distance - max(slope, 0.0) * decay_integral
        if current * decay_integral < remaining * current_reduction:
            return check_time
    if not _can_cross(state, neuron):
        return math.inf
    return start + compute_time_to_displacement(distance, slope + current, max(decay, 0.0))


def _choose_noisy_step(
    state: State, neuron: int, start: float, distance: float, speed: float
) -> float:
    """Return the duration of the next step of a noisy activation at `distance` from threshold.

    A crossing is detected at the end of its step, so the minimum duration bounds a spike's delay.
    It is `tolerance` times the shortest of the time constant and the times in which drift at
    `speed` and diffusion cover `reset_distance`. The mean interspike interval is at least of the
    order of that shortest time.
    """
    if not state.reset_distance[neuron]:
        state.reset_distance[neuron] = distance
    reset_distance = state.reset_distance[neuron]
    noise = state.activation_noise[neuron]
    relative_noise = noise / reset_distance
    decay = abs(state.activation_decay[neuron])
    rate = max(decay, speed / reset_distance, relative_noise * relative_noise)
    min_duration = state.tolerance[state.component[neuron]] / rate if rate else math.inf
    min_duration = max(min_duration, 1e-15 * abs(start))  # so that it advances the clock
    return max(compute_time_to_distance(distance, speed, noise), min_duration)


@inline
def _can_cross(state: State, neuron: int) -> bool:
    max_drive = state.activation_drive[neuron] + max(state.current[neuron], 0.0)
    return max_drive > state.activation_decay[neuron] * state.threshold[neuron]


@inline
def find_crossing_time(state: State, neuron: int) -> tuple[float, bool]:
    """Return the result of `find_crossing` for the noiseless activation of `neuron`."""
    start = max(state.now, state.rest_until[neuron])
    sde = _get_activation_sde(state, neuron, start)
    return find_crossing(state.activation[neuron], sde, state.threshold[neuron], start)
