"""The variables that the compiled engine keeps beside the model's state."""

from netsim.arrays import Array, allocate_aligned
from netsim.engines.fused.fast_paths.buffers import FastPathBuffers
from netsim.engines.fused.queue.buffers import QueueBuffers
from netsim.model.schema import StructOfArrays, scalar, state_array
from netsim.model.state import State


class EngineBuffers(QueueBuffers, FastPathBuffers, StructOfArrays):
    """The arguments and progress of a call to the kernel, the queues and the fast paths."""

    max_fan_out: int = scalar(int)  # the most signals that one event can send
    events_left: int = scalar(int)  # in this call
    until: float = scalar(float)  # the end of this call
    next_time: float = scalar(float)  # of the first event that it has left
    command_agents: Array = state_array(int)
    command_values: Array = state_array(float)  # each is replaced by its result


class CompiledState(State, EngineBuffers):
    """The view that compiled code has: the variables of both."""


def ensure_capacity(array: Array, size: int) -> Array:
    """Return `array`, or an aligned copy of it with `size` elements if it has fewer."""
    if size <= len(array):
        return array
    enlarged = allocate_aligned(size, array.dtype)
    enlarged[: len(array)] = array
    return enlarged
