"""The heaps of timers and reactions, and the choice of the next event in the model's order."""

import math

from netsim.engines.fused.buffers import CompiledState
from netsim.engines.fused.queue.buffers import NEXT_SLOT, SLOT_SIZE
from netsim.engines.fused.queue.heap import peek_signal, push_signal
from netsim.engines.fused.queue.prefetch import (
    prefetch_batch,
    prefetch_event_chain,
    prefetch_upcoming,
)
from netsim.engines.fused.queue.radix_queue import (
    decode_timer_item,
    encode_timer_item,
    is_far_event,
    is_signal_item,
    pop_far_event,
    push_far_event,
    start_batch,
)
from netsim.model.enums import Phase
from netsim.model.inlining import inline
from netsim.model.schema import NONE
from netsim.model.timers import is_future


@inline
def peek_event(state: CompiledState) -> tuple[int, float, float]:
    """Return the next event's `Phase`, time and time error. Without one the time is infinite."""
    while True:
        phase, time, time_error = _peek_near_event(state)
        if time < state.far_time_bound or state.far_time_bound == math.inf:
            return phase, time, time_error
        _promote_to_heap(state)


@inline
def _promote_to_heap(state: CompiledState) -> None:
    """Move one event from the radix queue to its heap."""
    if state.batch_next == state.batch_stop:
        start_batch(state)
        prefetch_batch(state)
    time, item = pop_far_event(state)
    if state.is_large:
        prefetch_upcoming(state, state.batch_next)
    if is_signal_item(item):
        push_signal(state, time, item)
        if state.is_large and state.slot_int[item * SLOT_SIZE + NEXT_SLOT] != NONE:
            prefetch_event_chain(state, item)
        return
    timer = decode_timer_item(item)
    if state.timer_heap_index[timer] == NONE and state.timer_time[timer] == time:  # else it moved
        state.timer_count += 1
        _sift_timer(state, timer, state.timer_count - 1)


@inline
def _peek_near_event(state: CompiledState) -> tuple[int, float, float]:
    arrival_time, arrival_error = peek_signal(state)
    if not is_future(state, arrival_time, arrival_error):
        return Phase.DELIVERY, state.now, state.time_error
    if state.reaction_count:
        return Phase.REACTION, state.now, state.time_error
    if state.timer_count:
        timer = state.timer_heap[0]
        time, time_error = state.timer_time[timer], state.timer_time_error[timer]
        if not is_future(state, time, time_error):
            return Phase.TIMER, state.now, state.time_error
        if time < arrival_time or (time == arrival_time and time_error < arrival_error):
            return Phase.TIMER, time, time_error
    return Phase.DELIVERY, arrival_time, arrival_error


def reschedule_timer(state: CompiledState, timer: int) -> None:
    """Implement `State.reschedule_timer`."""
    index = state.timer_heap_index[timer]
    time = state.timer_time[timer]
    is_far = time < math.inf and is_far_event(state, time, state.timer_count)
    if time < math.inf and not is_far:
        if index == NONE:
            index = state.timer_count
            state.timer_count += 1
        _sift_timer(state, timer, index)
    elif index != NONE:
        state.timer_heap_index[timer] = NONE
        state.timer_count -= 1
        if index < state.timer_count:
            _sift_timer(state, state.timer_heap[state.timer_count], index)
    if is_far:
        push_far_event(state, time, encode_timer_item(timer))


def _has_higher_priority(state: CompiledState, timer: int, other: int) -> bool:
    if state.timer_time[timer] != state.timer_time[other]:
        return state.timer_time[timer] < state.timer_time[other]
    if state.timer_time_error[timer] != state.timer_time_error[other]:
        return state.timer_time_error[timer] < state.timer_time_error[other]
    if state.timer_rank[timer] != state.timer_rank[other]:
        return state.timer_rank[timer] < state.timer_rank[other]
    return timer < other


@inline
def _sift_timer(state: CompiledState, timer: int, index: int) -> None:
    """Move a hole at `index` up or down the binary heap, and put `timer` where it belongs."""
    heap = state.timer_heap
    while index and _has_higher_priority(state, timer, heap[(index - 1) >> 1]):
        heap[index] = heap[(index - 1) >> 1]
        state.timer_heap_index[heap[index]] = index
        index = (index - 1) >> 1
    while 2 * index + 1 < state.timer_count:
        child = 2 * index + 1
        if child + 1 < state.timer_count:
            child += _has_higher_priority(state, heap[child + 1], heap[child])
        if not _has_higher_priority(state, heap[child], timer):
            break
        heap[index] = heap[child]
        state.timer_heap_index[heap[index]] = index
        index = child
    heap[index] = timer
    state.timer_heap_index[timer] = index


def schedule_reaction(state: CompiledState, neuron: int) -> None:
    """Implement `State.schedule_reaction`."""
    heap = state.reaction_heap
    index = state.reaction_count
    state.reaction_count += 1
    if not index:
        state.reaction_list_start = 0
        state.is_reaction_heap = 0
    elif not state.is_reaction_heap:
        start = state.reaction_list_start
        if neuron > heap[start + index - 1]:  # the list is increasing, so it cannot overflow
            heap[start + index] = neuron
            return
        for position in range(index):  # a sorted list is a heap
            heap[position] = heap[start + position]
        state.is_reaction_heap = 1
    while index and neuron < heap[(index - 1) >> 1]:
        heap[index] = heap[(index - 1) >> 1]
        index = (index - 1) >> 1
    heap[index] = neuron


@inline
def pop_reaction(state: CompiledState) -> int:
    """Remove and return the lowest of the neurons that must react."""
    heap = state.reaction_heap
    state.reaction_count -= 1
    if not state.is_reaction_heap:
        state.reaction_list_start += 1
        return heap[state.reaction_list_start - 1]
    first, last = heap[0], heap[state.reaction_count]
    index = 0
    while 2 * index + 1 < state.reaction_count:
        child = 2 * index + 1
        if child + 1 < state.reaction_count and heap[child + 1] < heap[child]:
            child += 1
        if last < heap[child]:
            break
        heap[index] = heap[child]
        index = child
    heap[index] = last
    return first
