"""Validate a checkpoint's state. Compiled code checks no index, so it must be a reachable one."""

import math

import numpy as np

from netsim.arrays import Array, take_with_default
from netsim.descriptions.distributions import EMPIRICAL, FAMILIES, GAMMA, MAX_TIME, TABLED
from netsim.model.enums import CheckPurpose, EdgeType, InputMode, NeuronKind
from netsim.model.neurons.events import get_check_rank
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.model.timers import get_auxiliary_timer, get_main_timer
from netsim.simulation.delay_table import FAMILY_OFFSET, FIRST_PARAMETER_OFFSET, HEADER_SIZE

MAX_PARAMETER = MAX_TIME**2


def check_checkpoint(state: State, time: float, signals: Array, stored_spikes: Array) -> None:
    """Raise `ValueError`, with the name of the first invalid table, if no run can reach `state`.

    `time` is the checkpoint's, `signals` are those in flight, and `stored_spikes` are the rows of
    the table "heard".
    """
    _require("clock", math.isfinite(time) and -math.inf < state.now <= time)
    _require("clock", abs(state.time_error) <= math.ulp(state.now))
    for step_times in (state.weight_time, state.activation_time):
        _require("times of steps", np.isfinite(step_times) & (step_times <= time))
    _require("synapses", (state.law != NONE) | (state.frozen == 1))
    _check_links(state)
    if state.has_devices:
        _check_devices(state)
    _check_timers(state)
    may_react = (state.wakes_on_arrival != 0) | (state.has_activation_dynamics != 0)
    _require("neurons", may_react | (state.reaction_due == 0))
    _check_signals(state, signals)
    _check_input_tracking(state)
    amplitudes = state.weight_noise_amplitude
    _require("synapses", np.isfinite(amplitudes) & (amplitudes >= 0))
    _require("heard", _is_in_range(stored_spikes["competitor"], 0, len(state.race)))
    _require("heard", stored_spikes["count"] > 0)
    _require("heard", _is_in_range(stored_spikes["origin"], 0, len(state.race)))
    if len(state.race):
        _check_races(state, signals[signals["trial"] != NONE], stored_spikes)


def _check_links(state: State) -> None:
    table = state.delay_table
    is_tabled = state.delay_family == TABLED
    _check_distributions("links", state.delay_family * ~is_tabled, state.delay_a, state.delay_b)
    _require("delay_table", abs(table) < MAX_PARAMETER)
    offsets = np.unique(state.delay_a[is_tabled].astype(np.int64))
    _require("links", _is_in_range(offsets, 0, len(table) - HEADER_SIZE + 1))
    families = table[offsets + FAMILY_OFFSET]
    first_parameters = table[offsets + FIRST_PARAMETER_OFFSET]
    _require("delay_table", np.isin(families, [*FAMILIES, EMPIRICAL]))
    _require("delay_table", (families != GAMMA) | (first_parameters > 0))
    # The first parameter of an empirical distribution is its number of values.
    max_value_counts = len(table) - offsets - HEADER_SIZE
    has_valid_count = _is_in_range(first_parameters, 1, max_value_counts + 1)
    _require("delay_table", (families != EMPIRICAL) | has_valid_count)
    _require("buses", state.bus_free_time < math.inf)


def _check_devices(state: State) -> None:
    has_device = state.device != NONE
    weights = state.weight[has_device]
    devices = state.device[has_device]
    _require("devices", state.device_low[devices] <= weights)
    _require("devices", weights <= state.device_high[devices])
    _require("devices", np.isfinite([state.programmed, state.pending_update, state.law_change]))
    _require("devices", np.isfinite(state.write_time))
    is_continuous = state.has_continuous_weights[state.target] != 0
    _require("devices", ~is_continuous | (state.write_time <= state.weight_time))


def _check_timers(state: State) -> None:
    _require("timers", (state.timer_time > -math.inf) & np.isfinite(state.timer_time_error))
    _require("timers", ~np.isnan(state.timer_rank))
    neurons = np.arange(len(state.kind))
    has_tick = take_with_default(state.has_tick_hook, state.component) != 0
    may_have_threshold = has_tick & (state.has_activation_dynamics != 0)
    _require("activations", may_have_threshold | (state.threshold == math.inf))

    may_use_main_timer = has_tick.copy()
    is_replay = state.kind == NeuronKind.REPLAY
    has_events_left = _is_in_range(state.tick_count, 0, np.diff(state.replay_indptr))
    may_use_main_timer[is_replay] = has_events_left[is_replay]
    may_use_main_timer[state.senders[state.sender_indptr[:-1]]] = True
    may_use_main_timer[state.competitors] = state.is_ramp_running[state.competitors]
    _require("timers", may_use_main_timer | (state.timer_time[get_main_timer(neurons)] == math.inf))

    auxiliary_timers = get_auxiliary_timer(neurons)
    recheck_ranks = get_check_rank(state.timer_depth, CheckPurpose.RECHECK)
    is_recheck = (state.tracks_input != 0) & (state.timer_rank[auxiliary_timers] == recheck_ranks)
    may_use_auxiliary = may_have_threshold | is_recheck | (state.kind == NeuronKind.COMPETITOR)
    _require("timers", may_use_auxiliary | (state.timer_time[auxiliary_timers] == math.inf))


def _check_signals(state: State, signals: Array) -> None:
    synapses = signals["synapse"]
    origins = signals["origin"]
    is_in_trial = signals["trial"] != NONE
    _require("signals", _is_in_range(synapses, 0, len(state.weight)))
    _require("signals", np.isfinite(signals["time"]) & np.isfinite(signals["residue"]))
    _require("signals", _is_in_range(origins, NONE, len(state.kind)))
    _require("signals", origins[is_in_trial] != NONE)
    _require("signals", state.in_race[origins[is_in_trial]] != 0)
    is_inhibitory = state.edge_type[synapses] == EdgeType.SPIKE
    is_inhibitory &= state.in_race[state.target[synapses]] != 0
    _require("signals", is_in_trial | ~is_inhibitory | (state.weight[synapses] == 0))


def _check_input_tracking(state: State) -> None:
    tracks_input = state.tracks_input != 0
    may_have_window = tracks_input & (state.input_mode == InputMode.INCREMENTAL_SUM)
    _require("following", may_have_window | (state.window_half_width == 0))
    _require("following", tracks_input | (state.resum_time == math.inf))


def _check_races(state: State, trial_signals: Array, stored_spikes: Array) -> None:
    trial_counts = np.diff(state.trial_indptr)
    _require("races", _is_in_range(state.next_trial, 0, trial_counts + 1))
    max_queued_counts = (trial_counts - state.next_trial) * (state.required_fresh_count > 0)
    _require("races", _is_in_range(state.queued_sample_count, 0, max_queued_counts + 1))

    begun_counts = take_with_default(state.next_trial, state.race)  # by neuron
    is_competitor = state.kind == NeuronKind.COMPETITOR
    origins = trial_signals["origin"]
    targets = state.target[trial_signals["synapse"]]
    _require("signals", _is_in_range(trial_signals["trial"], 0, begun_counts[origins]))
    _require("signals", ~is_competitor[targets] | (state.race[targets] == state.race[origins]))
    receivers = stored_spikes["competitor"]
    _require("heard", _is_in_range(stored_spikes["trial"], 0, begun_counts[receivers]))

    _require("competitors", _is_in_range(state.newest_trial, NONE, begun_counts))
    _require("ramps", _is_in_range(state.ramp_trial, NONE, begun_counts))
    # As a comparison, `<=` also rejects a flag above 1.
    has_ramp = is_competitor & (state.ramp_trial != NONE)
    _require("ramps", state.is_ramp_running <= has_ramp)
    ramp_values = [state.ramp_start_time, state.ramp_start_error, state.ramp_offset]
    _require("ramps", np.isfinite(ramp_values))
    _require("competitors", state.has_pending_update <= (has_ramp & (state.component != NONE)))
    _require("neurons", state.silent <= 1)
    _require("trials", _is_in_range(state.first_spike, NONE, len(state.kind)))
    _check_distributions("competitors", state.jitter_family, state.jitter_a, state.jitter_b)


def _check_distributions(table: str, families: Array, a: Array, b: Array) -> None:
    _require(table, np.isin(families, FAMILIES))
    _require(table, (abs(a) < MAX_PARAMETER) & (abs(b) < MAX_PARAMETER))
    _require(table, (families != GAMMA) | (a > 0))


def _is_in_range(values: Array, start: int, stop: Array | int) -> Array:
    return (start <= values) & (values < stop)


def _require(table: str, condition: Array | bool) -> None:
    if not np.all(condition):
        raise ValueError(f"no run of this graph can have its {table}")
