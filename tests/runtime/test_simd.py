"""Selection of the SIMD level, and agreement of the vector kernels with the scalar ones."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

import fastcount as fc
from fastcount.runtime.simd import SIMD_LEVELS, validate_simd_limit
from support.markers import requires_linux, requires_unsanitized_build
from support.waiting import TIMEOUT_SECONDS

ROOT = Path(__file__).parents[2]
LEVELS_BY_ARCHITECTURE = {"x86_64": ["scalar", "avx2", "avx512"], "aarch64": ["scalar", "neon"]}
CPU_FLAGS = {"scalar": "fpu", "avx2": "avx2", "avx512": "avx512vl", "neon": "asimd"}

DIGEST_PROGRAM = """
import hashlib, fastcount as fc
corpus = fc.example()
tables = [fc.count(corpus, window=3).to_arrow("apmi", decode=False), fc.profile(corpus, [1, 2, 3])]
tables += [fc.count_ngrams(corpus, 3).to_arrow(), fc.count_window_pairs(corpus, 5).to_arrow()]
text = repr([list(corpus.vocabulary), *(table.to_pydict() for table in tables)])
print(fc.get_simd_level(), hashlib.sha256(text.encode()).hexdigest())
"""


def list_supported_levels():
    flags = Path("/proc/cpuinfo").read_text().split()
    levels = LEVELS_BY_ARCHITECTURE.get(platform.machine(), ["scalar"])
    return [level for level in levels if level == "scalar" or CPU_FLAGS[level] in flags]


@requires_linux
def test_the_limit_selects_a_level_and_never_changes_a_result(run_python):
    supported, digests = list_supported_levels(), set()
    for limit in SIMD_LEVELS:
        level, digest = run_python(DIGEST_PROGRAM, FASTCOUNT_SIMD=limit).split()
        allowed = SIMD_LEVELS[SIMD_LEVELS.index(limit) :]
        assert level == next(name for name in allowed if name in supported)
        digests.add(digest)
    assert len(digests) == 1


def test_an_unknown_limit_is_rejected(monkeypatch):
    monkeypatch.setenv("FASTCOUNT_SIMD", "sse2")
    validate_simd_limit.cache_clear()
    with pytest.raises(ValueError, match="unknown FASTCOUNT_SIMD 'sse2'; choose from avx512"):
        fc.count(fc.Corpus([1, 2]))


def compile_checker(output_path, compiler, *flags):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    source = ROOT / "tests/native/check_simd.c"
    command = [compiler, "-O2", "-Wall", "-Werror", *flags, f"-I{ROOT}/src_c", source]
    subprocess.run([*command, "-o", output_path], check=True, timeout=TIMEOUT_SECONDS)


def run_checker(level, *command):
    environment = os.environ | {"FASTCOUNT_SIMD": level, "ASAN_OPTIONS": "detect_leaks=0"}
    process = subprocess.run(
        command, capture_output=True, text=True, env=environment, timeout=TIMEOUT_SECONDS
    )
    return process.stdout.strip() + process.stderr


@pytest.mark.slow
@requires_linux
@requires_unsanitized_build
def test_native_kernels_equal_the_scalar_ones(tmp_path):
    compile_checker(tmp_path / "check", "gcc", "-fsanitize=address")
    for level in list_supported_levels():
        assert run_checker(level, tmp_path / "check") == level


@pytest.mark.slow
@requires_unsanitized_build
def test_emulated_neon_kernels_equal_the_scalar_ones(tmp_path):
    if not shutil.which("qemu-aarch64"):
        pytest.skip("qemu-aarch64 is not installed")
    compile_checker(tmp_path / "check", "aarch64-linux-gnu-gcc", "-static")
    assert run_checker("neon", "qemu-aarch64", tmp_path / "check") == "neon"
