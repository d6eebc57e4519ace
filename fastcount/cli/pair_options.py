"""The options that define which tokens form a pair."""

import functools
import itertools
import re
from dataclasses import dataclass
from typing import TypedDict

import click

from fastcount.cli.options import SectionedOption, group_options, resource_option
from fastcount.runtime.errors import InvalidValueError
lazy from fastcount.engine.distances import MAX_DISTANCE_COUNT, Distances, Weighting
lazy from fastcount.engine.pair_counter import STRATEGIES, StrategyOption
lazy from fastcount.runtime.validation import validate_choice, validate_integer
lazy from fastcount.table.modes import BooleanWindow

# A dataclass evaluates its annotations, and these aliases keep that from importing the engine.
type WeightsName = Weighting | None
type StrategyName = StrategyOption

pair_option = functools.partial(click.option, cls=SectionedOption, section="Pairs")

distance_option = pair_option(
    "--distance",
    "-d",
    "distance",
    metavar="LIST",
    help="Such as 2, 1..5 or 1,10,100; --distance=-3..-1 is to the left. By default, 1.",
)


class DistanceKeywords(TypedDict):
    distance: list[int] | range | None
    window: int | None
    weights: WeightsName


@dataclass(frozen=True)
class PairOptions:
    distance: str | None = None
    window: int | None = None
    weights: WeightsName = None
    boolean_window: int | None = None
    per_document: bool = False
    strategy: StrategyName = "auto"

    @property
    def is_boolean(self) -> bool:
        return self.per_document or self.boolean_window is not None

    @property
    def keywords(self) -> DistanceKeywords:
        distance = None if self.distance is None else parse_distances(self.distance)
        return {"distance": distance, "window": self.window, "weights": self.weights}

    @property
    def distances(self) -> Distances:
        return Distances.from_arguments(**self.keywords)

    def matches_mode(self, mode: object) -> bool:
        """Return whether every flag that was given agrees with a saved table's counting mode."""
        if self.is_boolean:
            return isinstance(mode, BooleanWindow) and mode == BooleanWindow(self.boolean_window)
        has_distances = self.distance is not None or self.window is not None
        if not isinstance(mode, Distances):
            return not has_distances and self.weights is None
        distances_match = not has_distances or self.distances.runs == mode.runs
        return distances_match and self.weights in (None, mode.weights)

    def validate_flags(self) -> None:
        """Refuse invalid distances, and flags of different modes, before any input is read."""
        Distances.from_arguments(**self.keywords)
        validate_choice(self.strategy, "--strategy", ("auto", *STRATEGIES))
        if self.boolean_window is not None:
            validate_integer(self.boolean_window, "--boolean-window", 2)
        boolean_modes = (
            PairOptions(per_document=True),
            PairOptions(boolean_window=self.boolean_window),
        )
        if self.is_boolean and self not in boolean_modes:
            raise InvalidValueError(
                "--boolean-window and --per-document exclude each other, and also "
                "-d, --window, --weights and --strategy"
            )


DISTANCE_OPTIONS = (
    distance_option,
    pair_option("--window", "-w", "window", type=int, help="Both sides: 5 is -5..-1 and 1..5."),
    pair_option(
        "--weights",
        "weights",
        metavar="NAME",
        help="Weight pairs by distance: harmonic (1/d) or linear.",
    ),
    resource_option(
        "--strategy",
        "strategy",
        default="auto",
        metavar="NAME",
        help="auto, hash, rows, tiles, sort or dense.",
    ),
)
BOOLEAN_OPTIONS = (
    pair_option(
        "--boolean-window",
        "boolean_window",
        type=int,
        metavar="SIZE",
        help="Count the sliding windows of this size that contain both words.",
    ),
    pair_option(
        "--per-document",
        "per_document",
        is_flag=True,
        help="Count the documents that contain both words.",
    ),
)

distance_options = group_options("pairing", PairOptions, *DISTANCE_OPTIONS)
pair_options = group_options("pairing", PairOptions, *DISTANCE_OPTIONS, *BOOLEAN_OPTIONS)


def parse_distances(text: str) -> list[int] | range:
    """Parse a list of distances and inclusive ranges. A range omits the distance 0."""
    ranges: list[range] = []
    for item in text.replace(" ", "").split(","):
        match = re.fullmatch(r"([-+]?\d{1,30})(?:(?:\.\.|-)([-+]?\d{1,30}))?", item)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise InvalidValueError(
                f"cannot parse the distance {item!r}; write it as 3, 1..5 or 1,10,100"
            )
        first, last = int(match[1]), int(match[2] or match[1])
        if first <= 0 <= last and first != last:
            ranges += filter(None, [range(first, 0), range(1, last + 1)])
        else:
            ranges.append(range(first, last + 1))
    if len(ranges) == 1:
        return ranges[0]
    # One distance past the limit is enough for the API to refuse the list.
    return list(itertools.islice(itertools.chain(*ranges), MAX_DISTANCE_COUNT + 1))
