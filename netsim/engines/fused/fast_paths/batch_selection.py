"""Select the races whose samples `batched_input` can deliver as one event."""

from typing import Any, NamedTuple, override

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.distributions import EXPONENTIAL, FIXED
from netsim.engines.fused.fast_paths.batched_input import NO_ARRIVAL, BatchMode
from netsim.engines.fused.fast_paths.eligibility import (
    find_monotonic_distances,
    find_supported_competitors,
    find_supported_links,
)
from netsim.engines.fused.fast_paths.interface import FastPath
from netsim.model.enums import EdgeType, NeuronKind
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.model.topology import get_value_port


class _Race(NamedTuple):
    race: int
    competitors: Array
    receivers: Array
    synapses: Array
    """Those of the receivers' inputs and labels."""


class BatchedInput(FastPath):
    """It applies to a race whose inputs, in order of feature, feed all receivers and no other."""

    name = "whole_samples"
    requirement = "no trial has begun since it was enabled"

    @override
    @staticmethod
    def get_use_count(view: Any) -> int:
        return view.batched_input_count

    @override
    def find_obstacle(self, signals: Array) -> str | None:
        if not len(self.state.competitors):
            return "the graph has no race"
        results = [self._check_race(race) for race in range(len(self.state.next_trial))]
        self._races = [result for result in results if isinstance(result, _Race)]
        return None if self._races else str(results[0])

    def _check_race(self, race: int) -> _Race | str:
        """Return the parts of `race`, or why this fast path does not apply to it."""
        state, buffers = self.state, self.buffers
        senders = state.senders[slice(*state.sender_indptr[race : race + 2])]
        competitors = state.competitors[slice(*state.competitor_indptr[race : race + 2])]
        inputs = senders[state.kind[senders] == NeuronKind.INPUT]
        features = np.arange(state.feature_count[race])
        is_receiver = (buffers.group_leader[competitors] == NONE) | (
            buffers.group_size[competitors] > 0
        )
        receivers = competitors[is_receiver]
        if state.is_live[race]:
            return "the race has LiveTrials"
        if not find_supported_competitors(state)[competitors].all():
            return "a competitor is of a subclass of Competitor"
        needs_events = (
            state.silent | state.is_logged | state.has_continuous_weights | state.is_probed
        )
        if needs_events[senders].any() or np.ptp(state.emission_count[senders]):
            return "an input or teacher is recorded, has learning synapses, or has been silenced"
        if (state.silent & state.has_continuous_weights)[competitors].any():
            return "a competitor with drifting weights is silenced"
        wiring_obstacle = "each input must feed each competitor once, in order, and no other neuron"
        if (
            len(inputs) != len(features)
            or (state.value_stop[receivers] - state.in_indptr[receivers] != len(features)).any()
            or (inputs - inputs[0] != features).any()
            or (state.feature[inputs] != features).any()
        ):
            return wiring_obstacle
        value_synapses = state.in_indptr[receivers, None] + features
        label_synapses = state.label_synapse[receivers]
        synapses = np.append(value_synapses, label_synapses[label_synapses != NONE])
        fan_out = np.diff(state.out_indptr)[get_value_port(senders)].sum()
        if (state.source[value_synapses] != inputs).any() or fan_out != len(synapses):
            return wiring_obstacle
        if not find_supported_links(state)[synapses].all():
            return "an input's link is of a subclass of Link"
        acts_on_arrival = np.append(state.has_on_arrival_hook | state.has_on_pre_hook, 0)
        if acts_on_arrival.any() and acts_on_arrival[state.law[synapses]].any():
            return "an input's law defines on_arrival or on_pre"
        return _Race(race, competitors, receivers, synapses)

    @override
    def enable(self, signals: Array) -> Array:
        state, buffers = self.state, self.buffers
        self._allocate_buffers()
        is_monotonic = find_monotonic_distances(state)
        for race, competitors, receivers, synapses in self._races:
            mode = buffers.batch_mode[race] = _choose_mode(state, synapses)
            buffers.has_noisy_inputs[race] = state.value_noise[synapses].any()
            buffers.has_lookahead[race] = (
                (state.delay_a[synapses].any() or mode == BatchMode.PER_LINK)
                and not (state.silent | state.has_continuous_weights)[competitors].any()
                and (buffers.group_leader[competitors] != NONE).all()
                and is_monotonic[competitors].all()
            )
            sizes = np.maximum(buffers.group_size[receivers], 1)
            continues_row = (np.diff(receivers) == 1) & (sizes[1:] == 1) & (sizes[:-1] == 1)
            row_starts = np.flatnonzero(np.append(True, ~continues_row))
            buffers.row_size[receivers[row_starts]] = np.add.reduceat(sizes, row_starts)
        self.view.has_race_fast_paths = True
        return signals

    def _allocate_buffers(self) -> None:
        """Zeros that are never written, as most of a group's are, take no memory."""
        state, buffers = self.state, self.buffers
        buffers.arriving_values = np.zeros(len(state.weight))
        buffers.delay_key = np.zeros(len(state.weight))
        buffers.base_delay_key = np.zeros(len(state.weight))
        buffers.input_noise = np.zeros(len(state.weight))
        is_spike = state.edge_type == EdgeType.SPIKE
        is_routed_spike = is_spike & (buffers.multiplicity > 0)
        buffers.delay_key[is_routed_spike] = NO_ARRIVAL
        buffers.base_delay_key[is_routed_spike] = NO_ARRIVAL
        is_noisy = ~is_spike & (state.value_noise != 0)
        buffers.input_noise[is_noisy] = state.value_noise[is_noisy]

    @override
    def disable(self, signals: Array) -> Array:
        self.buffers.batch_mode[:] = BatchMode.DISABLED
        return signals


def _choose_mode(state: State, synapses: Array) -> BatchMode:
    families, delays, losses = (
        state.delay_family[synapses],
        state.delay_a[synapses],
        state.loss[synapses],
    )
    if (
        any((values != values[0]).any() for values in (families, delays, losses))
        or families[0] not in (FIXED, EXPONENTIAL)
        or (state.has_bursts and state.burst_length[synapses].any())
        or (state.has_buses and (state.bus[synapses] != NONE).any())
    ):
        return BatchMode.PER_LINK
    return (
        BatchMode.COMMON_DISTRIBUTION
        if families[0] != FIXED or losses[0]
        else BatchMode.FIXED_DELAY
    )
