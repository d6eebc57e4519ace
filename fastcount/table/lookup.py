"""Counts and scores of given entries, whether or not they occurred."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pyarrow as pa

from fastcount.corpus.codebook import Codebook, WordsOption
from fastcount.engine.block import Block
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Array, BoolArray, Int32Array, IntegerArray
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.parallel import parallel_map
from fastcount.runtime.validation import validate_choice
from fastcount.table import results
from fastcount.table.block_index import QUERIES_PER_TASK
from fastcount.table.export import needs_context_counts
from fastcount.table.marginals import Marginals
from fastcount.table.memory_source import MemorySource
from fastcount.table.source import MeasuresOption, TableMetadata
from fastcount.text.word_arguments import to_word_array

type MissingOption = Literal["raise", "null"]


def lookup_entries(
    source: MemorySource,
    words_by_column: Sequence[WordsOption],
    measures: MeasuresOption = (),
    decode: bool = True,
    missing: MissingOption = "raise",
) -> pa.Table:
    """Return a row for each row of `words_by_column`. `Pairs.lookup` documents the parameters."""
    metadata, codebook = source.metadata, source.metadata.codebook
    names = metadata.validate_measures(measures)
    must_exist = validate_choice(missing, "missing", ("raise", "null")) == "raise"
    word_columns = [to_word_array(words) for words in words_by_column]
    keys = [codebook.find_codes(words, known=must_exist) for words in word_columns]
    for name, codes in zip(metadata.key_names, keys, strict=True):
        if len(codes) != len(keys[0]):
            raise InvalidValueError(
                f"w1 has {len(keys[0])} words and {name} has {len(codes)}; give as many of each"
            )
    entries = source.find_entries(keys, needs_context_counts(metadata, names))
    has_count = find_known_counts(metadata, entries)
    has_score = has_count
    if metadata.is_boolean:  # the diagonal is not part of the table
        has_score = has_count & (entries.w1 != entries.w2)

    word_arrays = parallel_map(
        lambda query: _build_query_column(codebook, *query, decode),
        zip(word_columns, keys, strict=True),
        source.resources.threads if entries.size > QUERIES_PER_TASK else 1,
    )
    columns = dict(zip(metadata.key_names, word_arrays, strict=True))
    columns["count"] = _to_nullable_array(entries.counts, has_count)
    if names or metadata.key_count == 1:
        marginals, entries = _assign_zero_totals(source.get_marginals(), entries)
        if marginals.document_counts is not None:
            document_counts = marginals.document_counts.take(entries.w1)
            columns["document_count"] = _to_nullable_array(document_counts, has_count)
        for name in names:
            columns[name] = _to_nullable_array(
                marginals.compute_scores(name, entries, source.resources.threads), has_score
            )
    return results.build_result(columns, codebook, metadata.inputs)


def find_known_counts(metadata: TableMetadata, entries: Block) -> BoolArray:
    """Return false for entries with an unknown word, or that a filter may have removed."""
    if metadata.min_count is not None:
        return entries.counts > 0
    is_known = np.ones(entries.size, bool)
    if metadata.rows is not None:
        is_kept = np.append(metadata.rows, True)  # code -1 is an ID that never occurs
        for codes in entries.keys if metadata.is_boolean else [entries.w1]:
            is_known &= is_kept[codes]
    if metadata.codebook.vocabulary is not None:
        for codes in entries.keys:
            is_known &= codes >= 0
    return is_known


def _build_query_column(
    codebook: Codebook, words: IntegerArray | pa.Array, codes: Int32Array, decode: bool
) -> pa.Array:
    """Return the table's spelling of each word. An unknown word is returned as it was given."""
    if codebook.vocabulary is None:
        ids = words if isinstance(words, np.ndarray) else list(map(int, words.to_pylist()))
        return arrays.to_arrow(np.asarray(ids, np.int32))
    is_known = codes >= 0
    if not decode:
        return _to_nullable_array(codes, is_known)
    if is_known.all():
        return results.build_word_column(codebook, codes)
    spellings = iter(results.build_word_column(codebook, codes[is_known]).to_pylist())
    return arrays.pack_strings(
        next(spellings) if known else str(word)
        for word, known in zip(words.tolist(), is_known.tolist(), strict=True)
    )


def _assign_zero_totals(marginals: Marginals, entries: Block) -> tuple[Marginals, Block]:
    """Replace code -1 with an additional code whose totals are 0."""
    if all(codes.min(initial=0) >= 0 for codes in entries.keys):
        return marginals, entries
    extra_code, document_counts = np.int32(len(marginals.w1)), marginals.document_counts
    extended = Marginals(
        *(np.append(totals, 0) for totals in marginals.columns),
        marginals.total,
        document_counts=None if document_counts is None else np.append(document_counts, 0),
    )
    keys = [np.where(codes < 0, extra_code, codes) for codes in entries.keys]
    return extended, Block(*keys, entries.counts, context_counts=entries.context_counts)


def _to_nullable_array(values: Array, is_valid: BoolArray) -> pa.Array:
    return arrays.to_arrow(values, None if is_valid.all() else is_valid)
