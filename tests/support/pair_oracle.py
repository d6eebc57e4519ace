"""Pair counts from NumPy, for inputs too long for `reference.count_pairs`."""

import numpy as np


def count_with_numpy(ids, distances):
    """Return the w1, w2 and count columns of one document."""
    ids = np.asarray(ids, np.int64)
    keys = [
        ids[:-distance] << 32 | ids[distance:]
        if distance > 0
        else ids[-distance:] << 32 | ids[:distance]
        for distance in distances
    ]
    keys = np.sort(np.concatenate(keys))
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts] >> 32, keys[starts] & 0xFFFFFFFF, np.diff(starts, append=len(keys))


def assert_columns_equal(pairs, expected_columns):
    for column, expected in zip(
        pairs.to_arrow(decode=False).columns, expected_columns, strict=True
    ):
        np.testing.assert_array_equal(column.to_numpy(), expected)
