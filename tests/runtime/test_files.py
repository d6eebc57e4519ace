import errno
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from fastcount.runtime import files
from fastcount.runtime.errors import FileFormatError, InvalidValueError
from support.markers import requires_linux
from support.waiting import TIMEOUT_SECONDS, wait_until

PYTHON_WRITER = """
import fastcount as fc
corpus = fc.read("ids.bin", dtype="uint16")
fc.write(fc.stream(corpus, window=50, memory="100MB"), "out.parquet")
"""
WRITER_COMMAND = "count ids.bin --dtype uint16 --window 50 --memory 100MB -o out.parquet"
WRITER_ARGUMENTS = {
    "command": ["-m", "fastcount", *WRITER_COMMAND.split()],
    "python": ["-c", PYTHON_WRITER],
}


@requires_linux
@pytest.mark.parametrize(
    ("interface", "signal_name"),
    [
        ("command", "SIGINT"),
        ("command", "SIGTERM"),
        ("command", "SIGHUP"),
        ("command", "SIGKILL"),
        ("python", "SIGTERM"),
        ("python", "SIGHUP"),
    ],
)
def test_a_signal_leaves_the_previous_output(interface, signal_name, working_directory, rng):
    rng.integers(0, 50_000, 3_000_000, "u2").tofile("ids.bin")
    Path("out.parquet").write_text("old")

    def has_started_writing():
        assert process.poll() is None
        return any(path.stat().st_size > 100 for path in working_directory.glob(".*.partial"))

    def restore_default_actions():  # a parent such as nohup may ignore these signals
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    with subprocess.Popen(
        [sys.executable, *WRITER_ARGUMENTS[interface]],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=restore_default_actions,
    ) as process:
        try:
            wait_until(has_started_writing, "the temporary file has content")
            process.send_signal(getattr(signal, signal_name))
            assert "Traceback" not in process.communicate(timeout=TIMEOUT_SECONDS)[1]
        finally:
            process.kill()
    assert process.returncode != 0
    assert Path("out.parquet").read_text() == "old"
    if signal_name != "SIGKILL":
        assert not list(working_directory.glob(".*.partial"))


def test_writing_restores_signal_handlers(tmp_path):
    handlers = list(map(signal.getsignal, files.TERMINATION_SIGNALS))
    with files.write_atomically(tmp_path / "a") as temporary:
        temporary.write_text("new")
    assert (tmp_path / "a").read_text() == "new"
    assert list(map(signal.getsignal, files.TERMINATION_SIGNALS)) == handlers


def test_a_directory_is_replaced_whole(tmp_path):
    for name in ("old", "new"):
        with files.write_atomically(tmp_path / "output", is_directory=True) as temporary:
            (temporary / name).touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["new", "output"]


@pytest.mark.parametrize("error", [InvalidValueError("bad field"), OSError("bad field")])
def test_invalid_content_is_reported_with_the_file_name(error):
    with (
        pytest.raises(FileFormatError, match=r"a\.fc is damaged or is not a corpus \(bad field\)"),
        files.translate_parse_errors("a.fc", "a corpus"),
    ):
        raise error


@pytest.mark.parametrize(
    "error", [AttributeError(), TypeError(), KeyError(), ValueError(), OSError(errno.EIO, "I/O")]
)
def test_bugs_and_system_failures_are_not_reported_as_damaged_files(error):
    with pytest.raises(type(error)) as raised, files.translate_parse_errors("a.fc", "a corpus"):
        raise error
    assert raised.value is error
