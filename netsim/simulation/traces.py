"""Weights or activations on a grid of times. A trace is up to date whenever it is read."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from netsim.arrays import Array, concatenate_ranges
from netsim.engines.base import Engine
from netsim.model.enums import AgentType, Command
from netsim.model.schema import NONE
from netsim.simulation.layout.network import Edge, Network

if TYPE_CHECKING:
    import pandas as pd


class Trace:
    """Samples at regular times, from the start of the recording up to and including now.

    `Simulation.record`, `record_activations` and `record_inputs` create it. A sample at the time
    of a jump has the value before the jump. A pickled or copied trace holds the samples that had
    been recorded by then.
    """

    def __init__(
        self, engine: Engine, network: Network, agent_type: AgentType, agents: Array, every: float
    ) -> None:
        self._engine = engine
        self._network = network
        self._is_neuron_trace = agent_type == AgentType.NEURON
        # An agent that is listed twice is sampled once.
        self._agents, self._columns = np.unique(agents, return_inverse=True)
        self._detached_data: dict[str, Any] = {}  # in a copy, which has no engine
        with engine.deoptimized_state():
            self._sampling = engine.trace_buffers.add_trace(
                self._agents, engine.now, every, self._is_neuron_trace
            )
            engine.bind_arrays()

    @property
    def edges(self) -> list[Edge]:
        """The edge of each column of a trace of weights. Empty for other traces."""
        return [] if self._is_neuron_trace else self._get_column_names()

    @property
    def nodes(self) -> list[Hashable]:
        """The node of each column of a trace of activations. Empty for a trace of weights."""
        return self._get_column_names() if self._is_neuron_trace else []

    def _get_column_names(self) -> list[Any]:
        if self._detached_data:
            return self._detached_data["names"]
        agents = self._agents[self._columns].tolist()
        if self._is_neuron_trace:
            return [self._network.nodes[neuron] for neuron in agents]
        return [self._network.get_edge(synapse) for synapse in agents]

    @property
    def times(self) -> Array:
        """The sampling times, of shape (samples,)."""
        if self._detached_data:
            return self._detached_data["times"]
        engine = self._engine
        end_time = (
            min(engine.view.now, engine.trace_buffers.horizon) if engine.failure else engine.now
        )
        times = self._sampling.get_times(np.arange(int(self._sampling.count_rows_until(end_time))))
        return times[times <= end_time]

    @property
    def values(self) -> Array:
        """The samples, of shape (samples, columns).

        As with `Simulation.weights`, reading them is a step for whatever is noisy. After an error
        in mid-run, the samples past an agent's last step are NaN.
        """
        if self._detached_data:
            return self._detached_data["values"]
        times = self.times
        if self._engine.failure:
            values = self._get_samples(len(times))
            values[times[:, None] > self._get_last_step_times()[self._columns]] = np.nan
            return values
        if self._is_neuron_trace:
            return self._read_activation_samples(len(times))
        self._engine.execute(Command.READ_WEIGHT, self._agents)
        return self._get_samples(len(times))

    def _read_activation_samples(self, sample_count: int) -> Array:
        """Return the samples, including those since each neuron's last step.

        Those are provisional, and are undone afterwards, because the next step writes them.
        """
        engine = self._engine
        engine.execute(Command.READ_ACTIVATION, self._agents)
        with engine.interrupts:
            samples = engine.trace_buffers.get_samples(self._sampling)[:sample_count]
            committed_samples = samples.copy()
            engine.view.provisional_trace = self._sampling.index
            engine.execute(Command.READ_ACTIVATION, self._agents)
            values = self._get_samples(sample_count)
            samples[:] = committed_samples
            engine.view.provisional_trace = NONE
        return values

    def _get_samples(self, sample_count: int) -> Array:
        return self._engine.trace_buffers.get_samples(self._sampling)[:sample_count, self._columns]

    def _get_last_step_times(self) -> Array:
        """Return, for each agent, the time up to which its samples are complete."""
        state = self._engine.state
        if not self._is_neuron_trace:
            return state.weight_time[self._agents]
        neurons = self._agents
        step_times = state.activation_time[neurons]
        synapse_counts = np.diff(state.in_indptr)[neurons]
        synapses = concatenate_ranges(state.in_indptr[neurons], synapse_counts)
        columns = np.repeat(np.arange(len(neurons)), synapse_counts)
        np.minimum.at(step_times, columns, state.weight_time[synapses])
        return step_times

    def to_frame(self) -> pd.DataFrame:
        """Return a DataFrame with a row for each time, and a column for each edge or node."""
        import pandas as pd

        columns = pd.Index(self._get_column_names(), tupleize_cols=False)
        return pd.DataFrame(self.values, pd.Index(self.times, name="time"), columns)

    def __getstate__(self) -> dict[str, Any]:
        data = {"names": self._get_column_names(), "values": self.values, "times": self.times}
        return {"_detached_data": data, "_is_neuron_trace": self._is_neuron_trace}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_kept" in state:  # pickled by release 0.2.0
            state["_detached_data"] = state.pop("_kept")
            state["_is_neuron_trace"] = state.pop("_of_neurons")
        vars(self).update(state)
