"""The `top` command."""

import functools
from pathlib import Path

import click

from fastcount.cli import options
from fastcount.cli.options import RunOptions, SectionedCommand
from fastcount.cli.pair_options import PairOptions, pair_options
from fastcount.cli.reader import ReaderOptions, reader_options
lazy from fastcount.cli import results
lazy from fastcount.cli.hidden_words import build_hidden_mask
lazy from fastcount.cli.table_sources import open_corpus_table, open_saved_table
lazy from fastcount.corpus.corpus import get_store
lazy from fastcount.runtime.validation import validate_integer
lazy from fastcount.table.modes import describe_mode
lazy from fastcount.table.ranking import rank_entries
lazy from fastcount.table.source import validate_measures

DEFAULT_PAIR_MEASURES = ("pmi", "local_mi", "apmi")
DEFAULT_NGRAM_MEASURES = ("pmi", "local_mi")


@click.command("top", cls=SectionedCommand, short_help="List the most strongly associated pairs.")
@options.sources_argument
@click.option("--number", "-n", "row_count", default=20, help="The number of rows.")
@click.option(
    "--by",
    "by",
    metavar="NAME",
    help="The measure to rank by, or count. By default apmi, or count for n-grams.",
)
@click.option(
    "--word",
    "--w1",
    "words",
    multiple=True,
    metavar="WORD",
    help="Only pairs whose first word is this. Repeatable.",
)
@options.min_count_option
@click.option("--repelled", "repelled", is_flag=True, help="List pairs seen less than expected.")
@options.measure_option
@options.output_option
@pair_options
@reader_options
@options.run_options
def run_top(
    sources: tuple[str, ...],
    row_count: int,
    by: str | None,
    words: tuple[str, ...],
    min_count: float | None,
    repelled: bool,
    measures: tuple[str, ...],
    output: Path | None,
    pairing: PairOptions,
    reader: ReaderOptions,
    run: RunOptions,
) -> None:
    """List the most strongly associated pairs of a corpus, or the best rows of a saved table.

    Here --stopwords, --min-word-count and --max-words only hide rows and change no score, unless
    --prune-mode is given.
    """
    pairing.validate_flags()
    validate_integer(row_count, "-n", 0)
    validate_measures([by or "count", *measures], bool(pairing.weights))
    reader.validate_table_output(output, sources)
    source = open_saved_table(sources, reader.drop_word_filters(), pairing, run)
    if source is None:
        corpus = reader.drop_word_filters().read_corpus(sources, run, output)
        # In a boolean table, the filter would restrict the second word too.
        first_words = words if words and not pairing.is_boolean else None
        source = open_corpus_table(corpus, pairing, run, first_words)
        get_frequencies = functools.partial(get_store(corpus).get_frequencies, run.resources)
        is_hidden = build_hidden_mask(reader, source.metadata.codebook, get_frequencies)
    else:
        is_hidden = build_hidden_mask(reader, source.metadata.codebook, source.get_frequencies)
    metadata = source.metadata
    is_hidden &= ~metadata.codebook.build_mask(words)
    default_measures = DEFAULT_NGRAM_MEASURES if metadata.is_ngram else DEFAULT_PAIR_MEASURES
    table = rank_entries(
        source,
        row_count,
        by or ("count" if metadata.is_ngram else "apmi"),
        w1=words or None,
        min_count=min_count,
        exclude=metadata.codebook.to_ids(is_hidden.nonzero()[0]),
        repelled=repelled,
        measures=measures or (default_measures if metadata.key_count > 1 else ()),
    )
    results.emit_table(table, output, run)
    if row_count and not len(table):
        results.explain_empty_table(source, run)
    elif len(table) and metadata.symmetric:
        run.print_note(
            f"Pairs are unordered: w2 may precede or follow w1 ({describe_mode(metadata.mode)})."
        )
