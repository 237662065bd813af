"""Migrate the entries of a version 1 checkpoint to the current tables."""

import math
from collections.abc import Callable

import numpy as np

from netsim.arrays import Array, concatenate_ranges
from netsim.engines.base import Engine
from netsim.model.enums import Command, EdgeType, InputMode, NeuronKind
from netsim.model.race.competitor import get_ramp_duration
from netsim.model.race.distance import compute_distance
from netsim.model.race.statistics import MARGIN_SAMPLE_COUNT
from netsim.model.rng import DELAY_STREAM, draw_sample
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.model.timers import add_time_compensated, get_auxiliary_timer, get_main_timer
from netsim.simulation.checkpoint.tables import export_stored_spikes, export_tables
from netsim.simulation.layout.race.pools import get_pool_races

# The current column for each entry, or None if it is converted separately or no longer needed.
# The checksum depends on this order.
COLUMNS = {
    "jitter_family": "competitors.jitter_family",
    "jitter_a": "competitors.jitter_a",
    "jitter_b": "competitors.jitter_b",
    "kick": "competitors.weight_noise",
    "win_share": "competitors.win_share",
    "covariance": "covariances.entry",
    "noisy_inputs": None,
    "learning": None,
    "trial": "ramps.trial",
    "newest_trial": "competitors.newest_trial",
    "inputs_changed": None,
    "ramp_time": "ramps.time",
    "ramp_residue": "ramps.residue",
    "offset": "ramps.offset",
    "level": None,
    "exact": None,
    "distance": "ramps.distance",
    "ear_trial": None,
    "ear_count": None,
    "ear_origin": None,
    "ear_distance": None,
    "fired_trial": "competitors.fired_trial",
    "fired_before": "competitors.fired_before",
    "waiting": "competitors.waiting",
    "updates": "competitors.updates",
    "next_trial": "races.begun",
    "busy": None,
    "trial_time": "trials.time",
    "first_spike": "scores.first",
    "spike_count": "scores.spikes",
    "wrong_winner": "scores.wrong",
    "gap": "gaps.time",
    "wins": "competitors.wins",
    "late_spikes": "competitors.late_spikes",
    "stale_spikes": "competitors.stale_spikes",
    "delay_family": "links.delay_family",
    "delay_a": "links.delay_a",
    "delay_b": "links.delay_b",
    "loss": "links.loss",
    "value_noise": "links.noise",
    "drop_overtaken": None,
    "sent": "counts.sent",
    "delivered": "counts.delivered",
    "lost": "counts.lost",
    "dropped": "counts.dropped",
    "frozen": "synapses.frozen",
    "weight": "synapses.weight",
    "stepped_at": "synapses.stepped_at",
    "steps": "synapses.steps",
    "held": "synapses.held",
    "held_number": "synapses.held_number",
    "held_trial": "synapses.held_trial",
    "term": "synapses.term",
    "smooth_pre": "law_state.smooth_pre",
    "smooth_post": "law_state.smooth_post",
    "ticks": "neurons.ticks",
    "silent": "neurons.silent",
    "output": "neurons.output",
    "signal": "neurons.signal",
    "emitted": "neurons.sent",
    "emitted_at": "neurons.last_sent",
    "repeats": "neurons.repeats",
    "memory": "neurons.memory",
    "total": "neurons.input",
    "activation": "activations.value",
    "activation_time": "activations.stepped_at",
    "activation_steps": "activations.steps",
    "activation_decay": "activations.decay",
    "activation_drive": "activations.drive",
    "now": "clock.time",
    "residue": "clock.residue",
    "timer_time": "timers.time",
    "timer_residue": "timers.residue",
    "timer_level": "timers.rank",
    "stirred": "neurons.reaction_due",
    "cue": None,
    "cue_stop": None,
    "passer": None,
    "passing_distance": None,
    "passing_trial": None,
    "passing_origin": None,
    "in_flight": None,
}


def has_same_details(entries: dict[str, Array], initial_state: State) -> bool:
    """Return whether `entries` fit the parts of a graph that version 1 did not fingerprint."""
    state = initial_state
    if state.has_devices or state.has_buses or state.has_bursts:  # which version 1 did not have
        return False
    is_fixed = (state.law == NONE) & (state.edge_type == EdgeType.VALUE)
    return np.array_equal(entries["weight"][is_fixed], state.weight[is_fixed])


def migrate_tables(
    entries: dict[str, Array], initial_state: State, time: float
) -> dict[str, Array]:
    """Return the tables for `entries` saved at `time`. `initial_state` needs the seed's keys."""
    tables = {column: entries[name] for name, column in COLUMNS.items() if column}
    if len(tables["synapses.term"]) != len(initial_state.input_term):
        del tables["synapses.term"]
    signals = np.append(entries["in_flight"], _build_pulse_ends(entries, initial_state, time))
    if entries["passer"] != NONE:  # an interneuron had yet to relay a spike: deliver it again
        signals = np.append(signals, _build_unrelayed_spike(entries, initial_state))
        tables["counts.delivered"] = entries["delivered"] - 1
    tables |= _migrate_scores(entries, initial_state)
    # An upper bound, since version 1 did not count the writes.
    tables["competitors.writes"] = entries["updates"] * initial_state.plastic_synapse_count
    tables |= _migrate_ramps(entries, initial_state)
    tables |= export_stored_spikes(
        stored_counts=entries["ear_count"],
        received_counts=entries["ear_count"],
        trials=entries["ear_trial"],
        origins=entries["ear_origin"],
        distances=entries["ear_distance"],
    )
    return export_tables(initial_state, initial_state, signals) | tables


def create_load_callback(
    entries: dict[str, Array], initial_state: State
) -> Callable[[Engine], None]:
    """Return a function that completes the migration on the engine that has loaded the tables."""
    # Ctrl-C could stop version 1 between the inputs of one trial.
    pending_senders = initial_state.senders[entries["cue"] : entries["cue_stop"]]
    pending_races = initial_state.race[pending_senders]
    if len(pending_senders) and not entries["next_trial"][pending_races].all():
        raise ValueError("no run of this graph can have its races")
    # Version 1 summed these neurons' inputs in another way, and did not track their weights.
    new_modes = InputMode.INCREMENTAL_SUM, InputMode.CONTRIBUTIONS
    needs_refresh = (initial_state.tracks_input != 0) | np.isin(initial_state.input_mode, new_modes)

    def complete_migration(engine: Engine) -> None:
        engine.execute(Command.PRESENT, pending_senders)
        engine.execute(Command.STEP_WEIGHT, np.flatnonzero(needs_refresh[initial_state.target]))
        engine.state.activation_contribution[:] = 0.0
        has_started = entries["ticks"] + entries["emitted"] > 0
        engine.execute(Command.REFRESH_DYNAMICS, np.flatnonzero(needs_refresh & has_started))

    return complete_migration


def _build_unrelayed_spike(entries: dict[str, Array], state: State) -> Array:
    """Return, as a signal in flight, the spike that an interneuron had received but not relayed."""
    is_its_edge = (state.target == entries["passer"]) & (state.source == entries["passing_origin"])
    spike = np.zeros(1, entries["in_flight"].dtype)
    spike["time"] = entries["now"]
    spike["residue"] = entries["residue"]
    spike["synapse"] = is_its_edge.argmax()
    spike["value"] = entries["passing_distance"]
    spike["trial"] = entries["passing_trial"]
    spike["origin"] = entries["passing_origin"]
    return spike


def _build_pulse_ends(entries: dict[str, Array], state: State, time: float) -> Array:
    """Return an end event for each held pulse whose end is not in flight at `time`.

    Version 1 sent the end of a pulse as a signal of value 0, with a delay of its own.
    """
    in_flight = entries["in_flight"]
    is_end = in_flight["value"] == 0
    is_end &= in_flight["number"] > entries["held_number"][in_flight["synapse"]]
    needs_end = (state.pulse_width[state.source] > 0) & (entries["held"] != 0)
    needs_end[in_flight["synapse"][is_end]] = False
    synapses = np.flatnonzero(needs_end)
    ends = np.zeros(len(synapses), in_flight.dtype)
    ends["time"] = [
        max(_compute_pulse_end(entries, state, synapse), time) for synapse in synapses.tolist()
    ]
    ends["synapse"] = synapses
    ends["number"] = entries["held_number"][synapses]
    ends["trial"] = NONE
    ends["origin"] = NONE
    return ends


def _compute_pulse_end(entries: dict[str, Array], state: State, synapse: int) -> float:
    """Return the time at which version 1 would have delivered the end of the sender's pulse."""
    sender = state.source[synapse]
    if not entries["signal"][sender]:  # the end was sent and lost, so it is overdue
        return -math.inf
    if state.kind[sender] == NeuronKind.COMPETITOR:
        send_time = entries["timer_time"][get_auxiliary_timer(sender)]
    else:
        send_time = entries["emitted_at"][sender] + state.pulse_width[sender]
    family = entries["delay_family"][synapse].item()
    a = entries["delay_a"][synapse].item()
    b = entries["delay_b"][synapse].item()
    key = int(state.synapse_key[synapse]) ^ DELAY_STREAM
    return send_time + draw_sample(family, a, b, key, int(entries["emitted"][sender]))


def _migrate_scores(entries: dict[str, Array], state: State) -> dict[str, Array]:
    """Return each pool's scores. Version 1 scored whole races, so a pool starts from its race's."""
    races = get_pool_races(state)
    trials = concatenate_ranges(state.trial_indptr[races], np.diff(state.trial_indptr)[races])
    return {
        "scores.first": entries["first_spike"][trials],
        "scores.spikes": entries["spike_count"][trials],
        "scores.wrong": entries["wrong_winner"][trials],
        "gaps.time": entries["gap"].reshape(-1, MARGIN_SAMPLE_COUNT)[races].ravel(),
    }


def _migrate_ramps(entries: dict[str, Array], initial_state: State) -> dict[str, Array]:
    """Return the exact distance and timer of each running ramp.

    Version 1 set a timer for a lower bound, and computed the distance only when that expired.
    """
    state = initial_state.copy()
    state.weight = entries["weight"]
    state.ramp_offset = entries["offset"]
    state.distance = entries["distance"]
    times = entries["timer_time"].copy()
    time_errors = entries["timer_residue"].copy()
    ranks = entries["timer_level"].copy()
    times[get_main_timer(state.competitors)] = math.inf
    is_running = entries["level"] < math.inf
    for competitor in np.flatnonzero(is_running).tolist():
        if not entries["exact"][competitor]:
            state.distance[competitor] = compute_distance(
                state, competitor, entries["held"], state.in_indptr[competitor]
            )
        timer = get_main_timer(competitor)
        ramp_duration = get_ramp_duration(state, competitor)
        times[timer], time_errors[timer] = add_time_compensated(
            entries["ramp_time"][competitor], entries["ramp_residue"][competitor], ramp_duration
        )
        ranks[timer] = ramp_duration
    return {
        "ramps.running": is_running.astype(np.uint8),
        "ramps.distance": state.distance,
        "timers.time": times,
        "timers.residue": time_errors,
        "timers.rank": ranks,
    }
