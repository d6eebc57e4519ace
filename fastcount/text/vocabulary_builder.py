"""Counts words under provisional IDs, and then numbers them by decreasing frequency."""

from collections.abc import Iterator

import numpy as np

from fastcount._native import strings
from fastcount._native.interner import Interner
from fastcount.runtime import arrays
from fastcount.runtime.arrays import ByteArray, Int32Array, Int64Array
from fastcount.runtime.parallel import iter_chunk_ranges, parallel_map
from fastcount.runtime.resources import Resources
from fastcount.text.character_classes import get_word_table
from fastcount.text.normalization import normalize_text
from fastcount.text.tokenizer_config import TokenizerConfig
from fastcount.text.vocabulary import Vocabulary, sort_by_frequency

GAP_ID = 0
# Frequencies, or the part of the sort that does not fit in the memory of the interner.
EXTRA_BYTES_PER_WORD = 32
MIN_VOCABULARY_BUDGET_BYTES = 1 << 18
MAX_SPARE_TABLE_BYTES = 1 << 23
MAX_SPARE_FREQUENCIES = 1 << 24
NORMALIZATION_BATCH_WORDS = 1 << 14
REMAP_CHUNK_TOKENS = 1 << 20

# Not UTF-8, so it equals no string; and with a space, so that no invalid token matches it either.
_GAP_PLACEHOLDER = np.frombuffer(b"\xff ", np.uint8)


class WordCounter:
    """An interner that threads share, and the frequency of each provisional ID.

    Provisional IDs depend on the timing of the threads. GAP_ID is reserved for gaps.
    """

    def __init__(self, resources: Resources) -> None:
        self.interner = Interner(0, min(resources.memory // 16, MAX_SPARE_TABLE_BYTES))
        self.interner.intern(np.array([0, len(_GAP_PLACEHOLDER)]), _GAP_PLACEHOLDER)
        self._frequencies = np.zeros(0, np.int64)

    def get_frequencies(self) -> Int64Array:
        """Return a writable view with one entry for each word interned so far."""
        word_count = self.interner.size
        if word_count > len(self._frequencies):
            # Zero pages cost nothing until they are written.
            capacity = max(2 * word_count, min(8 * word_count, MAX_SPARE_FREQUENCIES))
            previous, self._frequencies = self._frequencies, np.zeros(capacity, np.int64)
            self._frequencies[: len(previous)] = previous
        return self._frequencies[:word_count]

    def count_ids(self, ids: Int32Array) -> None:
        strings.add_frequencies(ids, self.get_frequencies())

    def add_words(self, offsets: Int64Array, data: ByteArray, counts: Int64Array) -> Int32Array:
        """Intern words, add `counts` to their frequencies, and return their IDs."""
        ids = self.interner.intern(offsets, data)
        np.add.at(self.get_frequencies(), ids, counts)
        return ids


class VocabularyBuilder:
    """Tracks the words that a tokenizer scanned, and the tokens that are kept as they are.

    The "words" tokenizer interns its tokens with only their ASCII letters normalized, and the
    rest of the normalization is applied once for each distinct word. Kept tokens must not take
    part in that, so they have a counter of their own.
    """

    def __init__(self, config: TokenizerConfig, resources: Resources) -> None:
        self._config, self._resources = config, resources
        self.scanned_words, self.kept_words = WordCounter(resources), WordCounter(resources)
        self._runs: list[tuple[int, WordCounter]] = []  # each one's first position, and counter
        self._token_count = 0

    def count_ids(self, counter: WordCounter, ids: Int32Array) -> None:
        """Record the next tokens of the corpus, whose provisional IDs come from `counter`."""
        if not len(ids):
            return
        if not self._runs or self._runs[-1][1] is not counter:
            self._runs.append((self._token_count, counter))
        self._token_count += len(ids)
        counter.count_ids(ids)

    def validate_memory(self) -> None:
        interners = self.scanned_words.interner, self.kept_words.interner
        word_count = sum(interner.size for interner in interners)
        table_bytes = sum(interner.nbytes for interner in interners)
        # While a table grows, its old copy exists too.
        required_bytes = 2 * table_bytes + EXTRA_BYTES_PER_WORD * word_count
        if required_bytes > max(self._resources.memory, MIN_VOCABULARY_BUDGET_BYTES):
            job = f"a vocabulary of {word_count:,} words or more"
            self._resources.raise_memory_error(job, required_bytes)

    def build_vocabulary(self, segments: list[Int32Array]) -> tuple[Vocabulary, Int64Array, int]:
        """Replace the provisional IDs in `segments` by final ones, and a gap by the word count.

        Return the vocabulary, the frequency of each word, and the number of gaps.
        """
        scanned, kept = self.scanned_words, self.kept_words
        changed_ids, normal_ids = self._normalize_scanned_words()
        merged = scanned if scanned.interner.size > 1 else kept
        kept_ids: Int32Array | slice = slice(None)
        if merged is scanned:
            kept_ids = scanned.add_words(*kept.interner.get_buffers(), kept.get_frequencies())
        frequencies = merged.get_frequencies()
        gap_count, frequencies[GAP_ID] = int(frequencies[GAP_ID]), 0
        threads = self._resources.threads
        words = merged.interner.get_buffers()
        del scanned.interner, kept.interner  # frees the hash tables for the sort
        vocabulary, final_ids = sort_by_frequency(*words, frequencies, threads, drop_unused=True)
        id_maps = {kept: final_ids[kept_ids], scanned: final_ids}
        final_ids[changed_ids] = final_ids[normal_ids]

        def remap_chunk(task: tuple[Int32Array, WordCounter]) -> None:
            ids, counter = task
            strings.remap_ids(ids, id_maps[counter], ids)

        parallel_map(remap_chunk, self._iter_run_chunks(segments), threads)
        return vocabulary, _sort_frequencies(frequencies), gap_count

    def _normalize_scanned_words(self) -> tuple[Int32Array, Int32Array]:
        """Move frequencies to normal forms. Return the changed words' IDs, and their forms' IDs."""
        counter = self.scanned_words
        word_count = counter.interner.size
        if self._config.name != "words" or word_count == 1:
            return np.empty(0, np.int32), np.empty(0, np.int32)
        offsets, data = counter.interner.get_buffers()
        table = get_word_table(self._config)

        def normalize_batch(
            id_range: tuple[int, int],
        ) -> list[tuple[Int32Array, Int64Array, ByteArray]]:
            start, stop = id_range
            changed, new_offsets, new_data, complex_indices = table.normalize_words(
                offsets[start : stop + 1], data
            )
            results = [(changed + start, new_offsets, new_data)]
            if len(complex_indices):
                complex_ids = complex_indices + start
                words = strings.take_lists(offsets, data, complex_ids)
                results.append((complex_ids, *_normalize_complex_words(*words, self._config)))
            return results

        id_ranges = iter_chunk_ranges(GAP_ID + 1, word_count, NORMALIZATION_BATCH_WORDS)
        batches = parallel_map(normalize_batch, id_ranges, self._resources.threads)
        changes = [change for batch in batches for change in batch]
        changed_ids = np.concatenate([ids for ids, _, _ in changes])
        counts = counter.get_frequencies()[changed_ids]
        counter.get_frequencies()[changed_ids] = 0
        new_offsets = arrays.compute_offsets(
            np.concatenate([np.diff(ends) for _, ends, _ in changes])
        )
        new_data = np.concatenate([words for _, _, words in changes])
        return changed_ids, counter.add_words(new_offsets, new_data, counts)

    def _iter_run_chunks(
        self, segments: list[Int32Array]
    ) -> Iterator[tuple[Int32Array, WordCounter]]:
        """Yield views that cover `segments`, each with the counter that gave its IDs."""
        remaining_segments = iter(segments)
        segment = np.empty(0, np.int32)
        stops = [start for start, _ in self._runs[1:]] + [self._token_count]
        for (position, counter), stop in zip(self._runs, stops, strict=False):
            while position < stop:
                if not len(segment):
                    segment = next(remaining_segments)
                count = min(stop - position, len(segment), REMAP_CHUNK_TOKENS)
                yield segment[:count], counter
                segment, position = segment[count:], position + count


def _sort_frequencies(frequencies: Int64Array) -> Int64Array:
    """Return the positive frequencies in decreasing order. Most are 1, and need no sorting."""
    repeated = np.sort(frequencies.take(np.flatnonzero(frequencies > 1)))
    result = np.ones(np.count_nonzero(frequencies), np.int64)
    result[: len(repeated)] = repeated[::-1]
    return result


def _normalize_complex_words(
    offsets: Int64Array, data: ByteArray, config: TokenizerConfig
) -> tuple[Int64Array, ByteArray]:
    """Normalize words whose characters interact, such as letters with combining marks."""
    text = strings.join_strings(offsets, data, ord("\n")).tobytes().decode()
    normalized = np.frombuffer(normalize_text(text, config).encode(), np.uint8)
    is_separator = normalized == ord("\n")
    lengths = np.diff(np.flatnonzero(is_separator), prepend=-1) - 1
    return arrays.compute_offsets(lengths), normalized[~is_separator]
