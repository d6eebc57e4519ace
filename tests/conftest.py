import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fastcount as fc
from support.chunking import shrink_work_units
from support.command_line import run_command

SUBPROCESS_TIMEOUT_SECONDS = 300


@pytest.fixture
def rng(request):
    """A random number generator, seeded by the test's `seed` parameter if it has one."""
    is_seeded = "seed" in request.fixturenames
    return np.random.default_rng(request.getfixturevalue("seed") if is_seeded else 0)


@pytest.fixture
def small_chunks(monkeypatch):
    shrink_work_units(monkeypatch)


@pytest.fixture(scope="session")
def brown_path():
    if "FASTCOUNT_BROWN" not in os.environ:
        pytest.skip("the Brown Corpus is not distributed with fastcount; set FASTCOUNT_BROWN")
    return Path(os.environ["FASTCOUNT_BROWN"])


@pytest.fixture(scope="session")
def brown(brown_path):
    return fc.read(brown_path, tokenizer="whitespace", documents="line")


def load_expected_values(path):
    if not path.exists():
        pytest.skip(f"{path.name} is not in the directory of FASTCOUNT_BROWN")
    return json.loads(path.read_text("utf-8"))


@pytest.fixture(scope="session")
def brown_expected(brown_path):
    return load_expected_values(brown_path.with_name("brown.expected.json"))


@pytest.fixture(scope="session")
def brown_features(brown_path):
    return load_expected_values(brown_path.with_name("brown.features.json"))


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run_cli(working_directory):
    """`run_cli("top a.txt", status=0, stdin="")` returns `stdout`, `stderr` and `rows`."""
    return run_command


@pytest.fixture
def run_python(working_directory):
    """Run a program in a new interpreter, and return its standard output."""

    def run_program(program, **environment):
        process = subprocess.run(
            [sys.executable, "-c", program],
            capture_output=True,
            text=True,
            env=os.environ | environment,
            timeout=SUBPROCESS_TIMEOUT_SECONDS,
        )
        assert process.returncode == 0, process.stderr
        return process.stdout

    return run_program
