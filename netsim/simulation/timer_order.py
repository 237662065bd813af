"""Rank the timers of spiking neurons, so that a spike without delay arrives before they expire."""

import numpy as np

from netsim.arrays import Array
from netsim.descriptions.distributions import FIXED
from netsim.engines.base import Engine
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.model.timers import TIMERS_PER_NEURON

MAX_DEPTH = 32  # bounds the search in a cycle
ALL_SYNAPSES = slice(None)


def has_zero_delay(state: State, synapses: Array | slice) -> Array:
    """Return a mask of the `synapses` whose link has a fixed delay of 0."""
    return (state.delay_family[synapses] == FIXED) & (state.delay_a[synapses] == 0)


def joins_spiking_neurons(state: State, synapses: Array | slice) -> Array:
    """Return a mask of the `synapses` that go from one spiking neuron to another."""
    sources = state.source[synapses]
    targets = state.target[synapses]
    return ((state.spiking[sources] & state.spiking[targets]) != 0) & (sources != targets)


def compute_depths(state: State) -> Array:
    """Return, for each neuron, the length of the longest chain of zero-delay spikes into it."""
    is_in_chain = has_zero_delay(state, ALL_SYNAPSES)
    is_in_chain &= (state.weight != 0) | (state.law != NONE)
    is_in_chain &= joins_spiking_neurons(state, ALL_SYNAPSES)
    sources = state.source[is_in_chain]
    targets = state.target[is_in_chain]
    depths = np.zeros(len(state.kind))
    for _ in range(MAX_DEPTH):
        if (depths[targets] > depths[sources]).all():
            break
        np.maximum.at(depths, targets, depths[sources] + 1)
    return depths


def update_timer_order(engine: Engine) -> None:
    """Recompute the timers' ranks, after a delay or a fixed weight has changed."""
    with engine.deoptimized_state() as state:
        depths = compute_depths(state)
        if (depths != state.timer_depth).any():
            signals = engine.get_in_flight_signals()
            engine.clear_events()
            state.timer_rank += np.repeat(depths - state.timer_depth, TIMERS_PER_NEURON)
            state.timer_depth = depths
            engine.load_events(signals)
