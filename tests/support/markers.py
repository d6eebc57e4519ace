"""Conditions under which tests are skipped."""

import os
import sys

import pytest

requires_linux = pytest.mark.skipif(
    sys.platform != "linux", reason="reads /proc, sends signals or sets resource limits"
)
requires_unsanitized_build = pytest.mark.skipif(
    "asan" in os.environ.get("LD_PRELOAD", ""),
    reason="AddressSanitizer changes memory use, and is too slow for large inputs",
)
