"""The `entropy` command."""

import dataclasses
from pathlib import Path

import click

import fastcount as fc
from fastcount.cli import options
from fastcount.cli.options import RunOptions, SectionedCommand
from fastcount.cli.pair_options import PairOptions, distance_options
from fastcount.cli.reader import ReaderOptions, reader_options
from fastcount.runtime.errors import InvalidValueError
lazy from fastcount.analysis.ngram_entropy import INTEGER_COLUMNS, describe_ngrams
lazy from fastcount.cli import results
lazy from fastcount.cli.table_sources import open_corpus_table, open_saved_table
lazy from fastcount.formats import terminal
lazy from fastcount.runtime.arrays import build_table_from_rows
lazy from fastcount.runtime.validation import validate_choice
lazy from fastcount.table.estimators import ESTIMATORS, Estimator
lazy from fastcount.table.source import TableSource
lazy from fastcount.table.summary import build_summary_table, summarize_table

ORDER_TERMINAL_COLUMNS = (
    "order",
    "distinct",
    "singletons",
    "conditional_entropy",
    "held_out_cross_entropy",
    "held_out_perplexity",
)


@click.command(
    "entropy", cls=SectionedCommand, short_help="Measure entropies and mutual information."
)
@options.sources_argument
@click.option(
    "--test",
    "test_sources",
    multiple=True,
    metavar="SOURCE",
    help="Score this held-out text at each distance, or at each order. Repeatable.",
)
@click.option(
    "--max-order",
    "max_order",
    type=int,
    metavar="N",
    help="Give a row for each n-gram order up to this, with its held-out perplexity.",
)
@click.option(
    "--min-count",
    "min_count",
    type=int,
    help="With --max-order, the held-out model reads words seen fewer times as <unk>.",
)
@options.estimator_option
@options.plot_option
@options.output_option
@distance_options
@reader_options
@options.run_options
def run_entropy(
    sources: tuple[str, ...],
    test_sources: tuple[str, ...],
    max_order: int | None,
    min_count: int | None,
    estimator: Estimator,
    plot_path: Path | None,
    output: Path | None,
    pairing: PairOptions,
    reader: ReaderOptions,
    run: RunOptions,
) -> None:
    """Measure the entropies and mutual information of a corpus's pairs, or of a saved table.

    Several distances are pooled; `profile` gives a row for each.
    """
    pairing.validate_flags()
    validate_choice(estimator, "estimator", ESTIMATORS)
    reader.validate_table_output(output, [*sources, *test_sources])
    reader.validate_plot_output(plot_path, [*sources, *test_sources])
    if max_order is not None:
        if pairing != PairOptions() or estimator != "plugin":
            raise InvalidValueError(
                "--max-order counts n-grams; omit -d, --window, --weights, --strategy "
                "and --estimator"
            )
        train, test = reader.read_with_held_out(sources, test_sources, run, output)
        table = fc.compute_ngram_entropy(
            train, max_order, test, 1 if min_count is None else min_count, **run.keywords
        )
        results.emit_table(table, output, run, ORDER_TERMINAL_COLUMNS)
        if plot_path is not None:
            fc.plot.ngram_entropy(table, plot_path)
    elif plot_path is not None or min_count is not None:
        raise InvalidValueError("--plot and --min-count apply only to --max-order")
    elif test_sources:
        if pairing != PairOptions(pairing.distance) or estimator != "plugin":
            raise InvalidValueError(
                "--test scores each distance separately; use -d, without "
                "--window, --weights, --strategy or --estimator"
            )
        train, test = reader.read_with_held_out(sources, test_sources, run, output)
        assert test is not None
        table = fc.cross_entropy(train, test, pairing.keywords["distance"] or 1, **run.keywords)
        results.emit_table(table, output, run)
        results.explain_empty_distances(table, run)
    else:
        source = open_saved_table(sources, reader, pairing, run)
        if source is None:
            source = open_corpus_table(reader.read_corpus(sources, run, output), pairing, run)
        if source.metadata.is_ngram:
            emit_ngram_summary(source, estimator, output, run)
        else:
            emit_pair_summary(source, estimator, output, run)


def emit_ngram_summary(
    source: TableSource, estimator: Estimator, output: Path | None, run: RunOptions
) -> None:
    if estimator != "plugin":
        raise InvalidValueError("--estimator applies to pairs, not to a table of n-grams")
    source.metadata.require_unfiltered("an entropy")
    row = describe_ngrams(source.map_blocks, source.metadata.key_count)
    results.emit_table(build_table_from_rows([row], INTEGER_COLUMNS), output, run)
    run.print_note(
        "This training entropy falls as contexts become unique; for held-out figures, "
        "give the corpus and --max-order."
    )


def emit_pair_summary(
    source: TableSource, estimator: Estimator, output: Path | None, run: RunOptions
) -> None:
    summary = dataclasses.asdict(summarize_table(source, estimator))
    if results.is_terminal_output(output):
        terminal.print_summary(summary)
    else:
        results.emit_table(build_summary_table([summary]), output, run)
    if not summary["pairs"]:
        results.explain_empty_table(source, run)
