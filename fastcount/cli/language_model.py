"""The `lm train` and `lm score` commands."""

from pathlib import Path

import click

import fastcount as fc
from fastcount.cli import options
from fastcount.cli.options import RunOptions, SectionedCommand
from fastcount.cli.reader import ReaderOptions, reader_options
lazy from fastcount.cli import results
lazy from fastcount.lm.model import get_parameters
lazy from fastcount.lm.optimizers import OptimizerName


@click.group("lm", short_help="Train and score a maximum-entropy language model.")
def run_language_model() -> None:
    """Train and score a maximum-entropy language model."""


@run_language_model.command("train", cls=SectionedCommand)
@options.sources_argument
@click.option(
    "--output",
    "-o",
    "output",
    type=options.PATH,
    required=True,
    help="The file to write, such as model.fclm.",
)
@click.option(
    "--dev",
    "dev_sources",
    multiple=True,
    metavar="SOURCE",
    help="The text that fits the cache weights. By default, a tenth of the training text.",
)
@click.option("--min-count", "min_count", default=1, help="Words seen fewer times become <unk>.")
@click.option(
    "--maxent/--no-maxent",
    "maxent",
    default=True,
    help="Add triggers and distant bigrams to the trigram model.",
)
@click.option(
    "--cache/--no-cache", "cache", default=True, help="Interpolate the recent text's n-grams."
)
@click.option(
    "--optimizer",
    "optimizer",
    default="adagrad",
    metavar="NAME",
    help="adagrad, or gis as in Rosenfeld's paper.",
)
@click.option(
    "--iterations",
    "iterations",
    type=int,
    help="Passes over the text: by default 3, or 20 for gis.",
)
@click.option("--seed", "seed", default=0, help="The seed of the training order.")
@reader_options
@options.run_options
def run_train(
    sources: tuple[str, ...],
    output: Path,
    dev_sources: tuple[str, ...],
    min_count: int,
    maxent: bool,
    cache: bool,
    optimizer: OptimizerName,
    iterations: int | None,
    seed: int,
    reader: ReaderOptions,
    run: RunOptions,
) -> None:
    """Train a model. With --dev, also show each component's contribution on that text."""
    reader.validate_output(output, [*sources, *dev_sources])
    corpus, dev = reader.read_with_held_out(sources, dev_sources, run, output)
    model = fc.lm.train(
        corpus,
        dev,
        min_count,
        maxent,
        cache,
        optimizer,
        seed=seed,
        iterations=iterations,
        **run.keywords,
    )
    model.save(output)
    run.print_note(
        f"Wrote {output}: {len(model.vocabulary):,} words, {len(model.weights):,} features"
    )
    if dev is not None:
        results.emit_table(model.contributions(dev, **run.keywords), None, run)


@run_language_model.command("score", cls=SectionedCommand)
@click.argument(
    "model_path", type=options.PATH, metavar="MODEL", help="A file that `lm train` wrote."
)
@options.sources_argument
@options.output_option
@reader_options
@options.run_options
def run_score(
    model_path: Path,
    sources: tuple[str, ...],
    output: Path | None,
    reader: ReaderOptions,
    run: RunOptions,
) -> None:
    """Show a text's perplexity as each component is added. The last row is the whole model."""
    reader.validate_table_output(output, [model_path, *sources])
    model = fc.lm.load(model_path)
    tokenizer = get_parameters(model).codebook.tokenizer
    corpus = reader.read_corpus(sources, run, output, tokenizer=tokenizer)
    results.emit_table(model.contributions(corpus, **run.keywords), output, run)
