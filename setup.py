"""Build each src_c/NAME.pyx as fastcount._native.NAME.

FASTCOUNT_CHECKED=1 adds bounds checks and AddressSanitizer.
"""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCE_DIRECTORY = Path("src_c")
# Cython's memoryview support is compiled once, into this module, instead of into every module.
SHARED_UTILITY_MODULE = "fastcount._native._cyutility"

is_checked = os.environ.get("FASTCOUNT_CHECKED") == "1"
build_directory = "build/checked" if is_checked else "build"
sanitizer_flags = ["-fsanitize=address", "-fno-omit-frame-pointer"] if is_checked else []
optimizer_flags = ["-O1", "-g1"] if is_checked else ["-O3", "-g0", "-fno-wrapv"]
compiler_flags = ["-fno-strict-aliasing", *optimizer_flags, *sanitizer_flags]


def create_extension(name: str, source: Path) -> Extension:
    return Extension(
        name,
        [source.as_posix()],
        include_dirs=[SOURCE_DIRECTORY.name],
        depends=[header.as_posix() for header in SOURCE_DIRECTORY.rglob("*.h")],
        extra_compile_args=[] if sys.platform == "win32" else compiler_flags,
        extra_link_args=sanitizer_flags,
    )


extensions = [create_extension(SHARED_UTILITY_MODULE, Path("_cyutility.c"))]
extensions += [
    create_extension(f"fastcount._native.{source.stem}", source)
    for source in sorted(SOURCE_DIRECTORY.glob("*.pyx"))
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir=f"{build_directory}/cython",
        include_path=[".", SOURCE_DIRECTORY.name],
        shared_utility_qualified_name=SHARED_UTILITY_MODULE,
        compiler_directives={
            "language_level": 3,
            "boundscheck": is_checked,
            "initializedcheck": is_checked,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
            "binding": False,
        },
    ),
    options={
        "build": {"build_base": build_directory},
        "build_ext": {"parallel": os.process_cpu_count()},
    },
)
