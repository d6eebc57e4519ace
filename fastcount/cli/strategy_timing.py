"""Times every counting strategy on one corpus."""

import functools
from collections.abc import Callable

import pyarrow as pa

from fastcount.cli.options import RunOptions
from fastcount.corpus.corpus import Corpus
from fastcount.engine.distances import Distances
from fastcount.engine.pair_counter import STRATEGIES, Strategy
from fastcount.runtime import arrays
from fastcount.runtime.instrumentation import PeakMemory, compute_fingerprint, measure_best_seconds
from fastcount.runtime.validation import validate_integer
from fastcount.table.corpus_source import CorpusSource
from fastcount.table.count_table import get_source
from fastcount.table.pairs import Pairs

TIMING_COLUMNS = ("seconds", "pairs_per_second", "peak_memory_mb", "distinct")

type TimingRow = dict[str, float | None]


def compare_strategies(
    corpus: Corpus, distances: Distances, repeat_count: int, run: RunOptions
) -> pa.Table:
    """Return a row for each strategy, with nulls for one that exceeds the memory budget."""
    validate_integer(repeat_count, "--repeats", 1)
    resources = run.resources._replace(progress=False)
    automatic = CorpusSource(corpus, distances, resources)
    pair_count = automatic.get_marginals().total

    def count_pairs(strategy: Strategy) -> Pairs:
        return Pairs(CorpusSource(corpus, distances, resources, strategy))

    rows: list[TimingRow] = []
    fingerprints = {}
    with run.resources.track_progress("Timing", len(STRATEGIES)) as progress:
        for strategy in STRATEGIES:
            job = functools.partial(count_pairs, strategy)
            try:
                row, fingerprints[strategy] = measure_job(job, pair_count, repeat_count)
            except MemoryError as error:
                row = dict.fromkeys(TIMING_COLUMNS)
                run.print_note(f"Skipped: {error}")
            rows.append(row)
            progress.advance(1)
    if len(set(fingerprints.values())) > 1:
        raise RuntimeError(f"the strategies disagree, which is a bug in fastcount: {fingerprints}")
    if fingerprints:
        run.print_note(
            f"{', '.join(fingerprints)} gave the same table; auto chooses {automatic.strategy}."
        )
    table = arrays.build_table_from_rows(rows, ["pairs_per_second", "distinct"])
    table = table.add_column(0, "strategy", arrays.pack_strings(STRATEGIES))
    is_automatic = ("yes" if name == automatic.strategy else "no" for name in STRATEGIES)
    return table.append_column("auto", arrays.pack_strings(is_automatic))


def measure_job(
    job: Callable[[], Pairs], pair_count: float, repeat_count: int
) -> tuple[TimingRow, object]:
    """Return the job's row of measurements and the fingerprint of its table."""
    with PeakMemory() as peak:
        pairs = job()
    fingerprint, distinct_count = compute_fingerprint(get_source(pairs).iter_blocks()), len(pairs)
    del pairs
    seconds = measure_best_seconds(job, repeat_count)
    peak_megabytes = peak.bytes and peak.bytes / 1e6
    values = (seconds, round(pair_count / seconds), peak_megabytes, distinct_count)
    return dict(zip(TIMING_COLUMNS, values, strict=True)), fingerprint
