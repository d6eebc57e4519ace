"""Regenerates the manual's measured tables: `python bench/report.py [SECTION ...]`.

Each section runs in its own process, so that it inherits no heap or thread pool from another.
"""

import multiprocessing
import pkgutil
import sys
import time

import corpora
import manual

SECTIONS = {
    "end-to-end": "end_to_end:run",
    "encoding": "encoding:run",
    "input-formats": "input_formats:run",
    "tagged": "tagged:run",
    "counting": "counting:run",
    "association": "association:run",
    "features": "features:run",
    "ngrams": "ngrams:run",
    "phrases": "phrases:run",
    "coherence": "coherence:run",
    "collocates": "collocates:run",
    "interfaces": "interfaces:run",
    "scale": "scale:run",
    "ngram-scale": "ngrams:run_scale",
}
# These take minutes each, and run only when they are named.
OPTIONAL_SECTIONS = {"cluster": "scale:run_cluster", "growth": "scale:run_growth"}


def run_section(function_name):
    pkgutil.resolve_name(function_name)()
    manual.write_pages()


def main(names):
    functions = SECTIONS | OPTIONAL_SECTIONS
    if unknown := [name for name in names if name not in functions]:
        sys.exit(f"error: unknown section {unknown[0]!r}; choose from {', '.join(functions)}")
    try:
        corpora.get_brown_path(), corpora.get_large_text_path()
    except corpora.MissingInputError as error:
        sys.exit(f"error: {error}")
    failed_names = []
    for name in names:
        start_time = time.monotonic()
        process = multiprocessing.get_context("spawn").Process(
            target=run_section, args=[functions[name]]
        )
        process.start()
        process.join()
        print(f"\n== {name}: {time.monotonic() - start_time:.0f} s", flush=True)
        if process.exitcode:
            failed_names.append(name)
    if failed_names:
        sys.exit(f"error: these sections failed: {', '.join(failed_names)}")


if __name__ == "__main__":
    main(sys.argv[1:] or SECTIONS)
