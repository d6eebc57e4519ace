"""The top-level command group, which imports a command's module only when it is needed."""

import importlib
from collections.abc import Iterator, Mapping

import click

import fastcount as fc

# The module in this package and the attribute of each command, in the order of `--help`.
COMMAND_PATHS = {
    "demo": "demo:run_demo",
    "encode": "encode:run_encode",
    "count": "count:run_count",
    "top": "top:run_top",
    "collocates": "collocates:run_collocates",
    "concordance": "collocates:run_concordance",
    "ngrams": "ngrams:run_ngrams",
    "phrases": "ngrams:run_phrases",
    "merge": "merge:run_merge",
    "entropy": "entropy:run_entropy",
    "profile": "profile:run_profile",
    "triggers": "triggers:run_triggers",
    "coherence": "coherence:run_coherence",
    "lm": "language_model:run_language_model",
    "bench": "bench:run_bench",
}


class LazyCommands(Mapping[str, click.Command]):
    def __getitem__(self, name: str) -> click.Command:
        module_name, attribute = COMMAND_PATHS[name].split(":")
        return getattr(importlib.import_module(f"fastcount.cli.{module_name}"), attribute)

    def __iter__(self) -> Iterator[str]:
        return iter(COMMAND_PATHS)

    def __len__(self) -> int:
        return len(COMMAND_PATHS)


class OrderedGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    "fastcount",
    cls=OrderedGroup,
    commands=LazyCommands(),
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(fc.__version__, message="fastcount %(version)s")
def run_fastcount() -> None:
    """Count words that occur together, and measure the information in the counts.

    Start with `fastcount demo`, then try `fastcount top your-book.txt`.
    """
