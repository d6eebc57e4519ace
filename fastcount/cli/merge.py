"""The `merge` command."""

from pathlib import Path

import click

from fastcount.cli import options
from fastcount.cli.options import RunOptions, SectionedCommand
from fastcount.cli.reader import ReaderOptions, expand_globs
lazy from fastcount.cli import results
lazy from fastcount.cli.table_sources import open_table_files
lazy from fastcount.table.export import BatchExporter


@click.command("merge", cls=SectionedCommand, short_help="Add saved tables of counts.")
@click.argument(
    "table_paths",
    nargs=-1,
    required=True,
    type=options.PATH,
    metavar="TABLE...",
    help="Parquet or Arrow files that fastcount saved.",
)
@options.output_option
@options.measure_option
@options.run_options
def run_merge(
    table_paths: tuple[Path, ...], output: Path | None, measures: tuple[str, ...], run: RunOptions
) -> None:
    """Add saved tables of counts, matching their words."""
    paths = expand_globs(table_paths)
    ReaderOptions().validate_table_output(output, paths)
    total = open_table_files(paths, run)
    exporter = BatchExporter(total, total.metadata.validate_measures(measures), decode=True)
    noun = "distinct n-grams" if total.metadata.is_ngram else "distinct pairs"
    if not results.emit_stream(exporter, output, run, noun):
        results.explain_empty_table(total, run)
