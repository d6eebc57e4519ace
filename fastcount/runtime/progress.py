"""Progress of long jobs, on standard error or through a callback."""

import sys
import time
from collections.abc import Callable
from typing import ClassVar, Self

lazy from rich.console import Console
lazy from rich.progress import Progress as ProgressBar

type ProgressOption = bool | Callable[[str, float], object] | None

BAR_DELAY_SECONDS = 0.5  # a shorter stage shows nothing, and does not import Rich
LOG_INTERVAL_SECONDS = 10.0  # between lines when standard error is not a terminal


class Progress:
    """A context for one stage of a job. A callback receives the stage and the fraction done."""

    _is_bar_visible: ClassVar[bool] = False  # a terminal shows one live bar at a time

    def __init__(self, option: ProgressOption, description: str, total: float) -> None:
        self._option, self._description, self._total = option, description, total
        self._completed = 0.0
        self._start_time = self._last_log_time = time.monotonic()
        self._bar: ProgressBar | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()
            Progress._is_bar_visible = False
        if error_type is None and callable(self._option):
            self._option(self._description, 1.0)

    def advance(self, amount: float) -> None:
        if not self._option:
            return
        self._completed += amount
        fraction = min(self._completed / self._total, 1.0) if self._total else 0.0
        now = time.monotonic()
        if callable(self._option):
            self._option(self._description, fraction)
        elif sys.stderr is None:
            return
        elif sys.stderr.isatty():
            if now - self._start_time > BAR_DELAY_SECONDS:
                self._update_bar(fraction)
        elif now - self._last_log_time > LOG_INTERVAL_SECONDS and fraction:
            self._last_log_time = now
            remaining_seconds = (now - self._start_time) * (1 - fraction) / fraction
            message = f"{self._description}: {fraction:.0%}, {remaining_seconds:.0f} s left"
            print(message, file=sys.stderr)

    def _update_bar(self, fraction: float) -> None:
        if not Progress._is_bar_visible:
            Progress._is_bar_visible = True
            console = Console(stderr=True)
            self._bar = ProgressBar(console=console, transient=True, redirect_stdout=False)
            self._bar.add_task(self._description, total=1.0 if self._total else None)
            self._bar.start()
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], completed=fraction)
