"""Count words that occur together, and measure the information in the counts.

Every name is imported on first use, so a program loads only the modules that it needs.
"""

from types import ModuleType
lazy import importlib

lazy from fastcount.analysis.coherence import compute_coherence
lazy from fastcount.analysis.collocates import find_collocates
lazy from fastcount.analysis.concordance import build_concordance
lazy from fastcount.analysis.distance_profile import log_spaced, profile
lazy from fastcount.analysis.held_out import cross_entropy
lazy from fastcount.analysis.ngram_entropy import compute_ngram_entropy
lazy from fastcount.analysis.phrases import find_phrases
lazy from fastcount.analysis.trigger_decay import trigger_decay
lazy from fastcount.analysis.trigger_pairs import triggers
lazy from fastcount.corpus.corpus import Corpus, example
lazy from fastcount.readers.api import read
lazy from fastcount.runtime.errors import FastcountError
lazy from fastcount.runtime.simd import get_simd_level
lazy from fastcount.table.api import count, load, print_table, stream, write
lazy from fastcount.table.ngrams import Ngrams, count_ngrams, stream_ngrams
lazy from fastcount.table.pairs import Pairs
lazy from fastcount.table.summary import Summary
lazy from fastcount.table.windows import count_document_pairs, count_window_pairs

__version__ = "0.2.0"
__all__ = [
    "Corpus",
    "FastcountError",
    "Ngrams",
    "Pairs",
    "Summary",
    "build_concordance",
    "compute_coherence",
    "compute_ngram_entropy",
    "count",
    "count_document_pairs",
    "count_ngrams",
    "count_window_pairs",
    "cross_entropy",
    "example",
    "find_collocates",
    "find_phrases",
    "get_simd_level",
    "info",
    "load",
    "log_spaced",
    "measures",
    "print_table",
    "profile",
    "read",
    "stream",
    "stream_ngrams",
    "trigger_decay",
    "triggers",
    "write",
]

_PUBLIC_SUBMODULES = ("cluster", "info", "lm", "measures", "plot")


def __getattr__(name: str) -> ModuleType:
    if name in _PUBLIC_SUBMODULES:
        return importlib.import_module(f"fastcount.{name}")
    raise AttributeError(f"module 'fastcount' has no attribute {name!r}")
