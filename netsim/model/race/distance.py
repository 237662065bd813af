"""The distance between a competitor's weights and a vector."""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.descriptions.race import DOT, EUCLIDEAN
from netsim.model.errors import get_distance_function
from netsim.model.numerics.threshold_crossing import compute_time_to_distance
from netsim.model.schema import FLAG, INDEX, NONE, parameter_array
from netsim.model.synapses.law_dynamics import (
    estimate_weight_speed,
    get_law_state,
    get_next_write_time,
)

if TYPE_CHECKING:
    from netsim.model.state import State

RAMP_TOLERANCE = 1e-3
"""Under drifting weights, a ramp's duration is accurate to this fraction of its distance."""
RELEVANCE_SLOT = 0


class DistanceState:
    """How each competitor measures its distance."""

    distance_kind: Array = parameter_array(FLAG, "race neuron")
    distance_component: Array = parameter_array(INDEX, "race neuron", NONE)  # any `Distance`
    has_relevances: Array = parameter_array(FLAG, "race neuron")


def compute_distance(state: State, competitor: int, vector: Array, start: int) -> float:
    """Return the distance of `competitor` to vector[start:], summed in the order of its inputs."""
    if state.distance_component[competitor] != NONE:
        total = sum_distance_terms(state, competitor, vector, start)
        return float(get_distance_function(state, competitor).finish(total))
    first, stop = state.in_indptr[competitor], state.value_stop[competitor]
    shift = start - first
    total = 0.0
    if state.distance_kind[competitor] == DOT:
        for synapse in range(first, stop):
            total -= state.weight[synapse] * vector[synapse + shift]
        return total
    for synapse in range(first, stop):
        difference = vector[synapse + shift] - state.weight[synapse]
        total += difference * difference
    return math.sqrt(total) if state.distance_kind[competitor] == EUCLIDEAN else total


def sum_distance_terms(state: State, competitor: int, vector: Array, start: int) -> float:
    """Return the sum of relevance * term of the competitor's `Distance`, for vector[start:]."""
    first, stop = state.in_indptr[competitor], state.value_stop[competitor]
    relevance_stride = state.law_slot_count * state.has_relevances[competitor]
    return get_distance_function(state, competitor)._sum_all(
        state.weight, vector, state.law_state, first, stop, start - first, relevance_stride
    )


def get_remeasure_time(state: State, competitor: int, ramp_end: float) -> float:
    """Return when a ramp that would end at `ramp_end` must measure its distance again."""
    time = _bound_drift_time(state, competitor, ramp_end)
    return min(time, get_next_write_time(state, competitor)) if state.has_devices else time


def _bound_drift_time(state: State, competitor: int, ramp_end: float) -> float:
    """Return a time before which drifting weights cannot end a ramp that ends at `ramp_end`.

    Distances are convex, so none falls faster than its gradient allows. Noise counts with three
    standard deviations.
    """
    remaining = ramp_end - state.now
    distance = state.distance[competitor]
    if remaining <= RAMP_TOLERANCE * abs(distance) * state.clock_factor[competitor]:
        return ramp_end
    squared_speed = squared_input_norm = max_noise = 0.0
    max_duration = math.inf
    for synapse in range(state.in_indptr[competitor], state.value_stop[competitor]):
        speed, decay, noise = estimate_weight_speed(state, synapse, state.signal[competitor])
        if state.has_relevances[competitor]:  # a relevance scales its axis
            scale = math.sqrt(get_law_state(state, synapse, RELEVANCE_SLOT))
            speed *= scale
            noise *= scale
        squared_speed += speed * speed
        max_noise = max(max_noise, noise)
        if decay < 0 and (speed or noise):  # the weight is accelerating
            max_duration = min(max_duration, -0.1 / decay)
        squared_input_norm += state.held_value[synapse] * state.held_value[synapse]
    if not squared_speed and not max_noise:
        return ramp_end
    if state.distance_kind[competitor] == DOT:
        gradient = math.sqrt(squared_input_norm)
    elif state.distance_kind[competitor] == EUCLIDEAN:
        gradient = 1.0
    else:
        gradient = 2 * math.sqrt(distance)
    gradient *= state.clock_factor[competitor]
    max_speed = 1 + 1.2 * gradient * math.sqrt(squared_speed)
    duration = compute_time_to_distance(remaining, max_speed, gradient * max_noise)
    time = state.now + min(duration, max_duration, 0.99 * remaining)  # a distance can also grow
    return time if time > state.now else ramp_end
