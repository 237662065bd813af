"""Recognize the graph of a version 2 checkpoint, and add the columns that it lacks."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from netsim.arrays import Array, take_with_default
from netsim.descriptions.distributions import TABLED
from netsim.engines.base import SIGNAL_DTYPE
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.simulation.checkpoint.digests import compute_fingerprints
from netsim.simulation.checkpoint.tables import export_tables
from netsim.simulation.delay_table import get_entry_sizes
from netsim.simulation.layout.initial_state import Layout


def migrate_tables(old_tables: dict[str, Array], initial_state: State) -> dict[str, Array]:
    """Return the current format's tables. A new column keeps its value in `initial_state`."""
    state = initial_state
    tables = export_tables(state, state, np.empty(0, SIGNAL_DTYPE)) | old_tables
    if state.has_devices:
        # Version 2 stored only the drifted weight.
        drift_exponents = take_with_default(state.drift_exponent, state.device)
        ages = np.maximum(old_tables["synapses.stepped_at"] - old_tables["devices.written_at"], 0.0)
        programmed = old_tables["synapses.weight"] * (1 + ages) ** drift_exponents
        lows = take_with_default(state.device_low, state.device)
        highs = take_with_default(state.device_high, state.device)
        tables["devices.programmed"] = np.clip(programmed, lows, highs)
        tables["devices.drift_paused"] = old_tables["synapses.frozen"] * (state.law != NONE)
    return tables


def compute_saved_fingerprints(old_tables: Mapping[str, Array], layout: Layout) -> dict[str, str]:
    """Return the fingerprints of `layout`, with its delay table in the order of `old_tables`.

    Version 2 ordered that table by memory address, and interventions only appended to it.
    """
    state = layout.state.copy()
    saved_table = old_tables["delay_table.entry"][: len(state.delay_table)]
    saved_delays = old_tables["links.delay_a"]
    saved_offsets_by_entry = _index_entries(saved_table)
    synapses = np.flatnonzero(state.delay_family == TABLED)
    offsets = state.delay_a[synapses].astype(int)
    saved_offsets = {}
    for synapse, offset in zip(synapses, offsets, strict=True):
        candidates = saved_offsets_by_entry[_get_entry(state.delay_table, offset).tobytes()]
        if not candidates or len(saved_delays) != len(state.delay_a):
            return compute_fingerprints(layout.state, layout.network)  # it is of another graph
        # Of equal entries, a link that no intervention has changed shows which is its own.
        if saved_delays[synapse] in candidates:
            saved_offsets[offset] = saved_delays[synapse]
    for offset in np.unique(offsets):
        if offset not in saved_offsets:
            candidates = saved_offsets_by_entry[_get_entry(state.delay_table, offset).tobytes()]
            saved_offsets[offset] = min(set(candidates) - set(saved_offsets.values()), default=0)
    state.delay_a = state.delay_a.copy()
    state.delay_a[synapses] = [saved_offsets[offset] for offset in offsets]
    state.delay_table = saved_table
    return compute_fingerprints(state, layout.network)


def _get_entry(table: Array, offset: int) -> Array:
    # A damaged size must not stop the scan in `_index_entries` from advancing.
    size = max(int(get_entry_sizes(table, offset)), 1)
    return table[offset : offset + size]


def _index_entries(table: Array) -> dict[bytes, list[int]]:
    """Return the offsets in the delay `table` of each distinct entry, by its bytes."""
    offsets_by_entry = defaultdict(list)
    offset = 0
    while offset < len(table):
        entry = _get_entry(table, offset)
        offsets_by_entry[entry.tobytes()].append(offset)
        offset += len(entry)
    return offsets_by_entry
