"""Sets of distances, and the weights of their pairs."""

import math
import numbers
from collections.abc import Iterable
from typing import Literal, NamedTuple, cast, get_args

import numpy as np

from fastcount.runtime.arrays import Int64Array
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.validation import validate_choice, validate_integer

type Weighting = Literal["harmonic", "linear"]
type DistanceOption = int | Iterable[int] | None

WEIGHTS: tuple[Weighting, ...] = get_args(Weighting.__value__)
MAX_DISTANCE_COUNT = 1 << 20
MAX_DISTANCE = 1 << 60


class Distances(NamedTuple):
    """Distances as sorted runs (first, last), so that any window has a constant size."""

    runs: tuple[tuple[int, int], ...]
    weights: str | None = None

    @classmethod
    def from_arguments(
        cls, distance: DistanceOption = None, window: int | None = None, weights: str | None = None
    ) -> Distances:
        if weights is not None:
            validate_choice(weights, "weights", WEIGHTS)
        if window is not None:
            if distance is not None:
                raise InvalidValueError("specify a distance or a window, not both")
            window = _validate_distance(validate_integer(window, "window", 1))
            return cls(((-window, -1), (1, window)), weights)
        if isinstance(distance, range) and distance.step == 1 and distance and 0 not in distance:
            return cls(
                ((_validate_distance(distance[0]), _validate_distance(distance[-1])),), weights
            )
        runs: list[tuple[int, int]] = []
        for value in sorted(validate_distances(1 if distance is None else distance)):
            first = runs.pop()[0] if runs and runs[-1][1] == value - 1 else value
            runs.append((first, value))
        return cls(tuple(runs), weights)

    def __str__(self) -> str:
        return ",".join(
            str(first) if first == last else f"{first}..{last}" for first, last in self.runs
        )

    @property
    def max_distance(self) -> int:
        return max(-self.runs[0][0], self.runs[-1][1])

    @property
    def symmetric(self) -> bool:
        return self == self.negate_distances()

    def negate_distances(self) -> Distances:
        return self._replace(runs=tuple((-last, -first) for first, last in reversed(self.runs)))

    def list_reachable(self, max_document_length: int) -> Int64Array:
        """Return the distances at which a document of that length has a pair."""
        limit = max_document_length - 1
        ranges = [(max(first, -limit), min(last, limit) + 1) for first, last in self.runs]
        if sum(max(stop - start, 0) for start, stop in ranges) > MAX_DISTANCE_COUNT:
            raise InvalidValueError(
                f"at most {MAX_DISTANCE_COUNT:,} distances can be pooled; use fewer"
            )
        parts = [np.arange(start, max(start, stop), dtype=np.int64) for start, stop in ranges]
        return np.concatenate(parts)

    def compute_exact_scale(self) -> int | None:
        """Return the smallest factor that makes every weight an integer, or None above 2**63."""
        if self.weights != "harmonic":
            return self.max_distance if self.weights else 1
        scale = 1
        for first, last in self.runs:
            for distance in range(first, last + 1):
                scale = math.lcm(scale, distance)
                if scale >= 2**63:
                    return None
        return scale

    def compute_scaled_weights(
        self, distances: Int64Array, token_count: int
    ) -> tuple[Int64Array, int]:
        """Return integer weights and their scale, such that no sum over the tokens overflows.

        If the exact scale is too large, weights are rounded up. A count whose exact value reaches
        a threshold therefore still does.
        """
        magnitudes, is_linear = np.abs(distances), self.weights == "linear"
        linear_weights = self.max_distance - magnitudes + 1
        fractions = linear_weights / self.max_distance if is_linear else 1 / magnitudes
        max_scale = int(2**62 / max(float(fractions.sum()) * token_count, 1))
        scale = self.compute_exact_scale()
        if scale is None or scale > max_scale:
            scale = 1 << max(max_scale.bit_length() - 1, 0)
        if not is_linear:
            return -(-scale // magnitudes), scale
        if scale == self.max_distance:
            return linear_weights, scale
        return np.ceil(fractions * scale).astype(np.int64), scale


def validate_distances(distances: object) -> list[int]:
    """Return the distinct distances of an integer or an iterable, in the order given."""
    is_scalar = isinstance(distances, numbers.Number | str) or not isinstance(distances, Iterable)
    values: dict[int, None] = {}
    for index, distance in enumerate([distances] if is_scalar else cast(Iterable[int], distances)):
        values[_validate_distance(validate_integer(distance, "a distance"))] = None
        if index == MAX_DISTANCE_COUNT:
            raise InvalidValueError(
                f"at most {MAX_DISTANCE_COUNT:,} distances can be listed; use fewer"
            )
    if not values:
        raise InvalidValueError("no distances were given; try 1, or range(1, 6)")
    return list(values)


def _validate_distance(distance: int) -> int:
    if distance == 0:
        raise InvalidValueError(
            "distance 0 pairs a word with itself; use 1 for the next word, -1 for "
            "the previous one, or a window for both sides"
        )
    if abs(distance) > MAX_DISTANCE:
        raise InvalidValueError(f"distance {distance} exceeds the limit of 2^60; use a smaller one")
    return distance
