"""The `collocates` and `concordance` commands."""

from pathlib import Path

import click

import fastcount as fc
from fastcount.cli import options
from fastcount.cli.options import RunOptions, SectionedCommand, format_count
from fastcount.cli.reader import ReaderOptions, reader_options
from fastcount.runtime.errors import InvalidValueError
lazy from fastcount.analysis.collocates import NODE_FREQUENCY_KEY
lazy from fastcount.analysis.nodes import validate_spans
lazy from fastcount.cli import results
lazy from fastcount.cli.hidden_words import find_hidden_ids
lazy from fastcount.measures import RankingMeasure
lazy from fastcount.runtime.validation import validate_integer
lazy from fastcount.table.source import validate_measures

DEFAULT_COLLOCATE_COUNT = 20
DEFAULT_LINE_COUNT = 100

node_option = click.option(
    "--word",
    "node",
    multiple=True,
    required=True,
    metavar="NODE",
    help="A word, a phrase ('middle class') or a wildcard ('class*'). Repeat it for alternatives.",
)
left_option = click.option("--left", "left", default=5, help="The span before the node, in tokens.")
right_option = click.option(
    "--right", "right", default=5, help="The span after the node, in tokens."
)
all_option = click.option("--all", "lists_all", is_flag=True, help="List every row.")


@click.command("collocates", cls=SectionedCommand, short_help="List the collocates of a word.")
@options.sources_argument
@node_option
@left_option
@right_option
@click.option(
    "--by", "by", default="log_dice", metavar="NAME", help="The measure to rank by, or count."
)
@click.option(
    "--number",
    "-n",
    "row_count",
    type=int,
    help=f"The number of rows. By default, {DEFAULT_COLLOCATE_COUNT}.",
)
@all_option
@click.option("--min-count", "min_count", default=3, help="The minimum count of a collocate.")
@click.option(
    "--min-document-count",
    "min_document_count",
    default=1,
    help="The minimum number of documents in which it is a collocate.",
)
@options.measure_option
@click.option(
    "--by-position", "by_position", is_flag=True, help="Add the count at each position, as in L1."
)
@options.output_option
@reader_options
@options.run_options
def run_collocates(
    sources: tuple[str, ...],
    node: tuple[str, ...],
    left: int,
    right: int,
    by: RankingMeasure,
    row_count: int | None,
    lists_all: bool,
    min_count: int,
    min_document_count: int,
    measures: tuple[str, ...],
    by_position: bool,
    output: Path | None,
    reader: ReaderOptions,
    run: RunOptions,
) -> None:
    """List the words that occur near a node more often than expected.

    Here --stopwords, --min-word-count and --max-words only hide rows and change no score, unless
    --prune-mode is given.
    """
    row_count = choose_row_limit(row_count, lists_all, DEFAULT_COLLOCATE_COUNT)
    validate_spans(left, right)
    validate_measures([by, *measures])
    reader.validate_table_output(output, sources)
    corpus = reader.drop_word_filters().read_corpus(sources, run, output)
    table = fc.find_collocates(
        corpus,
        node,
        left=left,
        right=right,
        by=by,
        n=row_count,
        min_count=min_count,
        min_document_count=min_document_count,
        exclude=find_hidden_ids(reader, corpus, run),
        measures=measures,
        by_position=by_position,
        **run.keywords,
    )
    node_frequency = int(table.schema.metadata[NODE_FREQUENCY_KEY])
    run.print_note(f"Found {format_count(node_frequency, 'occurrence')} of {describe_node(node)}")
    results.emit_table(table, output, run)
    if node_frequency and row_count != 0 and not len(table):
        run.print_note("No collocate passes the filters; lower --min-count, or widen the span.")


@click.command("concordance", cls=SectionedCommand, short_help="Show a word in its contexts.")
@options.sources_argument
@node_option
@click.option(
    "--near",
    "near",
    multiple=True,
    metavar="WORD",
    help="Only lines whose span contains this. Repeat it for alternatives.",
)
@left_option
@right_option
@click.option("--width", "width", default=8, help="The context on each side, in tokens.")
@click.option(
    "--limit",
    "-n",
    "limit",
    type=int,
    help=f"The maximum number of lines. By default, {DEFAULT_LINE_COUNT}.",
)
@all_option
@options.output_option
@reader_options
@options.run_options
def run_concordance(
    sources: tuple[str, ...],
    node: tuple[str, ...],
    near: tuple[str, ...],
    left: int,
    right: int,
    width: int,
    limit: int | None,
    lists_all: bool,
    output: Path | None,
    reader: ReaderOptions,
    run: RunOptions,
) -> None:
    """List the occurrences of a node with their context, in corpus order."""
    limit = choose_row_limit(limit, lists_all, DEFAULT_LINE_COUNT)
    if not near and (left, right) != (5, 5):
        raise InvalidValueError(
            "--left and --right set the span of --near; --width sets the context"
        )
    reader.validate_table_output(output, sources)
    corpus = reader.read_corpus(sources, run, output)
    search_limit = None if limit is None else limit + 1  # one more line shows that there are more
    lines = fc.build_concordance(
        corpus, node, near or None, left, right, width, search_limit, **run.keywords
    )
    results.emit_table(lines[:limit], output, run)
    if len(lines) == search_limit:
        run.print_note(f"There are more than {limit:,} lines. For all of them, use --all.")
    elif not len(lines):
        condition = f" near {describe_node(near)}" if near else ""
        run.print_note(f"Found no occurrence of {describe_node(node)}{condition}")


def choose_row_limit(limit: int | None, lists_all: bool, default: int) -> int | None:
    if limit is None:
        return None if lists_all else default
    if lists_all:
        raise InvalidValueError("give -n or --all, not both")
    return validate_integer(limit, "-n", 0)


def describe_node(alternatives: tuple[str, ...]) -> str:
    return " or ".join(map(repr, alternatives))
