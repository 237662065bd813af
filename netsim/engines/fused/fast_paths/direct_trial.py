"""Run a whole trial without the queue, if the race is alone and one spike stops a ramp.

A spike's arrival then does nothing but stop a ramp that ends no earlier, so it needs no event.
"""

import math
from typing import Any, override

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.competitive import FIRST
from netsim.engines.fused.buffers import CompiledState
from netsim.engines.fused.fast_paths.competitor_groups import (
    NO_RAMP,
    compute_exact_duration,
    invalidate_bounds,
    prepare_ramps,
    reset_duration_bounds,
)
from netsim.engines.fused.fast_paths.group_formation import (
    compare_adjacent_neurons,
    get_shared_parameters,
)
from netsim.engines.fused.fast_paths.group_scoring import score_member_spike
from netsim.engines.fused.fast_paths.interface import FastPath
from netsim.engines.fused.fast_paths.minimum import find_minimum
from netsim.model.enums import NeuronKind
from netsim.model.neurons.output import emit_value
from netsim.model.race.competitor import apply_win, can_fire, get_win_signal_end
from netsim.model.race.distance import compute_distance
from netsim.model.race.statistics import (
    count_spike,
    has_stale_input,
    score_first_spike,
    update_two_smallest,
)
from netsim.model.race.trials import get_sample_offset, is_self_timed
from netsim.model.schema import NONE
from netsim.model.synapses.link import draw_transit_time
from netsim.model.synapses.transmission import take_signal_number
from netsim.model.timers import add_time_compensated, is_future
from netsim.model.topology import get_spike_port, get_value_port


class DirectTrial(FastPath):
    """It applies to one race of equal competitors, which send only to one interneuron."""

    name = "whole_trials"
    requirement = (
        "it needs run() without `until`, no other SimPy process, trials without a period, and "
        "inputs that all arrive before any ramp can end"
    )

    @override
    @staticmethod
    def get_use_count(view: Any) -> int:
        return view.direct_trial_count

    @override
    def find_obstacle(self, signals: Array) -> str | None:
        state, buffers = self.state, self.buffers
        if not buffers.batch_mode.any():
            return "it needs the fast path 'whole_samples'"
        competitors = state.competitors
        interneurons = np.flatnonzero(state.kind == NeuronKind.INTERNEURON)
        if len(state.next_trial) > 1 or len(interneurons) != 1 or not state.in_race.all():
            return "the graph must be one race with one interneuron, and no other neurons"
        if (state.winner_rule[competitors] != FIRST).any() or state.learns_when_inhibited.any():
            return "under the competitors' law, more than one of them fires or learns"
        if (state.silent | state.is_logged | state.is_probed).any():
            return "a neuron is silenced, or a neuron or synapse is recorded"
        if (buffers.group_leader[competitors] == NONE).any():
            return "a competitor has drifting weights, a cut edge, or a subclass of Link"
        is_one_row = buffers.row_size[competitors[0]] == len(competitors)
        parameters = get_shared_parameters(state)
        if (
            not is_one_row
            or not compare_adjacent_neurons(state, parameters)[competitors[:-1]].all()
        ):
            return "the competitors differ in their parameters or input links"
        return self._check_inhibition(interneurons[0])

    def _check_inhibition(self, interneuron: int) -> str | None:
        state, competitors = self.state, self.state.competitors
        fan_out = np.diff(state.out_indptr)
        port = get_spike_port(interneuron)
        inward = np.arange(state.in_indptr[interneuron], state.in_indptr[interneuron + 1])
        outward = state.out_indices[state.out_indptr[port] : state.out_indptr[port + 1]]
        self._outward = outward
        if (
            fan_out[get_value_port(competitors)].any()
            or (fan_out[get_spike_port(competitors)] != 1).any()
            or not np.array_equal(state.source[inward], competitors)
            or not np.array_equal(
                state.target[outward], np.unique(self.buffers.spike_receiver[competitors])
            )
            or not state.weight[np.append(inward, outward)].all()
        ):
            return "each competitor must have one edge to the interneuron, one back, and no readout"
        if (
            state.delay_family[inward].any()
            or state.delay_a[inward].any()
            or state.loss[inward].any()
            or (state.has_buses and (state.bus[inward] != NONE).any())
        ):
            return "the links to the interneuron must be ideal"
        return None

    @override
    def enable(self, signals: Array) -> Array:
        state, outward = self.state, self._outward
        is_random = (
            state.has_buses or state.delay_family[outward].any() or state.loss[outward].any()
        )
        self.buffers.has_common_inhibition[0] = (
            not is_random and len(set(state.delay_a[outward])) == 1
        )
        self.buffers.allows_direct_trial[0] = 1
        return signals

    @override
    def disable(self, signals: Array) -> Array:
        self.buffers.allows_direct_trial[:] = 0
        return signals


def can_run_directly(state: CompiledState, race: int, until: float) -> bool:
    """Return whether no other event and no observer can interrupt the present trial of `race`."""
    is_idle = state.allows_direct_trial[race] != 0 and state.pending_event_count[race] == 1
    return is_idle and until == math.inf and is_self_timed(state, race)


def run_trial_directly(state: CompiledState, first: int, trial: int) -> None:
    """Run `trial` for the competitors from `first`, and move the clock to its last event."""
    stop = first + state.row_size[first]
    end_time = state.now
    all_inhibited_time = math.inf
    ramp_ends = state.ramp_end_bound
    _start_ramps(state, first, stop, trial)
    competitor, second_end = _find_earliest_ramp(state, first, stop)
    while ramp_ends[competitor] < NO_RAMP and ramp_ends[competitor] <= all_inhibited_time:
        if not state.is_duration_exact[competitor]:
            compute_exact_duration(state, competitor)
            ramp_ends[competitor] = _get_ramp_end(state, competitor)[0]
        elif _finish_ramp(state, competitor):
            end_time = max(end_time, state.now)
            if can_fire(state, competitor):
                _score_spike(state, first, stop, competitor)
                last_arrival_time, all_inhibited_time = _send_spike(state, competitor)
                end_time = max(
                    end_time, last_arrival_time, get_win_signal_end(state, competitor)[0]
                )
                emit_value(state, competitor, 1.0)  # no edge carries this win signal
                emit_value(state, competitor, 0.0)
                apply_win(state, competitor)
                invalidate_bounds(state, competitor)
        if second_end <= min(ramp_ends[competitor], all_inhibited_time):
            competitor, second_end = _find_earliest_ramp(state, first, stop)
    for competitor in range(first, stop):
        state.duration_lower_bound[competitor] = NO_RAMP
        state.inhibition_time[competitor] = math.inf
    state.now = end_time
    state.time_error = 0.0
    state.events_left -= stop - first
    state.direct_trial_count += 1


def _start_ramps(state: CompiledState, first: int, stop: int, trial: int) -> None:
    prepare_ramps(state, first, stop, trial)
    now = state.now
    durations = state.duration_lower_bound
    if state.group_size[first] > 1:
        time, time_error = add_time_compensated(now, 0.0, state.first_delay[first])
        state.ramp_start_time[first] = time
        state.ramp_start_error[first] = time_error
        state.ramp_trial[first] = trial
        reset_duration_bounds(state, first)
        for member in range(first, stop):
            state.ramp_end_bound[member] = add_time_compensated(
                time, time_error, durations[member]
            )[0]
        return
    # Separate loops, of which the first and the last vectorize.
    for competitor in range(first, stop):
        time, time_error = add_time_compensated(now, 0.0, state.first_delay[competitor])
        state.ramp_start_time[competitor] = time
        state.ramp_start_error[competitor] = time_error
    for competitor in range(first, stop):
        state.ramp_trial[competitor] = trial
        compute_exact_duration(state, competitor)
    for competitor in range(first, stop):
        state.ramp_end_bound[competitor] = add_time_compensated(
            state.ramp_start_time[competitor],
            state.ramp_start_error[competitor],
            durations[competitor],
        )[0]


def _score_spike(state: CompiledState, first: int, stop: int, winner: int) -> None:
    """Do what `statistics.score_spike` does. Until the first spike, no weight has changed."""
    if state.group_size[first] > 1:
        score_member_spike(state, winner)
        return
    trial = state.ramp_trial[winner]
    is_stale = state.held_sample_trial[winner] != trial and has_stale_input(state, winner, trial)
    if not count_spike(state, winner, is_stale):
        return
    sample_offset = get_sample_offset(state, state.race[winner], trial)
    distances = state.distance_lower_bound
    for competitor in range(first, stop):
        if state.held_sample_trial[competitor] == trial:
            distances[competitor] = state.distance[competitor]
        else:
            distances[competitor] = compute_distance(
                state, competitor, state.samples, sample_offset
            )
    own = distances[winner]
    distances[winner] = math.inf
    nearest, second = own, math.inf
    for competitor in range(first, stop):
        nearest, second = update_two_smallest(nearest, second, distances[competitor])
    score_first_spike(state, winner, own, nearest, second)


def _finish_ramp(state: CompiledState, competitor: int) -> bool:
    """Advance the clock to the end of a ramp, and return whether no spike has stopped it."""
    time, time_error = _get_ramp_end(state, competitor)
    if is_future(state, time, time_error):
        state.now = time
        state.time_error = time_error
    state.ramp_end_bound[competitor] = NO_RAMP
    is_common = state.has_common_inhibition[0]
    receiver = state.competitors[0] if is_common else state.spike_receiver[competitor]
    return is_future(state, state.inhibition_time[receiver], state.inhibition_time_error[receiver])


def _get_ramp_end(state: CompiledState, competitor: int) -> tuple[float, float]:
    leader = state.group_leader[competitor]
    duration = state.duration_lower_bound[competitor]
    return add_time_compensated(
        state.ramp_start_time[leader], state.ramp_start_error[leader], duration
    )


def _find_earliest_ramp(state: CompiledState, first: int, stop: int) -> tuple[int, float]:
    """Return the competitor whose timer would expire first, and the time of the next."""
    earliest, second_end = find_minimum(state.ramp_end_bound, first, stop)
    if state.ramp_end_bound[earliest] == second_end < NO_RAMP:
        durations = state.duration_lower_bound
        for other in range(earliest + 1, stop):
            if state.ramp_end_bound[other] == second_end:
                lag = _get_ramp_end(state, other)[1] - _get_ramp_end(state, earliest)[1]
                if lag < 0 or (lag == 0 and durations[other] < durations[earliest]):
                    earliest = other
    return earliest, second_end


def _send_spike(state: CompiledState, competitor: int) -> tuple[float, float]:
    """Relay a spike. Return the time of its last arrival, and when all have received a spike."""
    interneuron = state.target[state.out_indices[state.out_indptr[get_spike_port(competitor)]]]
    take_signal_number(state, competitor)
    number = take_signal_number(state, interneuron)
    is_common = state.has_common_inhibition[0]
    first = state.out_indptr[get_spike_port(interneuron)]
    stop = first + 1 if is_common else state.out_indptr[get_spike_port(interneuron) + 1]
    last_arrival_time = state.now
    all_inhibited_time = -math.inf
    delivered_count = 1  # to the interneuron
    lost_count = 0
    for index in range(first, stop):
        synapse = state.out_indices[index]
        receiver = state.target[synapse]
        delay = draw_transit_time(state, synapse, number)
        if delay == math.inf:
            lost_count += 1
        else:
            time, time_error = add_time_compensated(state.now, state.time_error, delay)
            last_arrival_time = max(last_arrival_time, time)
            delivered_count += (
                state.row_size[receiver] if is_common else state.multiplicity[synapse]
            )
            old_time = state.inhibition_time[receiver]
            if time < old_time or (
                time == old_time and time_error < state.inhibition_time_error[receiver]
            ):
                state.inhibition_time[receiver] = time
                state.inhibition_time_error[receiver] = time_error
                ramp_end = state.ramp_end_bound[receiver]
                state.ramp_end_bound[receiver] = NO_RAMP if ramp_end > time else ramp_end
        all_inhibited_time = max(all_inhibited_time, state.inhibition_time[receiver])
    state.sent_count += delivered_count + lost_count
    state.delivered_count += delivered_count
    state.lost_count += lost_count
    return last_arrival_time, all_inhibited_time
