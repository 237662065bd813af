"""Compute each competitor's `base`: the constant that its ramp adds to the distance."""

import math
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.distributions import FIXED, Distribution, decode_delay
from netsim.descriptions.race import DOT
from netsim.model.enums import EdgeType, NeuronKind
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.simulation.layout.network import Network

# The default base covers this many standard deviations of timing error, and this many mean delays.
TIMING_ERROR_FACTOR = 6
DELAY_FACTOR = 10


def lay_out_bases(state: State, network: Network) -> None:
    """Set `ramp_bias` to each competitor's `base`, or to its race's default."""
    for race in range(len(state.competitor_indptr) - 1):
        start, stop = state.competitor_indptr[race : race + 2]
        members = state.competitors[start:stop]
        descriptions = [network.neurons[member] for member in members.tolist()]
        default_base = _compute_default_base(state, race, members, descriptions)
        state.ramp_bias[members] = [
            default_base if description.base is None else description.base
            for description in descriptions
        ]


def _compute_default_base(
    state: State, race: int, members: Array, descriptions: list[Any]
) -> float:
    """Return a base so large that a level is almost never passed before all inputs arrive."""
    timing_error = max(map(_compute_timing_error, descriptions), default=0)
    is_input = (state.edge_type != EdgeType.SPIKE) & (state.race[state.target] == race)
    is_input &= state.kind[state.target] == NeuronKind.COMPETITOR
    delay = _compute_max_mean_delay(state, is_input)
    if state.has_buses:
        delay += _compute_max_bus_wait(state, is_input) / DELAY_FACTOR
    max_product = 0.0
    if (state.distance_kind[members] == DOT).any():
        max_product = _compute_max_dot_product(state, race, is_input)
    return TIMING_ERROR_FACTOR * timing_error + DELAY_FACTOR * delay + max_product


def _compute_timing_error(description: Any) -> float:
    """Return the standard deviation of a competitor's jitter plus its mismatch."""
    errors = description.jitter, description.mismatch
    return math.hypot(*(error.sd if isinstance(error, Distribution) else 0.0 for error in errors))


def _compute_max_mean_delay(state: State, synapse_mask: Array) -> float:
    """Return the largest mean of the random part of a delay, over `synapse_mask`."""
    is_random = synapse_mask & (state.delay_family != FIXED)
    columns = state.delay_family, state.delay_a, state.delay_b
    encoded_delays = set(zip(*(column[is_random].tolist() for column in columns), strict=True))
    delays = [decode_delay(family, a, b, state.delay_table) for family, a, b in encoded_delays]
    return max((getattr(delay, "tail", delay).mean for delay in delays), default=0)


def _compute_max_bus_wait(state: State, synapse_mask: Array) -> float:
    """Return the longest time that a bus needs for one signal to each of `synapse_mask`."""
    buses = state.bus[synapse_mask & (state.bus != NONE)]
    signal_counts = np.bincount(buses, minlength=len(state.bus_service_time))
    return float((signal_counts * state.bus_service_time).max())


def _compute_max_dot_product(state: State, race: int, is_input: Array) -> float:
    """Return a bound on the dot product of a sample with a prototype or another sample."""
    samples = state.samples[state.sample_indptr[race] : state.sample_indptr[race + 1]]
    samples = samples.reshape(-1, state.feature_count[race])
    max_squared_norm = np.square(samples).sum(axis=1).max()
    squared_weight_norms = np.bincount(state.target[is_input], np.square(state.weight[is_input]))
    return math.sqrt(max_squared_norm * max(max_squared_norm, squared_weight_norms.max()))
