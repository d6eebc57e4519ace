"""Pair counts with other libraries, each in its fastest known form. They return (w1, w2, count)."""

import collections

import duckdb
import nltk
import numpy as np
import polars as pl
import pyarrow as pa
from scipy import sparse


def _find_crossing_positions(tokens, distance):
    """Return the first positions of the pairs at a positive distance that leave their document."""
    ends = tokens.offsets[1:-1]
    positions = (ends[:, None] - np.arange(1, distance + 1)).ravel()
    return positions[(positions >= 0) & (positions < len(tokens.ids) - distance)]


def pack_keys(tokens, distances):
    """Return a key for each pair, as narrow as the IDs allow, and the shift of w1 in it.

    A pair that crosses documents gets the largest key, which is cheaper than removing it.
    """
    ids = tokens.ids
    max_id = int(ids.max()) + (tokens.offsets is not None)
    shift = 8 if max_id < 2**8 else 16 if max_id < 2**16 else 32
    dtype = np.dtype(f"u{shift // 4}")
    shifted_ids = np.left_shift(ids, shift, dtype=dtype)
    keys = np.empty(sum(max(len(ids) - abs(d), 0) for d in distances), dtype)
    start = 0
    for distance in (d for d in distances if abs(d) < len(ids)):
        part = keys[start : start + len(ids) - abs(distance)]
        w1, w2 = (
            (shifted_ids[:-distance], ids[distance:])
            if distance > 0
            else (shifted_ids[-distance:], ids[:distance])
        )
        np.bitwise_or(w1, w2, out=part, casting="unsafe")
        if tokens.offsets is not None:
            part[_find_crossing_positions(tokens, abs(distance))] = np.iinfo(dtype).max
        start += len(part)
    return keys, shift


def _unpack_keys(tokens, keys, counts, shift, is_sorted=False):
    if tokens.offsets is not None:
        is_pair = keys != np.iinfo(keys.dtype).max
        selection = slice(np.count_nonzero(is_pair)) if is_sorted else is_pair
        keys, counts = keys[selection], counts[selection]
    halves = np.ascontiguousarray(keys).view(f"u{shift // 8}")
    return halves[1::2].astype(np.int32), halves[::2].astype(np.int32), counts


def count_with_numpy(tokens, distances):
    keys, shift = pack_keys(tokens, distances)
    if shift == 8:  # few enough keys to count in an array
        counts = sum(
            np.bincount(keys[a : a + 2**18], minlength=2**16) for a in range(0, len(keys), 2**18)
        )
        distinct_keys = np.flatnonzero(counts)
        return _unpack_keys(tokens, distinct_keys.astype(np.uint16), counts[distinct_keys], shift)
    keys.sort()
    is_boundary = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=is_boundary[1:-1])
    starts = np.flatnonzero(is_boundary)
    return _unpack_keys(
        tokens, keys.take(starts[:-1]), starts[1:] - starts[:-1], shift, is_sorted=True
    )


def count_with_scipy(tokens, distances):
    keys, shift = pack_keys(tokens, distances)
    w1, w2, ones = _unpack_keys(tokens, keys, np.ones(len(keys), np.int32), shift)
    id_count = int(tokens.ids.max()) + 1
    matrix = (
        sparse.coo_array((ones, (w1, w2)), shape=(id_count, id_count)).tocsr().tocoo(copy=False)
    )
    return matrix.row, matrix.col, matrix.data


def count_with_duckdb(tokens, distances):
    keys, shift = pack_keys(tokens, distances)
    table = pa.table(duckdb.from_arrow(_split_into_batches(keys)).aggregate("key, count(*) as n"))
    return _unpack_keys(tokens, table["key"].to_numpy(), table["n"].to_numpy(), shift)


def count_with_polars(tokens, distances):
    keys, shift = pack_keys(tokens, distances)
    frame = pl.LazyFrame({"key": keys}).group_by("key").len().collect(engine="streaming")
    return _unpack_keys(tokens, frame["key"].to_numpy(), frame["len"].to_numpy(), shift)


def count_with_pyarrow(tokens, distances):
    keys, shift = pack_keys(tokens, distances)
    table = _split_into_batches(keys).group_by("key").aggregate([([], "count_all")])
    return _unpack_keys(tokens, table["key"].to_numpy(), table["count_all"].to_numpy(), shift)


def _split_into_batches(keys):
    """Arrow's readers distribute whole batches among their threads."""
    return pa.Table.from_batches(pa.table({"key": keys}).to_batches(1 << 17))


def count_with_nltk(tokens, distances):
    """FreqDist over zipped lists, which is faster than NLTK's own collocation finder."""
    counts = nltk.FreqDist()
    for document in np.split(tokens.ids, [] if tokens.offsets is None else tokens.offsets[1:-1]):
        words = document.tolist()
        for d in distances:
            pairs = (
                zip(words, words[d:], strict=False)
                if d > 0
                else zip(words[-d:], words, strict=False)
            )
            collections.Counter.update(counts, pairs)
    return *np.array(list(counts.keys())).reshape(-1, 2).T, np.fromiter(counts.values(), np.int64)


COUNTERS = {
    "NumPy": count_with_numpy,
    "SciPy": count_with_scipy,
    "DuckDB": count_with_duckdb,
    "Polars": count_with_polars,
    "PyArrow": count_with_pyarrow,
    "NLTK": count_with_nltk,
}


def profile_with_numpy(tokens, distances):
    """Return the plug-in MI at each distance."""

    def compute_entropy(counts):
        histogram = np.bincount(counts)
        values = np.flatnonzero(histogram[1:]) + 1
        probabilities = values / counts.sum()
        return -np.sum(histogram[values] * probabilities * np.log2(probabilities))

    mi_values = []
    for distance in distances:
        w1, w2, counts = count_with_numpy(tokens, [distance])
        rows, columns = (np.bincount(side, counts).astype(np.int64) for side in (w1, w2))
        mi_values.append(compute_entropy(rows) + compute_entropy(columns) - compute_entropy(counts))
    return np.array(mi_values)


def find_triggers_with_scipy(tokens, history, per_word, min_count, apmi):
    """Return (trigger, target, count) from the product of a history matrix and a one-hot one."""
    ids, id_count = tokens.ids.astype(np.int32), int(tokens.ids.max()) + 1
    positions = np.arange(len(ids))
    # Each occurrence covers the positions up to its next occurrence, so no entry is duplicated.
    order = np.argsort(ids, kind="stable")
    next_occurrences = np.where(np.diff(ids[order], append=-1) == 0, np.roll(order, -1), len(ids))
    ends = np.repeat(tokens.offsets[1:], np.diff(tokens.offsets))[order]
    lengths = np.minimum(np.minimum(next_occurrences, order + history), ends - 1) - order
    starts = np.append(0, np.cumsum(lengths))
    covered = np.repeat((order + 1 - starts[:-1]).astype(np.int32), lengths)
    covered += np.arange(len(covered), dtype=np.int32)
    rows = starts[np.searchsorted(ids[order], np.arange(id_count + 1))]
    histories = sparse.csr_array(
        (np.ones(len(covered), np.int32), covered, rows.astype(np.int32)),
        shape=(id_count, len(ids)),
    )
    targets = sparse.csr_array(
        (np.ones(len(ids), np.int32), (positions.astype(np.int32), ids)), shape=(len(ids), id_count)
    )
    matrix = (histories @ targets).tocoo(copy=False)
    kept = np.flatnonzero(matrix.data >= min_count)
    trigger, target, count = matrix.row[kept], matrix.col[kept], matrix.data[kept]
    totals = np.diff(rows)[trigger], np.bincount(ids)[target]
    kept = count.astype(float) * len(ids) > totals[0] * totals[1]
    trigger, target, count = trigger[kept], target[kept], count[kept]
    order = np.lexsort((-apmi(count, totals[0][kept], totals[1][kept], len(ids)), target))
    best = order[np.arange(len(order)) - np.searchsorted(target[order], target[order]) < per_word]
    return trigger[best], target[best], count[best]
