"""Convert between a state and a checkpoint's arrays, each of which is named "table.column"."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from netsim.arrays import Array, concatenate_ranges
from netsim.descriptions.hooks import get_state_names
from netsim.engines.base import SIGNAL_DTYPE, Engine, count_pending_events
from netsim.model.enums import NeuronKind
from netsim.model.race.inhibition import record_inhibitory_spike
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.model.topology import Signal
from netsim.simulation.checkpoint.validity import check_checkpoint
from netsim.simulation.named_state import find_slots

SIGNAL_COLUMNS = SIGNAL_DTYPE.names or ()
STORED_SPIKE_ROW = np.dtype(
    [("competitor", int), ("trial", int), ("origin", int), ("distance", float), ("count", int)]
)
# The variables that a checkpoint restores although they have no `checkpoint_name`.
RECONSTRUCTED_VARIABLES = {
    "law_state",
    "neuron_state",
    "delay_table",
    "samples",
    "plastic_synapse_count",
    "pending_event_count",
    "active_pulse_count",
    "received_spike_count",
    "inhibition_trial",
    "stored_spike_count",
    "stored_spike_origin",
    "stored_spike_distance",
}


class _DeclaredColumn(NamedTuple):
    """The column of a state variable that a law or a neuron declares."""

    name: str
    row_count: int
    agents: Array
    """The rows of the agents that have this variable."""
    storage: Array
    storage_indices: Array
    """The index in `storage` of the value of each of `agents`."""


def export_tables(state: State, scalars: Any, signals: Array) -> dict[str, Array]:
    """Return the tables for `state` and its `signals` in flight.

    `scalars` is the object that has the current values of the state's scalar variables.
    """
    tables: dict[str, Array] = {}
    for name, variable in state.variables.items():
        if variable.checkpoint_name:
            owner = scalars if variable.dimension is None else state
            tables[variable.checkpoint_name] = np.asarray(getattr(owner, name), variable.dtype)
    for column in _iter_declared_columns(state):
        values = np.zeros(column.row_count)
        values[column.agents] = column.storage[column.storage_indices]
        tables[column.name] = values
    tables["delay_table.entry"] = state.delay_table
    tables |= {f"signals.{name}": signals[name] for name in SIGNAL_COLUMNS}
    tables["samples.value"] = state.samples[_get_live_sample_indices(state)]
    return tables | export_stored_spikes(
        stored_counts=state.stored_spike_count,
        received_counts=state.received_spike_count,
        trials=state.inhibition_trial,
        origins=state.stored_spike_origin,
        distances=state.stored_spike_distance,
    )


def export_stored_spikes(
    *, stored_counts: Array, received_counts: Array, trials: Array, origins: Array, distances: Array
) -> dict[str, Array]:
    """Return the table "heard", with a row for each inhibitory spike that a competitor stores.

    `stored_counts`, `received_counts` and `trials` have an entry for each neuron. `origins` and
    `distances` have a block of equal size for each.
    """
    neurons = np.arange(len(stored_counts))
    block_size = len(origins) // max(len(neurons), 1)
    competitors = np.repeat(neurons, stored_counts)
    slots = concatenate_ranges(neurons * block_size, stored_counts)
    return {
        "heard.competitor": competitors,
        "heard.trial": trials[competitors],
        "heard.origin": origins[slots],
        "heard.distance": distances[slots],
        "heard.count": received_counts[competitors],
    }


def _get_live_sample_indices(state: State) -> Array:
    """Return the indices in `state.samples` that belong to `LiveTrials`."""
    races = np.flatnonzero(state.is_live)
    return concatenate_ranges(state.sample_indptr[races], np.diff(state.sample_indptr)[races])


def _iter_declared_columns(state: State) -> Iterator[_DeclaredColumn]:
    names = dict.fromkeys(
        name for component in state.components for name in get_state_names(component)
    )
    neuron_components = np.where(state.in_race, NONE, state.component)
    for table, storage, component_indices, slot_count in (
        ("law_state", state.law_state, state.law, state.law_slot_count),
        ("neuron_state", state.neuron_state, neuron_components, state.neuron_slot_count),
    ):
        for name in names:
            slots = find_slots(state, name, component_indices)
            agents = np.flatnonzero(slots != NONE)
            if len(agents):
                yield _DeclaredColumn(
                    name=f"{table}.{name}",
                    row_count=len(component_indices),
                    agents=agents,
                    storage=storage,
                    storage_indices=agents * slot_count + slots[agents],
                )


class Checkpoint:
    """A validated state and its signals in flight. Invalid tables raise `ValueError`.

    Parameters
    ----------
    time : float
        The simulation time at which it was saved.
    tables : dict
        Its arrays, in the current format.
    initial_state : State
        The initial state of the same graph, which gives the expected shapes.
    after_load : callable, optional
        Is called with the engine at the end of `load_into`.
    """

    def __init__(
        self,
        time: float,
        tables: dict[str, Array],
        initial_state: State,
        after_load: Callable[[Engine], None] | None = None,
    ) -> None:
        self.time = time
        self._after_load = after_load
        self._state = initial_state.copy()
        _import_variables(self._state, tables)
        self._signals = _read_rows(tables, "signals", SIGNAL_DTYPE)
        stored_spikes = _read_rows(tables, "heard", STORED_SPIKE_ROW)
        check_checkpoint(self._state, time, self._signals, stored_spikes)
        _reconstruct_variables(self._state, self._signals, stored_spikes)

    def load_into(self, engine: Engine) -> None:
        """Replace the state of `engine`, whose queue must be empty, and schedule its events."""
        for name, variable in self._state.variables.items():
            if variable.checkpoint_name or name in RECONSTRUCTED_VARIABLES:
                owner = engine.view if variable.dimension is None else engine.state
                setattr(owner, name, getattr(self._state, name))
        engine.load_events(self._signals)
        if self._after_load:
            self._after_load(engine)


def _import_variables(state: State, tables: dict[str, Array]) -> None:
    """Overwrite the variables of `state` with those that `tables` stores directly."""
    for name, variable in state.variables.items():
        if variable.checkpoint_name:
            template = np.asarray(getattr(state, name))
            values = _read_column(tables, variable.checkpoint_name, template)
            setattr(state, name, values.item() if variable.dimension is None else values)
    for column in _iter_declared_columns(state):
        values = _read_column(tables, column.name, np.zeros(column.row_count))
        column.storage[column.storage_indices] = values[column.agents]
    live_indices = _get_live_sample_indices(state)
    if len(live_indices):
        live_samples = _read_column(tables, "samples.value", state.samples[live_indices])
        state.samples = state.samples.copy()
        state.samples[live_indices] = live_samples
    state.delay_table = tables["delay_table.entry"].astype(float, casting="same_kind").ravel()


def _reconstruct_variables(state: State, signals: Array, stored_spikes: Array) -> None:
    """Compute the variables that follow from the others, and from `signals` and `stored_spikes`."""
    for competitor, trial, origin, distance, received_count in stored_spikes.tolist():
        record_inhibitory_spike(state, competitor, Signal(NONE, distance, trial, origin))
        state.received_spike_count[competitor] = received_count
    if len(state.plastic_synapse_count):
        is_learner = (state.kind == NeuronKind.COMPETITOR) & (state.component != NONE)
        unfrozen_counts = np.bincount(state.target[state.frozen == 0], minlength=len(is_learner))
        state.plastic_synapse_count = unfrozen_counts * is_learner
    count_pending_events(state, signals)
    state.active_pulse_count = int(np.sum(signals["origin"] == NONE))


def _read_column(tables: dict[str, Array], name: str, template: Array) -> Array:
    """Return a copy of the column `name` with the dtype of `template`, whose shape it must have."""
    if tables[name].shape != template.shape:
        raise ValueError(f"{name} has shape {tables[name].shape}, not {template.shape}")
    return tables[name].astype(template.dtype, casting="same_kind")


def _read_rows(tables: dict[str, Array], table: str, dtype: np.dtype[np.void]) -> Array:
    """Return the columns of `table` as a structured array of `dtype`."""
    names = dtype.names or ()
    rows = np.empty(len(tables[f"{table}.{names[0]}"]), dtype)
    for name in names:
        rows[name] = _read_column(tables, f"{table}.{name}", rows[name])
    return rows
