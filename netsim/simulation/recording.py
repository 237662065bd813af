"""The methods of `Simulation` that start a recording or wait for a spike."""

from collections.abc import Hashable, Iterable

import numpy as np
import simpy

from netsim.arrays import Array
from netsim.descriptions.checks import check_float
from netsim.engines.simpy_engine import SimPyEngine
from netsim.errors import InputError
from netsim.model.enums import AgentType, EventType, NeuronKind
from netsim.simulation.base import SimulationBase
from netsim.simulation.input_trace import InputTrace
from netsim.simulation.layout.network import Edge
from netsim.simulation.queries import find_neurons_with_activation
from netsim.simulation.recorders import Events
from netsim.simulation.traces import Trace


class RecordingMethods(SimulationBase):
    """Record from the current time on. Recording changes nothing in the run."""

    def record(self, edges: Iterable[Edge] | None = None, every: float = 1.0) -> Trace:
        """Sample weights from now on. Recording changes nothing in the run.

        Parameters
        ----------
        edges : iterable of tuple, optional
            By default all, in the order of the graph's edges.
        every : float, default 1.0
            The sampling interval, in units of time.

        Returns
        -------
        Trace
        """
        every = check_float("every", every, 0, above=True)
        synapses = self._network.find_edges(edges)
        return Trace(self._engine, self._network, AgentType.SYNAPSE, synapses, every)

    def record_activations(
        self, nodes: Iterable[Hashable] | None = None, every: float = 1.0
    ) -> Trace:
        """Sample activations from now on. That of a `LIF` is its potential.

        Parameters
        ----------
        nodes : iterable, optional
            By default all that have an activation, in the order of the graph's nodes.
        every : float, default 1.0
            The sampling interval, in units of time.

        Returns
        -------
        Trace
        """
        every = check_float("every", every, 0, above=True)
        neurons = find_neurons_with_activation(self._engine.state, self._network, nodes)
        return Trace(self._engine, self._network, AgentType.NEURON, neurons, every)

    def record_inputs(self, nodes: Iterable[Hashable] | None = None, every: float = 1.0) -> Trace:
        """Sample each neuron's sum of weight * held signal from now on.

        Unlike the values that a `Relay` sends, the samples do not depend on when it last summed.

        Parameters
        ----------
        nodes : iterable, optional
            By default all neurons that are neither sources, scripted nor part of a race.
        every : float, default 1.0
            The sampling interval, in units of time.

        Returns
        -------
        Trace
        """
        every = check_float("every", every, 0, above=True)
        is_ordinary = self._network.kind == NeuronKind.ORDINARY
        reason = "is a source, scripted or part of a race, so its input cannot be recorded"
        neurons = self._network.find_eligible_nodes(nodes, is_ordinary, reason)
        return InputTrace(self._engine, self._network, neurons, every)

    def record_signals(self, nodes: Iterable[Hashable] | None = None) -> Events:
        """Record each value that neurons send from now on.

        A noisy weight keeps changing between two values of a `Relay`: `record_inputs` samples that.

        Parameters
        ----------
        nodes : iterable, optional
            By default all that are not spiking neurons.

        Returns
        -------
        Events
        """
        reason = "sends spikes, not values: use record_spikes"
        neurons = self._network.find_eligible_nodes(nodes, ~self._network.spiking, reason)
        return Events(self._engine, self._network, EventType.SIGNAL, neurons)

    def record_spikes(self, nodes: Iterable[Hashable] | None = None) -> Events:
        """Record each spike from now on.

        Parameters
        ----------
        nodes : iterable, optional
            By default all spiking neurons and competitors.

        Returns
        -------
        Events
        """
        neurons = self._network.find_spiking_neurons(nodes)
        return Events(self._engine, self._network, EventType.SPIKE, neurons)

    def log_events(self) -> Events:
        """Record every event from now on. "fused" then takes no fast paths, and is slower.

        Returns
        -------
        Events
        """
        return Events(self._engine, self._network)

    def next_spike(self, nodes: Iterable[Hashable] | None = None) -> simpy.Event:
        """Return an event that triggers at the next spike. It needs ``engine="agents"``.

        Parameters
        ----------
        nodes : iterable, optional
            The neurons to wait for. By default all spiking neurons and competitors.

        Returns
        -------
        simpy.Event
            For a user-defined process to yield. Its value is the node that fired.
        """
        engine = self._engine
        event = self.env.event()
        neurons = self._network.find_spiking_neurons(nodes)
        if not isinstance(engine, SimPyEngine):
            raise InputError('next_spike needs engine="agents"')

        def trigger_on_spike(rows: Array) -> None:
            is_match = (rows["event"] == EventType.SPIKE) & np.isin(rows["agent"], neurons)
            if is_match.any():
                engine.event_buffer.readers.remove(trigger_on_spike)
                event.succeed(self._network.nodes[rows["agent"][is_match.argmax()]])

        engine.add_immediate_reader(trigger_on_spike, neurons)
        return event
