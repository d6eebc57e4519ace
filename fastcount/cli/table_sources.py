"""Opens a command's sources as a table of counts, without holding the table in memory."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from fastcount.cli.options import RunOptions
from fastcount.cli.pair_options import PairOptions
from fastcount.cli.reader import ReaderOptions, expand_globs
from fastcount.corpus.corpus import Corpus
from fastcount.runtime.errors import InvalidValueError
from fastcount.table.corpus_source import CorpusSource
from fastcount.table.modes import describe_mode
from fastcount.table.source import TableMetadata, TableSource
from fastcount.text.tokenizer_config import TokenizerConfig
lazy from fastcount.table.file_source import FileSource, is_saved_table
lazy from fastcount.table.merged_source import MergedSource
lazy from fastcount.table.window_source import WindowSource


def open_corpus_table(
    corpus: Corpus,
    pairing: PairOptions,
    run: RunOptions,
    words: Sequence[str] | None = None,
    min_count: float | None = None,
) -> TableSource:
    if pairing.is_boolean:
        return WindowSource(corpus, pairing.boolean_window, run.resources, words, min_count)
    return CorpusSource(
        corpus, pairing.distances, run.resources, pairing.strategy, words, min_count
    )


def open_table_files(paths: Sequence[str | Path], run: RunOptions) -> TableSource:
    """Return the sum of saved tables."""
    tables = [FileSource(path, run.resources) for path in paths]
    return tables[0] if len(tables) == 1 else MergedSource(tables, run.resources)


def open_saved_table(
    sources: Sequence[str], reader: ReaderOptions, pairing: PairOptions, run: RunOptions
) -> TableSource | None:
    """Return the sum of the saved tables that `sources` names, or None if they are a corpus."""
    paths = expand_globs(sources)
    if reader.dtype or not all(is_saved_table(path) for path in paths):
        return None
    table = open_table_files(paths, run)
    validate_recorded_options(str(paths[0]), table.metadata, reader, pairing)
    return table


def validate_recorded_options(
    name: str, metadata: TableMetadata, reader: ReaderOptions, pairing: PairOptions
) -> None:
    """Refuse a flag that reads text or defines pairs, unless it agrees with the saved table."""
    if not pairing.matches_mode(metadata.mode) or pairing.strategy != "auto":
        raise InvalidValueError(
            f"{name} is already counted, {describe_mode(metadata.mode)}; "
            "omit the flags that define pairs, or count the corpus again"
        )
    if (recorded := metadata.codebook.tokenizer) is not None:
        if reader.lowercase == recorded.lowercase:
            reader = dataclasses.replace(reader, lowercase=None)
        if reader.tokenizer and (
            TokenizerConfig.from_arguments(reader.tokenizer, recorded.lowercase) == recorded
        ):
            reader = dataclasses.replace(reader, tokenizer=None)
    if reader != ReaderOptions():
        tokenizer_note = "" if recorded is None else f" (tokenizer: {recorded})"
        raise InvalidValueError(
            f"{name} is already counted{tokenizer_note}; "
            "omit the flags that read text or change words, or count the corpus again"
        )
