"""Writes the co-occurrence and vocabulary files that GloVe's `shuffle` and `glove` read."""

import os

import numpy as np

from fastcount._native import strings
from fastcount.engine.block import Block
from fastcount.engine.distances import Distances
from fastcount.runtime import arrays, files
from fastcount.runtime.arrays import ByteArray, Int64Array
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.parallel import iter_chunk_ranges
from fastcount.table.modes import describe_mode
from fastcount.table.source import TableSource
from fastcount.text.vocabulary import Vocabulary, get_word_buffers

RECORD_DTYPE = np.dtype([("w1", "<i4"), ("w2", "<i4"), ("count", "<f8")])
RECORD_CHUNK_ENTRIES = 1 << 13  # stays in cache while its three fields are written
# `glove` reads a word with fscanf into a buffer of fixed size.
SEPARATOR_BYTES = np.frombuffer(b" \t\n\v\f\r\0", np.uint8)
MAX_WORD_BYTES = 999
# `glove` adds a vector of its own for the first spelling, and stops at a word that has it.
RESERVED_WORD, RESERVED_WORD_REPLACEMENT = "<unk>", "<raw_unk>"


def save_glove(
    source: TableSource, cooccurrence_path: files.PathLike, vocab_path: files.PathLike
) -> None:
    metadata = source.metadata
    cooccurrence_path = files.validate_output_path(cooccurrence_path, metadata.inputs)
    vocab_path = files.validate_output_path(vocab_path, metadata.inputs)
    if os.path.realpath(cooccurrence_path) == os.path.realpath(vocab_path):
        raise InvalidValueError(
            f"both of GloVe's files would be {vocab_path}; give them different names"
        )
    if not isinstance(metadata.mode, Distances):
        raise InvalidValueError(
            f"GloVe's files hold counts by distance, not counts {describe_mode(metadata.mode)}; "
            "count with window= (--window)"
        )
    vocabulary, frequencies = metadata.codebook.vocabulary, source.get_frequencies()
    if vocabulary is None or frequencies is None:
        raise InvalidValueError(
            "GloVe's files need words; name the IDs with vocabulary= (--vocabulary)"
        )
    _validate_words(vocabulary)
    lines = _format_vocabulary(vocabulary, frequencies)
    with (
        files.write_atomically(cooccurrence_path) as temporary_cooccurrence_path,
        files.write_atomically(vocab_path) as temporary_vocab_path,
    ):
        temporary_vocab_path.write_bytes(lines.data)
        with files.open_temporary(temporary_cooccurrence_path) as file:
            file.writelines(source.map_blocks(_encode_records))


def _encode_records(block: Block) -> memoryview:
    records = np.empty(block.size, RECORD_DTYPE)
    for start, stop in iter_chunk_ranges(0, block.size, RECORD_CHUNK_ENTRIES):
        chunk, entries = records[start:stop], block.take(slice(start, stop))
        chunk["w1"], chunk["w2"], chunk["count"] = entries.w1 + 1, entries.w2 + 1, entries.counts
    return records.view(np.uint8).data


def _validate_words(vocabulary: Vocabulary) -> None:
    offsets, data = get_word_buffers(vocabulary)
    lengths = np.diff(offsets)
    separator_positions = np.flatnonzero(np.isin(data, SEPARATOR_BYTES))
    invalid_ids_by_reason = {
        "contains white space or NUL": offsets.searchsorted(separator_positions, "right") - 1,
        "is empty": np.flatnonzero(lengths == 0),
        f"is longer than {MAX_WORD_BYTES} bytes": np.flatnonzero(lengths > MAX_WORD_BYTES),
    }
    if RESERVED_WORD in vocabulary and RESERVED_WORD_REPLACEMENT in vocabulary:
        reason = f"is reserved, and its replacement {RESERVED_WORD_REPLACEMENT!r} also occurs"
        invalid_ids_by_reason[reason] = np.array([vocabulary.index(RESERVED_WORD)])
    for reason, ids in invalid_ids_by_reason.items():
        if len(ids):
            raise InvalidValueError(
                f"GloVe's vocabulary file cannot hold the word {vocabulary[int(ids[0])]!r:.60}, "
                f"which {reason}; replace or remove it with corpus.map (--map)"
            )


def _format_vocabulary(vocabulary: Vocabulary, frequencies: Int64Array) -> ByteArray:
    """Return the line "word frequency" of each word, gathered from one pool of strings."""
    word_count = len(vocabulary)
    distinct_frequencies = arrays.compute_unique(frequencies)
    line_endings = [f" {frequency}\n" for frequency in distinct_frequencies.tolist()]
    word_offsets, word_data = get_word_buffers(vocabulary)
    extra_offsets, extra_data = strings.pack_strings([RESERVED_WORD_REPLACEMENT, *line_endings])
    pool_offsets = np.append(word_offsets, word_offsets[-1] + extra_offsets[1:])

    indices = np.empty((word_count, 2), np.int32)
    indices[:, 0] = np.arange(word_count)
    indices[:, 1] = word_count + 1 + distinct_frequencies.searchsorted(frequencies)
    if RESERVED_WORD in vocabulary:
        indices[vocabulary.index(RESERVED_WORD), 0] = word_count
    _, lines = strings.take_lists(pool_offsets, np.append(word_data, extra_data), indices.ravel())
    return lines
