"""Errors, warnings, signals and closed streams."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import fastcount as fc
from support.markers import requires_linux
from support.waiting import TIMEOUT_SECONDS

# The writer signals its own process once the temporary file exists.
SIGNAL_DURING_WRITE = """
import os, sys
from fastcount.cli import main
from fastcount.formats import delimited
delimited.write_text = lambda *arguments, **keywords: os.kill(os.getpid(), {number})
sys.argv[1:] = ["count", "a.txt", "-q", "-o", "out.tsv"]
main()
"""


@pytest.fixture(autouse=True)
def text_file(working_directory):
    Path("a.txt").write_text("a b a b c")


def run_shell(command):
    return subprocess.run(
        ["sh", "-c", f'"$0" -m fastcount {command}', sys.executable],
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )


@pytest.mark.parametrize("error_type", [TypeError, KeyError, ValueError, AttributeError, EOFError])
def test_a_bug_keeps_its_traceback(run_cli, monkeypatch, error_type):
    def raise_error(*arguments, **keywords):
        raise error_type("a bug")

    monkeypatch.setattr(fc, "profile", raise_error)
    with pytest.raises(error_type, match="a bug"):
        run_cli("profile a.txt")


def test_a_warning_is_one_line_even_when_quiet(run_cli):
    Path("stop.txt").write_text("zebra\n")
    for command in ("top", "count", "collocates --word a"):
        (line,) = run_cli(f"{command} a.txt --stopwords stop.txt -q").stderr.splitlines()
        assert line.startswith("warning: no entry of stop.txt")


def test_control_characters_in_a_message_are_escaped(run_cli):
    assert "\x1b" not in run_cli("top '\x1b[31m.txt'", status=1).stderr


@requires_linux
def test_closed_standard_output():
    process = run_shell("top a.txt -q >&-")
    assert process.returncode == 1
    assert process.stderr == "error: standard output is closed; redirect it, or use -o FILE\n"
    assert run_shell("top a.txt -o out.csv >&- 2>&-").returncode == 0
    assert Path("out.csv").read_text("utf-8-sig").startswith("w1,w2,count")


@requires_linux
def test_full_standard_output():
    process = run_shell("top a.txt -q >/dev/full")
    assert (process.returncode, process.stderr) == (1, "error: No space left on device\n")


@requires_linux
def test_a_pipe_without_a_reader_is_silent():
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as pipe:
        process = subprocess.run(
            [sys.executable, "-m", "fastcount", "count", "a.txt", "-q"],
            stdout=pipe,
            stderr=subprocess.PIPE,
            timeout=TIMEOUT_SECONDS,
        )
    assert (process.returncode, process.stderr) == (1, b"")


@requires_linux
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM", "SIGINT"])
def test_a_signal_during_a_write_leaves_no_file(name):
    number = signal.Signals[name].value
    process = subprocess.run(
        [sys.executable, "-c", SIGNAL_DURING_WRITE.format(number=number)],
        capture_output=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
        timeout=TIMEOUT_SECONDS,
    )
    assert (process.returncode, process.stderr.strip()) == (128 + number, b"")
    assert os.listdir() == ["a.txt"]
