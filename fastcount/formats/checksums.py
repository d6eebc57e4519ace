"""The checksum of saved files: XXH3-64 of the XXH3-64 digests of consecutive 4 MiB chunks.

Chunks are independent, so threads verify a file at memory speed.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

lazy import xxhash

from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.parallel import iter_chunk_ranges, parallel_map

CHECKSUM_BYTES = 8
CHUNK_BYTES = 1 << 22
READ_BUFFER_BYTES = 1 << 19  # stays in cache between the read and the hash


def _combine_chunks(
    hash_chunk: Callable[[tuple[int, int]], bytes], ranges: Iterable[tuple[int, int]], threads: int
) -> bytes:
    chunks = [chunk for bounds in ranges for chunk in iter_chunk_ranges(*bounds, CHUNK_BYTES)]
    return xxhash.xxh3_64_digest(b"".join(parallel_map(hash_chunk, chunks, threads)))


def compute_buffer_checksum(data: memoryview | bytes, threads: int = 1) -> bytes:
    view = memoryview(data)
    return _combine_chunks(
        lambda chunk: xxhash.xxh3_64_digest(view[slice(*chunk)]), [(0, len(view))], threads
    )


def compute_file_checksum(path: Path, ranges: Iterable[tuple[int, int]], threads: int) -> bytes:
    """Return the checksum of byte ranges of a file. Each range starts a new chunk."""

    def hash_chunk(chunk: tuple[int, int]) -> bytes:
        hasher, buffer = xxhash.xxh3_64(), memoryview(bytearray(READ_BUFFER_BYTES))
        with open(path, "rb") as file:
            file.seek(chunk[0])
            for start, stop in iter_chunk_ranges(*chunk, READ_BUFFER_BYTES):
                byte_count = file.readinto(buffer[: stop - start])
                hasher.update(buffer[:byte_count])
        return hasher.digest()

    return _combine_chunks(hash_chunk, ranges, threads)


def validate_checksum(computed: bytes, stored: bytes, subject: str) -> None:
    if computed != stored:
        raise InvalidValueError(
            f"the checksum of {subject} is {computed.hex()}, but the file records {stored.hex()}"
        )


class StreamingChecksum:
    """Computes the checksum of bytes that arrive in buffers of any size."""

    def __init__(self) -> None:
        self._digests = xxhash.xxh3_64()
        self._chunk = xxhash.xxh3_64()
        self._chunk_length = 0

    def update(self, data: memoryview) -> None:
        while len(data):
            length = min(len(data), CHUNK_BYTES - self._chunk_length)
            self._chunk.update(data[:length])
            self._chunk_length += length
            data = data[length:]
            if self._chunk_length == CHUNK_BYTES:
                self._finish_chunk()

    def compute_digest(self) -> bytes:
        if self._chunk_length:
            self._finish_chunk()
        return self._digests.digest()

    def _finish_chunk(self) -> None:
        self._digests.update(self._chunk.digest())
        self._chunk.reset()
        self._chunk_length = 0
