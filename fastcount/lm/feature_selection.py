"""Selects the trigger pairs and distant bigrams of the maximum-entropy model."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from fastcount._native import maxent
from fastcount.analysis.model_text import ModelText
from fastcount.analysis.trigger_pairs import triggers as find_triggers
from fastcount.corpus.codebook import Codebook
from fastcount.corpus.corpus import create_corpus
from fastcount.engine.block import Block
from fastcount.engine.distances import Distances
from fastcount.lm.features import FREQUENCY_CLASS_COUNT, Features
from fastcount.runtime import arrays
from fastcount.runtime.arrays import ByteArray, Int64Array, IntegerArray
from fastcount.runtime.errors import InvalidTypeError
from fastcount.runtime.parallel import iter_chunk_ranges
from fastcount.runtime.resources import Resources
from fastcount.table.corpus_source import CorpusSource

TRIGGERS_PER_WORD = 20
CANDIDATES_PER_WORD = 40
MIN_SHARED_PASSAGES = 7  # a pair in fewer passages is specific to them and does not generalize
MIN_DISTANT_BIGRAM_COUNT = 3
DISTANT_BIGRAMS_PER_WORD = 256
MAX_PASSAGE_BITS = 4096
PAIRS_PER_CHUNK = 4096


def select_features(
    text: ModelText,
    code_count: int,
    triggers: Block | None,
    distances: Sequence[int],
    resources: Resources,
) -> Features:
    """Return the features for `text`. Trigger pairs are selected unless `triggers` gives them."""
    _, bit_lengths = np.frexp(np.bincount(text.ids, minlength=code_count))
    frequency_classes = np.minimum(bit_lengths, FREQUENCY_CLASS_COUNT - 1).astype(np.int32)
    links = [_select_triggers(text, code_count, resources) if triggers is None else triggers]
    links += [_select_distant_bigrams(text, code_count, d, resources) for d in distances]
    row_lengths = np.concatenate([np.bincount(pairs.w1, minlength=code_count) for pairs in links])
    return Features(
        frequency_classes,
        arrays.compute_offsets(row_lengths),
        Block.concatenate(links).w2,
        np.array(distances, np.int64),
    )


def convert_trigger_table(table: pa.Table, codebook: Codebook) -> Block:
    """Return the pairs of a table from `fc.triggers` whose words are both in `codebook`."""
    if not isinstance(table, pa.Table) or not {"trigger", "target"} <= set(table.column_names):
        raise InvalidTypeError(
            "triggers must be a pyarrow.Table with columns trigger and target, as fc.triggers gives"
        )
    w1, w2 = (
        codebook.find_codes(table[name].cast(pa.string()), known=False)
        for name in ("trigger", "target")
    )
    is_known = (w1 >= 0) & (w2 >= 0)
    return Block.from_unsorted(w1[is_known], w2[is_known])


def _select_distant_bigrams(
    text: ModelText, code_count: int, distance: int, resources: Resources
) -> Block:
    """Keep each word's most frequent pairs only, because each one costs time at every token."""
    corpus, distances = create_corpus(text.to_store(code_count)), Distances.from_arguments(distance)
    source = CorpusSource(corpus, distances, resources, min_count=MIN_DISTANT_BIGRAM_COUNT)
    pairs = Block.concatenate(source.collect_blocks())
    order = np.lexsort((-pairs.counts, pairs.w1))
    return pairs.take(np.sort(order[_rank_within_groups(pairs.w1) < DISTANT_BIGRAMS_PER_WORD]))


def _rank_within_groups(sorted_groups: IntegerArray) -> Int64Array:
    """Return the number of equal values that precede each value."""
    return np.arange(len(sorted_groups)) - np.searchsorted(sorted_groups, sorted_groups)


def _build_passage_bitsets(text: ModelText, code_count: int) -> ByteArray:
    """Return a bit for each word and passage. Past MAX_PASSAGE_BITS, neighbors share a bit."""
    offsets = text.find_passage_offsets(maxent.HISTORY_TOKENS)
    passage_count = len(offsets) - 1
    bit_count = min(passage_count, MAX_PASSAGE_BITS)
    bitsets = np.zeros((code_count, (bit_count + 7) // 8), np.uint8)
    for passage in range(passage_count):
        byte, bit = divmod(passage * bit_count // passage_count, 8)
        bitsets[text.ids[offsets[passage] : offsets[passage + 1]], byte] |= np.uint8(1 << bit)
    return bitsets


def _has_enough_passages(bitsets: ByteArray) -> arrays.BoolArray:
    return np.bitwise_count(bitsets).sum(axis=1) >= MIN_SHARED_PASSAGES


def _select_triggers(text: ModelText, code_count: int, resources: Resources) -> Block:
    bitsets = _build_passage_bitsets(text, code_count)
    eligible_words = np.flatnonzero(_has_enough_passages(bitsets))
    eligible_codes = np.full(code_count, -1)
    eligible_codes[eligible_words] = np.arange(len(eligible_words))
    store = text.to_store(code_count).remap_codes(eligible_codes, Codebook(len(eligible_words)))
    candidates = find_triggers(
        create_corpus(store),
        history=maxent.RECENT_TOKENS,
        per_word=CANDIDATES_PER_WORD,
        min_count=MIN_SHARED_PASSAGES,
        threads=resources.threads,
        memory=resources.memory,
        progress=resources.progress,
    )
    w1, w2 = (
        eligible_words[arrays.to_numpy(candidates[name].combine_chunks())]
        for name in ("trigger", "target")
    )
    is_kept = w1 != w2
    for start, stop in iter_chunk_ranges(0, len(w1), PAIRS_PER_CHUNK):
        shared_passages = bitsets[w1[start:stop]] & bitsets[w2[start:stop]]
        is_kept[start:stop] &= _has_enough_passages(shared_passages)
    w1, w2 = w1[is_kept], w2[is_kept]
    is_best = _rank_within_groups(w2) < TRIGGERS_PER_WORD
    return Block.from_unsorted(w1[is_best], w2[is_best])
