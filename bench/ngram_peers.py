"""The fastest ways found to count n-grams with NumPy, DuckDB and Polars.

Each takes `corpora.Tokens` and the order, and returns the sorted Arrow table `w1` .. `wn`, `count`.
"""

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa

KEY_BITS = 64


def get_id_bits(ids):
    return max(int(ids.max()).bit_length(), 1)


def select_complete(columns, tokens, order):
    """Drop the positions whose n-gram would cross a document boundary."""
    if tokens.offsets is None:
        return columns
    is_complete = np.ones(len(tokens.ids), bool)
    for distance in range(1, order):
        is_complete[np.maximum(tokens.offsets[1:] - distance, 0)] = False
    return [column[is_complete[: len(column)]] for column in columns]


def shift_columns(ids, order):
    return [ids[offset : len(ids) - order + 1 + offset] for offset in range(order)]


def pack_keys(columns, bit_counts):
    keys = columns[0].astype(np.uint64)
    for column, bit_count in zip(columns[1:], bit_counts[1:], strict=True):
        keys <<= np.uint64(bit_count)
        keys |= column
    return keys


def unpack_keys(keys, bit_counts):
    """Return the int32 columns of `keys`, which is overwritten."""
    columns = []
    for bit_count in reversed(bit_counts[1:]):
        column = keys.astype(np.int32)
        column &= (1 << bit_count) - 1
        columns.append(column)
        keys >>= np.uint64(bit_count)
    return [keys.astype(np.int32), *reversed(columns)]


def mark_run_starts(keys):
    is_start = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_start[1:])
    return is_start


def count_keys(keys, bit_counts):
    keys.sort()
    starts = np.flatnonzero(mark_run_starts(keys))
    return unpack_keys(keys.take(starts), bit_counts), np.diff(starts, append=len(keys))


def rank_bigrams(ids, id_bits):
    """Return the rank of the bigram at each position, and the two words of each rank."""
    keys = pack_keys(shift_columns(ids, 2), [id_bits] * 2)
    position_bits = len(keys).bit_length()
    if 2 * id_bits + position_bits <= KEY_BITS:  # sorting values is much faster than argsort
        keys <<= np.uint64(position_bits)
        keys |= np.arange(len(keys), dtype=np.uint32)
        keys.sort()
        positions = (keys & np.uint64((1 << position_bits) - 1)).view(np.int64)
        keys >>= np.uint64(position_bits)
    else:
        positions = np.argsort(keys)
        keys = keys.take(positions)
    is_start = mark_run_starts(keys)
    ranks = np.empty(len(keys), np.uint32)
    ranks[positions] = np.cumsum(is_start, dtype=np.uint32) - np.uint32(1)
    return ranks, unpack_keys(keys[is_start], [id_bits] * 2)


def build_table(columns, counts):
    names = [f"w{number}" for number in range(1, len(columns) + 1)]
    return pa.table([*columns, counts], names=[*names, "count"])


def count_with_numpy(tokens, order):
    """Sort 64-bit keys of the words if they fit, or else of the ranks of adjacent word pairs."""
    ids, id_bits = tokens.ids, get_id_bits(tokens.ids)
    words = shift_columns(ids, order)
    if order * id_bits <= KEY_BITS:
        (keys,) = select_complete([pack_keys(words, [id_bits] * order)], tokens, order)
        return build_table(*count_keys(keys, [id_bits] * order))
    ranks, bigram_words = rank_bigrams(ids, id_bits)
    pair_count = order // 2
    parts = [ranks[2 * index :][: len(words[0])] for index in range(pair_count)]
    parts += words[2 * pair_count :]
    bit_counts = [len(bigram_words[0]).bit_length()] * pair_count + [id_bits] * (order % 2)
    if sum(bit_counts) > KEY_BITS:
        return None
    (keys,) = select_complete([pack_keys(parts, bit_counts)], tokens, order)
    parts, counts = count_keys(keys, bit_counts)
    columns = [side.take(part) for part in parts[:pair_count] for side in bigram_words]
    return build_table(columns + parts[pair_count:], counts)


def count_packed_columns(group_and_sort, tokens, order):
    """Pack the words into as few 64-bit columns as possible, which both engines group fastest."""
    id_bits = get_id_bits(tokens.ids)
    words, words_per_key = shift_columns(tokens.ids, order), KEY_BITS // id_bits
    batches = [words[start : start + words_per_key] for start in range(0, order, words_per_key)]
    keys = [pack_keys(batch, [id_bits] * len(batch)) for batch in batches]
    names = [f"key{index}" for index in range(len(keys))]
    grouped = group_and_sort(pa.table(select_complete(keys, tokens, order), names=names))
    columns = []
    for name, batch in zip(names, batches, strict=True):
        key = np.require(grouped[name].to_numpy(), requirements="W")
        columns += unpack_keys(key, [id_bits] * len(batch))
    return build_table(columns, grouped["count"].cast(pa.int64()))


def count_with_duckdb(tokens, order):
    def group_and_sort(keys):
        names = ", ".join(keys.column_names)
        relation = duckdb.from_arrow(keys).aggregate(f"{names}, count(*) AS count").order(names)
        return relation.to_arrow_table()

    return count_packed_columns(group_and_sort, tokens, order)


def count_with_polars(tokens, order):
    def group_and_sort(keys):
        frame, names = pl.from_arrow(keys).lazy(), keys.column_names
        if len(names) == 1:  # sorting first, then measuring runs, is faster than hashing
            runs = frame.select(pl.col(names[0]).sort().rle()).unnest(names[0])
            return runs.rename({"value": names[0], "len": "count"}).collect().to_arrow()
        return frame.group_by(names).len("count").sort(names).collect().to_arrow()

    return count_packed_columns(group_and_sort, tokens, order)


PEERS = {"NumPy": count_with_numpy, "DuckDB": count_with_duckdb, "Polars": count_with_polars}
