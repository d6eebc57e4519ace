"""The `encode` command."""

from pathlib import Path

import click

from fastcount.cli import options
from fastcount.cli.options import RunOptions, SectionedCommand
from fastcount.cli.reader import ReaderOptions, reader_options
from fastcount.runtime.errors import InvalidValueError
lazy from fastcount.formats.writers import EXTENSIONS


@click.command("encode", cls=SectionedCommand, short_help="Tokenize once, into a saved corpus.")
@options.sources_argument
@click.option(
    "--output",
    "-o",
    "output",
    type=options.PATH,
    required=True,
    help="The file to write, such as books.fc.",
)
@reader_options
@options.run_options
def run_encode(
    sources: tuple[str, ...], output: Path, reader: ReaderOptions, run: RunOptions
) -> None:
    """Tokenize once, into a saved corpus that other commands open without parsing."""
    reader.validate_output(output, sources)
    if output.suffix.lower() in (*EXTENSIONS, ".npy", ".json"):
        raise InvalidValueError(
            f"encode writes fastcount's own format, not {output.suffix}; "
            f"name the file {output.stem}.fc"
        )
    reader.read_corpus(sources, run, output).save(output)
    run.print_note(f"Wrote {output}")
