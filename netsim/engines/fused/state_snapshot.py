"""A copy of all that a run changes, which is far faster to restore than a run is to set up."""

from typing import Any

from netsim.engines.fused.buffers import EngineBuffers
from netsim.model.state import State


class StateSnapshot:
    """The memory of `view`, `state` and `buffers`, and the contents of some `dictionaries`."""

    def __init__(
        self, view: Any, state: State, buffers: EngineBuffers, dictionaries: list[dict[str, Any]]
    ) -> None:
        # These are large, and hold nothing at the start of a run.
        scratch_arrays = buffers.slot_int, buffers.slot_float, buffers.pages
        arrays = [
            array
            for owner in (state, buffers)
            for name, array in owner.get_arrays().items()
            if array.size
            and owner.variables[name].is_mutable
            and not owner.variables[name].in_record
            and not any(array is scratch for scratch in scratch_arrays)
        ]
        regions = memoryview(view), state.records.data, *(array.data for array in arrays)
        self._memory = [(region.cast("B"), region.tobytes()) for region in regions]
        self._dictionaries = [
            (dictionary, dictionary.copy())
            for dictionary in (vars(state), vars(buffers), *dictionaries)
        ]

    def restore(self) -> None:
        """Write the copy back, in place."""
        for dictionary, contents in self._dictionaries:
            dictionary.update(contents)
        for region, data in self._memory:
            region[:] = data
