"""Runs the command line in the test's own process."""

import io
import os
import shlex
import signal
import sys
from typing import NamedTuple
from unittest import mock

import pyarrow  # noqa: F401  # chooses its memory pool before a command sets the variable

from fastcount import cli


class CommandResult(NamedTuple):
    stdout: str
    stderr: str

    @property
    def rows(self):
        """The TSV output as dictionaries, with numbers parsed and empty fields as None."""
        header, *lines = (line.split("\t") for line in self.stdout.splitlines())
        return [dict(zip(header, map(parse_field, line), strict=True)) for line in lines]


def parse_field(text):
    try:
        return float(text)
    except ValueError:
        return text or None


class TerminalBuffer(io.BytesIO):
    def isatty(self):
        return True


def run_command(command, status=0, stdin="", terminal_width=None):
    """Run `fastcount COMMAND`, and assert its exit status.

    The streams are pipes, except that with `terminal_width` standard output is a terminal.
    """
    input_bytes = stdin.encode() if isinstance(stdin, str) else stdin
    output_buffer = io.BytesIO() if terminal_width is None else TerminalBuffer()
    streams = {
        "stdin": io.TextIOWrapper(io.BufferedReader(io.BytesIO(input_bytes)), "utf-8"),
        "stdout": io.TextIOWrapper(output_buffer, "utf-8", write_through=True),
        "stderr": io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True),
    }
    exit_status = 0
    with (
        mock.patch.multiple(sys, argv=["fastcount", *shlex.split(command)], **streams),
        # These settings are for a whole process, and would outlast the command.
        mock.patch.dict(os.environ, COLUMNS=str(terminal_width or 80)),
        mock.patch.object(signal, "signal"),
        mock.patch("gc.freeze"),
        mock.patch("gc.set_threshold"),
    ):
        try:
            cli.main()
        except SystemExit as error:
            exit_status = error.code or 0
    stdout, stderr = (streams[name].buffer.getvalue().decode() for name in ("stdout", "stderr"))
    assert exit_status == status, stderr
    return CommandResult(stdout, stderr)
