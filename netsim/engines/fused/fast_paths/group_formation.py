"""Find the competitors that must receive the same signals, and let one receive them for all.

Neighbours form a group if their input links, their held values and the signals in flight to them
are equal. Only the synapses of the first, the group's leader, then get signals, and each of those
represents one synapse of every member. A competitor that is unlike the others is a group of one.
"""

from typing import Any, override

import numpy as np

from netsim.arrays import Array, concatenate_ranges, counts_to_offsets
from netsim.descriptions.competitive import FIRST_CORRECT_AND_INCORRECT
from netsim.descriptions.distributions import FIXED
from netsim.engines.fused.fast_paths.competitor_groups import NO_RAMP
from netsim.engines.fused.fast_paths.eligibility import (
    find_supported_competitors,
    find_supported_links,
)
from netsim.engines.fused.fast_paths.interface import FastPath, RoutingFilter
from netsim.model.enums import SENDER_KINDS, EdgeType
from netsim.model.rng import hash64
from netsim.model.schema import NONE
from netsim.model.state import State


class CompetitorGroups(FastPath):
    """Form the groups that `competitor_groups` runs."""

    name = "groups"
    requirement = (
        "it needs neighbouring competitors with equal parameters and constant weights, whose input "
        "links have the same fixed delays and no loss, noise or bus"
    )

    @override
    @staticmethod
    def get_use_count(view: Any) -> int:
        return view.group_start_count

    @override
    def find_obstacle(self, signals: Array) -> str | None:
        return None if len(self.state.competitors) else "the graph has no race"

    @override
    def enable(self, signals: Array) -> Array:
        state, buffers = self.state, self.buffers
        neurons = np.arange(len(state.kind))
        is_spike = state.edge_type == EdgeType.SPIKE
        is_eligible = _find_eligible_competitors(state, is_spike)
        same_inputs, same_spikes = _compare_with_predecessors(state, signals, is_spike)
        joins_predecessor = np.append(False, is_eligible[1:] & is_eligible[:-1] & same_inputs)
        leader = np.maximum.accumulate(np.where(joins_predecessor, 0, neurons))
        spike_differences = np.bincount(
            leader[1:], joins_predecessor[1:] & ~same_spikes, len(neurons)
        )
        receives_own_spikes = (spike_differences[leader] > 0) | _may_lack_label(state)
        buffers.group_leader[:] = np.where(is_eligible, leader, NONE)
        buffers.spike_receiver[:] = np.where(receives_own_spikes, neurons, leader)
        buffers.group_size[:] = np.bincount(leader, is_eligible, len(neurons))
        buffers.has_probed_competitor[:] = state.is_probed[state.competitors].any()
        buffers.normals = np.zeros(len(state.weight) + len(neurons))
        buffers.normal_bits = buffers.normals.view(np.int64)

        receiver = np.where(is_spike, buffers.spike_receiver[state.target], leader[state.target])
        shift = state.in_indptr[receiver] - state.in_indptr[state.target]
        self._representative = np.arange(len(shift)) + shift
        buffers.multiplicity = np.bincount(self._representative, minlength=len(shift))
        is_representative = shift == 0
        self._routing = RoutingFilter(state, is_representative)
        self.view.has_race_fast_paths = bool(is_eligible.any())
        return signals[is_representative[signals["synapse"]]]

    @override
    def disable(self, signals: Array) -> Array:
        state, buffers = self.state, self.buffers
        is_member = buffers.group_leader != NONE
        leader = np.where(is_member, buffers.group_leader, np.arange(len(is_member)))
        _copy_rows(_get_held_arrays(state), self._representative)
        _copy_rows(_get_ramp_arrays(state), leader)
        _copy_rows(_get_inhibition_arrays(state), buffers.spike_receiver)
        state.reaction_due |= state.reaction_due[leader]
        state.is_ramp_running[is_member] = buffers.duration_lower_bound[is_member] < NO_RAMP

        counts = buffers.multiplicity[signals["synapse"]]
        positions = concatenate_ranges(
            counts_to_offsets(buffers.multiplicity)[signals["synapse"]], counts
        )
        signals = np.repeat(signals, counts)
        signals["synapse"] = np.argsort(self._representative, kind="stable")[positions]

        self._routing.restore()
        buffers.group_leader[:] = NONE
        buffers.group_size[:] = 0
        buffers.has_valid_bounds[:] = 0
        self.view.has_race_fast_paths = False
        return signals


def get_shared_parameters(state: State) -> list[Array]:
    """Return the arrays that a group reads from its leader alone."""
    return [
        state.pool,
        state.distance_kind,
        state.distance_component,
        state.winner_rule,
        state.learns_when_inhibited,
        state.weight_noise,
        state.conscience,
        state.jitter_family,
        state.jitter_a,
        state.jitter_b,
    ]


def _get_held_arrays(state: State) -> list[Array]:
    return [state.held_value, state.held_number, state.held_trial]


def _get_ramp_arrays(state: State) -> list[Array]:
    return [state.ramp_trial, state.newest_trial, state.ramp_start_time, state.ramp_start_error]


def _get_inhibition_arrays(state: State) -> list[Array]:
    return [
        state.inhibition_trial,
        state.stored_spike_count,
        state.received_spike_count,
        state.stored_spike_origin,
        state.stored_spike_distance,
    ]


def _copy_rows(arrays: list[Array], source_rows: Array) -> None:
    for array in arrays:
        rows = array.reshape(len(source_rows), -1)
        rows[:] = rows[source_rows]


def compare_adjacent_neurons(state: State, arrays: list[Array]) -> Array:
    """Return, for each neuron after the first, whether it equals its predecessor in `arrays`."""
    rows = np.hstack([array.reshape(len(state.kind), -1) for array in arrays])
    return (rows[1:] == rows[:-1]).all(axis=1)


def _find_eligible_competitors(state: State, is_spike: Array) -> Array:
    is_unsupported = ~(is_spike | np.isin(state.kind, SENDER_KINDS).take(state.source))
    is_unsupported |= is_spike & (state.weight == 0)
    is_eligible = find_supported_competitors(state) & (state.has_continuous_weights == 0)
    is_eligible[state.target[is_unsupported | ~find_supported_links(state)]] = False
    return is_eligible


def _may_lack_label(state: State) -> Array:
    """Return a mask of the competitors whose inhibition depends on a label that may come late.

    Each of them must judge spikes for its own class.
    """
    needs_label = state.winner_rule == FIRST_CORRECT_AND_INCORRECT
    if needs_label.any():
        label_synapse = state.label_synapse[state.target]
        precedes_label = state.delay_a < state.delay_a[label_synapse]
        precedes_label |= state.silent[state.source[label_synapse]] != 0
        precedes_label &= state.edge_type != EdgeType.SPIKE
        is_label_late = np.bincount(state.target, precedes_label, len(needs_label)) > 0
        needs_label &= is_label_late | (state.pending_event_count[state.race] > 0)
    return needs_label


def _compare_with_predecessors(
    state: State, signals: Array, is_spike: Array
) -> tuple[Array, Array]:
    """Return whether each later neuron equals its predecessor in inputs, and in spikes."""
    is_random = (state.delay_family != FIXED) | (state.loss != 0) | (state.value_noise != 0)
    if state.has_buses:
        is_random |= state.bus != NONE
    degrees = np.diff(state.in_indptr)
    counterpart = np.arange(len(is_spike))  # the synapse at the same position on the predecessor
    counterpart[degrees[0] :] -= degrees[:-1].repeat(degrees[1:])
    differs = is_random | is_random.take(counterpart)
    arrays = [state.source, state.delay_a, state.drop_overtaken, *_get_held_arrays(state)]
    if len(signals):
        arrays.append(_hash_signals_in_flight(state, signals))
    for array in arrays:
        differs |= array != array.take(counterpart)
    # Count by neuron, in one column for values and labels and one for spikes.
    shape = len(state.kind), 2
    cells = np.ravel_multi_index((state.target, is_spike), shape)
    sizes = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    differences = np.bincount(cells[differs], minlength=sizes.size).reshape(shape)
    same_inputs, same_spikes = ((sizes[1:] == sizes[:-1]) & (differences[1:] == 0)).T
    shared_arrays = get_shared_parameters(state) + _get_ramp_arrays(state)
    return (
        same_inputs & compare_adjacent_neurons(state, shared_arrays),
        same_spikes & compare_adjacent_neurons(state, _get_inhibition_arrays(state)),
    )


def _hash_signals_in_flight(state: State, signals: Array) -> Array:
    """Return, for each synapse, one hash of all the signals in flight to it."""
    signal_hashes = np.ones(len(signals), np.int64)
    for name in signals.dtype.names or ():
        if name != "synapse":
            bits = signals[name].view(np.int64)
            signal_hashes = hash64(signal_hashes + (bits >> 63), bits)  # a hash has no sign bit
    synapse_hashes = np.zeros(len(state.weight), np.int64)
    np.add.at(synapse_hashes, signals["synapse"], signal_hashes)
    return synapse_hashes
