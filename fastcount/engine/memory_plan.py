"""Divides a memory budget among threads, the gather buffer and the blocks in flight."""

import math
from typing import NamedTuple

from fastcount.runtime.resources import Resources

# Bytes per code. A thread has row sizes, cursors, totals and the output of one full row.
SHARED_BYTES_PER_CODE = 24
THREAD_BYTES_PER_CODE = 36
ACCUMULATOR_BYTES_PER_CODE = {"rows": 12, "tiles": 4, "hash": 56, "sort": 40}
WEIGHTED_ACCUMULATOR_FACTOR = 1.5

MIN_CHUNK_TOKENS, MAX_CHUNK_TOKENS = 8, 2048
BYTES_PER_CHUNK_TOKEN = 48
BYTES_PER_DISTANCE = 48
BYTES_PER_BLOCK_ENTRY = 256  # with its measures, in every queue between the count and a file
LIBRARY_BYTES = 48 << 20  # retained by allocators and file writers
MIN_BLOCK_ENTRIES, MAX_BLOCK_ENTRIES = 16, 1 << 19
MIN_SLOTS_PER_THREAD = 1 << 17  # below this, waking a thread costs more than it saves
MAX_BUFFER_SLOTS = 2**32 - 2**21  # cursors have 32 bits
MAX_ROW_SLOTS = 1 << 27  # bounds the duration of a task, and so the latency of Ctrl-C


class MemoryPlan(NamedTuple):
    """The sizes that keep a `CountExecutor` within a budget."""

    thread_count: int
    chunk_tokens: int  # capacity of a gatherer's ChunkReader
    block_entries: int  # limit of a block that is streamed, unless it is a single row
    buffer_slots: int
    max_row_slots: int  # a longer row is counted in chunks; at most `buffer_slots`
    max_task_slots: int  # limit of one call of an accumulator, unless it is a single row


def choose_thread_count(resources: Resources, slot_count: int) -> int:
    """Return the number of threads that suits a job of `slot_count` elementary steps.

    Each thread adds a fixed cost under the GIL, so the optimum grows as the square root of the job.
    """
    share_count = max(slot_count, 0) // MIN_SLOTS_PER_THREAD
    useful_threads = max(math.isqrt(share_count), min(share_count, 2))
    return max(min(resources.threads, useful_threads), 1)


def choose_chunk_size(resources: Resources) -> int:
    """Return a capacity at which all threads' chunk readers use at most 1/16 of the budget."""
    token_count = resources.memory // (16 * BYTES_PER_CHUNK_TOKEN * resources.threads)
    return min(max(token_count, MIN_CHUNK_TOKENS), MAX_CHUNK_TOKENS)


def choose_block_size(memory: float, thread_count: int) -> int:
    """Return the entries per block at which the blocks in flight use `memory` bytes."""
    entry_count = int(memory // (BYTES_PER_BLOCK_ENTRY * thread_count))
    return min(max(entry_count, MIN_BLOCK_ENTRIES), MAX_BLOCK_ENTRIES)


def estimate_minimum_memory(
    code_count: int,
    stride: int = 1,
    strategy: str = "rows",
    weighted: bool = False,
    thread_count: int = 1,
) -> int:
    """Return the bytes that a count needs in addition to its gather buffer."""
    accumulator_bytes: float = ACCUMULATOR_BYTES_PER_CODE[strategy]
    if weighted:
        accumulator_bytes *= WEIGHTED_ACCUMULATOR_FACTOR
    thread_bytes = (
        code_count * (THREAD_BYTES_PER_CODE + accumulator_bytes)
        + stride * BYTES_PER_DISTANCE
        + MIN_BLOCK_ENTRIES * BYTES_PER_BLOCK_ENTRY
    )
    return int(code_count * SHARED_BYTES_PER_CODE + thread_count * thread_bytes)


def plan_memory(
    resources: Resources,
    *,
    token_count: int,
    code_count: int,
    width: int,
    stride: int,
    slot_count: int,
    strategy: str = "rows",
    weighted: bool = False,
) -> MemoryPlan:
    """Return a plan for gathering about `slot_count` slots of `width` bytes, or raise.

    It uses as many threads as leave half of the budget for the buffer and the blocks, or one.
    """

    def estimate_fixed_bytes(thread_count: int) -> int:
        return estimate_minimum_memory(code_count, stride, strategy, weighted, thread_count)

    thread_count = choose_thread_count(resources, slot_count)
    while thread_count > 1 and estimate_fixed_bytes(thread_count) > resources.memory // 2:
        thread_count -= 1
    fixed_bytes = estimate_fixed_bytes(thread_count)
    # A buffer far smaller than the corpus would need a pass for every few rows.
    min_buffer_bytes = max(
        8 * stride * width * thread_count, min(token_count // 64, code_count * 4)
    )
    min_reader_bytes = MIN_CHUNK_TOKENS * BYTES_PER_CHUNK_TOKEN
    required_bytes = (fixed_bytes + 2 * min_buffer_bytes) * 16 // 15 + min_reader_bytes
    if required_bytes > resources.memory:
        job = f"counting {code_count:,} distinct words with strategy '{strategy}'"
        resources.raise_memory_error(job, required_bytes, ", or prune the vocabulary")

    chunk_tokens = min(choose_chunk_size(resources), max(token_count, MIN_CHUNK_TOKENS))
    reader_bytes = thread_count * chunk_tokens * BYTES_PER_CHUNK_TOKEN
    free_bytes = resources.memory - fixed_bytes - reader_bytes
    # If the slots need several passes, a larger buffer saves more than larger blocks do.
    block_fraction = 1 / 3 if slot_count * width < free_bytes / 3 else 1 / 10
    block_entries = choose_block_size(free_bytes * block_fraction, thread_count)
    block_bytes = (block_entries - MIN_BLOCK_ENTRIES) * BYTES_PER_BLOCK_ENTRY * thread_count
    buffer_bytes = free_bytes - block_bytes - min(free_bytes // 3, LIBRARY_BYTES)
    buffer_slots = min(max(buffer_bytes, min_buffer_bytes) // width, MAX_BUFFER_SLOTS)
    max_row_slots = max_task_slots = min(buffer_slots, MAX_ROW_SLOTS)
    if strategy == "sort":  # NumPy's temporary arrays grow with a task's slots, not its entries
        max_row_slots = min(buffer_slots, max(4 * block_entries, code_count))
        max_task_slots = block_entries
    return MemoryPlan(
        thread_count, chunk_tokens, block_entries, buffer_slots, max_row_slots, max_task_slots
    )
