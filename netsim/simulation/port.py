"""The interface between a user's SimPy generator and the network."""

from collections.abc import Generator, Hashable

import numpy as np
import simpy

from netsim.descriptions.checks import check_float
from netsim.engines.simpy_engine import SimPyEngine
from netsim.errors import InputError
from netsim.model.enums import Command
from netsim.simulation.layout.network import Network


def start_script(engine: SimPyEngine, network: Network, neuron: int) -> None:
    """Start the generator of the `Scripted` neuron with index `neuron` as a SimPy process."""
    generator = network.neurons[neuron].script(Port(engine, neuron, network.nodes[neuron]))
    if not isinstance(generator, Generator):
        raise InputError(
            f"{network.format_node(neuron)}: its script must be a generator and yield SimPy "
            "events, as in `yield port.env.timeout(1)`"
        )
    engine.env.process(generator)


class Port:
    """The argument of a `Scripted` neuron's generator, through which it receives and sends.

    The simulation creates it.

    Attributes
    ----------
    name : hashable
        The neuron's node.
    env : simpy.Environment
        The simulation's environment.
    random : numpy.random.Generator
        This neuron's random number generator, determined by the seed and `name`.
    """

    def __init__(self, engine: SimPyEngine, neuron: int, name: Hashable) -> None:
        self._engine = engine
        self._neuron = neuron
        self._arrival_event = engine.env.event()
        engine.on_arrival[neuron] = self._trigger_arrival_event
        self.name = name
        self.env = engine.env
        self.random = np.random.default_rng(int(engine.state.neuron_key[neuron]))

    @property
    def input(self) -> float:
        """The sum of weight * held signal over the neuron's synapses."""
        return float(self._engine.execute(Command.SUM_INPUTS, [self._neuron])[0])

    def spikes(self) -> float:
        """Return the sum of the weights of the spikes that have arrived since the last call."""
        state = self._engine.state
        total = float(state.pending_spike_sum[self._neuron])
        state.pending_spike_sum[self._neuron] = 0.0
        return total

    def arrival(self) -> simpy.Event:
        """Return an event that triggers at the next time at which a signal reaches the neuron."""
        return self._arrival_event

    def send(self, value: float) -> None:
        """Set the neuron's signal, and send it over its outgoing edges.

        Parameters
        ----------
        value : float
            The new signal. It must be finite.
        """
        value = check_float(f"the signal of {self.name!r}", value)
        self._engine.execute(Command.SEND, [self._neuron], value)

    def _trigger_arrival_event(self) -> None:
        event = self._arrival_event
        self._arrival_event = self.env.event()
        event.succeed()
