"""The `ngrams` and `phrases` commands."""

import functools
from collections.abc import Sequence
from pathlib import Path

import click

import fastcount as fc
from fastcount.cli import options
from fastcount.cli.options import RunOptions, SectionedCommand
from fastcount.cli.pair_options import PairOptions
from fastcount.cli.reader import ReaderOptions, reader_options
from fastcount.runtime.errors import InvalidValueError
lazy from fastcount.analysis.phrases import Scoring, validate_phrase_options
lazy from fastcount.cli import hidden_words, results, table_sources
lazy from fastcount.corpus.corpus import get_store
lazy from fastcount.corpus.text_file import save_text
lazy from fastcount.engine.ngram_offsets import resolve_offsets
lazy from fastcount.table.export import BatchExporter
lazy from fastcount.table.modes import NgramOffsets, describe_mode
lazy from fastcount.table.ngram_source import NgramSource, validate_ngram_measures
lazy from fastcount.table.ranking import rank_entries
lazy from fastcount.table.source import TableSource

MERGED_OUTPUT_SUFFIXES = (".fc", ".txt")


def parse_offsets(text: str | None) -> list[int] | None:
    if text is None:
        return None
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise InvalidValueError(
            f"--offsets must be integers separated by commas, such as 0,1,3, not {text!r}"
        ) from None


@click.command("ngrams", cls=SectionedCommand, short_help="Count n-grams, or list the top ones.")
@options.sources_argument
@click.option("--order", "order", type=int, help="The number of words, from 1 to 8.")
@click.option(
    "--offsets",
    "offsets_text",
    metavar="LIST",
    help="Instead of --order, the positions of a skip-gram's words, such as 0,1,3.",
)
@click.option(
    "--min-count",
    "min_count",
    type=click.IntRange(min=0),
    default=1,
    help="Only n-grams seen this often. Changes no score.",
)
@click.option(
    "--top",
    "row_count",
    type=click.IntRange(min=0),
    help="List this many n-grams, highest first, instead of all in ID order.",
)
@click.option(
    "--by",
    "by",
    metavar="NAME",
    help="With --top: count (the default), pmi, local_mi or conditional_probability.",
)
@options.measure_option
@click.option("--decode/--no-decode", "decode", default=True, help="Write words, or their IDs.")
@options.output_option
@reader_options
@options.scheduler_option
@options.run_options
def run_ngrams(
    sources: tuple[str, ...],
    order: int | None,
    offsets_text: str | None,
    min_count: int,
    row_count: int | None,
    by: str | None,
    measures: tuple[str, ...],
    decode: bool,
    output: Path | None,
    scheduler: str | None,
    reader: ReaderOptions,
    run: RunOptions,
) -> None:
    """Count n-grams or skip-grams, and stream the table in ID order or list its top rows.

    With --top, SOURCE may be a saved table of n-grams, and the word filters only hide n-grams and
    change no score, unless --prune-mode is given.
    """
    names = validate_ngram_measures(measures)
    validate_ngram_measures(by)
    if by is not None and row_count is None:
        raise InvalidValueError("--by applies only to a ranking; add --top, such as --top 20")
    if scheduler and (output is None or row_count is not None):
        raise InvalidValueError(
            "--scheduler writes the whole table to a directory; name it with -o, and omit --top"
        )
    if not scheduler:
        reader.validate_table_output(output, sources)
    offsets = parse_offsets(offsets_text)
    source_reader = reader if row_count is None else reader.drop_word_filters()

    source = table_sources.open_saved_table(sources, source_reader, PairOptions(), run)
    if source is not None:
        validate_saved_ngrams(sources[0], source, order, offsets)
        if row_count is None:
            raise InvalidValueError(
                f"{sources[0]} is already counted; rank it with --top, or convert it with "
                "`fastcount merge`"
            )
        get_frequencies = source.get_frequencies
    else:
        resolved_offsets = resolve_offsets(order, offsets)
        corpus = source_reader.read_corpus(
            sources, run, None if scheduler else output, describe_ids=not scheduler
        )
        if scheduler and output is not None:
            with fc.cluster.connect(scheduler) as client:
                fc.cluster.count_ngrams(
                    corpus,
                    offsets=resolved_offsets,
                    client=client,
                    output=output,
                    min_count=min_count,
                    measures=names,
                    decode=decode,
                    **run.keywords,
                )
            run.print_note(f"Wrote {output}")
            return
        source = NgramSource(corpus, resolved_offsets, run.resources, min_count)
        get_frequencies = functools.partial(get_store(corpus).get_frequencies, run.resources)

    if row_count is None:
        exporter = BatchExporter(source, names, decode)
        is_empty = not results.emit_stream(exporter, output, run, "distinct n-grams")
    else:
        codebook = source.metadata.codebook
        is_hidden = hidden_words.build_hidden_mask(reader, codebook, get_frequencies)
        table = rank_entries(
            source,
            row_count,
            by or "count",
            min_count=min_count,
            exclude=codebook.to_ids(is_hidden.nonzero()[0]),
            measures=names,
            decode=decode,
        )
        results.emit_table(table, output, run)
        is_empty = row_count > 0 and not len(table)
    if is_empty and source.get_marginals().total:
        run.print_note("No n-gram passes the filters; lower --min-count, or hide fewer words.")
    elif is_empty:
        run.print_note("There are no n-grams, because no document has enough words in a row.")


def validate_saved_ngrams(
    name: str, source: TableSource, order: int | None, offsets: Sequence[int] | None
) -> None:
    """Refuse a saved table that has pairs, or that disagrees with a given `order` or `offsets`."""
    mode = source.metadata.mode
    if not isinstance(mode, NgramOffsets):
        raise InvalidValueError(f"{name} holds pairs, not n-grams; rank it with `fastcount top`")
    if (order, offsets) != (None, None) and resolve_offsets(order, offsets) != mode.offsets:
        raise InvalidValueError(
            f"{name} was counted {describe_mode(mode)}; omit --order and --offsets"
        )


@click.command("phrases", cls=SectionedCommand, short_help="Find phrases, and merge them.")
@options.sources_argument
@click.option(
    "--scoring",
    "scoring",
    default="npmi",
    metavar="NAME",
    help="npmi (the default), or mikolov, which is gensim's default.",
)
@click.option(
    "--threshold",
    "threshold",
    type=float,
    help="A phrase scores above this. By default, 0.5 for npmi and 10 for mikolov.",
)
@click.option(
    "--min-count",
    "min_count",
    default=5,
    help="A phrase occurs at least this often. By default, 5.",
)
@options.output_option
@click.option(
    "--merged-output",
    "merged_output",
    type=options.PATH,
    help="Write the corpus with each phrase as one token: .fc, or .txt with a document a line.",
)
@click.option(
    "--delimiter",
    "delimiter",
    metavar="TEXT",
    help="Joins the words of a merged phrase. By default, an underscore.",
)
@reader_options
@options.run_options
def run_phrases(
    sources: tuple[str, ...],
    scoring: Scoring,
    threshold: float | None,
    min_count: int,
    output: Path | None,
    merged_output: Path | None,
    delimiter: str | None,
    reader: ReaderOptions,
    run: RunOptions,
) -> None:
    """List the adjacent words that form phrases, best first, and optionally merge them.

    Here the word filters only omit phrases. They change no score and remove no word from the merged
    corpus, unless --prune-mode is given.
    """
    validate_phrase_options(scoring, threshold, min_count)
    reader.validate_table_output(output, sources)
    reader.validate_output(merged_output, sources)
    if merged_output is None and delimiter is not None:
        raise InvalidValueError("--delimiter applies only to --merged-output")
    if merged_output is not None and merged_output.suffix.lower() not in MERGED_OUTPUT_SUFFIXES:
        raise InvalidValueError(
            f"--merged-output must end in .fc or .txt, but is {merged_output.name}"
        )

    corpus = reader.drop_word_filters().read_corpus(sources, run, output)
    reader.validate_output(merged_output, get_store(corpus).inputs)
    hidden_ids = hidden_words.find_hidden_ids(reader, corpus, run)
    phrases = fc.find_phrases(
        corpus, scoring, threshold, min_count, exclude=hidden_ids, **run.keywords
    )
    if merged_output is not None:
        delimiter = "_" if delimiter is None else delimiter
        merged = corpus.merge_phrases(phrases, delimiter, **run.keywords)
        if merged_output.suffix.lower() == ".txt":
            save_text(get_store(merged), merged_output, run.resources)
        else:
            merged.save(merged_output)
        run.print_note(f"Wrote {len(merged):,} tokens to {merged_output}")
    results.emit_table(phrases, output, run)
    if not len(phrases):
        run.print_note("No pair of words qualifies; lower --min-count or --threshold.")
