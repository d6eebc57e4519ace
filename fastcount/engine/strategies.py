"""Chooses the counter for a job. docs/strategies.md lists the rules."""

import contextlib

from fastcount.engine import small_tile_counter
from fastcount.engine.dense_counter import DenseCounter, estimate_dense_memory
from fastcount.engine.pair_counter import STRATEGIES, PairCounter, StrategyOption
from fastcount.engine.pair_job import PairJob
from fastcount.engine.row_counter import RowCounter
from fastcount.engine.small_tile_counter import SmallTileCounter
from fastcount.engine.tile_layout import supports_packed_keys
from fastcount.runtime.errors import MemoryLimitError
from fastcount.runtime.validation import validate_choice
lazy from fastcount.engine.hash_counter import OnePassHashCounter
lazy from fastcount.engine.symmetric_counter import SymmetricCounter
lazy from fastcount.engine.tile_counter import TileCounter

MAX_AUTO_DENSE_CODES = 400  # a larger matrix leaves the second-level cache
# From this many passes, each strategy tries one hashed pass instead.
MIN_PASSES_FOR_HASHING = {"rows": 32, "hash": 8}
MIN_PAIRS_PER_CODE_FOR_HALVING = 2000  # with fewer, too many pairs are distinct


def create_pair_counter(job: PairJob, strategy: StrategyOption = "auto") -> PairCounter:
    """Return a counter, or raise if `strategy` is unknown or does not fit the memory budget."""
    validate_choice(strategy, "strategy", ("auto", *STRATEGIES))
    match strategy:
        case "auto":
            return _choose_counter(job)
        case "dense":
            return DenseCounter(job)
        case "tiles":
            return _create_tile_counter(job) or RowCounter(job)
        case "hash":
            rows = RowCounter(job, "hash")
            return _create_one_pass_counter(rows) or rows
        case "rows":
            return _halve_if_symmetric(RowCounter(job))
        case _:
            return RowCounter(job, strategy)


def _choose_counter(job: PairJob) -> PairCounter:
    if _suits_dense(job):
        return DenseCounter(job)
    # Rows move all the distances of a position at once, so they overtake tiles sooner with several.
    is_small = job.slot_count * job.stride <= small_tile_counter.MAX_SMALL_SLOT_COUNT
    if is_small and SmallTileCounter.supports_job(job):
        return SmallTileCounter(job)
    rows = RowCounter(job)
    if rows.gatherer_count < rows.plan.thread_count and rows.min_pass_count == 1:
        return _create_tile_counter(job) or rows
    return _create_one_pass_counter(rows) or _halve_if_symmetric(rows)


def _suits_dense(job: PairJob) -> bool:
    code_count = job.sequence.code_count
    return (
        code_count <= MAX_AUTO_DENSE_CODES
        and code_count**2 <= job.slot_count
        and job.row_mask is None
        and estimate_dense_memory(job, job.resources.threads) <= job.resources.memory // 2
    )


def _create_tile_counter(job: PairJob) -> PairCounter | None:
    if SmallTileCounter.supports_job(job):
        return SmallTileCounter(job)
    if not supports_packed_keys(job):
        return None
    counter = TileCounter(job)
    return counter if counter.fits_budget else None


def _create_one_pass_counter(rows: RowCounter) -> PairCounter | None:
    """Return a one-pass counter if the budget forces `rows` to make many passes."""
    is_slower = rows.min_pass_count >= MIN_PASSES_FOR_HASHING[rows.strategy]
    return OnePassHashCounter(rows) if is_slower and supports_packed_keys(rows.job) else None


def _halve_if_symmetric(rows: RowCounter) -> PairCounter:
    """Return a counter of the positive distances alone if that may be faster, or else `rows`."""
    job = rows.job
    is_large = job.slot_count >= MIN_PAIRS_PER_CODE_FOR_HALVING * max(job.sequence.code_count, 1)
    if is_large and job.row_mask is None and job.is_symmetric:
        with contextlib.suppress(MemoryLimitError):
            return SymmetricCounter(rows)
    return rows
