"""The `triggers` command."""

from pathlib import Path

import click

import fastcount as fc
from fastcount.cli import options
from fastcount.cli.options import RunOptions, SectionedCommand
from fastcount.cli.reader import ReaderOptions, reader_options
from fastcount.runtime.errors import InvalidValueError
lazy from fastcount.analysis.trigger_decay import DecayVariable
lazy from fastcount.cli import results
lazy from fastcount.measures import RankingMeasure


@click.command(
    "triggers", cls=SectionedCommand, short_help="List earlier words that predict a word."
)
@options.sources_argument
@click.option(
    "--word",
    "--target",
    "targets",
    multiple=True,
    metavar="WORD",
    help="Only the triggers of this word. Repeatable.",
)
@click.option(
    "--history",
    "history",
    default="400",
    metavar="TOKENS",
    help="The maximum distance of a trigger, or 'document' for no limit.",
)
@click.option("--per-word", "-n", "per_word", default=6, help="The number of triggers a target.")
@click.option("--by", "by", default="apmi", metavar="NAME", help="The measure to rank by.")
@click.option(
    "--min-count",
    "min_count",
    type=float,
    default=5,
    help="Only pairs seen, or with --repelled expected, this often.",
)
@click.option("--repelled", "repelled", is_flag=True, help="List negative triggers.")
@click.option(
    "--decay",
    "trigger",
    metavar="TRIGGER",
    help="Show instead how this trigger's effect on --word decays.",
)
@click.option(
    "--decay-by", "decay_by", default="distance", metavar="NAME", help="distance or occurrences."
)
@options.plot_option
@options.output_option
@reader_options
@options.run_options
def run_triggers(
    sources: tuple[str, ...],
    targets: tuple[str, ...],
    history: str,
    per_word: int,
    by: RankingMeasure,
    min_count: float,
    repelled: bool,
    trigger: str | None,
    decay_by: DecayVariable,
    plot_path: Path | None,
    output: Path | None,
    reader: ReaderOptions,
    run: RunOptions,
) -> None:
    """List the words whose presence earlier in a document predicts each word.

    --plot draws the decay of --decay, or else of the best trigger of --word.
    """
    history_length = parse_history(history)
    needs_decay = trigger is not None or plot_path is not None
    if needs_decay and len(targets) != 1:
        raise InvalidValueError("--decay and --plot describe one pair; give exactly one --word")
    if decay_by != "distance" and not needs_decay:
        raise InvalidValueError("--decay-by applies only to --decay and --plot")
    reader.validate_table_output(output, sources)
    reader.validate_plot_output(plot_path, sources)
    corpus = reader.read_corpus(sources, run, output)
    if trigger is None:
        table = fc.triggers(
            corpus,
            history_length,
            per_word,
            by,
            min_count,
            targets or None,
            repelled,
            **run.keywords,
        )
        if not targets and results.is_terminal_output(output):
            results.emit_stream(table.to_reader(), output, run)
        else:
            results.emit_table(table, output, run)
        triggers = table["trigger"][:1].to_pylist()
        if per_word and not triggers:
            run.print_note("No trigger passes the filters; lower --min-count, or use more text.")
    else:
        triggers = [trigger]
    if needs_decay and triggers and targets:
        decay = fc.trigger_decay(corpus, triggers[0], targets[0], decay_by, **run.keywords)
        if trigger is not None:
            results.emit_table(decay, output, run)
        if plot_path is not None:
            fc.plot.trigger_decay(decay, plot_path)


def parse_history(text: str) -> int | None:
    if text == "document":
        return None
    if not text.isdecimal():
        raise InvalidValueError(
            f"cannot parse --history {text!r}; give a number of tokens, or 'document'"
        )
    return int(text)
