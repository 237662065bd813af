"""The device that stores a weight: its bounds, its writes and its drift.

A discrete device keeps a programmed value that only writes change, and the synapse's `weight` is
what a read gives. Any other device only bounds the weight, which follows its law exactly.
"""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.model.inlining import inline
from netsim.model.numerics.decimal_time import round_decimal
from netsim.model.rng import (
    GAIN_STREAM,
    ROUNDING_STREAM,
    STUCK_STREAM,
    WRITE_NOISE_STREAM,
    draw_normal,
    draw_uniform,
)
from netsim.model.schema import FLAG, INDEX, NONE, parameter_array, scalar, state_array

if TYPE_CHECKING:
    from netsim.model.state import State

MIN_UPDATE_FRACTION = 1e-3


class DeviceState:
    """Each synapse's storage, and the parameters of each distinct `Device`."""

    has_devices: int = scalar(int)
    device: Array = parameter_array(INDEX, "device synapse", NONE)
    device_key: Array = parameter_array(int)  # as `synapse_key`, but the same in every batch
    write_count: Array = state_array(int, "device synapse", saved="devices.writes")
    write_time: Array = state_array(float, "device synapse", saved="devices.written_at")
    programmed: Array = state_array(float, "device synapse", saved="devices.programmed")
    # The sum of the updates that have not yet reached `min_update`.
    pending_update: Array = state_array(float, "device synapse", saved="devices.pending_update")
    # The change that a law in continuous time has accumulated in the present write period.
    law_change: Array = state_array(float, "device synapse", saved="devices.law_change")
    drift_paused: Array = state_array(FLAG, "device synapse", saved="devices.drift_paused")
    # By device.
    device_low: Array = parameter_array(float)
    device_high: Array = parameter_array(float)
    level_interval_count: Array = parameter_array(float)  # 0 without `bits`
    is_signed: Array = parameter_array(FLAG)
    is_discrete: Array = parameter_array(FLAG)
    rounds_stochastically: Array = parameter_array(FLAG)
    gain_spread: Array = parameter_array(float)
    write_noise: Array = parameter_array(float)
    stuck_probability: Array = parameter_array(float)
    drift_exponent: Array = parameter_array(float)
    min_update: Array = parameter_array(float)
    has_relative_min_update: Array = parameter_array(FLAG)  # its range is infinite
    write_period: Array = parameter_array(float)


@inline
def has_device(state: State, synapse: int) -> bool:
    """Return whether a `Device` stores the weight of `synapse`."""
    return state.has_devices != 0 and state.device[synapse] != NONE


@inline
def has_discrete_device(state: State, synapse: int) -> bool:
    """Return whether only writes and drift change the weight of `synapse`."""
    return has_device(state, synapse) and state.is_discrete[state.device[synapse]] != 0


@inline
def is_stuck(state: State, synapse: int) -> bool:
    """Return whether `synapse` keeps its starting weight."""
    probability = state.stuck_probability[state.device[synapse]]
    if not probability or not state.write_count[synapse]:
        return False
    return draw_uniform(state.device_key[synapse] ^ STUCK_STREAM, 0) < probability


def get_update_gain(state: State, synapse: int) -> float:
    """Return the fixed factor on all that `synapse` learns."""
    spread = state.gain_spread[state.device[synapse]]
    if not spread:
        return 1.0
    return max(1 + spread * draw_normal(state.device_key[synapse] ^ GAIN_STREAM, 0), 0.0)


@inline
def clip_to_bounds(state: State, synapse: int, weight: float) -> float:
    """Return `weight`, clipped to the range of the synapse's device."""
    device = state.device[synapse]
    return min(max(weight, state.device_low[device]), state.device_high[device])


def reflect_at_bounds(state: State, synapse: int, weight: float) -> float:
    """Return the position of a reflected path that would be at `weight` without bounds."""
    clipped = clip_to_bounds(state, synapse, weight)
    return clip_to_bounds(state, synapse, clipped + (clipped - weight))


@inline
def is_drifting(state: State, synapse: int) -> bool:
    """Return whether the weight of `synapse`, which has a device, decays between writes."""
    if not state.drift_exponent[state.device[synapse]] or state.drift_paused[synapse]:
        return False
    return not is_stuck(state, synapse)


def compute_drift_factor(exponent: float, age: float) -> float:
    """Return (1 + age)**-exponent."""
    return math.exp(-exponent * math.log(1 + age))


@inline
def apply_drift_factor(state: State, synapse: int, factor: float) -> float:
    """Return what a read of `synapse` gives under the drift factor `factor`."""
    return clip_to_bounds(state, synapse, state.programmed[synapse] * factor)


@inline
def get_drift_rate(state: State, synapse: int) -> float:
    """Return the relative rate at which the weight of `synapse` decays, as of its last step."""
    if not is_drifting(state, synapse):
        return 0.0
    age = state.weight_time[synapse] - state.write_time[synapse]
    return state.drift_exponent[state.device[synapse]] / (1 + age)


def read_device(state: State, synapse: int, time: float) -> float:
    """Return the weight that a discrete device holds at `time`, with no write before it."""
    if not is_drifting(state, synapse):
        return state.weight[synapse]
    age = max(time - state.write_time[synapse], 0.0)
    factor = compute_drift_factor(state.drift_exponent[state.device[synapse]], age)
    return apply_drift_factor(state, synapse, factor)


def keep_drift_age(state: State, synapse: int, time: float) -> None:
    """Move the last write's time so that a step to `time` does not increase the drift's age."""
    duration = time - state.weight_time[synapse]
    state.write_time[synapse] = min(state.write_time[synapse] + duration, time)


def get_write_period(state: State, synapse: int) -> tuple[float, float]:
    """Return the start and the end of the write period that contains the synapse's last step."""
    period = state.write_period[state.device[synapse]]
    index = state.weight_time[synapse] // period
    if round_decimal((index + 1) * period) <= state.weight_time[synapse]:
        index += 1
    return round_decimal(index * period), round_decimal((index + 1) * period)


def get_law_weight(state: State, synapse: int) -> float:
    """Return the weight on which a law in continuous time acts, behind a discrete device.

    It is the last read of the device, plus all that has not been written since.
    """
    last_read = read_device(state, synapse, get_write_period(state, synapse)[0])
    weight = last_read + state.pending_update[synapse] + state.law_change[synapse]
    return clip_to_bounds(state, synapse, weight)


def accumulate_law_change(state: State, synapse: int, change: float) -> None:
    """Add `change` to the update at the end of the present write period."""
    state.law_change[synapse] += change


def write_law_change(state: State, synapse: int, time: float) -> float:
    """Apply the update of the write period that ends at `time`, and return the new weight."""
    requested = state.weight[synapse] + state.law_change[synapse]
    state.law_change[synapse] = 0.0
    return update_device(state, synapse, requested, time)


def _get_min_update(state: State, synapse: int) -> float:
    device = state.device[synapse]
    if state.has_relative_min_update[device]:
        return MIN_UPDATE_FRACTION * max(abs(state.programmed[synapse]), state.write_noise[device])
    return state.min_update[device]


def update_device(state: State, synapse: int, requested: float, time: float) -> float:
    """Apply the update from the present weight to `requested`, and return the new weight."""
    weight = state.weight[synapse]
    if requested == weight or is_stuck(state, synapse):
        return weight
    if not state.is_discrete[state.device[synapse]]:
        return _write_device(state, synapse, requested, time)
    pending = state.pending_update[synapse]
    total = pending + (requested - weight)
    if abs(total) < _get_min_update(state, synapse):
        state.pending_update[synapse] = total
        return weight
    drift_loss = state.programmed[synapse] - weight
    return _write_device(state, synapse, requested + (drift_loss + pending), time)


def program_device(state: State, synapse: int, requested: float) -> float:
    """Write `requested` now, and return the new weight.

    A difference below `min_update` is an ordinary update.
    """
    difference = abs(requested - state.weight[synapse])
    is_large = difference != 0 and difference >= _get_min_update(state, synapse)
    if not state.write_count[synapse] or (is_large and not is_stuck(state, synapse)):
        state.law_change[synapse] = 0.0
        return _write_device(state, synapse, requested, state.now)
    return update_device(state, synapse, requested, state.now)


def _write_device(state: State, synapse: int, value: float, time: float) -> float:
    """Program `value`, with write noise, bounds and rounding, and restart the drift."""
    device = state.device[synapse]
    write_index = state.write_count[synapse]
    if write_index and state.write_noise[device]:
        normal = draw_normal(state.synapse_key[synapse] ^ WRITE_NOISE_STREAM, write_index)
        value += state.write_noise[device] * normal
    value = clip_to_bounds(state, synapse, value)
    if state.level_interval_count[device]:
        value = _quantize(state, synapse, value)
    state.programmed[synapse] = value
    state.pending_update[synapse] = 0.0
    state.write_count[synapse] = write_index + 1
    state.write_time[synapse] = time
    return value


def _quantize(state: State, synapse: int, value: float) -> float:
    device = state.device[synapse]
    low, high = state.device_low[device], state.device_high[device]
    interval_count = state.level_interval_count[device]
    offset = 0.5
    if state.rounds_stochastically[device]:
        key = state.synapse_key[synapse] ^ ROUNDING_STREAM
        offset = draw_uniform(key, state.write_count[synapse])
    level = math.floor((value - low) / (high - low) * interval_count + offset)
    if state.is_signed[device]:  # this form is symmetric and has an exact 0
        value = high * ((2 * level - interval_count) / interval_count)
    else:
        value = low + (high - low) * level / interval_count
    return clip_to_bounds(state, synapse, value)
