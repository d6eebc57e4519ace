"""The `profile` command."""

from pathlib import Path

import click

import fastcount as fc
from fastcount.cli import options
from fastcount.cli.options import RunOptions, SectionedCommand
from fastcount.cli.pair_options import distance_option, parse_distances
from fastcount.cli.reader import ReaderOptions, reader_options
from fastcount.runtime.errors import InvalidValueError
lazy from fastcount.analysis.distance_profile import EdgeRule
lazy from fastcount.cli import results
lazy from fastcount.table.estimators import Estimator

PROFILE_TERMINAL_COLUMNS = (
    "distance",
    "mi_excess",
    "mi",
    "mi_chance",
    "h_w2_given_w1",
    "perplexity",
    "pairs",
)


@click.command("profile", cls=SectionedCommand, short_help="Measure information by distance.")
@options.sources_argument
@distance_option
@click.option(
    "--log-spaced",
    "max_distance",
    type=int,
    metavar="MAX",
    help="Use the distances 1, 2, 4, 8 and so on, up to this.",
)
@options.estimator_option
@click.option(
    "--edges",
    "edges",
    default="drop",
    metavar="RULE",
    help="For a word with no predecessor at a distance: drop, pad or align.",
)
@click.option(
    "--chance/--no-chance",
    "chance",
    default=True,
    help="Compute the permutation baseline of the mutual information.",
)
@options.plot_option
@options.output_option
@reader_options
@options.scheduler_option
@options.run_options
def run_profile(
    sources: tuple[str, ...],
    distance: str | None,
    max_distance: int | None,
    estimator: Estimator,
    edges: EdgeRule,
    chance: bool,
    plot_path: Path | None,
    output: Path | None,
    scheduler: str | None,
    reader: ReaderOptions,
    run: RunOptions,
) -> None:
    """Measure the entropies and mutual information at each distance."""
    if distance is not None and max_distance is not None:
        raise InvalidValueError("give -d or --log-spaced, not both")
    if max_distance is None:
        distances = parse_distances("1" if distance is None else distance)
    else:
        distances = fc.log_spaced(max_distance)
    reader.validate_table_output(output, sources)
    reader.validate_plot_output(plot_path, sources)
    corpus = reader.read_corpus(sources, run, output, describe_ids=not scheduler)
    if scheduler:
        with fc.cluster.connect(scheduler) as client:
            table = fc.cluster.profile(
                corpus, distances, estimator, edges, chance, client=client, **run.keywords
            )
    else:
        table = fc.profile(corpus, distances, estimator, edges, chance, **run.keywords)
    results.emit_table(table, output, run, PROFILE_TERMINAL_COLUMNS)
    results.explain_empty_distances(table, run)
    if plot_path is not None:
        fc.plot.profile(table, plot_path)
