"""Far events wait unsorted in a radix queue, so that the heaps stay small.

An event's key is the bits of its time. It waits in the bucket of the highest digit in which that
key differs from `radix_base`, so no time scale has to be chosen. A bucket is a linked list of
pages, each with a header and then entries: a key and an item. The header points to the end of the
previous page. An item is a signal's slot, or an encoded timer.

The earliest buckets become a batch, which is sorted except for the last bits of its keys. Its
events move to the heaps one by one, and those decide the rest of the order.
"""

import math

import numpy as np

from netsim.engines.fused.buffers import CompiledState, EngineBuffers, ensure_capacity
from netsim.engines.fused.jit.instructions import find_highest_bit, prefetch
from netsim.model.inlining import inline

DIGIT_BITS = 6
LEVEL_COUNT = 11
BUCKET_COUNT = LEVEL_COUNT << DIGIT_BITS
PAGE_SIZE = 64  # words
ENTRY_SIZE = 2  # words, as is a page's header
SMALL_HEAP_SIZE = 64  # a heap below this size is faster than the radix queue
BATCH_SIZE = 64  # a power of two
MAX_KEY = 2**63 - 1


@inline
def encode_timer_item(timer: int) -> int:
    """Return the item for `timer`. Items of signals are not negative."""
    return ~timer


@inline
def decode_timer_item(item: int) -> int:
    """Return the timer that `item` encodes."""
    return ~item


@inline
def is_signal_item(item: int) -> bool:
    """Return whether `item` is the slot of a signal."""
    return item >= 0


@inline
def get_float_bits(value: float) -> int:
    """Return the bits of `value`, which order non-negative floats as their values do."""
    return np.float64(value).view(np.int64)  # type: ignore[return-value]


@inline
def get_float_from_bits(bits: int) -> float:
    """Return the inverse of `get_float_bits`."""
    return np.int64(bits).view(np.float64)


def reset_radix_queue(buffers: EngineBuffers, view: CompiledState) -> None:
    """Empty the radix queue."""
    view.far_time_bound = view.bucket_time_bound = math.inf
    view.radix_base = view.radix_size = view.used_page_count = view.insert_buffer_stop = 0
    view.batch_next = view.batch_stop = view.batch_max_key = 0
    buffers.bucket_end = np.zeros(BUCKET_COUNT, int)
    buffers.bucket_size = np.zeros(BUCKET_COUNT, int)
    buffers.bucket_min_key = np.full(BUCKET_COUNT, MAX_KEY)
    buffers.bucket_bitmap = np.zeros(LEVEL_COUNT, int)
    buffers.batch_key = np.zeros(BATCH_SIZE, int)
    buffers.batch_item = np.zeros(BATCH_SIZE, int)
    buffers.unsorted_batch = np.zeros(BATCH_SIZE, int)
    buffers.sorted_batch = np.zeros(BATCH_SIZE, int)
    buffers.page_pool = np.zeros(0, int)
    buffers.insert_buffer = np.zeros(ENTRY_SIZE * BATCH_SIZE, int)


def reserve_pages(buffers: EngineBuffers, view: CompiledState, event_count: int) -> None:
    """Ensure pages for `event_count` events. Splitting a bucket may start a page in each other."""
    view.page_limit = 4 * event_count // PAGE_SIZE + BUCKET_COUNT
    page_count = view.page_limit + BUCKET_COUNT + BATCH_SIZE + 2
    new_pages = PAGE_SIZE * np.arange(len(buffers.page_pool), page_count)
    buffers.page_pool = np.append(buffers.page_pool, new_pages)
    buffers.pages = ensure_capacity(buffers.pages, PAGE_SIZE * page_count)


@inline
def is_far_event(state: CompiledState, time: float, heap_size: int) -> bool:
    """Return whether an event at `time` goes to the radix queue instead of a heap of `heap_size`.

    One that falls within the batch would interrupt it, which pays only if the heap is large.
    """
    if state.far_time_bound == math.inf and heap_size < SMALL_HEAP_SIZE:
        return False
    min_key = max(state.radix_base, state.batch_max_key if heap_size < 2 * BATCH_SIZE else 0)
    return (
        time > state.now
        and get_float_bits(time) >= min_key
        and state.used_page_count < state.page_limit
    )


@inline
def push_far_event(state: CompiledState, time: float, item: int) -> None:
    """Add `item`, which is due at `time`."""
    state.far_time_bound = min(state.far_time_bound, time)
    state.bucket_time_bound = min(state.bucket_time_bound, time)
    state.radix_size += 1
    state.insert_buffer[state.insert_buffer_stop] = get_float_bits(time)
    state.insert_buffer[state.insert_buffer_stop + 1] = item
    state.insert_buffer_stop += ENTRY_SIZE
    if state.insert_buffer_stop == ENTRY_SIZE * BATCH_SIZE:
        _flush_insert_buffer(state)


def _flush_insert_buffer(state: CompiledState) -> None:
    """In a loop of their own, insertions need not wait for their times to be computed."""
    for offset in range(0, state.insert_buffer_stop, ENTRY_SIZE):
        _insert_entry(state, state.insert_buffer[offset], state.insert_buffer[offset + 1])
    state.insert_buffer_stop = 0


@inline
def _insert_entry(state: CompiledState, key: int, item: int) -> None:
    level = find_highest_bit((key ^ state.radix_base) | 1) // DIGIT_BITS
    digit = (key >> (level * DIGIT_BITS)) & ((1 << DIGIT_BITS) - 1)
    bucket = (level << DIGIT_BITS) + digit
    end = state.bucket_end[bucket]
    is_page_full = end & (PAGE_SIZE - 1) == 0
    free_page = state.page_pool[state.used_page_count]
    state.pages[free_page] = end  # even if the page is not used, which avoids a branch
    state.used_page_count += is_page_full
    end = free_page + ENTRY_SIZE if is_page_full else end
    state.pages[end] = key
    state.pages[end + 1] = item
    state.bucket_end[bucket] = end + ENTRY_SIZE
    state.bucket_min_key[bucket] = min(state.bucket_min_key[bucket], key)
    state.bucket_size[bucket] += 1
    state.bucket_bitmap[level] |= 1 << digit


@inline
def pop_far_event(state: CompiledState) -> tuple[float, int]:
    """Remove the batch's next event, and return its time and item."""
    index = state.sorted_batch[state.batch_next] % BATCH_SIZE
    state.batch_next += 1
    if state.batch_next < state.batch_stop:
        next_time = get_float_from_bits(state.sorted_batch[state.batch_next] & -BATCH_SIZE)
        state.far_time_bound = min(next_time, state.bucket_time_bound)
    else:
        state.far_time_bound = state.bucket_time_bound
    return get_float_from_bits(state.batch_key[index]), state.batch_item[index]


@inline
def get_batch_item(state: CompiledState, position: int) -> int:
    """Return the item at `position` in the sorted batch, or the last."""
    return state.batch_item[state.sorted_batch[min(position, state.batch_stop - 1)] % BATCH_SIZE]


def start_batch(state: CompiledState) -> None:
    """Sort the earliest events into a batch, so small that few new events will fall within it."""
    _flush_insert_buffer(state)
    capacity = min(max(state.radix_size // 8, PAGE_SIZE // ENTRY_SIZE), BATCH_SIZE)
    bucket = _find_first_bucket(state)
    # A bucket of the lowest level holds only one time, so it cannot be split.
    while state.bucket_size[bucket] > capacity and bucket >= 1 << DIGIT_BITS:
        _split_bucket(state, bucket)
        bucket = _find_first_bucket(state)
    count = 0
    while not count or (state.used_page_count and count + state.bucket_size[bucket] <= capacity):
        count = _move_page_to_batch(state, bucket, count)
        bucket = _find_first_bucket(state)
    for index in range(count):  # a rank sort is quadratic, but vectorizes and has no branch
        key = state.unsorted_batch[index]
        rank = 0
        for other in range(count):
            rank += state.unsorted_batch[other] < key
        state.sorted_batch[rank] = key
    state.batch_next = 0
    state.batch_stop = count
    state.batch_max_key = state.sorted_batch[count - 1]
    state.radix_size -= count
    if state.used_page_count:
        state.bucket_time_bound = get_float_from_bits(state.bucket_min_key[bucket])
    else:
        state.bucket_time_bound = math.inf


def _split_bucket(state: CompiledState, bucket: int) -> None:
    end = state.bucket_end[bucket]
    state.radix_base = state.bucket_min_key[bucket]
    _clear_first_bucket(state, bucket)
    while end:
        page = (end - 1) & -PAGE_SIZE
        previous_end = state.pages[page]
        for offset in range(0, PAGE_SIZE, 8):
            prefetch(state.pages, ((previous_end - 1) & -PAGE_SIZE) + offset)
        for offset in range(page + ENTRY_SIZE, end, ENTRY_SIZE):
            _insert_entry(state, state.pages[offset], state.pages[offset + 1])
        _free_page(state, page)
        end = previous_end


@inline
def _move_page_to_batch(state: CompiledState, bucket: int, count: int) -> int:
    """Append the last page of `bucket` to a batch of `count` entries, and return the new count."""
    end = state.bucket_end[bucket]
    page = (end - 1) & -PAGE_SIZE
    for offset in range(page + ENTRY_SIZE, end, ENTRY_SIZE):
        state.batch_key[count] = state.pages[offset]
        state.batch_item[count] = state.pages[offset + 1]
        state.unsorted_batch[count] = (state.pages[offset] & -BATCH_SIZE) + count
        count += 1
    state.bucket_end[bucket] = state.pages[page]
    state.bucket_size[bucket] -= (end - page) // ENTRY_SIZE - 1
    if not state.pages[page]:
        _clear_first_bucket(state, bucket)
    _free_page(state, page)
    return count


@inline
def _find_first_bucket(state: CompiledState) -> int:
    for level in range(LEVEL_COUNT):
        bitmap = state.bucket_bitmap[level]
        if bitmap:
            return (level << DIGIT_BITS) + find_highest_bit(bitmap & -bitmap)
    return 0


def _clear_first_bucket(state: CompiledState, bucket: int) -> None:
    level = bucket >> DIGIT_BITS
    state.bucket_bitmap[level] &= state.bucket_bitmap[level] - 1
    state.bucket_end[bucket] = 0
    state.bucket_size[bucket] = 0
    state.bucket_min_key[bucket] = MAX_KEY


def _free_page(state: CompiledState, page: int) -> None:
    state.used_page_count -= 1
    state.page_pool[state.used_page_count] = page
