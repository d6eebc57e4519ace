"""Describes spans of a corpus by their location in files, so that workers can map them."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np

from fastcount.corpus.store import TokenStore
from fastcount.runtime.arrays import Int64Array, IntegerArray
from fastcount.runtime.errors import InputOutputError, MissingFileError
from fastcount.runtime.mapping import FileIdentity, MappedRegion, locate_mapped_arrays, map_bytes
from fastcount.runtime.parallel import iter_chunk_ranges

COMPARISON_CHUNK_TOKENS = 1 << 22

type FileIdentities = dict[Path, FileIdentity]


class Extent(NamedTuple):
    """Consecutive token IDs in one file."""

    path: Path
    byte_offset: int
    dtype: str
    token_count: int

    @classmethod
    def from_region(cls, region: MappedRegion, ids: IntegerArray) -> Extent:
        return cls(region.path, region.byte_offset, ids.dtype.str, len(ids))


class MappedSpan(NamedTuple):
    """A slice of the corpus that consists of one task's `span` and the context on both sides."""

    extents: list[Extent]
    identities: FileIdentities
    document_offsets: Int64Array
    span: tuple[int, int]  # relative to the slice
    corpus_position: int  # of the start of the slice

    def map_segments(self) -> list[IntegerArray]:
        """Map the extents on a worker, provided that it sees the files that the client saw."""
        files = {path: map_bytes(path) for path in self.identities if path.is_file()}
        for path, expected in self.identities.items():
            actual = FileIdentity.from_path(path)
            if actual is None or path not in files:
                raise MissingFileError(
                    f"a worker cannot find {path}; keep the corpus on a file system that every "
                    "worker mounts at the same path"
                )
            # Machines may number the inodes of a shared file system differently.
            if actual._replace(inode=expected.inode) != expected:
                _raise_changed_file(path)
        return [
            np.frombuffer(files[path], dtype, token_count, byte_offset)
            for path, byte_offset, dtype, token_count in self.extents
        ]


def _locate_segments(store: TokenStore) -> Iterable[tuple[IntegerArray, MappedRegion | None]]:
    segments = [segment for segment in store.segments if len(segment)]
    return zip(segments, locate_mapped_arrays(segments), strict=True)


def identify_files(store: TokenStore) -> FileIdentities | None:
    """Return the identity of each file that `store` maps, or None if some tokens are in memory.

    Workers open the files by path, so each path must still hold the tokens that were mapped.
    """
    identities: FileIdentities = {}
    for segment, region in _locate_segments(store):
        if region is None:
            return None
        identity = FileIdentity.from_path(region.path)
        if identity is None:
            _raise_changed_file(region.path)
        if region.identity is None:  # the caller's numpy.memmap, of unknown age
            is_unchanged = _has_same_content(Extent.from_region(region, segment), segment)
        else:
            is_unchanged = identity == region.identity
        if not is_unchanged:
            _raise_changed_file(region.path)
        identities[region.path] = identity
    return identities


def _has_same_content(extent: Extent, ids: IntegerArray) -> bool:
    data = map_bytes(extent.path)[extent.byte_offset : extent.byte_offset + ids.nbytes]
    if len(data) != ids.nbytes:
        return False
    stored_ids = data.view(ids.dtype)
    return all(
        np.array_equal(stored_ids[start:stop], ids[start:stop])
        for start, stop in iter_chunk_ranges(0, len(ids), COMPARISON_CHUNK_TOKENS)
    )


def validate_identities(identities: FileIdentities) -> None:
    for path, identity in identities.items():
        if FileIdentity.from_path(path) != identity:
            _raise_changed_file(path)


def _raise_changed_file(path: Path) -> NoReturn:
    raise InputOutputError(
        f"{path} was modified, replaced or deleted after it was opened, so the workers would "
        "count other tokens; open the file again"
    )


def describe_span(
    store: TokenStore, identities: FileIdentities, span: tuple[int, int], context: tuple[int, int]
) -> MappedSpan:
    """Describe `span` of a mapped store, with `context` positions before and after it."""
    start, stop = max(span[0] - context[0], 0), min(span[1] + context[1], len(store))
    sliced = store.slice(start, stop)
    extents = [
        Extent.from_region(region, segment)
        for segment, region in _locate_segments(sliced)
        if region is not None
    ]
    own_identities = {extent.path: identities[extent.path] for extent in extents}
    relative_span = span[0] - start, span[1] - start
    return MappedSpan(extents, own_identities, sliced.offsets, relative_span, start)
