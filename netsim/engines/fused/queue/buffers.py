"""The variables of the compiled queues."""

from netsim.arrays import Array
from netsim.model.schema import INDEX, NONE, scalar, state_array

# A signal's slot is one cache line, with these 8-byte words.
SLOT_SIZE = 8
TIME_ERROR, NUMBER, SYNAPSE, VALUE, TRIAL, ORIGIN, TIME, NEXT_SLOT = range(SLOT_SIZE)


class QueueBuffers:
    """Heaps for the events that are near, and a radix queue for those that are far."""

    is_large: int = scalar(int)  # the network exceeds the cache, so prefetching pays
    # The heap of timers.
    timer_heap: Array = state_array(INDEX, "timer")
    timer_heap_index: Array = state_array(INDEX, "timer", NONE)
    timer_count: int = scalar(int)
    # The neurons that must react: a sorted list while they come in order, and then a heap.
    reaction_heap: Array = state_array(INDEX, "neuron")
    reaction_count: int = scalar(int)
    reaction_list_start: int = scalar(int)
    is_reaction_heap: int = scalar(int)
    # The slots of signals. Those from `slot_pool[queued_count]` on are free.
    queued_count: int = scalar(int)
    queue_capacity: int = scalar(int)
    slot_pool: Array = state_array(INDEX)
    slot_float: Array = state_array(float)  # two views of the same memory
    slot_int: Array = state_array(int)
    last_slot: int = scalar(int)  # of the latest signal, while it is in flight
    # The heap of signals.
    heap_size: int = scalar(int)
    heap_time: Array = state_array(float)
    heap_slot: Array = state_array(INDEX)
    # The radix queue.
    far_time_bound: float = scalar(float)  # no event in a bucket or in the batch is earlier
    bucket_time_bound: float = scalar(float)  # no event in a bucket is earlier
    radix_base: int = scalar(int)
    radix_size: int = scalar(int)
    insert_buffer: Array = state_array(int)  # new entries, not yet in a bucket
    insert_buffer_stop: int = scalar(int)
    pages: Array = state_array(int)
    used_page_count: int = scalar(int)
    page_limit: int = scalar(int)
    page_pool: Array = state_array(int)
    bucket_end: Array = state_array(int)
    bucket_size: Array = state_array(int)
    bucket_min_key: Array = state_array(int)
    bucket_bitmap: Array = state_array(int)  # for each level, the buckets that are not empty
    batch_key: Array = state_array(int)
    batch_item: Array = state_array(int)
    unsorted_batch: Array = state_array(int)  # each key, with its index in those two as last bits
    sorted_batch: Array = state_array(int)
    batch_next: int = scalar(int)
    batch_stop: int = scalar(int)
    batch_max_key: int = scalar(int)
