"""The entry point: process-wide settings, error messages and exit statuses."""

import errno
import gc
import io
import os
import signal
import sys
import warnings
from types import FrameType
from typing import NoReturn

import click

from fastcount.cli.group import run_fastcount
from fastcount.runtime.errors import FastcountError
from fastcount.runtime.system import TERMINATION_SIGNALS
lazy from fastcount.formats.terminal import print_message

SIGNAL_STATUS_BASE = 128  # a shell reports termination by signal n as status 128 + n
GC_THRESHOLD = 200_000  # allocations; above what the imports make, so they are not traversed


def main() -> None:
    """Run the command in `sys.argv`.

    A user's mistake or an operating system failure prints one line and exits with status 1, or 2
    for a usage error. Any other exception is a bug, and keeps its traceback.
    """
    configure_process()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = print_warning
            try:
                run_fastcount(prog_name="fastcount", standalone_mode=False)
            finally:
                sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort as error:
        if isinstance(error.__cause__, EOFError):  # Click assumes that a prompt raised it
            raise error.__cause__ from None
        sys.exit(SIGNAL_STATUS_BASE + signal.SIGINT)
    except (FastcountError, OSError, MemoryError) as error:
        if not isinstance(error, BrokenPipeError):
            print_message(f"error: {describe_error(error)}")
        discard_standard_output()
        sys.exit(1)
    finally:
        gc.freeze()  # skips the collection at exit, which traverses every imported module


def configure_process() -> None:
    # Arrow's default pool keeps freed pages for later jobs, and a command runs only one.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # No command multiplies matrices, and OpenBLAS's idle threads spin on every core at import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(GC_THRESHOLD)
    for number in TERMINATION_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, exit_on_signal)
    # Python sets a stream to None if its file descriptor is closed, as by `>&-`.
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        sys.stdout = io.TextIOWrapper(ClosedOutput(), write_through=True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


class ClosedOutput(io.BytesIO):
    """Replaces a closed standard output, so that only a command that prints a result fails."""

    def write(self, data: object, /) -> NoReturn:
        raise OSError(errno.EBADF, "standard output is closed; redirect it, or use -o FILE")


def exit_on_signal(number: int, frame: FrameType | None) -> NoReturn:
    """Unwind the stack, which removes the temporary files that the default action would leave."""
    sys.exit(SIGNAL_STATUS_BASE + number)


def print_warning(message: Warning | str, *location: object, **destination: object) -> None:
    print_message(f"warning: {message}")


def describe_error(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError) and not isinstance(error, FastcountError):
        return "the system is out of memory; lower --memory"
    return str(error)


def discard_standard_output() -> None:
    """Prevent a second failure when Python flushes standard output at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
