"""Lay out the times and values that `Replay` neurons send."""

import numpy as np

from netsim.arrays import Array, counts_to_offsets
from netsim.descriptions.distributions import FIXED
from netsim.descriptions.spiking import LIF
from netsim.model.enums import NeuronKind
from netsim.model.state import State
from netsim.model.timers import get_main_timer
from netsim.simulation.layout.given_times import correct_times
from netsim.simulation.layout.network import Network


def lay_out_replays(state: State, network: Network) -> None:
    """Concatenate the sequences of all replays, and set each one's timer to its first time."""
    neurons = np.flatnonzero(state.kind == NeuronKind.REPLAY)
    replays = [network.neurons[neuron] for neuron in neurons.tolist()]
    event_counts = np.zeros(len(state.kind), np.int64)
    event_counts[neurons] = [len(replay.times) for replay in replays]
    state.replay_indptr = counts_to_offsets(event_counts)
    times = np.concatenate([[], *(replay.times for replay in replays)])
    state.replay_time = correct_times(times, _collect_fixed_durations(state, network))
    for train in np.split(state.replay_time, state.replay_indptr[neurons[1:]]):
        np.maximum.accumulate(train, out=train)  # a correction must not reorder close times
    state.replay_value = np.concatenate([[], *(replay.values for replay in replays)])
    senders = np.flatnonzero(event_counts)
    state.timer_time[get_main_timer(senders)] = state.replay_time[state.replay_indptr[senders]]


def _collect_fixed_durations(state: State, network: Network) -> Array:
    """Return the fixed link delays, bus service times and refractory times."""
    delays = state.delay_a[state.delay_family == FIXED]
    refractory_times = [neuron.refractory for neuron in network.neurons if isinstance(neuron, LIF)]
    return np.concatenate([delays, state.bus_service_time, refractory_times])
