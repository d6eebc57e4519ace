"""The `count` command."""

from pathlib import Path

import click

import fastcount as fc
from fastcount.cli import options
from fastcount.cli.options import ResourceKeywords, RunOptions, SectionedCommand
from fastcount.cli.pair_options import DistanceKeywords, PairOptions, StrategyName, pair_options
from fastcount.cli.reader import ReaderOptions, reader_options
from fastcount.runtime.errors import InvalidValueError
lazy from fastcount.cli import results
lazy from fastcount.cli.table_sources import open_corpus_table
lazy from fastcount.runtime.validation import validate_choice
lazy from fastcount.table.export import BatchExporter
lazy from fastcount.table.glove import save_glove
lazy from fastcount.table.source import validate_measures


class StreamKeywords(DistanceKeywords, ResourceKeywords):
    """The arguments that `fc.stream` and `fc.cluster.count` share."""

    w1: tuple[str, ...] | None
    min_count: float | None
    measures: list[str]
    decode: bool
    strategy: StrategyName


@click.command("count", cls=SectionedCommand, short_help="Count every pair of words.")
@options.sources_argument
@options.output_option
@options.measure_option
@click.option(
    "--word",
    "--w1",
    "words",
    multiple=True,
    metavar="WORD",
    help="Only pairs whose first word is this; with --boolean-window or --per-document, "
    "only pairs of two such words. Repeatable.",
)
@options.min_count_option
@click.option(
    "--by-distance",
    "by_distance",
    is_flag=True,
    help="Count each distance separately, and add a distance column.",
)
@click.option("--decode/--no-decode", "decode", default=True, help="Write words, or their IDs.")
@click.option(
    "--format",
    "output_format",
    metavar="glove",
    help="Write GloVe's binary co-occurrence file to -o.",
)
@click.option(
    "--vocab-output",
    "vocabulary_output",
    type=options.PATH,
    help="GloVe's vocabulary file. By default, the -o name with the suffix .vocab.txt.",
)
@pair_options
@reader_options
@options.scheduler_option
@options.run_options
def run_count(
    sources: tuple[str, ...],
    output: Path | None,
    measures: tuple[str, ...],
    words: tuple[str, ...],
    min_count: float | None,
    by_distance: bool,
    decode: bool,
    output_format: str | None,
    vocabulary_output: Path | None,
    scheduler: str | None,
    pairing: PairOptions,
    reader: ReaderOptions,
    run: RunOptions,
) -> None:
    """Count every pair, and stream the table in ID order."""
    pairing.validate_flags()
    measure_names = validate_measures(measures, bool(pairing.weights))
    is_glove = output_format is not None
    if is_glove:
        validate_choice(output_format, "--format", ["glove"])
    if is_glove + by_distance + bool(scheduler) + pairing.is_boolean > 1:
        raise InvalidValueError(
            "use only one of --format glove, --by-distance, --scheduler, --boolean-window "
            "and --per-document"
        )
    if pairing.is_boolean and len(words) == 1:
        raise InvalidValueError(
            "in a boolean table --word restricts both sides, so give two or more; "
            "`top --word` lists the pairs of one word"
        )
    if (is_glove or scheduler) and output is None:
        raise InvalidValueError("--format and --scheduler write files; name the output with -o")
    if is_glove and (measure_names or not decode):
        raise InvalidValueError("--measure and --no-decode do not apply to --format glove")
    if vocabulary_output and not is_glove:
        raise InvalidValueError("--vocab-output applies only to --format glove")
    if is_glove and output is not None:
        vocabulary_output = vocabulary_output or output.with_suffix(".vocab.txt")
        reader.validate_output(output, sources)
        reader.validate_output(vocabulary_output, sources)
    elif not scheduler:
        reader.validate_table_output(output, sources)

    corpus = reader.read_corpus(
        sources, run, None if scheduler else output, describe_ids=not scheduler
    )
    if scheduler or by_distance:
        keywords: StreamKeywords = {
            "w1": words or None,
            "min_count": min_count,
            "measures": measure_names,
            "decode": decode,
            "strategy": pairing.strategy,
            **pairing.keywords,
            **run.keywords,
        }
        if scheduler and output is not None:
            with fc.cluster.connect(scheduler) as client:
                fc.cluster.count(corpus, client=client, output=output, **keywords)
            run.print_note(f"Wrote {output}")
            return
        stream = fc.stream(corpus, by_distance=True, **keywords)
        if results.emit_stream(stream, output, run, "distinct pairs"):
            return
    source = open_corpus_table(corpus, pairing, run, words or None, min_count)
    if output is not None and vocabulary_output is not None:
        save_glove(source, output, vocabulary_output)
        run.print_note(f"Wrote {output} and {vocabulary_output}")
    elif by_distance or not results.emit_stream(
        BatchExporter(source, measure_names, decode), output, run, "distinct pairs"
    ):
        results.explain_empty_table(source, run)
