"""Counting on a Dask cluster whose workers share a file system. It needs the `cluster` extra."""

from fastcount.runtime.validation import import_extra
lazy from fastcount.cluster.connection import connect
lazy from fastcount.cluster.distance_profile import profile
lazy from fastcount.cluster.ngrams import count_ngrams
lazy from fastcount.cluster.pairs import count

__all__ = ["connect", "count", "count_ngrams", "profile"]

import_extra("distributed", "cluster")
