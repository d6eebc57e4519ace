"""Conditional entropy by n-gram order, on the counted text and on held-out text."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from fastcount._native import blocks
from fastcount.analysis.kneser_ney import KneserNeyModel, iter_models
from fastcount.analysis.model_text import ModelText, build_model_codebook
from fastcount.corpus.corpus import Corpus, get_store
from fastcount.engine.block import Block
from fastcount.engine.ngram_counter import NgramCounter
from fastcount.engine.ngram_offsets import MAX_ORDER
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int64Array
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.parallel import iter_chunk_ranges
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.provenance import mark_inputs
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.runtime.validation import validate_integer
from fastcount.table.contexts import find_context_starts
from fastcount.table.estimators import HISTOGRAM_BIN_COUNT, CountHistogram
from fastcount.table.source import BlockMapper

# The bins of the counts and of the context counts, and the larger values of each.
type _Histograms = tuple[Int64Array, list[int], list[int]]

INTEGER_COLUMNS = ("order", "total", "distinct", "singletons")
TRAINING_FRACTION = 0.9
SCORING_CHUNK_TOKENS = 1 << 18
# Bytes, for estimating the peak memory of the models.
BYTES_PER_TOKEN = 12
BYTES_PER_WORD = 160
BYTES_PER_NGRAM = 40  # at each level of the trie
COUNTING_MEMORY_FRACTION = 0.2


def compute_ngram_entropy(
    corpus: Corpus,
    max_order: int = 5,
    test: Corpus | None = None,
    min_count: int = 1,
    *,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> pa.Table:
    """Compute the entropy of a word given the n - 1 words before it, for each order n.

    The entropy of the counted n-grams falls towards 0 only because long contexts are unique. The
    held-out columns show what the context is worth on new text.

    Parameters
    ----------
    corpus : Corpus
        The text to count, and to train interpolated, modified Kneser-Ney models on.
    max_order : int
        The highest order, from 1 to 8.
    test : Corpus, optional
        The text to score. By default, the models train on nine tenths of `corpus` and score the
        rest.
    min_count : int
        The models treat words that occur fewer times in their training text as `<unk>`.
    threads, memory, progress
        As for `fc.count`. The models must fit in `memory`.

    Returns
    -------
    pyarrow.Table
        A row for each `order`. `total`, `distinct`, `singletons`, `conditional_entropy` and
        `perplexity` describe the n-grams of all of `corpus`; the last two are null if it has none.
        `held_out_cross_entropy` and `held_out_perplexity` are the scores of the model.

    Raises
    ------
    ValueError
        If `max_order` is out of range, or there are no tokens to train on or to score.
    MemoryError
        If the models may not fit in `memory`. This is raised before any n-gram is counted.

    Examples
    --------
    >>> import fastcount as fc
    >>> corpus = fc.Corpus.from_documents(["a b a b a b a b"] * 10)
    >>> table = fc.compute_ngram_entropy(corpus, max_order=2)
    >>> table["conditional_entropy"].to_pylist()
    [1.0, 0.0]
    """
    resources = Resources.from_arguments(threads, memory, progress)
    if not 1 <= validate_integer(max_order, "max_order") <= MAX_ORDER:
        raise InvalidValueError(
            f"max_order (--max-order) must be from 1 to {MAX_ORDER}, not {max_order}"
        )
    validate_integer(min_count, "min_count", 0)
    store = get_store(corpus)
    train, test = corpus.split(TRAINING_FRACTION) if test is None else (corpus, test)
    inputs = store.inputs + get_store(test).inputs
    silent = resources._replace(progress=False)
    held_out_entropies, rows = [], []
    with resources.track_progress("Computing entropies", 2 * max_order) as tracker:
        for entropy in _iter_held_out_entropies(train, test, max_order, min_count, silent):
            held_out_entropies.append(entropy)
            tracker.advance(1)
        sequence, silent = store.open_cached_sequence(silent)
        for order, entropy in enumerate(held_out_entropies, 1):
            held_out = {"held_out_cross_entropy": entropy, "held_out_perplexity": 2**entropy}
            counter = NgramCounter(sequence, tuple(range(order)), silent, (0, len(store)))
            rows.append(describe_ngrams(counter.run, order) | held_out)
            tracker.advance(1)
    table = arrays.build_table_from_rows(rows, INTEGER_COLUMNS)
    return mark_inputs(table, inputs)


def _iter_held_out_entropies(
    train: Corpus, test: Corpus, max_order: int, min_count: int, resources: Resources
) -> Iterator[float]:
    codebook = build_model_codebook(train, min_count, resources)
    model_bytes = _estimate_model_bytes(len(train), len(test), codebook.size, max_order)
    if (required_bytes := model_bytes / (1 - COUNTING_MEMORY_FRACTION)) > resources.memory:
        resources.raise_memory_error(
            f"a Kneser-Ney model of order {max_order} on {len(train):,} tokens",
            required_bytes,
            ", lower max_order, or use a part of the corpus",
        )
    train_text, test_text = (
        ModelText.from_corpus(part, codebook, resources) for part in (train, test)
    )
    for name, text in (("training", train_text), ("held-out", test_text)):
        if not len(text.ids):
            raise InvalidValueError(f"the {name} text has no tokens; check the source and options")
    counting_resources = resources.reserve_memory(model_bytes)
    for model in iter_models(train_text, codebook.size, max_order, counting_resources):
        yield _compute_cross_entropy(model, test_text, resources.threads)


def _estimate_model_bytes(
    train_token_count: int, test_token_count: int, code_count: int, max_order: int
) -> int:
    """Return an upper bound, which assumes that every n-gram that can be distinct is."""
    ngram_counts = [min(train_token_count, code_count**n) for n in range(2, max_order + 1)]
    # While a level is built, the keys of the level below and two copies of its own are held.
    key_bytes = 12 * max_order * max(ngram_counts, default=0)
    return (
        BYTES_PER_TOKEN * (train_token_count + test_token_count)
        + BYTES_PER_WORD * code_count
        + BYTES_PER_NGRAM * sum(ngram_counts)
        + key_bytes
    )


def _compute_cross_entropy(model: KneserNeyModel, text: ModelText, thread_count: int) -> float:
    total_bits = 0.0
    for start, stop in iter_chunk_ranges(0, len(text.ids), SCORING_CHUNK_TOKENS):
        context_length = min(start, MAX_ORDER)
        chunk = text.slice(start - context_length, stop)
        rows = model.find_rows(chunk, thread_count)
        probabilities = model.compute_probabilities(rows, chunk.ids, thread_count)
        total_bits -= float(np.log2(probabilities[context_length:]).sum())
    return total_bits / len(text.ids)


def describe_ngrams(map_blocks: BlockMapper[_Histograms], order: int) -> dict[str, float | None]:
    """Return the size and the conditional entropy of an unfiltered n-gram table, in one pass."""

    def build_histograms(block: Block) -> _Histograms:
        bins = np.zeros((2, HISTOGRAM_BIN_COUNT), np.int64)
        context_counts = np.add.reduceat(block.counts, find_context_starts(block))
        large_counts = blocks.add_count_histogram(block.counts, bins[0])
        return bins, large_counts, blocks.add_count_histogram(context_counts, bins[1])

    bins = np.zeros((2, HISTOGRAM_BIN_COUNT), np.int64)
    large_counts: list[int] = []
    large_context_counts: list[int] = []
    for block_bins, counts, context_counts in map_blocks(build_histograms):
        bins += block_bins
        large_counts += counts
        large_context_counts += context_counts
    ngrams = CountHistogram.from_bins(bins[0], large_counts)
    contexts = CountHistogram.from_bins(bins[1], large_context_counts)
    total = int(ngrams.counts @ ngrams.repeats)
    entropy = None
    if total:
        # At order 1 the only context is empty, and blocks may divide it.
        context_entropy = contexts.compute_entropy(total) if order > 1 else 0.0
        entropy = max(ngrams.compute_entropy(total) - context_entropy, 0.0)
    return {
        "order": order,
        "total": total,
        "distinct": int(ngrams.repeats.sum()),
        "singletons": int(bins[0, 1]),
        "conditional_entropy": entropy,
        "perplexity": None if entropy is None else 2**entropy,
    }
