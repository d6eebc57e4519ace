"""The counting modes: what one count of a table means."""

from dataclasses import dataclass

from fastcount.engine.distances import Distances


@dataclass(frozen=True)
class NgramOffsets:
    """Occurrences of the words at `offsets` (ascending, from 0) after a position."""

    offsets: tuple[int, ...]


@dataclass(frozen=True)
class BooleanWindow:
    """Windows of `window_size` positions that contain both words; documents if it is None."""

    window_size: int | None


type CountingMode = Distances | NgramOffsets | BooleanWindow


def describe_mode(mode: CountingMode) -> str:
    """Return a phrase that can follow "counts", such as "at distance 1..5"."""
    match mode:
        case NgramOffsets(offsets):
            return f"at offsets {','.join(map(str, offsets))}"
        case BooleanWindow(None):
            return "per document"
        case BooleanWindow(window_size):
            return f"in boolean windows of {window_size}"
        case _:
            weights = f" with {mode.weights} weights" if mode.weights else ""
            return f"at distance {mode}{weights}"
