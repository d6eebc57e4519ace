"""PMI and apMI of every pair of a table in memory, against Polars and NumPy.

Each contender starts from the pairs and their row and column totals, and returns one float column.
"""

import numpy as np
import polars as pl

import fastcount as fc
from corpora import load_words
from fastcount.runtime.instrumentation import measure_best_seconds
from manual import format_table, publish

DISTANCES = range(1, 6)
NUMPY_CHUNK_ENTRIES = 1 << 14  # temporaries of this length stay in cache


def compute_scores(measure, count, w1_total, w2_total, total, log2, maximum):
    """Apply the textbook formula to NumPy arrays or to Polars expressions."""
    if measure == "pmi":
        return log2(count * total / (w1_total * w2_total))
    not_w1, not_w2, only_w1 = total - w1_total, total - w2_total, w1_total - count
    cells = [
        (count, w1_total * w2_total),
        (only_w1, w1_total * not_w2),
        (w2_total - count, not_w1 * w2_total),
        (not_w2 - only_w1, not_w1 * not_w2),
    ]
    terms = (observed * log2(maximum(observed, 1) * total / product) for observed, product in cells)
    return sum(terms) / total


def prepare_contenders(pairs):
    frame = pl.DataFrame(pairs.to_arrow(decode=False)).rechunk()
    w1, w2, counts = (frame[name].to_numpy() for name in ("w1", "w2", "count"))
    w1_totals, w2_totals = pairs.w1_totals.astype(float), pairs.w2_totals.astype(float)
    total = float(pairs.total)

    def score_with_numpy(measure):
        scores = np.empty(len(counts))
        for start in range(0, len(counts), NUMPY_CHUNK_ENTRIES):
            chunk = slice(start, start + NUMPY_CHUNK_ENTRIES)
            table = counts[chunk].astype(float), w1_totals[w1[chunk]], w2_totals[w2[chunk]], total
            scores[chunk] = compute_scores(measure, *table, np.log2, np.maximum)
        return scores

    def score_with_polars(measure):
        tables = frame.lazy().select(
            pl.col("count").cast(pl.Float64),
            w1_total=pl.lit(pl.Series(w1_totals)).gather(pl.col("w1")),
            w2_total=pl.lit(pl.Series(w2_totals)).gather(pl.col("w2")),
        )
        columns = map(pl.col, ("count", "w1_total", "w2_total"))
        scores = compute_scores(measure, *columns, total, lambda x: x.log(2), pl.Expr.clip)
        return tables.select(scores).collect(engine="streaming").to_series()

    return {
        "fastcount": lambda measure: pairs.to_arrow(measure)[measure],
        "NumPy": score_with_numpy,
        "Polars": score_with_polars,
    }


def measure_row(measure, contenders):
    expected = contenders["fastcount"](measure).to_numpy()
    seconds = []
    for score in contenders.values():
        np.testing.assert_allclose(np.asarray(score(measure)), expected, rtol=1e-7, atol=1e-13)
        seconds.append(measure_best_seconds(lambda score=score: score(measure), repeats=2))
    speedup = min(seconds[1:]) / seconds[0]
    return [f"`{measure}`", *(f"{value:.3f}" for value in seconds), f"{speedup:.1f}x"]


def run(tokens=None):
    pairs = fc.count((load_words() if tokens is None else tokens).to_corpus(), DISTANCES)
    contenders = prepare_contenders(pairs)
    header = [f"Seconds for {len(pairs):,} pairs", *contenders, "Over the fastest peer"]
    rows = [measure_row(measure, contenders) for measure in ("pmi", "apmi")]
    publish("performance.md", "association", format_table(header, rows))


if __name__ == "__main__":
    run()
