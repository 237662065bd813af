"""Read and write the internal state of devices, to carry it from one simulation to the next."""

from typing import NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.model.enums import Command
from netsim.simulation.simulation import Simulation


class DeviceContents(NamedTuple):
    """What devices hold besides the weights that a read gives. Each array has one entry each."""

    programmed: Array
    """The value of the last write, before drift."""
    age: Array
    """The time since the last write."""
    pending_update: Array
    """The sum of the updates that are still below `Device.min_update`."""


def get_device_contents(simulation: Simulation, edge_indices: Array) -> DeviceContents:
    """Return the contents of the devices of some edges, in the shape of `edge_indices`.

    `edge_indices` refers to the order of the graph's edges.
    """
    synapses = simulation._network.synapse_of_edge[edge_indices]
    with simulation._engine.deoptimized_state() as state:
        return DeviceContents(
            programmed=state.programmed[synapses],
            age=simulation.now - state.write_time[synapses],
            pending_update=state.pending_update[synapses],
        )


def set_device_contents(
    simulation: Simulation, edge_indices: Array, weights: Array, contents: DeviceContents
) -> None:
    """Set the `weights` and `contents` of devices in a `simulation` that has not run yet.

    Unlike `Simulation.set_weights`, this is not a write: it adds no noise and restarts no drift.
    """
    engine = simulation._engine
    synapses = simulation._network.synapse_of_edge[edge_indices]
    with engine.deoptimized_state() as state:
        state.weight[synapses] = weights
        state.programmed[synapses] = contents.programmed
        state.write_time[synapses] = simulation.now - contents.age
        state.pending_update[synapses] = contents.pending_update
        engine.execute(Command.NOTIFY_INPUT_CHANGE, np.unique(state.target[synapses]))
