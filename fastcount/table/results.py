"""Small results, such as rankings: Arrow tables with plain string columns."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path

import pyarrow as pa

from fastcount.corpus.codebook import Codebook
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Array, IntegerArray
from fastcount.runtime.provenance import add_schema_metadata, mark_inputs
from fastcount.text.subwords import (
    SPACE_MARKERS,
    SubwordScheme,
    detect_subword_scheme,
    format_subword,
)
from fastcount.text.vocabulary import Vocabulary, select_words

SUBWORD_SCHEME_KEY = b"fastcount.subwords"


def build_word_column(codebook: Codebook, codes: IntegerArray, decode: bool = True) -> pa.Array:
    """Return `codes` as plain strings, or as int32 IDs without `decode` or a vocabulary."""
    if codebook.vocabulary is None or not decode:
        return codebook.build_column(codes, decode=False)
    return select_words(codebook.vocabulary, codebook.to_ids(codes)).to_arrow()


def mark_result[Result: (pa.Table, pa.Schema)](
    result: Result, codebook: Codebook, inputs: tuple[Path, ...]
) -> Result:
    """Return an equal table or schema that records its input files and its subword scheme."""
    if codebook.subword_scheme is not None:
        result = add_schema_metadata(result, SUBWORD_SCHEME_KEY, codebook.subword_scheme.encode())
    return mark_inputs(result, inputs)


def build_result(
    columns: Mapping[str, Array | pa.Array], codebook: Codebook, inputs: tuple[Path, ...]
) -> pa.Table:
    """Return `columns` as a table that is marked by `mark_result`."""
    return mark_result(arrays.build_table(columns), codebook, inputs)


def get_token_decoder(table: pa.Table | pa.RecordBatchReader) -> Callable[[str], str] | None:
    """Return the function that makes the subword tokens of `table` readable, if it has any."""
    recorded = (table.schema.metadata or {}).get(SUBWORD_SCHEME_KEY)
    scheme = next((name for name in SPACE_MARKERS if name.encode() == recorded), None)
    if scheme is None and isinstance(table, pa.Table):
        scheme = _detect_dictionary_scheme(table)
    return None if scheme is None else functools.partial(format_subword, scheme=scheme)


def _detect_dictionary_scheme(table: pa.Table) -> SubwordScheme | None:
    """A whole table is not marked, because its dictionary columns hold the vocabulary."""
    for column in table.columns:
        if column.type == pa.dictionary(pa.int32(), pa.string()) and column.num_chunks:
            words = column.chunk(0).dictionary
            return None if words.null_count else detect_subword_scheme(Vocabulary(words))
    return None
