"""When a race's trials begin, and what they present."""

import math
from typing import TYPE_CHECKING

from netsim.arrays import Array
from netsim.descriptions.distributions import FIXED
from netsim.model.enums import EventType, NeuronKind
from netsim.model.inlining import inline
from netsim.model.recording.event_log import log_event
from netsim.model.rng import PERIOD_STREAM, draw_sample
from netsim.model.schema import FLAG, INDEX, NONE, parameter_array, scalar, state_array
from netsim.model.timers import LAST_RANK, clear_timer, get_main_timer, reset_time_error, set_timer

if TYPE_CHECKING:
    from netsim.model.state import State


class TrialState:
    """The members, data and progress of each race."""

    race: Array = parameter_array(INDEX, "race neuron", NONE)
    feature: Array = parameter_array(INDEX, "race neuron")
    # Each of these arrays is ordered by race, and has an index pointer to each race's part.
    senders: Array = parameter_array(INDEX)  # inputs and teachers
    sender_indptr: Array = parameter_array(int)
    competitors: Array = parameter_array(INDEX)
    competitor_indptr: Array = parameter_array(int)
    samples: Array = parameter_array(float)  # a live race writes to its own copy
    sample_indptr: Array = parameter_array(int)
    labels: Array = parameter_array(INDEX)
    label_indptr: Array = parameter_array(int)
    trial_rows: Array = parameter_array(INDEX)
    trial_indptr: Array = parameter_array(int)
    trial_time: Array = state_array(float, "trial", math.nan, saved="trials.time")
    # By race.
    feature_count: Array = parameter_array(int)
    period_family: Array = parameter_array(INDEX, "race", NONE)  # NONE: self-timed
    period_a: Array = parameter_array(float, "race")
    period_b: Array = parameter_array(float, "race")
    is_live: Array = parameter_array(FLAG, "race")
    required_fresh_count: Array = parameter_array(int, "race")  # 0 unless live and self-timed
    queued_sample_count: Array = state_array(int, "race", saved="races.queued")
    next_trial: Array = state_array(int, "race", saved="races.begun")
    pending_event_count: Array = state_array(int, "race")  # signals, ramps and win signals
    pause_trial: int = scalar(int, NONE)  # `run` stops before this trial
    paused: int = scalar(int)


@inline
def count_trials(state: State, race: int) -> int:
    """Return the total number of trials of `race`."""
    return state.trial_indptr[race + 1] - state.trial_indptr[race]


@inline
def get_trial_timer(state: State, race: int) -> int:
    """Return the timer that begins the trials of `race`, which is that of its first sender."""
    return get_main_timer(state.senders[state.sender_indptr[race]])


def begin_trial(state: State, sender: int) -> bool:
    """Handle the trial timer of a race's first `sender`, and return whether a trial has begun."""
    race = state.race[sender]
    timer = get_main_timer(sender)
    trial = state.next_trial[race]
    is_finished = trial == count_trials(state, race)
    is_ready = state.pending_event_count[race] == 0 or not is_self_timed(state, race)
    if state.required_fresh_count[race]:
        is_ready &= state.queued_sample_count[race] > 0 or is_finished
    if is_ready and state.pause_trial != NONE and trial >= state.pause_trial:
        state.paused = 1
        state.reschedule_timer(timer)  # so that it expires again when the run resumes
        return False
    clear_timer(state, timer)
    if not is_ready or is_finished:
        return False
    reset_time_error(state)
    first = state.trial_indptr[race]
    state.trial_time[first + trial] = state.now
    state.next_trial[race] += 1
    if state.required_fresh_count[race]:
        state.queued_sample_count[race] -= 1
    state.pending_event_count[race] += 1  # until its senders have sent
    if state.logs_all_events:
        row = float(state.trial_rows[first + trial])
        log_event(state, EventType.TRIAL, sender, row, trial, NONE, NONE)
    if not is_self_timed(state, race):
        family, a, b = state.period_family[race], state.period_a[race], state.period_b[race]
        if family == FIXED:  # from the trial's index, so that rounding errors do not accumulate
            time = state.trial_time[first] + (trial + 1) * a
        else:
            key = state.neuron_key[sender] ^ PERIOD_STREAM
            time = state.now + draw_sample(family, a, b, key, trial)
        set_timer(state, timer, time, 0.0, 0.0)
    return True


def is_self_timed(state: State, race: int) -> bool:
    """Return whether `race` waits until it has no pending event. All do after their last trial."""
    return state.period_family[race] == NONE or state.next_trial[race] == count_trials(state, race)


@inline
def increment_pending_count(state: State, race: int, count: int) -> None:
    """Count `count` new signals, ramps or win signals of `race`."""
    state.pending_event_count[race] += count


@inline
def decrement_pending_count(state: State, race: int, count: int) -> None:
    """Count `count` signals, ramps or win signals as ended. The last schedules the next trial."""
    state.pending_event_count[race] -= count
    if state.pending_event_count[race] == 0 and is_self_timed(state, race):
        schedule_trial(state, race)


def schedule_trial(state: State, race: int) -> None:
    """Set the trial timer of `race` to the present."""
    timer = get_trial_timer(state, race)
    if state.required_fresh_count[race]:  # last, so that simultaneous values form one sample
        set_timer(state, timer, state.now, state.time_error, LAST_RANK)
    else:
        set_timer(state, timer, state.now, 0.0, 0.0)


@inline
def get_sample_offset(state: State, race: int, trial: int) -> int:
    """Return the index in `samples` at which the sample of `trial` starts."""
    row = state.trial_rows[state.trial_indptr[race] + trial]
    return state.sample_indptr[race] + row * state.feature_count[race]


@inline
def get_sender_value(state: State, sender: int, sample_offset: int, trial: int) -> float:
    """Return what an input or a teacher sends in `trial`, whose sample is at `sample_offset`."""
    if state.kind[sender] == NeuronKind.INPUT:
        return state.samples[sample_offset + state.feature[sender]]
    return float(get_true_label(state, state.race[sender], trial))


def get_true_label(state: State, race: int, trial: int) -> int:
    """Return the label of the sample of `trial`."""
    row = state.trial_rows[state.trial_indptr[race] + trial]
    return state.labels[state.label_indptr[race] + row]


@inline
def store_live_value(state: State, sender: int, sample_offset: int, value: float) -> None:
    """Store `value` as the feature of the input `sender`, in the sample at `sample_offset`."""
    state.samples[sample_offset + state.feature[sender]] = value


@inline
def count_queued_sample(state: State, race: int) -> None:
    """Count a sample that waits for a trial of the live `race`."""
    state.queued_sample_count[race] += 1
