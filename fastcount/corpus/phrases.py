"""Rewrites a corpus so that each occurrence of a phrase is one token."""

import itertools
import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastcount._native import strings
from fastcount._native.phrase_trie import PhraseTrie
from fastcount.corpus.codebook import MISSING_CODE, Codebook
from fastcount.corpus.store import TokenStore
from fastcount.corpus.word_rows import WordRowsOption, find_word_columns, list_word_rows
from fastcount.engine.reserved_codes import RESERVED_CODE_COUNT
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int32Array, Int64Array
from fastcount.runtime.errors import InvalidTypeError
from fastcount.runtime.parallel import iter_chunk_ranges, parallel_imap, parallel_map
from fastcount.runtime.resources import Resources
from fastcount.runtime.spill_buffer import SpillBuffer
from fastcount.text.vocabulary import (
    Vocabulary,
    get_word_buffers,
    intern_words,
    select_words,
    sort_by_frequency,
    to_string_array,
)

MIN_CHUNK_TOKENS, MAX_CHUNK_TOKENS = 64, 1 << 18
BYTES_PER_CHUNK_TOKEN = 128  # with the chunks that wait for their turn
BYTES_PER_PHRASE_WORD = 64
BYTES_PER_CODE = 48


type PhrasesOption = WordRowsOption


class _Phrases(NamedTuple):
    """Phrase p is `codes[offsets[p] : offsets[p + 1]]`."""

    codes: Int32Array
    offsets: Int64Array

    @classmethod
    def from_lengths(cls, codes: Int32Array, lengths: Int64Array) -> _Phrases:
        return cls(codes, arrays.compute_offsets(lengths))

    @property
    def lengths(self) -> Int64Array:
        return np.diff(self.offsets)

    def take(self, indices: Int64Array) -> _Phrases:
        lengths = self.lengths[indices]
        word_indices = arrays.concatenate_ranges(self.offsets[indices], lengths)
        return _Phrases.from_lengths(self.codes[word_indices], lengths)


class _MergedChunk(NamedTuple):
    ids: Int32Array
    document_ends: Int64Array
    next_position: int


def merge_phrases(
    store: TokenStore, phrases: PhrasesOption, delimiter: str, resources: Resources
) -> TokenStore:
    """Return a copy of `store` with the phrases merged, and the words numbered by frequency."""
    if not isinstance(delimiter, str):
        raise InvalidTypeError(f"delimiter must be a string, not {delimiter!r}")
    codebook = store.get_codebook(resources)
    encoded = _encode_phrases(phrases, codebook)
    required_bytes = BYTES_PER_PHRASE_WORD * len(encoded.codes) + BYTES_PER_CODE * codebook.size
    if required_bytes > resources.memory:
        job = f"merging {len(encoded.lengths):,} phrases over {codebook.size:,} distinct words"
        resources.raise_memory_error(job, required_bytes)

    merged, id_counts = _replace_phrases(store, encoded, resources)
    vocabulary, new_ids = _build_vocabulary(codebook, encoded, delimiter, id_counts, resources)
    chunks = [
        segment[start:stop].view(np.int32)
        for segment in merged.segments
        for start, stop in iter_chunk_ranges(0, len(segment), MAX_CHUNK_TOKENS)
    ]
    parallel_map(lambda ids: strings.remap_ids(ids, new_ids, ids), chunks, resources.threads)
    merged_codebook = Codebook.from_vocabulary(vocabulary, codebook.tokenizer)
    return merged.attach_codebook(merged_codebook, gaps=bool(id_counts[codebook.size]))


def _encode_phrases(phrases: PhrasesOption, codebook: Codebook) -> _Phrases:
    """Return the phrases that can occur: those of two or more words that all have a code."""
    if columns := find_word_columns(phrases, "phrases"):
        codes = np.column_stack([codebook.find_codes(words, known=False) for words in columns])
        encoded = _Phrases.from_lengths(codes.ravel(), np.full(len(codes), len(columns)))
    else:
        rows = list_word_rows(phrases, "phrases")
        codes = codebook.find_codes([word for row in rows for word in row], known=False)
        encoded = _Phrases.from_lengths(codes, np.array([len(row) for row in rows], np.int64))
    missing_before = arrays.compute_offsets(encoded.codes == MISSING_CODE)[encoded.offsets]
    can_occur = (np.diff(missing_before) == 0) & (encoded.lengths > 1)
    if len(can_occur) and not can_occur.any():
        warnings.warn(
            f"none of the {len(can_occur):,} phrases consists of two or more words of the corpus, "
            "so nothing was merged; give each phrase as a sequence, such as ('new', 'york')",
            stacklevel=4,
        )
    return encoded.take(np.flatnonzero(can_occur))


def _replace_phrases(
    store: TokenStore, phrases: _Phrases, resources: Resources
) -> tuple[TokenStore, Int64Array]:
    """Return a store of merged IDs, which has no codebook yet, and the frequency of each.

    A merged ID is a code, a reserved code, or a phrase index that follows the reserved codes.
    """
    sequence, boundaries = store.open_sequence(resources), store.find_document_offsets(resources)
    table_length = sequence.code_count + RESERVED_CODE_COUNT
    trie = PhraseTrie(phrases.codes, phrases.offsets, table_length)
    lookahead = int(phrases.lengths.max(initial=1)) - 1

    def merge_chunk(chunk: tuple[int, int], skipped_count: int = 0) -> _MergedChunk:
        start, stop = chunk
        codes = sequence.read(start, min(stop + lookahead, len(store)))
        first, last = np.searchsorted(boundaries, chunk, "right")
        ends = np.minimum(boundaries[first : last + 1] - start, len(codes))
        ids, merged_ends = np.empty(stop - start, np.int32), np.empty_like(ends)
        count, consumed = trie.merge_range(
            codes, skipped_count, stop - start, ends, ids, merged_ends
        )
        ids, merged_ends = ids[:count], merged_ends[: last - first]
        if store.eos is not None:
            kept_indices = np.flatnonzero(ids != sequence.eos_code)
            ids, merged_ends = ids[kept_indices], np.searchsorted(kept_indices, merged_ends)
        return _MergedChunk(ids, merged_ends, start + consumed)

    chunk_tokens = resources.memory // (BYTES_PER_CHUNK_TOKEN * resources.threads)
    chunk_tokens = min(max(chunk_tokens, MIN_CHUNK_TOKENS), MAX_CHUNK_TOKENS)
    file_ranges = itertools.pairwise(store.get_sources().offsets.tolist())
    chunks = [chunk for file in file_ranges for chunk in iter_chunk_ranges(*file, chunk_tokens)]
    output = SpillBuffer(np.int32, resources.memory // 2)
    offsets = [boundaries[: np.searchsorted(boundaries, 0, "right")]]
    id_counts = np.zeros(table_length + len(phrases.lengths), np.int64)
    position, merged_positions = 0, {0: 0}
    with resources.track_progress("Merging phrases", len(chunks)) as progress:
        results = parallel_imap(merge_chunk, chunks, resources.threads)
        for chunk, merged in zip(chunks, results, strict=True):
            if position > chunk[0]:  # the previous chunk's last phrase ends in this one
                merged = merge_chunk(chunk, position - chunk[0])
            position = merged.next_position
            offsets.append(merged.document_ends + output.length)
            strings.add_frequencies(merged.ids, id_counts)
            output.append(merged.ids)
            merged_positions[chunk[1]] = output.length
            progress.advance(1)

    if (sources := store.sources) is not None:
        file_offsets = [merged_positions[offset] for offset in sources.offsets.tolist()]
        sources = sources._replace(offsets=np.array(file_offsets, np.int64))
    merged_store = replace(
        store,
        segments=output.to_segments(),
        offsets=np.concatenate(offsets),
        sources=sources,
        eos=None,
        vocabulary=None,
        mapping=None,
    )
    return merged_store, id_counts


def _build_vocabulary(
    codebook: Codebook,
    phrases: _Phrases,
    delimiter: str,
    id_counts: Int64Array,
    resources: Resources,
) -> tuple[Vocabulary, Int32Array]:
    """Return the tokens that occur, by frequency, and the final ID of each merged ID."""
    words = codebook.vocabulary
    if words is None:
        words = Vocabulary(to_string_array(map(str, codebook.get_all_ids().tolist())))
    first_phrase_id = codebook.size + RESERVED_CODE_COUNT
    used_codes = np.flatnonzero(id_counts[: codebook.size])
    used_phrases = np.flatnonzero(id_counts[first_phrase_id:])
    joined = _join_phrases(words, phrases.take(used_phrases), delimiter)

    # A joined phrase can be spelled like a word or like another phrase; they become one token.
    tokens, token_indices = intern_words(select_words(words, used_codes).to_arrow(), joined)
    used_ids = np.concatenate([used_codes, first_phrase_id + used_phrases])
    indices = np.concatenate(token_indices)
    frequencies = np.zeros(len(tokens), np.int64)
    np.add.at(frequencies, indices, id_counts[used_ids])
    vocabulary, ranks = sort_by_frequency(*get_word_buffers(tokens), frequencies, resources.threads)
    new_ids = np.full(len(id_counts), len(vocabulary), np.int32)  # the stored ID of a gap
    new_ids[used_ids] = ranks[indices]
    return vocabulary, new_ids


def _join_phrases(words: Vocabulary, phrases: _Phrases, delimiter: str) -> pa.Array:
    phrase_words = list(select_words(words, phrases.codes))
    bounds = itertools.pairwise(phrases.offsets.tolist())
    return to_string_array([delimiter.join(phrase_words[start:stop]) for start, stop in bounds])
