"""Exceptions for invalid input and exceeded limits.

Each class derives from `FastcountError` and from the built-in exception that the manual documents.
Any other exception that leaves the package indicates a bug or an operating system failure.
"""


class FastcountError(Exception):
    """Base class of the errors whose message names the cause and the remedy.

    Examples
    --------
    >>> import fastcount as fc
    >>> try:
    ...     fc.read("missing.txt")
    ... except fc.FastcountError as error:
    ...     print(isinstance(error, FileNotFoundError))
    True
    """


class InvalidValueError(FastcountError, ValueError):
    """An argument has a supported type and an unsupported value."""


class InvalidTypeError(FastcountError, TypeError):
    """An argument has an unsupported type."""


class UnknownWordError(FastcountError, KeyError):
    """A word, ID or table entry does not exist."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would return the repr of the message


class FileFormatError(InvalidValueError):
    """A file is corrupt, ambiguous or in an unsupported format. The message names the file."""


class InputOutputError(FastcountError, OSError):
    """A file or a network address cannot be read or written."""


class MissingFileError(InputOutputError, FileNotFoundError):
    """An input file or an output directory does not exist."""


class OutputExistsError(InputOutputError, FileExistsError):
    """An output path is occupied by something that must not be replaced."""


class MemoryLimitError(FastcountError, MemoryError):
    """A job needs more memory than `memory=` allows."""


class MissingExtraError(FastcountError, ImportError):
    """An optional dependency is not installed."""
