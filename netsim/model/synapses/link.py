"""What a link does to a signal: waiting for a bus, loss, delay and noise."""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.descriptions.distributions import EMPIRICAL, FIXED, TABLED
from netsim.model.enums import BurstState
from netsim.model.inlining import inline
from netsim.model.numerics.decimal_time import add_duration
from netsim.model.rng import (
    DELAY_STREAM,
    LOSS_STREAM,
    VALUE_NOISE_STREAM,
    draw_normal,
    draw_sample,
    draw_uniform,
    scale_normal,
)
from netsim.model.schema import FLAG, INDEX, NONE, parameter_array, scalar, state_array

if TYPE_CHECKING:
    from netsim.model.state import State

# The layout of an entry of `delay_table`.
FIXED_PART_OFFSET = 0
FAMILY_OFFSET = 1
A_OFFSET = 2  # for measured delays, their count
B_OFFSET = 3
VALUES_OFFSET = 4


def _declare_link_parameter(dtype: type, saved: str) -> Array:
    return parameter_array(dtype, "synapse", saved=saved, broadcastable=True)


class LinkState:
    """The parameters of each synapse's link, and the state of bursts and buses."""

    delay_family: Array = _declare_link_parameter(FLAG, "links.delay_family")
    delay_a: Array = _declare_link_parameter(float, "links.delay_a")
    delay_b: Array = _declare_link_parameter(float, "links.delay_b")
    loss: Array = _declare_link_parameter(float, "links.loss")
    value_noise: Array = _declare_link_parameter(float, "links.noise")
    drop_overtaken: Array = parameter_array(FLAG, "synapse", 1, broadcastable=True)
    delay_table: Array = parameter_array(float)  # for delays that two parameters cannot describe
    has_bursts: int = scalar(int, saved="links.has_bursts")
    burst_length: Array = parameter_array(float, "synapse", saved="links.burst_length")
    burst_state: Array = state_array(FLAG, "synapse", saved="links.in_burst")  # a BurstState
    has_buses: int = scalar(int)
    bus: Array = parameter_array(INDEX)
    bus_service_time: Array = parameter_array(float)
    bus_capacity: Array = parameter_array(float)
    bus_free_time: Array = state_array(float, saved="buses.free_at")


@inline
def draw_transit_time(state: State, synapse: int, number: int) -> float:
    """Return how long signal `number`, sent now, takes to `synapse`. It is infinite if lost."""
    bus_time = 0.0
    if state.has_buses and state.bus[synapse] != NONE:
        bus_time = _reserve_bus(state, state.bus[synapse])
    if draw_loss(state, synapse, number):
        return math.inf
    return bus_time + draw_delay(state, synapse, number)


def _reserve_bus(state: State, bus: int) -> float:
    """Return the time until `bus` has served one more signal. It is infinite if it is full."""
    start = max(state.bus_free_time[bus], state.now)
    wait = start - state.now
    service_time = state.bus_service_time[bus]
    capacity = state.bus_capacity[bus]
    rounding_error = 1e-6 * service_time + (2e-14 + 2e-16 * capacity) * abs(state.now)
    if wait > capacity * service_time + min(rounding_error, 0.5 * service_time):
        return math.inf
    state.bus_free_time[bus] = add_duration(start, service_time)
    return wait + service_time


@inline
def draw_loss(state: State, synapse: int, number: int) -> bool:
    """Return whether signal `number` is lost. With bursts, call it once per signal, in order."""
    probability = state.loss[synapse]
    if probability <= 0:
        return False
    uniform = draw_loss_variate(state, synapse, number)
    if state.has_bursts and state.burst_length[synapse] and probability < 1:
        end_probability = 1 / state.burst_length[synapse]
        if state.burst_state[synapse] == BurstState.LOST:
            probability = 1 - end_probability
        elif state.burst_state[synapse] == BurstState.DELIVERED:
            probability = end_probability * probability / (1 - probability)
        is_lost = uniform < probability
        state.burst_state[synapse] = BurstState.LOST if is_lost else BurstState.DELIVERED
    return uniform < probability


@inline
def draw_loss_variate(state: State, synapse: int, number: int) -> float:
    """Return the uniform variate that loses signal `number` if it is below the loss probability."""
    return draw_uniform(state.synapse_key[synapse] ^ LOSS_STREAM, number)


@inline
def draw_delay(state: State, synapse: int, number: int) -> float:
    """Return the delay of signal `number` on the link of `synapse`, without any bus."""
    family = state.delay_family[synapse]
    if family == FIXED:
        return state.delay_a[synapse]
    key = state.synapse_key[synapse] ^ DELAY_STREAM
    if family == TABLED:
        return _draw_tabled_delay(state, int(state.delay_a[synapse]), key, number)
    return draw_sample(family, state.delay_a[synapse], state.delay_b[synapse], key, number)


def _draw_tabled_delay(state: State, start: int, key: int, number: int) -> float:
    table = state.delay_table
    family = int(table[start + FAMILY_OFFSET])
    a, b = table[start + A_OFFSET], table[start + B_OFFSET]
    if family == EMPIRICAL:
        tail = table[start + VALUES_OFFSET + int(draw_uniform(key, number) * a)]
    else:
        tail = draw_sample(family, a, b, key, number)
    return table[start + FIXED_PART_OFFSET] + tail


@inline
def compute_arrival_time(state: State, synapse: int, number: int, transit_time: float) -> float:
    """Return when signal `number` arrives, given the result of `draw_transit_time` just before."""
    if state.has_buses and state.bus[synapse] != NONE:
        departure_time = state.bus_free_time[state.bus[synapse]]
        return add_delay(state, synapse, departure_time, draw_delay(state, synapse, number))
    return add_delay(state, synapse, state.now, transit_time)


@inline
def add_delay(state: State, synapse: int, time: float, delay: float) -> float:
    """Return `time + delay`. Only a fixed or a measured delay is added as a decimal."""
    family = state.delay_family[synapse]
    is_continuous = family != FIXED and family != TABLED
    return time + delay if is_continuous else add_duration(time, delay)


@inline
def add_value_noise(state: State, synapse: int, number: int, value: float) -> float:
    """Return `value` as signal `number` delivers it to `synapse`."""
    if state.value_noise[synapse]:
        normal = draw_normal(state.synapse_key[synapse] ^ VALUE_NOISE_STREAM, number)
        return scale_normal(value, state.value_noise[synapse], normal)
    return value
