"""Assign neurons to races, and lay out each race's samples, labels and schedule."""

import networkx as nx
import numpy as np

from netsim.arrays import Array, counts_to_offsets
from netsim.descriptions.checks import check_finite_array
from netsim.descriptions.distributions import encode_distribution
from netsim.descriptions.race import LiveTrials, Trials
from netsim.errors import InputError
from netsim.model.enums import NeuronKind
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.model.timers import LAST_RANK, get_main_timer
from netsim.simulation.layout.network import Network
from netsim.simulation.layout.race.edges import is_inhibitory


def lay_out_membership(state: State, network: Network, senders: Array, races: list[Trials]) -> None:
    """Assign each of `senders` to the race of its `Trials`, and each competitor to its inputs'."""
    competitors = network.competitors
    descriptions = [network.neurons[sender] for sender in senders.tolist()]
    state.race[senders] = [races.index(description.trials) for description in descriptions]
    state.feature[senders] = [getattr(description, "feature", 0) for description in descriptions]
    source_races = state.race[state.source]
    is_input = (source_races != NONE) & (state.kind[state.target] == NeuronKind.COMPETITOR)
    state.race[state.target[is_input]] = source_races[is_input]
    network.check_edges(
        is_input & (source_races != state.race[state.target]), "it joins two Trials"
    )
    network.check_nodes(state.race[competitors] == NONE, "has no edge from an Input", competitors)
    if len(races) > 1:
        _check_inhibition_within_races(state, network)
    state.senders, state.sender_indptr = _group_by_race(state, senders, len(races))
    state.competitors, state.competitor_indptr = _group_by_race(state, competitors, len(races))
    # The timer of a race's first sender begins its trials.
    first_senders = state.senders[state.sender_indptr[:-1]]
    state.timer_time[get_main_timer(first_senders)] = 0.0


def _check_inhibition_within_races(state: State, network: Network) -> None:
    edges = np.column_stack([state.source, state.target])[is_inhibitory(state)]
    for neurons in map(sorted, nx.connected_components(nx.Graph(edges.tolist()))):
        if len(set(state.race[neurons]) - {NONE}) > 1:
            raise InputError(f"{network.format_node(neurons[0])} inhibits across two Trials")


def _group_by_race(state: State, neurons: Array, race_count: int) -> tuple[Array, Array]:
    """Return `neurons` sorted by race, and the offset of each race among them."""
    races = state.race[neurons]
    sorted_neurons = neurons[np.argsort(races, kind="stable")]
    return sorted_neurons, counts_to_offsets(np.bincount(races, minlength=race_count))


def lay_out_trials(state: State, network: Network, senders: Array, races: list[Trials]) -> None:
    """Concatenate the samples, orders and labels of `races`, and encode their periods."""
    samples = [_get_sent_samples(trials) for trials in races]
    labels = [np.empty(0) if trials.labels is None else trials.labels for trials in races]
    orders = [trials.order for trials in races]
    state.samples, state.sample_indptr = concatenate_with_offsets(list(map(np.ravel, samples)))
    state.feature_count = np.array([matrix.shape[1] for matrix in samples])
    state.trial_rows, state.trial_indptr = concatenate_with_offsets(orders)
    state.labels, state.label_indptr = concatenate_with_offsets(labels)
    for race, trials in enumerate(races):
        if trials.period is not None:
            family, a, b = encode_distribution(trials.period)
            state.period_family[race] = family
            state.period_a[race] = a
            state.period_b[race] = b
        if isinstance(trials, LiveTrials):
            _lay_out_live_race(state, network, race, trials, senders[state.race[senders] == race])


def _lay_out_live_race(
    state: State, network: Network, race: int, trials: LiveTrials, inputs: Array
) -> None:
    state.is_live[race] = 1
    if trials.period is None:  # the arrival of values begins a trial
        state.required_fresh_count[race] = trials.needs
        state.wakes_on_arrival[inputs] = 1
        state.timer_rank[get_main_timer(inputs)] = LAST_RANK  # as `schedule_trial` sets it
    network.check_nodes(
        state.value_stop[inputs] == state.in_indptr[inputs],
        "is an input of LiveTrials, but no edge feeds it",
        inputs,
    )


def _get_sent_samples(trials: Trials) -> Array:
    """Return the samples of `trials` after its signal function, if it has one."""
    if trials.signal is None:
        return trials.samples
    return check_finite_array("signal(samples)", trials.signal(trials.samples), 2)


def concatenate_with_offsets(arrays: list[Array]) -> tuple[Array, Array]:
    """Return the concatenation of `arrays`, and the offset of each. A single one is not copied."""
    concatenation = arrays[0] if len(arrays) == 1 else np.concatenate([[], *arrays])
    return concatenation, counts_to_offsets([len(array) for array in arrays])
