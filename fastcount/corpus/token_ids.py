"""Validation of stored token IDs and document offsets, and discovery of the IDs that occur."""

import os

import numpy as np
from numpy.typing import ArrayLike

from fastcount._native import code_sequence
from fastcount.corpus.codebook import MAX_ID, Codebook
from fastcount.engine.reserved_codes import RESERVED_CODE_COUNT
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int32Array, Int64Array, IntegerArray
from fastcount.runtime.errors import InvalidTypeError, InvalidValueError
from fastcount.runtime.parallel import iter_chunk_ranges, parallel_imap
from fastcount.runtime.resources import Resources
from fastcount.runtime.validation import validate_integer
from fastcount.text.vocabulary import Vocabulary

VALIDATION_CHUNK_TOKENS = 1 << 22
# ID ranges below the first limit are always dense. Up to the second, so are those of long corpora.
ALWAYS_DENSE_ID_RANGE = 1 << 16
MAX_PRESUMED_DENSE_ID_RANGE = 1 << 22
BYTES_PER_SPARSE_ID = 80
ARRAY_IDS_PER_TOKEN = 8
MEMORY_PER_ARRAY_ID = 128  # so that the array uses a small part of the budget


def to_id_array(values: ArrayLike) -> IntegerArray:
    """Return a contiguous integer array in native byte order, copying only if necessary."""
    if isinstance(values, str | os.PathLike):
        raise InvalidTypeError(
            "Corpus takes IDs; use fc.read for files, Corpus.from_documents for text"
        )
    if isinstance(values, np.ndarray) and np.any(getattr(values, "mask", False)):
        raise InvalidTypeError("IDs cannot be masked; fill or compress the array first")
    try:
        ids = np.frombuffer(values, np.uint8) if isinstance(values, bytes) else np.asarray(values)
    except ValueError as error:  # nested sequences of unequal lengths
        raise InvalidTypeError(
            "IDs must be a sequence of integers, or a sequence of such sequences; "
            "use Corpus.from_documents for words"
        ) from error
    if not ids.size and ids.ndim in (1, 2):
        return np.empty(ids.shape, np.int32)
    if ids.dtype.kind not in "iu":
        is_text = ids.dtype.kind in "UST"
        remedy = "use Corpus.from_documents" if is_text else "convert them with astype"
        raise InvalidTypeError(f"IDs must be integers from 0 to 2^31-1, not {ids.dtype}; {remedy}")
    if ids.ndim not in (1, 2):
        raise InvalidValueError(
            f"IDs need one dimension, or two with one document per row, not {ids.ndim}"
        )
    return np.ascontiguousarray(ids, ids.dtype.newbyteorder("="))


def validate_eos(eos: int | None) -> int | None:
    if eos is not None and validate_integer(eos, "eos", 0) > MAX_ID:
        raise InvalidValueError(f"eos must be an ID from 0 to 2^31-1, not {eos}")
    return None if eos is None else int(eos)


def validate_offsets(values: ArrayLike, token_count: int) -> Int64Array:
    """Return document offsets as int64. A writable array is copied, because kernels trust them."""
    offsets = np.asarray(values)
    if offsets.ndim != 1 or not len(offsets) or offsets.dtype.kind not in "iu":
        raise InvalidTypeError(f"offsets must be a list of integers, such as [0, {token_count}]")
    offsets = offsets.astype(np.int64, order="C", copy=offsets.flags.writeable)
    if offsets[0] != 0 or offsets[-1] != token_count:
        raise InvalidValueError(
            f"offsets must run from 0 to the number of IDs, {token_count}, "
            f"not from {offsets[0]} to {offsets[-1]}"
        )
    for start, stop in iter_chunk_ranges(0, len(offsets) - 1, VALIDATION_CHUNK_TOKENS):
        is_decreasing = offsets[start + 1 : stop + 1] < offsets[start:stop]
        if is_decreasing.any():
            index = start + int(is_decreasing.argmax()) + 1
            raise InvalidValueError(
                f"offsets must be in increasing order, but decrease at index {index}"
            )
    return offsets


def split_segments(
    segments: list[IntegerArray], max_tokens: int | None = None
) -> list[tuple[int, IntegerArray]]:
    """Return views of at most `max_tokens` IDs, each with its position in the concatenation."""
    chunks, position = [], 0
    for segment in segments:
        ranges = iter_chunk_ranges(0, len(segment), max_tokens or VALIDATION_CHUNK_TOKENS)
        chunks += [(position + start, segment[start:stop]) for start, stop in ranges]
        position += len(segment)
    return chunks


def validate_id_range(
    segments: list[IntegerArray],
    eos: int | None,
    word_count: int | None,
    resources: Resources,
    first_position: int = 0,
) -> int:
    """Reject IDs, other than `eos`, that are negative or not below `word_count`.

    Return an upper bound of the IDs that is itself in range, or -1 if there are none.
    """
    max_valid_id = MAX_ID if word_count is None else word_count - 1

    def validate_chunk(chunk: tuple[int, IntegerArray]) -> int:
        position, ids = chunk
        limit = min(max_valid_id, np.iinfo(ids.dtype).max)
        # As unsigned values, negative IDs exceed every valid ID, so one pass tests both bounds.
        max_id = int(ids.view(f"u{ids.itemsize}").max())
        if max_id <= limit:
            return max_id
        is_invalid = ((ids < 0) | (ids > limit)) & (ids != eos)
        if not is_invalid.any():
            return max_valid_id
        index = int(is_invalid.argmax())
        location = f"ID {ids[index]} at position {first_position + position + index}"
        if word_count is not None and ids[index] >= 0:
            raise InvalidValueError(
                f"{location} is beyond the vocabulary of {word_count:,} words; "
                "check the vocabulary, and the dtype of a raw file"
            )
        raise InvalidValueError(
            f"{location} is outside 0 to 2^31-1; remove negative padding, "
            "or check the dtype of a raw file"
        )

    chunks, max_id = split_segments(segments), -1
    with resources.track_progress("Checking IDs", len(chunks)) as progress:
        for chunk_max_id in parallel_imap(validate_chunk, chunks, resources.threads):
            max_id = max(max_id, chunk_max_id)
            progress.advance(1)
    return max_id


def build_codebook(
    segments: list[IntegerArray], max_id: int, vocabulary: Vocabulary | None, resources: Resources
) -> Codebook:
    """Use the IDs as codes, unless most IDs up to `max_id` do not occur."""
    if vocabulary is not None:
        return Codebook.from_vocabulary(vocabulary)
    token_count = sum(map(len, segments))
    if max_id < max(ALWAYS_DENSE_ID_RANGE, min(token_count // 4, MAX_PRESUMED_DENSE_ID_RANGE)):
        return Codebook(max_id + 1)
    if max_id < choose_id_array_limit(token_count, resources):
        ids = _find_ids_by_counting(segments, token_count, max_id + 1)
    else:
        ids = _find_distinct_ids(segments, resources)
    return Codebook(max_id + 1) if len(ids) > max_id // 2 else Codebook(len(ids), None, ids)


def choose_id_array_limit(token_count: int, resources: Resources) -> int:
    """Return the ID range up to which an array indexed by ID is cheaper than hashing the IDs."""
    affordable_ids = resources.memory // MEMORY_PER_ARRAY_ID
    return min(ARRAY_IDS_PER_TOKEN * token_count, affordable_ids, MAX_PRESUMED_DENSE_ID_RANGE)


def _find_ids_by_counting(
    segments: list[IntegerArray], token_count: int, id_range: int
) -> Int32Array:
    sequence = code_sequence.CodeSequence(segments, np.array([0, token_count]), None, id_range)
    counts = np.zeros(id_range + RESERVED_CODE_COUNT, np.uint32)
    sequence.count_codes(0, token_count, counts)
    return code_sequence.find_nonzero(counts[:id_range])


def _find_distinct_ids(segments: list[IntegerArray], resources: Resources) -> Int32Array:
    affordable_tokens = max(resources.memory // (64 * resources.threads), 64)
    chunk_tokens = min(affordable_tokens, VALIDATION_CHUNK_TOKENS // 2)
    chunks = [ids for _, ids in split_segments(segments, chunk_tokens)]
    distinct_ids = np.empty(0, np.int32)
    pending: list[Int32Array] = []
    with resources.track_progress("Listing IDs", len(chunks)) as progress:
        for ids in parallel_imap(_deduplicate_chunk, chunks, resources.threads):
            pending.append(ids)
            if sum(map(len, pending)) > max(len(distinct_ids), chunk_tokens):
                distinct_ids = arrays.compute_unique(np.concatenate([distinct_ids, *pending]))
                pending.clear()
                required_bytes = len(distinct_ids) * BYTES_PER_SPARSE_ID
                if required_bytes > resources.memory:
                    job = f"numbering {len(distinct_ids):,} distinct IDs or more"
                    resources.raise_memory_error(job, required_bytes)
            progress.advance(1)
    return arrays.compute_unique(np.concatenate([distinct_ids, *pending]))


def _deduplicate_chunk(ids: IntegerArray) -> Int32Array:
    is_viewable = ids.itemsize == 4 and ids.flags.aligned
    signed_ids = ids.view(np.int32) if is_viewable else ids.astype(np.int32)
    candidates = np.empty(len(ids), np.int32)
    candidate_count = code_sequence.drop_repeats(signed_ids, candidates)
    return arrays.compute_unique(candidates[:candidate_count])
