"""Path validation, atomic writes, and the reporting of files that do not parse."""

import contextlib
import json
import os
import signal
import stat
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import FrameType
from typing import BinaryIO
lazy import shutil

import pyarrow as pa

from fastcount.runtime.errors import (
    FileFormatError,
    InputOutputError,
    InvalidTypeError,
    InvalidValueError,
    MissingFileError,
    OutputExistsError,
    UnknownWordError,
)
from fastcount.runtime.system import TERMINATION_SIGNALS

type PathLike = str | os.PathLike[str]

MAX_REASON_CHARACTERS = 200

# What fastcount's validators and the parsing libraries raise for invalid content.
_PARSE_ERRORS = (
    InvalidValueError,
    InvalidTypeError,
    UnknownWordError,
    EOFError,
    UnicodeDecodeError,
    json.JSONDecodeError,
    pa.ArrowException,
)


def to_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InvalidTypeError(f"expected a path, not {type(path).__name__}")
    if "\0" in str(path):
        raise InvalidValueError(f"the path {str(path)!r} contains a NUL character; remove it")
    return Path(os.path.expanduser(path))


def require_existing_path(path: PathLike) -> Path:
    resolved = to_path(path)
    if not resolved.exists():
        raise MissingFileError(f"{resolved} does not exist; check the path")
    return resolved


def validate_output_path(
    path: PathLike, inputs: Iterable[PathLike] = (), is_directory: bool = False
) -> Path:
    """Reject, before any work, an output that cannot be written or that is also an input."""
    output = to_path(path)
    if not output.parent.is_dir():
        raise MissingFileError(f"cannot write {output}: create the directory {output.parent} first")
    if output.exists():
        if not (output.is_dir() if is_directory else output.is_file()):
            kind = "directory" if is_directory else "regular file"
            raise OutputExistsError(f"cannot write {output}: it is not a {kind}; use another name")
        if any(os.path.exists(source) and output.samefile(source) for source in inputs):
            raise InvalidValueError(f"{output} is also an input; write to another name")
    return output


@contextlib.contextmanager
def write_atomically(path: PathLike, is_directory: bool = False) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` only if the block succeeds.

    The temporary file is removed after an exception, SIGTERM or SIGHUP.
    """
    output = Path(os.path.realpath(validate_output_path(path, is_directory=is_directory)))
    temporary = output.with_name(f".{output.name[:48]}.{os.urandom(4).hex()}.partial")

    def remove_temporary() -> None:
        if is_directory:
            shutil.rmtree(temporary, ignore_errors=True)
        elif os.path.lexists(temporary):
            temporary.unlink()

    try:
        with _clean_up_on_termination(remove_temporary):
            if is_directory:
                temporary.mkdir()
            else:
                temporary.touch(exist_ok=False)
            if output.exists():
                temporary.chmod(stat.S_IMODE(output.stat().st_mode))
            yield temporary
            _replace_path(temporary, output)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(temporary)):
            raise
        reason = os.strerror(error.errno)
        raise InputOutputError(
            error.errno, f"cannot write {path}: {reason}; free disk space or choose another path"
        ) from error
    finally:
        remove_temporary()


def open_temporary(path: Path) -> BinaryIO:
    """Open the empty file of `write_atomically` for writing.

    It is not truncated, because ext4 would then start writing it to the disk as it is closed.
    """
    return open(path, "r+b")


def _replace_path(source: Path, target: Path) -> None:
    if not target.is_dir():
        os.replace(source, target)
        return
    # No portable system call replaces a directory that has entries.
    previous = target.rename(source.with_suffix(".replaced"))
    source.rename(target)
    shutil.rmtree(previous, ignore_errors=True)


_termination_callbacks: list[Callable[[], None]] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_termination_callbacks.clear)


def _clean_up_and_terminate(signal_number: int, frame: FrameType | None) -> None:
    for callback in tuple(_termination_callbacks):
        callback()
    signal.signal(signal_number, signal.SIG_DFL)
    signal.raise_signal(signal_number)


@contextlib.contextmanager
def _clean_up_on_termination(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` before the default action of a termination signal.

    Handlers that the application installed are kept. Only the main thread can install one.
    """
    handled_signals = []
    if threading.current_thread() is threading.main_thread():
        handled_signals = [
            number for number in TERMINATION_SIGNALS if signal.getsignal(number) == signal.SIG_DFL
        ]
    _termination_callbacks.append(callback)
    try:
        for number in handled_signals:
            signal.signal(number, _clean_up_and_terminate)
        yield
    finally:
        for number in handled_signals:
            signal.signal(number, signal.SIG_DFL)
        if callback in _termination_callbacks:
            _termination_callbacks.remove(callback)


@contextlib.contextmanager
def translate_parse_errors(
    path: PathLike, kind: str, *library_errors: type[Exception]
) -> Iterator[None]:
    """Report invalid content as a `FileFormatError` that names `path` and the expected `kind`.

    `library_errors` adds the exceptions that a parser in the block documents. Any other
    exception is a bug or an operating system failure, and propagates unchanged.
    """
    parse_errors: tuple[type[Exception], ...] = (*_PARSE_ERRORS, *library_errors, OSError)
    try:
        yield
    except FileFormatError, InputOutputError:
        raise
    except parse_errors as error:
        # Arrow and the decompressors report invalid data as an OSError that has no errno.
        if isinstance(error, OSError) and error.errno is not None:
            raise
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise FileFormatError(
            f"{path} is damaged or is not {kind} ({reason[:MAX_REASON_CHARACTERS]}); "
            "check the file, or create it again"
        ) from error
