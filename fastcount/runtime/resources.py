"""The `threads`, `memory` and `progress` arguments of a job."""

import math
import re
from typing import NamedTuple, NoReturn, Self

from fastcount.runtime import system
from fastcount.runtime.errors import InvalidValueError, MemoryLimitError
from fastcount.runtime.progress import Progress, ProgressOption
from fastcount.runtime.simd import validate_simd_limit
from fastcount.runtime.validation import validate_integer, validate_non_negative

type MemoryOption = int | float | str | None

MAX_THREADS = 256
MAX_MEMORY_BYTES = 1 << 60
_SIZE_PATTERN = r"(?P<number>\d+\.?\d*(?:e\d{1,2})?) ?(?:(?P<prefix>[kmgt])(?P<binary>i?))?b?"
_SIZE_UNITS = ("B", "KB", "MB", "GB", "TB")


class Resources(NamedTuple):
    """`memory` is in bytes. `total_memory` is the user's budget if `memory` is only part of it."""

    threads: int
    memory: int
    progress: ProgressOption = False
    total_memory: int | None = None

    @classmethod
    def from_arguments(
        cls,
        threads: int | None = None,
        memory: MemoryOption = None,
        progress: ProgressOption = False,
    ) -> Self:
        validate_simd_limit()
        if threads is None:
            threads = system.get_usable_cpu_count()
        thread_count = min(validate_integer(threads, "threads", 1), MAX_THREADS)
        budget = system.get_available_memory() // 2 if memory is None else parse_size(memory)
        return cls(thread_count, max(budget, 1), progress)

    def track_progress(self, description: str, total: float) -> Progress:
        return Progress(self.progress, description, total)

    def take_fraction(self, fraction: float) -> Resources:
        return self.reserve_memory(self.memory - int(self.memory * fraction))

    def reserve_memory(self, byte_count: int) -> Resources:
        """Return the resources that remain after `byte_count` bytes are allocated."""
        remaining_bytes = max(self.memory - byte_count, 1)
        return self._replace(memory=remaining_bytes, total_memory=self.total_memory or self.memory)

    def raise_memory_error(
        self, job: str, required_bytes: float, alternative: str = ""
    ) -> NoReturn:
        """Report the total budget at which this part of it would be `required_bytes`."""
        budget = self.total_memory or self.memory
        required_budget = format_size(required_bytes * budget / self.memory, round_up=True)
        raise MemoryLimitError(
            f"{job} needs {required_budget} of memory, and the budget is {format_size(budget)}; "
            f"raise memory= (--memory){alternative}"
        )


def parse_size(size: int | float | str) -> int:
    """Return the bytes in a number, or in a string such as "512MB" (10^6) or "2GiB" (2^30)."""
    if isinstance(size, str):
        match = re.fullmatch(_SIZE_PATTERN, size.strip().lower())
        if not match:
            raise InvalidValueError(
                f"cannot parse memory={size!r}; give bytes, or a size such as '512MB'"
            )
        exponent = " kmgt".index(match["prefix"] or " ")
        size = float(match["number"]) * (1024 if match["binary"] else 1000) ** exponent
    if validate_non_negative(size, "memory") < 1:
        raise InvalidValueError("memory must be positive; give bytes, or a size such as '512MB'")
    return min(int(size), MAX_MEMORY_BYTES)


def format_size(byte_count: float, round_up: bool = False) -> str:
    exponent = min(int(math.log10(max(byte_count, 1)) // 3), len(_SIZE_UNITS) - 1)
    tenths = 10 * byte_count / 1000**exponent
    rounded = math.ceil(tenths) if round_up else round(tenths)
    return f"{rounded / 10:g}{_SIZE_UNITS[exponent]}"
