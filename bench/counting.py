"""Times each workload under its peers and every strategy, and writes the tables and the chart."""

import math
import statistics
import sys
from functools import partial

import fastcount as fc
import peers
from fastcount import plot
from fastcount.engine.pair_counter import STRATEGIES
from fastcount.runtime.instrumentation import PeakMemory, compute_fingerprint, measure_best_seconds
from harness import (
    MANY_THREADS,
    RETAIN_FREED_MEMORY,
    WITHOUT_AVX512,
    format_milliseconds,
    measure_cpu_seconds,
    run_in_subprocess,
    time_call,
)
from manual import DOCS, format_table, publish
from workloads import WORKLOADS, fingerprint_table

ROUND_COUNT = 3
MIN_ROUND_SECONDS = 0.05
MAX_REPEATED_SECONDS = 0.35  # a slower job is timed once, unless it is the fastest peer
MAX_DENSE_ID = 2**12


def measure_workload(workload):
    tokens = workload.load_tokens()
    count = partial(workload.run_fastcount, tokens)
    expected, jobs, seconds = fingerprint_table(count()), {}, {}
    for peer in peers.COUNTERS:
        if workload.supports_peer(peer, tokens):
            jobs[peer] = partial(workload.run_peer, peer, tokens)
            columns, seconds[peer] = time_call(jobs[peer])
            assert compute_fingerprint([columns]) == expected, (workload.label, peer)
    fastest_peer = min(seconds, key=seconds.get)
    for strategy in ("auto", *STRATEGIES):
        if strategy != "dense" or tokens.ids.max() < MAX_DENSE_ID:
            jobs[strategy] = partial(count, strategy=strategy)
            table, seconds[strategy] = time_call(jobs[strategy])
            assert fingerprint_table(table) == expected, (workload.label, strategy)
    del columns, table
    # The jobs alternate, so that a change in the machine's speed affects all of them.
    for name, job in [*jobs.items()] * ROUND_COUNT:
        if name in (fastest_peer, "auto") or seconds[name] < MAX_REPEATED_SECONDS:
            # A second run is not slowed by the cache contents that another job left.
            repeat_count = 2 if seconds[name] < MAX_REPEATED_SECONDS else 1
            round_seconds = measure_best_seconds(job, repeat_count, MIN_ROUND_SECONDS)
            seconds[name] = min(seconds[name], round_seconds)
    print(f"{workload.label}: {seconds[fastest_peer] / seconds['auto']:.2f}x", file=sys.stderr)
    row = {"token_count": len(tokens.ids), "entry_count": expected[0], "seconds": seconds}
    row["choice"] = fc.count(tokens.to_corpus(), workload.distances).strategy
    if workload.is_headline:
        thread_jobs = [partial(count, threads=threads) for threads in (1, MANY_THREADS)]
        row["cpu_seconds"] = measure_cpu_seconds(thread_jobs, 2 * ROUND_COUNT)
    return row


def measure_workloads():
    return [measure_workload(workload) for workload in WORKLOADS]


def measure_numpy():
    return [
        measure_best_seconds(partial(workload.run_peer, "NumPy", workload.load_tokens()), 2)
        for workload in WORKLOADS
    ]


def measure_peak_bytes(workload):
    tokens = workload.load_tokens()
    with PeakMemory() as peak:
        table = workload.run_fastcount(tokens)
    del table
    return peak.bytes


def format_times(row, names):
    return [format_milliseconds(row["seconds"].get(name)) for name in names]


def format_peer_table(rows):
    def format_row(row):
        sizes = f"{row['token_count']:,}", f"{row['entry_count']:,}"
        times = format_times(row, ["auto", *peers.COUNTERS])
        return [row["workload"].label, *sizes, *times, f"**{row['ratio']:.1f}x**"]

    header = ["Input", "Tokens", "Distinct pairs", "fastcount", *peers.COUNTERS, "Ratio"]
    return format_table(header, map(format_row, rows))


def format_mean_table(rows):
    headline_rows = [row for row in rows if row["workload"].is_headline]
    groups = {
        "Every input": rows,
        "Brown, Words, Subwords and the starts of both, at d=1 and 1..5": headline_rows,
        "Those at d=1": [row for row in headline_rows if len(row["workload"].distances) == 1],
        "Those at d=1..5": [row for row in headline_rows if len(row["workload"].distances) > 1],
    }

    def format_group(name):
        ratios = [row["ratio"] for row in groups[name]]
        return [name, f"{statistics.geometric_mean(ratios):.1f}x", f"{min(ratios):.1f}x"]

    return format_table(
        ["Against the fastest peer", "Geometric mean", "Minimum"], map(format_group, groups)
    )


def format_thread_table(rows):
    def format_row(row):
        one_thread, many_threads = row["cpu_seconds"]
        peak_bytes = measure_peak_bytes(row["workload"])
        return [
            row["workload"].label,
            format_milliseconds(one_thread),
            format_milliseconds(many_threads),
            f"{many_threads / one_thread:.2f}",
            "" if peak_bytes is None else f"{peak_bytes / 1e6:,.0f}",
        ]

    header = ["Input", "CPU ms, 1 thread", f"CPU ms, {MANY_THREADS} threads", "Ratio", "Peak MB"]
    return format_table(header, [format_row(row) for row in rows if "cpu_seconds" in row])


def format_strategy_table(rows):
    def format_row(row):
        seconds = row["seconds"]
        best_seconds = min(seconds.get(strategy, math.inf) for strategy in STRATEGIES)
        times = format_times(row, ["auto", *STRATEGIES])
        ratio = f"{seconds['auto'] / best_seconds:.2f}"
        return [row["workload"].label, f"`{row['choice']}`", *times, ratio]

    header = ["Input", "auto uses", "auto", *STRATEGIES, "auto / best"]
    return format_table(header, map(format_row, rows))


def plot_ratios(rows, path):
    figure = plot.create_figure(8, 1 + 0.27 * len(rows))
    axes = figure.subplots()
    labels, ratios = [row["workload"].label for row in rows], [row["ratio"] for row in rows]
    colors = [plot.BLUE if ratio >= 1 else plot.ORANGE for ratio in ratios]
    axes.bar_label(axes.barh(labels, ratios, color=colors), fmt="%.1f", padding=3)
    axes.axvline(1, color=plot.GREY, linewidth=0.8)
    axes.invert_yaxis()
    axes.set(xlabel="Times as fast as the fastest peer", ymargin=0.01)
    plot.finish_figure(figure, path)


def run(chart_path=DOCS / "speedup.png"):
    rows = run_in_subprocess(measure_workloads, environment=RETAIN_FREED_MEMORY)
    if fc.get_simd_level() == "avx512":  # on some such processors, NumPy's AVX2 sort is faster
        avx2_times = run_in_subprocess(
            measure_numpy, environment=RETAIN_FREED_MEMORY | WITHOUT_AVX512
        )
        for row, avx2_seconds in zip(rows, avx2_times, strict=True):
            row["seconds"]["NumPy"] = min(row["seconds"]["NumPy"], avx2_seconds)
    for row, workload in zip(rows, WORKLOADS, strict=True):
        peer_seconds = min(row["seconds"].get(peer, math.inf) for peer in peers.COUNTERS)
        row.update(workload=workload, ratio=peer_seconds / row["seconds"]["auto"])
    publish("performance.md", "peers", format_peer_table(rows))
    publish("performance.md", "means", format_mean_table(rows))
    publish("performance.md", "threads", format_thread_table(rows))
    publish("performance.md", "strategies", format_strategy_table(rows))
    plot_ratios(rows, chart_path)
