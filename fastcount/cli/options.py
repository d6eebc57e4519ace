"""Arguments and options that several commands share."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import click

lazy from fastcount.formats.terminal import print_message
lazy from fastcount.runtime.resources import Resources

type Callback = Callable[..., None]
type Decorator = Callable[[Callback], Callback]

PATH = click.Path(path_type=Path)


class SectionedOption(click.Option):
    """An option that `--help` lists under the heading `section`."""

    def __init__(self, declarations: Sequence[str], section: str, **attributes: Any) -> None:
        super().__init__(declarations, **attributes)
        self.section = section


class SectionedCommand(click.Command):
    """A command whose `--help` groups the options by section."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                section = parameter.section if isinstance(parameter, SectionedOption) else "Options"
                sections.setdefault(section, []).append(record)
        for section, records in sections.items():
            with formatter.section(section):
                formatter.write_dl(records)


def group_options(parameter_name: str, group_class: type, *options: Decorator) -> Decorator:
    """Return a decorator that declares `options` and passes their values as one dataclass.

    Each option's parameter name is a field of `group_class`.
    """
    field_names = [field.name for field in dataclasses.fields(group_class)]

    def add_options(callback: Callback) -> Callback:
        @functools.wraps(callback)
        def call_with_group(**values: object) -> None:
            group = group_class(
                **{name: values.pop(name) for name in field_names if name in values}
            )
            callback(**values, **{parameter_name: group})

        decorated: Callback = call_with_group
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return add_options


resource_option = functools.partial(click.option, cls=SectionedOption, section="Resources")

sources_argument = click.argument(
    "sources",
    nargs=-1,
    required=True,
    metavar="SOURCE...",
    help="Text, tables or token IDs: files, directories, globs, or - for standard input.",
)
output_option = click.option(
    "--output",
    "-o",
    "output",
    type=PATH,
    help="Write to a .parquet, .arrow, .tsv, .csv or .jsonl file.",
)
measure_option = click.option(
    "--measure",
    "-m",
    "measures",
    multiple=True,
    metavar="NAME",
    help="Add a column for this measure, such as pmi or local_mi. Repeatable.",
)
min_count_option = click.option(
    "--min-count", "min_count", type=float, help="Only pairs seen this often. Changes no score."
)
estimator_option = click.option(
    "--estimator",
    "estimator",
    default="plugin",
    metavar="NAME",
    help="The entropy estimator: plugin, miller-madow or grassberger.",
)
plot_option = click.option(
    "--plot", "plot_path", type=PATH, help="Also plot the result to a .png, .svg or .pdf file."
)
scheduler_option = resource_option(
    "--scheduler",
    "scheduler",
    metavar="ADDRESS",
    help="Run on the Dask cluster at this address, or on a new one with 'local'.",
)


class ResourceKeywords(TypedDict):
    threads: int | None
    memory: str | None
    progress: bool


@dataclass(frozen=True)
class RunOptions:
    threads: int | None = None
    memory: str | None = None
    quiet: bool = False

    @property
    def keywords(self) -> ResourceKeywords:
        return {"threads": self.threads, "memory": self.memory, "progress": not self.quiet}

    @property
    def resources(self) -> Resources:
        return Resources.from_arguments(**self.keywords)

    def print_note(self, message: str) -> None:
        if not self.quiet:
            print_message(message)


run_options = group_options(
    "run",
    RunOptions,
    resource_option("--threads", "threads", type=int, help="By default, every usable CPU."),
    resource_option(
        "--memory",
        "memory",
        metavar="SIZE",
        help="Working memory, such as 512MB. By default, half of the available memory.",
    ),
    resource_option(
        "--quiet", "-q", "quiet", is_flag=True, help="Print no progress or notes to standard error."
    ),
)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
