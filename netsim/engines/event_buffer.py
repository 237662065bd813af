"""Allocate the arrays of the model's event log, which the rules cannot grow, and read them."""

from collections.abc import Callable

import numpy as np

from netsim.arrays import Array
from netsim.model.state import State

EVENT_BATCH_SIZE = 16_384
EVENT_DTYPE = np.dtype(
    [
        ("time", float),
        ("event", np.uint8),
        ("agent", np.int32),
        ("value", float),
        ("trial", np.int32),
        ("number", np.int64),
        ("origin", np.int32),
    ]
)


class EventBuffer:
    """Pass logged events to `readers`, as arrays of `EVENT_DTYPE`."""

    def __init__(self, state: State, max_fan_out: int) -> None:
        self._state = state
        self._max_fan_out = max_fan_out
        self.readers: list[Callable[[Array], None]] = []

    def add_reader(self, reader: Callable[[Array], None]) -> None:
        """Add `reader`. The first allocates the buffer, so the engine must then bind its arrays."""
        state = self._state
        if not len(state.log_time):
            size = EVENT_BATCH_SIZE + 3 * self._max_fan_out
            state.log_time = np.zeros(size)
            state.log_event = np.zeros(size, np.uint8)
            state.log_agent = np.zeros(size, np.int32)
            state.log_value = np.zeros(size)
            state.log_trial = np.zeros(size, np.int32)
            state.log_number = np.zeros(size, np.int64)
            state.log_origin = np.zeros(size, np.int32)
        self.readers.append(reader)

    def flush(self, row_count: int) -> None:
        """Pass the first `row_count` rows to each reader."""
        state = self._state
        rows = np.empty(row_count, EVENT_DTYPE)
        rows["time"] = state.log_time[:row_count]
        rows["event"] = state.log_event[:row_count]
        rows["agent"] = state.log_agent[:row_count]
        rows["value"] = state.log_value[:row_count]
        rows["trial"] = state.log_trial[:row_count]
        rows["number"] = state.log_number[:row_count]
        rows["origin"] = state.log_origin[:row_count]
        for reader in list(self.readers):
            reader(rows)
