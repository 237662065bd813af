"""Recorded events. A recording is up to date whenever it is read."""

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.engines.base import Engine
from netsim.engines.event_buffer import EVENT_DTYPE
from netsim.errors import InputError, SimulationError
from netsim.model.enums import EventType
from netsim.model.recording.event_log import EDGE_EVENT_NAMES, EVENT_NAMES
from netsim.model.schema import NONE
from netsim.simulation.layout.network import Edge, Network

if TYPE_CHECKING:
    import pandas as pd

MAX_EVENTS = 100_000_000
IS_EDGE_EVENT = np.isin(EVENT_NAMES, EDGE_EVENT_NAMES)  # by EventType

_RENAMED_SINCE_RELEASE_0_2 = {
    "_start": "_start_time",
    "_end": "_stop_time",
    "_is_wanted": "_is_selected",
    "_event": "_event_type",
    "_count": "_row_count",
}


class Event(NamedTuple):
    """One recorded event.

    Attributes
    ----------
    time : float
        The simulation time.
    kind : str
        On an edge: "sent", "lost", "delivered" or "dropped". At a node: "signal", "spike",
        "trial", "ramp", "inhibited" or "learned".
    where : hashable
        The edge or the node.
    value : float
        On an edge and for "signal", the signal's value. For a competitor's "spike", its distance.
        For "trial", the row of the sample. For "ramp", the level minus the distance. For
        "inhibited", the level that the ramp was heading for. For "learned", the gain.
    trial : int
        The index of the trial, or -1 outside a race.
    number : int
        How many signals the sender had sent before, or -1. It pairs a "sent" with its outcome.
    origin : hashable or None
        The competitor whose spike is on the edge, or whose spike has "inhibited" the node.
    """

    time: float
    kind: str
    where: Any
    value: float
    trial: int
    number: int
    origin: Any = None


class Events:
    """Recorded events in order: a sequence of `Event`, with some of their fields as columns.

    `Simulation.record_signals`, `record_spikes` and `log_events` create it. A pickled or copied
    one holds the events that had been recorded by then.
    """

    def __init__(
        self,
        engine: Engine,
        network: Network,
        event_type: EventType | None = None,
        neurons: Array | None = None,
    ) -> None:
        self._engine: Any = engine  # None in a copy, as is `_network`
        self._network = network
        self._event_type = event_type  # None: all types
        self._nodes = network.nodes
        self._edges: dict[int, Edge] = {}  # by synapse, for those that have been read
        self._start_time = engine.now
        self._stop_time: float | None = None
        self._is_selected = np.full(len(network.nodes), neurons is None)
        if neurons is not None:
            self._is_selected[neurons] = True
        self._buffer = np.empty(0, EVENT_DTYPE)
        self._row_count = 0
        with engine.deoptimized_state():
            engine.event_buffer.add_reader(self._append_rows)
            engine.bind_arrays()
            if event_type is None:
                engine.view.logs_all_events += 1
            else:
                engine.state.is_logged |= self._is_selected

    def _append_rows(self, rows: Array) -> None:
        if self._event_type is not None:
            rows = rows[rows["event"] == self._event_type]
            rows = rows[self._is_selected[rows["agent"]]]
        old_count = self._row_count
        new_count = old_count + len(rows)
        if new_count > len(self._buffer):  # geometric growth keeps the total time linear
            buffer = np.empty(new_count + new_count // 2, EVENT_DTYPE)
            buffer[:old_count] = self._buffer[:old_count]
            self._buffer = buffer
        self._buffer[old_count:new_count] = rows
        self._row_count = new_count
        if new_count > MAX_EVENTS:
            self._engine.failure = (
                f"over {MAX_EVENTS:,} events were recorded. Record fewer nodes, or call drain()"
            )
            raise SimulationError(self._engine.failure)

    def stop(self) -> None:
        """Stop recording. The events so far stay readable."""
        engine = self._engine
        if engine and self._append_rows in engine.event_buffer.readers:
            with engine.deoptimized_state():
                engine.event_buffer.readers.remove(self._append_rows)
                if self._event_type is None:
                    engine.view.logs_all_events -= 1
            self._stop_time = engine.now

    def drain(self) -> list[Event]:
        """Return the events so far and discard them, so that memory use stays bounded."""
        events = list(self)
        self._buffer = np.empty(0, EVENT_DTYPE)
        self._row_count = 0
        self._start_time = self._get_end_time()
        return events

    def _get_end_time(self) -> float:
        return self._engine.now if self._stop_time is None else self._stop_time

    def _read_rows(self) -> Array:
        """Flush the engine's buffer, and return all rows."""
        if self._engine:
            if not self._engine.failure:  # the events before a failure stay readable
                self._engine.synchronize()
            self._engine.flush_events()
        return self._buffer[: self._row_count]

    def __len__(self) -> int:
        return len(self._read_rows())

    def __iter__(self) -> Iterator[Event]:
        return map(self._decode_row, self._read_rows().tolist())

    def __getitem__(self, index: int | slice) -> Any:
        selection = self._read_rows()[index].tolist()
        if isinstance(index, slice):
            return [self._decode_row(row) for row in selection]
        return self._decode_row(selection)

    def __repr__(self) -> str:
        return f"<{len(self):,} recorded events>"

    def _decode_row(self, row: tuple[Any, ...]) -> Event:
        time, event_type, agent, value, trial, signal_number, origin = row
        where = self._get_edge(agent) if IS_EDGE_EVENT[event_type] else self._nodes[agent]
        origin_node = None if origin == NONE else self._nodes[origin]
        return Event(time, EVENT_NAMES[event_type], where, value, trial, signal_number, origin_node)

    def _get_edge(self, synapse: int) -> Edge:
        if synapse not in self._edges:
            self._edges[synapse] = self._network.get_edge(synapse)
        return self._edges[synapse]

    @property
    def times(self) -> Array:
        """The time of each event."""
        return self._read_rows()["time"].copy()

    @property
    def values(self) -> Array:
        """The value of each event, as `Event` defines it."""
        return self._read_rows()["value"].copy()

    @property
    def trials(self) -> Array:
        """The trial of each event, or -1 outside a race."""
        return self._read_rows()["trial"].copy()

    @property
    def where(self) -> list[Any]:
        """The edge or node of each event."""
        rows = self._read_rows()
        agents = zip(rows["agent"].tolist(), IS_EDGE_EVENT[rows["event"]].tolist(), strict=True)
        return [
            self._get_edge(agent) if is_synapse else self._nodes[agent]
            for agent, is_synapse in agents
        ]

    def of(self, node: Hashable) -> tuple[Array, Array]:
        """Return the times and values of the events at one node.

        Parameters
        ----------
        node : hashable
            A node of the graph.

        Returns
        -------
        times, values : ndarray of shape (events,)
        """
        rows = self._read_rows()
        neuron = self._network.find_nodes([node]) if self._engine else self._nodes.index(node)
        rows = rows[~IS_EDGE_EVENT[rows["event"]] & (rows["agent"] == neuron)]
        return rows["time"].copy(), rows["value"].copy()

    def to_frame(self) -> pd.DataFrame:
        """Return a DataFrame with a row for each event, and a column for each field of `Event`."""
        import pandas as pd

        rows = self._read_rows()
        origins = rows["origin"].tolist()
        return pd.DataFrame(
            {
                "time": rows["time"],
                "kind": pd.Categorical.from_codes(rows["event"], EVENT_NAMES),
                "where": self.where,
                "value": rows["value"],
                "trial": rows["trial"],
                "number": rows["number"],
                "origin": [None if origin == NONE else self._nodes[origin] for origin in origins],
            }
        )

    def trains(self) -> dict[Hashable, Array]:
        """Return the event times of each recorded node, including those with no event."""
        rows = self._read_rows()
        rows = rows[~IS_EDGE_EVENT[rows["event"]]]
        counts = np.bincount(rows["agent"], minlength=len(self._nodes))
        times = np.split(rows["time"][np.argsort(rows["agent"], kind="stable")], counts.cumsum())
        neurons = np.flatnonzero(self._is_selected).tolist()
        return {self._nodes[neuron]: times[neuron] for neuron in neurons}

    def to_neo(self, units: str = "ms") -> list[Any]:
        """Convert the events of each recorded node to a Neo spike train.

        Parameters
        ----------
        units : str, default "ms"
            The physical unit of one unit of simulation time.

        Returns
        -------
        list of neo.SpikeTrain
            Each spans the recorded interval: from the start or the last `drain`, to now or to
            `stop`.
        """
        try:
            import neo
        except ImportError:
            raise InputError('to_neo needs Neo: install netsim with the extra "neo"') from None
        interval = {"t_start": self._start_time, "t_stop": self._get_end_time()}
        return [
            neo.SpikeTrain(times, units=units, name=str(node), **interval)
            for node, times in self.trains().items()
        ]

    def __getstate__(self) -> dict[str, Any]:
        _ = self.where  # fills `_edges`, which a copy needs in place of the network
        return vars(self) | {
            "_engine": None,
            "_network": None,
            "_buffer": self._read_rows(),
            "_stop_time": self._get_end_time(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_batches" in state:  # pickled by release 0.2.0
            state["_buffer"] = np.concatenate(state.pop("_batches"))
            for old_name, new_name in _RENAMED_SINCE_RELEASE_0_2.items():
                state[new_name] = state.pop(old_name)
        vars(self).update(state)
