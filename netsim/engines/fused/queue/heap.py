"""The queue of signals: a heap with four children per node, for those that are near.

Later ones wait in the `radix_queue`. Signals that are sent in order for one time form an event
chain, a linked list of which only the first is in the heap or the radix queue.
"""

import math

import numpy as np

from netsim.arrays import Array
from netsim.engines.base import SIGNAL_DTYPE
from netsim.engines.fused.buffers import CompiledState, EngineBuffers, ensure_capacity
from netsim.engines.fused.queue.buffers import (
    NEXT_SLOT,
    NUMBER,
    ORIGIN,
    SLOT_SIZE,
    SYNAPSE,
    TIME,
    TIME_ERROR,
    TRIAL,
    VALUE,
)
from netsim.engines.fused.queue.prefetch import prefetch_links
from netsim.engines.fused.queue.radix_queue import (
    is_far_event,
    push_far_event,
    reserve_pages,
    reset_radix_queue,
)
from netsim.model.inlining import inline
from netsim.model.schema import NONE
from netsim.model.state import State
from netsim.model.topology import Signal

SLOT_WORDS = {
    "time": TIME,
    "residue": TIME_ERROR,
    "synapse": SYNAPSE,
    "number": NUMBER,
    "value": VALUE,
    "trial": TRIAL,
    "origin": ORIGIN,
}
SLOT_DTYPE = np.dtype(
    {
        "names": list(SLOT_WORDS),
        "formats": [SIGNAL_DTYPE[name] for name in SLOT_WORDS],
        "offsets": [8 * word for word in SLOT_WORDS.values()],
        "itemsize": 8 * SLOT_SIZE,
    }
)


def reset_queues(buffers: EngineBuffers, view: CompiledState, state: State, signals: Array) -> None:
    """Leave only `signals` in the queues, and no timers or reactions. A sorted array is a heap."""
    senders = state.source[signals["synapse"]]
    order = np.lexsort(
        (signals["synapse"], signals["number"], senders, signals["residue"], signals["time"])
    )
    count = len(signals)
    view.queued_count = view.heap_size = count
    view.timer_count = view.reaction_count = view.queue_capacity = 0
    view.last_slot = NONE
    buffers.timer_heap_index.fill(NONE)
    buffers.heap_slot = np.arange(count)
    buffers.heap_time = signals["time"][order]
    buffers.slot_pool = np.zeros(0)
    reset_radix_queue(buffers, view)
    grow_queue(buffers, view)
    buffers.slot_int.view(SLOT_DTYPE)[:count] = signals[order]
    buffers.slot_int[NEXT_SLOT : count * SLOT_SIZE : SLOT_SIZE] = NONE


def grow_queue(buffers: EngineBuffers, view: CompiledState) -> None:
    """Ensure capacity for twice the signals in flight and those of one more event."""
    capacity = 2 * (view.queued_count + view.max_fan_out)
    buffers.heap_time = ensure_capacity(buffers.heap_time, capacity)
    buffers.heap_slot = ensure_capacity(buffers.heap_slot, capacity)
    buffers.slot_int = ensure_capacity(buffers.slot_int, capacity * SLOT_SIZE)
    buffers.slot_float = buffers.slot_int.view(float)
    buffers.slot_pool = np.append(buffers.slot_pool, np.arange(view.queue_capacity, capacity))
    reserve_pages(buffers, view, capacity + len(buffers.timer_heap_index))
    view.queue_capacity = capacity


def get_queued_signals(buffers: EngineBuffers, view: CompiledState) -> Array:
    """Return the signals in the queue, in no particular order."""
    is_used = np.ones(view.queue_capacity, bool)
    is_used[buffers.slot_pool[view.queued_count :]] = False
    return buffers.slot_int.view(SLOT_DTYPE)[: len(is_used)][is_used].astype(SIGNAL_DTYPE)


def schedule_delivery(
    state: CompiledState, time: float, time_error: float, synapse: int, signal: Signal
) -> int:
    """Implement `State.schedule_delivery`."""
    if state.has_race_fast_paths and signal.trial != NONE:
        state.sent_count += state.multiplicity[synapse] - 1
    elif state.is_large and signal.trial == NONE and signal.origin != NONE:
        prefetch_links(state, signal.origin, synapse)
    previous_slot = state.last_slot
    slot = state.last_slot = state.slot_pool[state.queued_count]
    state.queued_count += 1
    _write_slot(state, slot, time, time_error, synapse, signal)
    if (
        previous_slot != NONE
        and state.slot_float[previous_slot * SLOT_SIZE + TIME] == time
        and _wins_tie(state, previous_slot, slot)
    ):
        state.slot_int[previous_slot * SLOT_SIZE + NEXT_SLOT] = slot
        state.event_chain_count += 1
    elif is_far_event(state, time, state.heap_size):
        push_far_event(state, time, slot)
    else:
        push_signal(state, time, slot)
    return state.queued_count


@inline
def push_signal(state: CompiledState, time: float, slot: int) -> None:
    """Add the signal in `slot`, which arrives at `time`, to the heap."""
    state.heap_size += 1
    _sift_up(state, state.heap_size - 1, time, slot)


@inline
def _write_slot(
    state: CompiledState, slot: int, time: float, time_error: float, synapse: int, signal: Signal
) -> None:
    offset = slot * SLOT_SIZE
    state.slot_float[offset + TIME] = time
    state.slot_float[offset + TIME_ERROR] = time_error
    state.slot_int[offset + NUMBER] = signal.number
    state.slot_int[offset + NEXT_SLOT] = NONE
    state.slot_int[offset + SYNAPSE] = synapse
    state.slot_float[offset + VALUE] = signal.value
    state.slot_int[offset + TRIAL] = signal.trial
    state.slot_int[offset + ORIGIN] = signal.origin


@inline
def _read_slot(state: CompiledState, slot: int) -> tuple[int, Signal]:
    offset = slot * SLOT_SIZE
    signal = Signal(
        state.slot_int[offset + NUMBER],
        state.slot_float[offset + VALUE],
        state.slot_int[offset + TRIAL],
        state.slot_int[offset + ORIGIN],
    )
    return state.slot_int[offset + SYNAPSE], signal


def peek_signal(state: CompiledState) -> tuple[float, float]:
    """Return the time and time error of the heap's first signal. Without one it is infinite."""
    if not state.heap_size:
        return math.inf, 0.0
    return state.heap_time[0], state.slot_float[state.heap_slot[0] * SLOT_SIZE + TIME_ERROR]


@inline
def pop_signal(state: CompiledState) -> tuple[int, Signal]:
    """Remove the heap's first signal, and return its synapse and itself."""
    slot = state.heap_slot[0]
    next_slot = state.slot_int[slot * SLOT_SIZE + NEXT_SLOT]
    state.queued_count -= 1
    state.slot_pool[state.queued_count] = slot
    state.last_slot = NONE if state.last_slot == slot else state.last_slot
    if next_slot == NONE:
        state.heap_size -= 1
        if state.heap_size:
            _replace_root(state, state.heap_time[state.heap_size], state.heap_slot[state.heap_size])
    elif _precedes_root_children(state, next_slot):
        state.heap_slot[0] = next_slot
    else:
        _replace_root(state, state.heap_time[0], next_slot)
    return _read_slot(state, slot)


@inline
def _precedes_root_children(state: CompiledState, slot: int) -> bool:
    for child in range(1, min(state.heap_size, 5)):
        if not _has_higher_priority(state, state.heap_time[0], slot, child):
            return False
    return True


def _replace_root(state: CompiledState, time: float, slot: int) -> None:
    _sift_up(state, _sift_down_hole(state), time, slot)


@inline
def _sift_down_hole(state: CompiledState) -> int:
    """Move a hole from the root to a leaf, where the last entry nearly always belongs."""
    times, slots = state.heap_time, state.heap_slot
    size = state.heap_size
    index = 0
    while 4 * index + 1 < size:
        child = 4 * index + 1
        if child + 3 < size:
            a, b, c, d = times[child], times[child + 1], times[child + 2], times[child + 3]
            left, right = min(a, b), min(c, d)
            in_right = right < left  # arithmetic, because a branch here is unpredictable
            first = child + 2 * in_right + ((in_right & (d < c)) | ((not in_right) & (b < a)))
            if (a == b) | (c == d) | (left == right):
                first = _find_first_child(state, child, child + 4)
        else:
            first = _find_first_child(state, child, size)
        times[index] = times[first]
        slots[index] = slots[first]
        index = first
    return index


def _find_first_child(state: CompiledState, start: int, stop: int) -> int:
    first = start
    for child in range(start + 1, stop):
        if _has_higher_priority(state, state.heap_time[child], state.heap_slot[child], first):
            first = child
    return first


@inline
def _sift_up(state: CompiledState, index: int, time: float, slot: int) -> None:
    while index and _has_higher_priority(state, time, slot, (index - 1) >> 2):
        parent = (index - 1) >> 2
        state.heap_time[index] = state.heap_time[parent]
        state.heap_slot[index] = state.heap_slot[parent]
        index = parent
    state.heap_time[index] = time
    state.heap_slot[index] = slot


def _has_higher_priority(state: CompiledState, time: float, slot: int, heap_index: int) -> bool:
    if time != state.heap_time[heap_index]:
        return time < state.heap_time[heap_index]
    return _wins_tie(state, slot, state.heap_slot[heap_index])


@inline
def _wins_tie(state: CompiledState, slot: int, other_slot: int) -> bool:
    """Return whether the signal in `slot` precedes the one in `other_slot`, of the same time."""
    own, other = slot * SLOT_SIZE, other_slot * SLOT_SIZE
    if state.slot_float[own + TIME_ERROR] != state.slot_float[other + TIME_ERROR]:
        return state.slot_float[own + TIME_ERROR] < state.slot_float[other + TIME_ERROR]
    if _get_sender(state, own) != _get_sender(state, other):
        return _get_sender(state, own) < _get_sender(state, other)
    if state.slot_int[own + NUMBER] != state.slot_int[other + NUMBER]:
        return state.slot_int[own + NUMBER] < state.slot_int[other + NUMBER]
    return state.slot_int[own + SYNAPSE] < state.slot_int[other + SYNAPSE]


@inline
def _get_sender(state: CompiledState, offset: int) -> int:
    """Outside a race the sender is the origin, which avoids a cache miss."""
    origin = state.slot_int[offset + ORIGIN]
    is_sender = origin != NONE and not state.in_race[origin]
    return origin if is_sender else state.source[state.slot_int[offset + SYNAPSE]]
