"""The `coherence` command."""

from pathlib import Path

import click

import fastcount as fc
from fastcount.cli import options
from fastcount.cli.options import RunOptions, SectionedCommand
from fastcount.cli.reader import ReaderOptions, reader_options
lazy from fastcount.analysis.coherence import choose_window_size
lazy from fastcount.analysis.coherence_measures import CoherenceMeasure
lazy from fastcount.cli import results
lazy from fastcount.text.topic_files import read_topics


@click.command("coherence", cls=SectionedCommand, short_help="Score topics against a corpus.")
@options.sources_argument
@click.option(
    "--topics",
    "topics_path",
    type=options.PATH,
    required=True,
    metavar="FILE",
    help="A topic on each line. Commas or tabs between terms allow terms of several words.",
)
@click.option(
    "--measure", "measure", default="c_npmi", metavar="NAME", help="u_mass, c_uci, c_npmi or c_v."
)
@click.option(
    "--window-size",
    "--boolean-window",
    "window_size",
    type=int,
    metavar="TOKENS",
    help="The positions in a window. By default 110 for c_v, and 10 for c_uci and c_npmi.",
)
@options.output_option
@reader_options
@options.run_options
def run_coherence(
    sources: tuple[str, ...],
    topics_path: Path,
    measure: CoherenceMeasure,
    window_size: int | None,
    output: Path | None,
    reader: ReaderOptions,
    run: RunOptions,
) -> None:
    """Score the coherence of each topic, with SOURCES as the reference corpus.

    Words that the corpus lacks are listed and left out. A topic with fewer than two remaining
    words has no score.
    """
    choose_window_size(measure, window_size)
    reader.validate_table_output(output, [*sources, topics_path])
    topics = read_topics(topics_path)
    corpus = reader.read_corpus(sources, run, output)
    table = fc.compute_coherence(corpus, topics, measure, window_size, **run.keywords)
    results.emit_table(table, output, run)
    scores = [score for score in table["coherence"].to_pylist() if score is not None]
    if scores:
        mean_score = sum(scores) / len(scores)
        run.print_note(
            f"Mean {measure}: {mean_score:.4f} ({len(scores):,} of {len(topics):,} topics)"
        )
    else:
        run.print_note(
            "No topic has two words of the corpus; check that the topics and the corpus have the "
            "same language and tokenizer."
        )
