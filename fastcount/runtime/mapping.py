"""Read-only memory maps, and detection of changes to the files behind them."""

import bisect
import os
import time
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastcount.runtime.arrays import Array, ByteArray
from fastcount.runtime.errors import InputOutputError

# File times advance in clock ticks, so two writes within one tick get the same time.
TIMESTAMP_RESOLUTION_NS = 10_000_000


class FileIdentity(NamedTuple):
    """Attributes that change when a file is replaced, rewritten or truncated."""

    inode: int
    byte_count: int
    modified_ns: int

    @classmethod
    def from_path(cls, path: Path) -> Self | None:
        """Return None if the file does not exist."""
        try:
            status = os.stat(path)
        except FileNotFoundError, NotADirectoryError:
            return None
        return cls(status.st_ino, status.st_size, status.st_mtime_ns)


class MappedRegion(NamedTuple):
    """The location of an array in a file. `identity` dates from when the file was mapped.

    It is None for a `numpy.memmap` that the caller created.
    """

    path: Path
    byte_offset: int
    identity: FileIdentity | None


class _FileMapping:
    """The base object of mapped arrays. It keeps no file descriptor open."""

    def __init__(self, path: Path, identity: FileIdentity | None) -> None:
        with pa.memory_map(str(path)) as file:
            self.buffer = file.read_buffer()
        self.path, self.identity = path.resolve(), identity
        self.__array_interface__ = np.frombuffer(self.buffer, np.uint8).__array_interface__


_live_mappings: weakref.WeakSet[_FileMapping] = weakref.WeakSet()


def map_bytes(path: Path) -> ByteArray:
    """Map a whole file, and record its identity for `validate_mapped_files`."""
    identity = FileIdentity.from_path(path)
    if identity is not None:
        if not identity.byte_count:
            return np.empty(0, np.uint8)
        _wait_for_next_timestamp(identity.modified_ns)
    mapping = _FileMapping(path, identity)
    _live_mappings.add(mapping)
    return np.asarray(mapping)


def _wait_for_next_timestamp(modified_ns: int) -> None:
    """Ensure that a later write gives the file a modification time other than `modified_ns`."""
    age_ns = time.time_ns() - modified_ns
    if 0 <= age_ns < TIMESTAMP_RESOLUTION_NS:
        time.sleep((TIMESTAMP_RESOLUTION_NS - age_ns) / 1e9)


def locate_mapped_arrays(arrays: Iterable[Array]) -> list[MappedRegion | None]:
    """Return the region that each array is mapped from, or None for an array in memory."""
    mappings = sorted(_live_mappings, key=_get_address)

    def locate_array(array: Array) -> MappedRegion | None:
        root = array
        while isinstance(root.base, np.ndarray):
            root = root.base
        if root.base is None:
            return None
        address = array.ctypes.data
        if isinstance(root, np.memmap) and root.filename and root.mode != "c":
            return MappedRegion(Path(root.filename), root.offset + address - root.ctypes.data, None)
        if index := bisect.bisect_right(mappings, address, key=_get_address):
            mapping = mappings[index - 1]
            byte_offset = address - _get_address(mapping)
            if byte_offset < mapping.buffer.size:
                return MappedRegion(mapping.path, byte_offset, mapping.identity)
        return None

    return [locate_array(array) for array in arrays]


def _get_address(mapping: _FileMapping) -> int:
    return int(mapping.buffer.address)


def validate_mapped_files(arrays: Iterable[Array]) -> None:
    """Reject arrays whose file was rewritten or truncated in place after it was mapped.

    A file that was deleted or replaced is accepted: the mapping still has the original content.
    """
    nonempty = [array for array in arrays if array.size]
    current_identities: dict[Path, FileIdentity | None] = {}
    for array, region in zip(nonempty, locate_mapped_arrays(nonempty), strict=True):
        if region is None:
            continue
        if region.path not in current_identities:
            current_identities[region.path] = FileIdentity.from_path(region.path)
        current = current_identities[region.path]
        if current is None:
            continue
        if region.identity is None:
            has_changed = current.byte_count < region.byte_offset + array.nbytes
        else:
            has_changed = current.inode == region.identity.inode and current != region.identity
        if has_changed:
            raise InputOutputError(
                f"{region.path} was modified after it was opened; open the file again"
            )
