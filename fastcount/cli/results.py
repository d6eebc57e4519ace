"""Sends a command's result to a file, a terminal or a pipe."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa

import fastcount as fc
from fastcount.cli.options import RunOptions, format_count
lazy from fastcount.formats import delimited, terminal
lazy from fastcount.table import table_file
lazy from fastcount.table.export import BatchExporter
lazy from fastcount.table.modes import describe_mode
lazy from fastcount.table.results import get_token_decoder
lazy from fastcount.table.source import TableSource
lazy from fastcount.table.streams import get_unread_exporter, open_stream


def is_terminal_output(output: Path | None) -> bool:
    return output is None and sys.stdout.isatty()


def emit_table(
    table: pa.Table,
    output: Path | None,
    run: RunOptions,
    terminal_columns: Sequence[str] | None = None,
) -> None:
    """Write or print every row. A terminal gets only `terminal_columns`, if they are given."""
    if output is not None:
        fc.write(table, output)
        run.print_note(f"Wrote {format_count(len(table), 'row')} to {output}")
    elif is_terminal_output(output):
        visible_table = table.select(terminal_columns or table.column_names)
        terminal.print_table(visible_table, decode_token=get_token_decoder(table))
    else:
        print_tsv(table.schema, table.to_batches(), run)


def emit_stream(
    rows: pa.RecordBatchReader | BatchExporter,
    output: Path | None,
    run: RunOptions,
    noun: str = "rows",
) -> int:
    """Write or print a table of any size, and return the number of rows that were read.

    A terminal gets only the first rows.
    """
    stream = open_stream(rows) if isinstance(rows, BatchExporter) else rows
    if is_terminal_output(output):
        return print_first_rows(stream)
    row_count = 0

    def iter_counted_batches() -> Iterator[pa.RecordBatch]:
        nonlocal row_count
        for batch in stream:
            row_count += len(batch)
            yield batch

    if output is None:
        print_tsv(stream.schema, iter_counted_batches(), run)
        return row_count
    if (exporter := get_unread_exporter(stream)) is not None:
        row_count = table_file.save_table(exporter, output)
    else:
        fc.write(pa.RecordBatchReader.from_batches(stream.schema, iter_counted_batches()), output)
    run.print_note(f"Wrote {row_count:,} {noun} to {output}")
    return row_count


def print_tsv(schema: pa.Schema, batches: Iterable[pa.RecordBatch], run: RunOptions) -> None:
    sys.stdout.flush()
    delimited.write_text(schema, batches, sys.stdout.buffer, "tsv", run.resources.threads)


def print_first_rows(stream: pa.RecordBatchReader) -> int:
    first_batches, row_count = [], 0
    for batch in stream:
        first_batches.append(batch)
        row_count += len(batch)
        if row_count > terminal.MAX_PREVIEW_ROWS:
            break
    first_rows = pa.Table.from_batches(first_batches, stream.schema)[: terminal.MAX_PREVIEW_ROWS]
    terminal.print_table(first_rows, decode_token=get_token_decoder(stream))
    if row_count > terminal.MAX_PREVIEW_ROWS:
        terminal.print_message(
            f"These are the first {terminal.MAX_PREVIEW_ROWS} rows. "
            "For all of them, use -o FILE or a pipe."
        )
    return row_count


def explain_empty_table(source: TableSource, run: RunOptions) -> None:
    metadata = source.metadata
    entries = "n-grams" if metadata.is_ngram else "pairs"
    if not metadata.codebook.size:
        reason = "there are no tokens to count"
    elif source.get_marginals().total:
        reason = "none passes the filters; lower --min-count, or choose other words"
    else:
        token_count = "two" if metadata.key_count == 2 else metadata.key_count
        reason = f"no document has {token_count} tokens {describe_mode(metadata.mode)}"
    run.print_note(f"There are no {entries}, because {reason}.")


def explain_empty_distances(table: pa.Table, run: RunOptions) -> None:
    if 0 in table["pairs"].to_pylist():
        run.print_note("A distance has no pairs when no document has two tokens that far apart.")
