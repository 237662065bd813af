"""The methods of `Simulation` that read its current state."""

import functools
from collections.abc import Hashable, Iterable

import networkx as nx
import numpy as np

from netsim.arrays import Array
from netsim.descriptions.race import Trials
from netsim.errors import InputError
from netsim.model.enums import Command
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.simulation.base import SimulationBase
from netsim.simulation.input_tracking import find_noise_trackers
from netsim.simulation.layout.network import Edge, Network
from netsim.simulation.named_state import find_slots
from netsim.simulation.race_result import RaceResult
from netsim.simulation.race_statistics import RaceStatistics
from netsim.simulation.snapshot import build_snapshot


class StateQueries(SimulationBase):
    """Read weights, signals, activations and race results, between runs or from a process."""

    def weights(self, edges: Iterable[Edge] | None = None) -> Array:
        """Return the current weights.

        Reading a noisy weight is an integration step of its synapse: if the run continues, it
        takes another sample path with the same distribution. Reading any other weight changes
        nothing.

        Parameters
        ----------
        edges : iterable of tuple, optional
            Each is (source, target), or (source, target, key) in a MultiDiGraph. By default all,
            in the order of the graph's edges.

        Returns
        -------
        ndarray of shape (edges,)
        """
        state = self._engine.state
        synapses = self._network.find_edges(edges)
        if state.in_race.all() and not state.has_continuous_weights.any():  # nothing to integrate
            self._engine.synchronize()
            return state.weight[synapses]
        if edges is None:  # reading in memory order is faster
            return self._engine.execute(Command.READ_WEIGHT, np.arange(len(synapses)))[synapses]
        return self._engine.execute(Command.READ_WEIGHT, synapses)

    def signals(self, nodes: Iterable[Hashable] | None = None) -> Array:
        """Return the current signals of neurons.

        A neuron that tracks a noisy weight first sums its input, which is a step as in `weights`.

        Parameters
        ----------
        nodes : iterable, optional
            By default all, in the order of the graph's nodes.

        Returns
        -------
        ndarray of shape (nodes,)
        """
        state = self._engine.state
        neurons = self._network.find_nodes(self._network.node_data if nodes is None else nodes)
        if state.tracks_input[neurons].any():
            trackers = np.intersect1d(neurons, np.array(self._find_noise_trackers(), int))
            relays_input = (state.has_react_hook[trackers] != 0) & (state.spiking[trackers] == 0)
            self._engine.execute(Command.NOTIFY_INPUT_CHANGE, trackers[relays_input])
        self._engine.synchronize()
        return state.signal[neurons]

    def _find_noise_trackers(self) -> list[int]:
        return find_noise_trackers(self._engine.state)

    def activations(self, nodes: Iterable[Hashable] | None = None) -> Array:
        """Return the current activations of neurons. That of a `LIF` is its potential.

        Reading a noisy activation is a step, as in `weights`.

        Parameters
        ----------
        nodes : iterable, optional
            By default all that have an activation, in the order of the graph's nodes.

        Returns
        -------
        ndarray of shape (nodes,)
        """
        neurons = find_neurons_with_activation(self._engine.state, self._network, nodes)
        return self._engine.execute(Command.READ_ACTIVATION, neurons)

    def law_state(self, name: str, edges: Iterable[Edge] | None = None) -> Array:
        """Return a state variable of the edges' laws, as of each edge's last event.

        Parameters
        ----------
        name : str
            One of the names in the law's `state`.
        edges : iterable of tuple, optional
            By default all, in the order of the graph's edges. Each must have that variable.

        Returns
        -------
        ndarray of shape (edges,)
        """
        state = self._engine.state
        synapses = self._network.find_edges(edges)
        self._engine.synchronize()
        slots = find_slots(state, name, state.law[synapses])
        reason = f"it has no law with the state variable {name!r}"
        self._network.check_edges(slots == NONE, reason, synapses)
        return state.law_state[synapses * state.law_slot_count + slots]

    @property
    def graph(self) -> nx.DiGraph:
        """A new graph with the current state, which is read as `weights` and `signals` read it.

        - Edges gain `weight` and `held`, and nodes gain `signal`.
        - A neuron with an activation gains `activation`, with any `current` and the time left to
          `rest`.
        - The state variables of neurons become `neuron_<name>`, and those of laws `law_<name>`.
        - A competitor gains `wins` and any `covariance`. If its law uses them, it also gains
          `neuron_memory` and `neuron_updates`.

        A simulation of this graph starts from all of these except `wins`.
        """
        engine = self._engine
        self.signals()  # updates the signals of neurons that track noisy weights
        weights = self.weights()
        neurons = np.flatnonzero(engine.state.has_activation_dynamics)
        activations = np.zeros(len(self._network.nodes))
        activations[neurons] = engine.execute(Command.READ_ACTIVATION, neurons)
        with engine.deoptimized_state():
            return build_snapshot(engine.state, self._network, weights, activations, self.now)

    def race(self, trials: Trials | None = None) -> RaceResult:
        """Return the statistics of a race's trials so far.

        Parameters
        ----------
        trials : Trials, optional
            Selects the race. It is required if the graph has several.

        Returns
        -------
        RaceResult
        """
        self._engine.synchronize()
        race = self._find_race(trials)
        return self._race_statistics[race].compute_result(self._engine.state, self._races[race])

    def first_spikes(self, trials: Trials | None = None) -> Array:
        """Return ``race(trials).first``, without computing the other statistics.

        Parameters
        ----------
        trials : Trials, optional
            Selects the race. It is required if the graph has several.

        Returns
        -------
        ndarray of shape (trials,), or (pools, trials) if the race has several pools
            For each trial so far, the index of the competitor that fired first, or -1.
        """
        self._engine.synchronize()
        return self._race_statistics[self._find_race(trials)].get_first_spikes(self._engine.state)

    @functools.cached_property
    def _race_statistics(self) -> list[RaceStatistics]:
        return [RaceStatistics(self._layout, race) for race in range(len(self._races))]

    def _find_race(self, trials: Trials | None) -> int:
        if not self._races:
            raise InputError("the graph has no race: none of its neurons is an Input")
        if trials is None and len(self._races) == 1:
            return 0
        if not isinstance(trials, Trials) or trials not in self._races:
            raise InputError(f"`trials` must be the Trials of a race, one of {self._races}")
        return self._races.index(trials)


def find_neurons_with_activation(
    state: State, network: Network, nodes: Iterable[Hashable] | None
) -> Array:
    """Return the indices of `nodes`, by default of all with an activation, in the graph's order."""
    has_activation = state.has_activation_dynamics != 0
    if nodes is None:
        nodes = [node for node in network.node_data if has_activation[network.node_indices[node]]]
    return network.find_eligible_nodes(nodes, has_activation, "has no activation")
