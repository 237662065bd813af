"""The attributes that the parts of `Simulation` share."""

import simpy

from netsim.descriptions.race import Trials
from netsim.engines.base import Engine
from netsim.simulation.layout.initial_state import Layout
from netsim.simulation.layout.network import Network


class SimulationBase:
    """The base of the classes that each contribute one group of methods to `Simulation`."""

    env: simpy.Environment
    _engine: Engine
    _layout: Layout
    _network: Network
    _races: list[Trials]

    @property
    def now(self) -> float:
        """The current simulation time."""
        return float(self.env.now)
