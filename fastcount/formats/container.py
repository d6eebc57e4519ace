"""The layout of saved corpora and models: a JSON header, then arrays that are mapped in place.

docs/formats.md specifies it.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from fastcount.formats import checksums
from fastcount.formats.checksums import CHECKSUM_BYTES
from fastcount.formats.headers import Header, parse_header, validate_array_descriptor, validate_list
from fastcount.runtime import files
from fastcount.runtime.arrays import Array
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.mapping import map_bytes
from fastcount.runtime.parallel import iter_chunk_ranges
from fastcount.runtime.validation import get_field

ALIGNMENT_BYTES = 64
HEADER_OFFSET = 16
WRITE_CHUNK_VALUES = 1 << 18
FIRST_VERSION_WITH_CHECKSUMS = 2


class SegmentedArray(NamedTuple):
    """An array that is written as the concatenation of `segments`, converted to `dtype`."""

    dtype: DTypeLike
    segments: list[Array]


class Container(NamedTuple):
    """A mapped file whose header is verified. `checksums` is empty in format version 1."""

    header: Header
    arrays: dict[str, Array]
    checksums: dict[str, bytes]

    def verify_array(self, name: str, threads: int = 1) -> None:
        if name in self.checksums:
            data = self.arrays[name].view(np.uint8).data
            computed = checksums.compute_buffer_checksum(data, threads)
            checksums.validate_checksum(computed, self.checksums[name], f"array {name!r}")


class ContainerFormat(NamedTuple):
    """A kind of container. Call `open` and `read` inside `files.translate_parse_errors`."""

    name: str
    magic: bytes
    version: int

    def write(
        self,
        path: files.PathLike,
        header: Mapping[str, object],
        arrays: Mapping[str, Array | SegmentedArray],
    ) -> None:
        descriptors, contents = [], []
        for name, array in arrays.items():
            dtype, segments = array if isinstance(array, SegmentedArray) else (array.dtype, [array])
            stored_dtype = np.dtype(dtype).newbyteorder("<")
            descriptors.append([name, stored_dtype.str, sum(map(len, segments))])
            contents.append(_iter_array_bytes(segments, stored_dtype))
        text = json.dumps({"version": self.version, **header, "arrays": descriptors}).encode()
        prefix = self.magic + len(text).to_bytes(8, "little") + text
        file_checksums = [checksums.compute_buffer_checksum(prefix)]

        with files.write_atomically(path) as temporary, files.open_temporary(temporary) as file:
            file.write(prefix)
            for buffers in contents:
                file.write(bytes(-file.tell() % ALIGNMENT_BYTES))
                checksum = checksums.StreamingChecksum()
                for buffer in buffers:
                    checksum.update(buffer)
                    file.write(buffer)
                file_checksums.append(checksum.compute_digest())
            if self.version >= FIRST_VERSION_WITH_CHECKSUMS:
                file.writelines(file_checksums)

    def open(self, path: Path) -> Container:
        """Map a file without reading its arrays."""
        data = map_bytes(path)
        if (magic := data[:8].tobytes()) != self.magic:
            raise InvalidValueError(f"the file starts with {magic!r}, expected {self.magic!r}")
        position = HEADER_OFFSET + int.from_bytes(data[8:HEADER_OFFSET].tobytes(), "little")
        if position > len(data):
            raise InvalidValueError(f"the file is truncated in the header, at {len(data):,} bytes")
        prefix = data[:position].tobytes()
        header, version = parse_header(prefix[HEADER_OFFSET:], path, self.version)

        arrays = {}
        for descriptor in get_field(header, "arrays", list):
            name, dtype_name, length = validate_list(descriptor, 3, "arrays")
            dtype, byte_count = validate_array_descriptor(name, dtype_name, length)
            start = position + -position % ALIGNMENT_BYTES
            position = start + byte_count
            if position > len(data):
                raise InvalidValueError(
                    f"the file is truncated in array {name!r}, at {len(data):,} bytes"
                )
            arrays[str(name)] = data[start:position].view(dtype)

        checksum_count = 1 + len(arrays) if version >= FIRST_VERSION_WITH_CHECKSUMS else 0
        expected_size = position + checksum_count * CHECKSUM_BYTES
        if len(data) != expected_size:
            problem = "truncated" if len(data) < expected_size else "too long"
            raise InvalidValueError(
                f"the file is {problem}: {len(data):,} bytes, expected {expected_size:,}"
            )
        if not checksum_count:
            return Container(header, arrays, {})
        header_checksum, *array_checksums = map(bytes, data[position:].reshape(-1, CHECKSUM_BYTES))
        computed = checksums.compute_buffer_checksum(prefix)
        checksums.validate_checksum(computed, header_checksum, "the header")
        return Container(header, arrays, dict(zip(arrays, array_checksums, strict=True)))

    def read(self, path: Path) -> tuple[Header, dict[str, Array]]:
        """Return the header and the verified, mapped arrays."""
        container = self.open(path)
        for name in container.arrays:
            container.verify_array(name)
        return container.header, container.arrays


def _iter_array_bytes(segments: list[Array], dtype: np.dtype) -> Iterator[memoryview]:
    for segment in segments:
        for start, stop in iter_chunk_ranges(0, len(segment), WRITE_CHUNK_VALUES):
            yield np.ascontiguousarray(segment[start:stop], dtype).view(np.uint8).data
