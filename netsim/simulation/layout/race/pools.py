"""Partition each race's competitors into pools, which are scored separately."""

import networkx as nx
import numpy as np

from netsim.arrays import Array, counts_to_offsets
from netsim.model.enums import NeuronKind
from netsim.model.race.statistics import MARGIN_SAMPLE_COUNT
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.simulation.layout.network import Network
from netsim.simulation.layout.race.edges import is_inhibitory


def lay_out_pools(state: State, network: Network) -> None:
    """Sort `state.competitors` by pool, and allocate each pool's scores."""
    competitors = network.competitors
    is_active = is_inhibitory(state) & (state.weight != 0)
    inhibitory_edges = np.column_stack([state.source[is_active], state.target[is_active]])
    pools = _find_pools(state, competitors, inhibitory_edges)
    state.pool[competitors] = pools
    state.competitors = competitors[np.argsort(pools, kind="stable")]
    state.pool_indptr = counts_to_offsets(np.bincount(pools))
    pool_races = get_pool_races(state)
    state.score_indptr = counts_to_offsets(np.diff(state.trial_indptr)[pool_races])
    score_count = state.score_indptr[-1]
    state.first_spike = np.full(score_count, NONE, state.first_spike.dtype)
    state.spike_count = np.zeros(score_count, state.spike_count.dtype)
    state.wrong_winner = np.zeros(score_count, state.wrong_winner.dtype)
    state.latency = np.full(score_count, np.nan)
    state.winner_margin = np.full(len(pool_races) * MARGIN_SAMPLE_COUNT, np.nan)


def get_pool_races(state: State) -> Array:
    """Return the race of each pool."""
    return state.race[state.competitors[state.pool_indptr[:-1]]]


def _find_pools(state: State, competitors: Array, inhibitory_edges: Array) -> Array:
    """Return the pool of each of `competitors`. The pools are numbered race by race."""
    neuron_count = len(state.kind)
    interneuron_count = np.count_nonzero(state.kind == NeuronKind.INTERNEURON)
    connected_count = np.count_nonzero(np.bincount(inhibitory_edges.ravel()))
    if interneuron_count == 1 and connected_count > len(competitors):  # the usual case
        circuits = np.zeros(neuron_count, int)
    else:
        circuits = _find_circuits(state, competitors, inhibitory_edges)
    sort_keys = (state.race * neuron_count + circuits)[competitors]
    return np.unique(sort_keys, return_inverse=True)[1]


def _find_circuits(state: State, competitors: Array, inhibitory_edges: Array) -> Array:
    """Return, for each neuron, the first competitor of its circuit, or 0 if its race is one pool.

    A race is one pool unless it consists of circuits that each select a winner: two or more
    competitors with an interneuron, or with edges between all of them. Sparse inhibition, which
    leaves several winners, is thus still scored as a whole.
    """
    circuits = np.zeros(len(state.kind), int)
    is_race_split = np.ones(len(state.kind), bool)
    sources, targets = inhibitory_edges.T
    graph = nx.Graph(inhibitory_edges[sources != targets].tolist())
    graph.add_nodes_from(competitors.tolist())
    for neurons in map(sorted, nx.connected_components(graph)):
        members = [neuron for neuron in neurons if state.kind[neuron] == NeuronKind.COMPETITOR]
        has_interneuron = len(members) < len(neurons)
        is_complete = all(graph.degree[neuron] == len(neurons) - 1 for neuron in neurons)
        circuits[members] = members[:1]
        is_race_split[state.race[members]] &= len(members) > 1 and (is_complete or has_interneuron)
    return circuits * is_race_split[state.race]
