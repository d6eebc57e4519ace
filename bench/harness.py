"""Timing and process isolation that several benchmarks share."""

import inspect
import json
import math
import os
import pkgutil
import subprocess
import sys
import time
from pathlib import Path

WITHOUT_AVX512 = {"NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"}
# The cost of a page fault in a virtual machine varies enough to decide the ratios. With these
# settings, glibc (NumPy, SciPy) and mimalloc (Arrow, fastcount) retain freed memory.
RETAIN_FREED_MEMORY = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**40),
    "MIMALLOC_PURGE_DELAY": "-1",
}
MANY_THREADS = 16


def run_in_subprocess(function, *arguments, environment=None, timeout=None):
    """Return `function(*arguments)` from a new process, which reads `environment` at start-up.

    The function is at the top level of a module in this directory. Values pass as JSON.
    """
    name = f"{Path(inspect.getfile(function)).stem}:{function.__name__}"
    command = [sys.executable, __file__, name, json.dumps(arguments)]
    output = subprocess.check_output(command, env=os.environ | (environment or {}), timeout=timeout)
    return json.loads(output)


def time_call(job):
    """Return the result of one call, and its seconds."""
    start_time = time.perf_counter()
    result = job()
    return result, time.perf_counter() - start_time


def measure_cpu_seconds(jobs, round_count):
    """Return the minimum CPU time of each job, over alternating runs."""
    seconds = [math.inf] * len(jobs)
    for index, job in [*enumerate(jobs)] * round_count:
        start_time = time.process_time()
        job()
        seconds[index] = min(seconds[index], time.process_time() - start_time)
    return seconds


def format_milliseconds(seconds):
    if seconds is None:
        return ""
    decimals = 2 if seconds < 1e-3 else 1 if seconds < 0.1 else 0
    return f"{1e3 * seconds:,.{decimals}f}"


if __name__ == "__main__":
    print(json.dumps(pkgutil.resolve_name(sys.argv[1])(*json.loads(sys.argv[2]))))
