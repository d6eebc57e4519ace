"""The `bench` command."""

from pathlib import Path

import click

import fastcount as fc
from fastcount.cli import options
from fastcount.cli.options import RunOptions, SectionedCommand
from fastcount.cli.pair_options import PairOptions, distance_options
from fastcount.cli.reader import ReaderOptions, reader_options
from fastcount.runtime.errors import InvalidValueError
lazy from fastcount.cli import results
lazy from fastcount.cli.strategy_timing import compare_strategies


@click.command("bench", cls=SectionedCommand, short_help="Time every counting strategy.")
@options.sources_argument
@click.option(
    "--repeats",
    "repeat_count",
    default=3,
    help="The number of timed runs of each strategy. The fastest is reported.",
)
@options.plot_option
@options.output_option
@distance_options
@reader_options
@options.run_options
def run_bench(
    sources: tuple[str, ...],
    repeat_count: int,
    plot_path: Path | None,
    output: Path | None,
    pairing: PairOptions,
    reader: ReaderOptions,
    run: RunOptions,
) -> None:
    """Time every counting strategy on a corpus, and check that their tables are equal."""
    distances = pairing.distances
    if pairing.strategy != "auto":
        raise InvalidValueError("bench times every strategy; omit --strategy")
    reader.validate_table_output(output, sources)
    reader.validate_plot_output(plot_path, sources)
    corpus = reader.read_corpus(sources, run, output)
    table = compare_strategies(corpus, distances, repeat_count, run)
    results.emit_table(table, output, run)
    if plot_path is not None:
        fc.plot.strategies(table, plot_path)
