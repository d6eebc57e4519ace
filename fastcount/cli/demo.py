"""The `demo` command."""

import dataclasses

import click

import fastcount as fc
lazy from fastcount.formats import terminal

DEMO_DISTANCES = (1, 2, 3, 5, 10, 30, 100)
GAIN_COLUMNS = ("distance", "gain", "gain_stderr", "perplexity", "unigram_perplexity", "pairs")
DEMO_TARGETS = ("exception", "loop", "class")


@click.command("demo", short_help="Show the main results for a built-in text.")
def run_demo() -> None:
    """Show word pairs, their information and some triggers in Python's language reference."""
    corpus = fc.example()
    pairs = fc.count(corpus, 1)
    print(f"Python's language reference\n{corpus.describe()}")

    print("\nThe strongest adjacent pairs, by average mutual information (apMI), in bits\n")
    terminal.print_table(pairs.top(8, by="apmi", measures=["pmi", "local_mi"]))

    print("\nEntropies of adjacent pairs, in bits\n")
    terminal.print_summary(dataclasses.asdict(pairs.summary()))

    print("\nDoes a distance inform? gain is held-out bits saved over the unigram\n")
    train, test = corpus.split(0.8)
    terminal.print_table(fc.cross_entropy(train, test, DEMO_DISTANCES).select(GAIN_COLUMNS))

    print("\nTriggers: words among the last 100 that make a target more likely\n")
    targets = [word for word in DEMO_TARGETS if word in (corpus.vocabulary or ())]
    terminal.print_table(fc.triggers(corpus, history=100, per_word=3, targets=targets))

    print("\nNow try your own text: fastcount top book.txt")
