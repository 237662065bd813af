"""Kernels for kinds of graph. A function that such a graph never calls need not be compiled."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from netsim.engines.fused.fast_paths import (
    batched_input,
    competitor_groups,
    deferred_updates,
    shared_drift,
)
from netsim.model import commands
from netsim.model.neurons import events, input_tracking, input_window, output
from netsim.model.numerics.linear_sde import CONSTANT_SDE
from netsim.model.race import competitor, distance, live_samples, signals, trials
from netsim.model.state import State
from netsim.model.synapses import arrival, integration, law_dynamics, plasticity


@dataclass(frozen=True, eq=False)
class Variant:
    """One compiled kernel, and the states that it can run."""

    name: str
    fits: Callable[[State], bool]
    omitted_functions: dict[Any, Any]
    """The functions that it never calls, each with an example of its return value."""


def _is_plain_race(state: State) -> bool:
    """Return whether there are no other neurons, no weights with dynamics, and no traces."""
    is_plain = not (state.has_continuous_weights.any() or state.is_probed.any())
    return is_plain and bool(state.in_race.all())


UNUSED_IN_PLAIN_RACES: dict[Any, Any] = {
    arrival.transmit_spike: None,
    commands.read_activation: 0.0,
    deferred_updates.apply_deferred_updates: 0,
    distance.get_remeasure_time: 0.0,
    events.handle_arrivals: None,
    events.handle_check_timer: None,
    events.handle_input_change: None,
    events.handle_replay_timer: None,
    events.handle_tick: None,
    events.refresh_dynamics: None,
    input_tracking.accumulate_sum_drift: None,
    input_tracking.advance_window: None,
    input_tracking.update_resum_time: None,
    input_window.mark_window_integrals: None,
    integration.observe_step: 0.0,
    integration.step_all_synapses: None,
    integration.write_periodically: None,
    law_dynamics.get_next_sde: (CONSTANT_SDE, 0.0),
    output.emit_output: None,
    plasticity.learn_on_arrival: None,
    shared_drift.step_drifting_weights: None,
}
USED_ONLY_IN_RACES: dict[Any, Any] = {
    batched_input.present_batched_trials: None,
    competitor.end_win_signal: None,
    competitor.handle_competitor_arrivals: None,
    competitor.handle_ramp_timer: None,
    competitor.stop_ramp: None,
    competitor_groups.restore_member_timer: None,
    competitor_groups.handle_group_timer: None,
    competitor_groups.handle_group_arrivals: None,
    competitor_groups.start_group: None,
    live_samples.enqueue_sample: None,
    signals.present_trial: None,
    signals.present_value: None,
    signals.receive_inhibitory_spike: None,
    signals.register_race_value: None,
    trials.begin_trial: False,
    trials.decrement_pending_count: None,
    trials.schedule_trial: None,
}
VARIANTS = (
    Variant("races", _is_plain_race, UNUSED_IN_PLAIN_RACES),
    Variant("networks", lambda state: not state.in_race.any(), USED_ONLY_IN_RACES),
    Variant("graphs", lambda state: True, {}),
)
"""A graph takes the first that fits it."""
