"""Additional data and a checksum of the whole file, inside a Parquet or Arrow IPC file.

Both formats end with a footer, its 4-byte length and magic bytes, and locate all data through the
footer. The appendix lies immediately before the footer, so other readers never see it.
"""

from collections.abc import Buffer, Sequence
from pathlib import Path

import pyarrow as pa

from fastcount.formats import checksums
from fastcount.formats.checksums import CHECKSUM_BYTES
from fastcount.runtime.errors import InvalidValueError

FINAL_MAGIC_BYTES = (b"PAR1", b"ARROW1")
FOOTER_ALIGNMENT_BYTES = 8
SIGNATURE = b"\x89FCTABLE"
TRAILER_BYTES = len(SIGNATURE) + CHECKSUM_BYTES


def insert_appendix(path: Path, buffers: Sequence[Buffer], threads: int) -> None:
    """Insert `buffers`, the signature and the checksum into a complete file."""
    with pa.OSFile(str(path)) as reader:
        footer_offset = _find_footer(reader)
        footer = reader.read_at(reader.size() - footer_offset, footer_offset)
    data_end = footer_offset + sum(memoryview(buffer).nbytes for buffer in buffers)
    with open(path, "r+b") as file:
        file.seek(footer_offset)
        file.writelines([bytes(-data_end % FOOTER_ALIGNMENT_BYTES), *buffers, SIGNATURE])
        checksum_offset = file.tell()
        file.writelines([bytes(CHECKSUM_BYTES), footer])
        file.flush()
        checksum = _compute_checksum(path, checksum_offset, threads)
        file.seek(checksum_offset)
        file.write(checksum)


def verify_file(path: Path, threads: int) -> None:
    """Compare the whole file with its checksum."""
    with pa.OSFile(str(path)) as reader:
        footer_offset = _find_footer(reader)
        trailer = reader.read_at(TRAILER_BYTES, max(footer_offset - TRAILER_BYTES, 0))
    if not trailer.startswith(SIGNATURE):
        raise InvalidValueError("the checksum is missing; another program may have rewritten it")
    computed = _compute_checksum(path, footer_offset - CHECKSUM_BYTES, threads)
    checksums.validate_checksum(computed, trailer.removeprefix(SIGNATURE), "the content")


def read_appendix(path: Path, byte_counts: Sequence[int]) -> list[bytes]:
    """Return the buffers of `insert_appendix`, given their sizes."""
    with pa.OSFile(str(path)) as reader:
        offset = _find_footer(reader) - TRAILER_BYTES - sum(byte_counts)
        if offset < 0 or min(byte_counts, default=0) < 0:
            raise InvalidValueError(f"the header gives the invalid array sizes {byte_counts}")
        reader.seek(offset)
        return [reader.read(byte_count) for byte_count in byte_counts]


def _find_footer(reader: pa.NativeFile) -> int:
    size = int(reader.size())
    tail_length = min(size, 16)
    tail = reader.read_at(tail_length, size - tail_length)
    for magic in FINAL_MAGIC_BYTES:
        if tail.endswith(magic):
            footer_length = int.from_bytes(tail.removesuffix(magic)[-4:], "little")
            if (offset := size - len(magic) - 4 - footer_length) >= 0:
                return offset
    raise InvalidValueError("the file does not end with a Parquet or Arrow footer")


def _compute_checksum(path: Path, checksum_offset: int, threads: int) -> bytes:
    ranges = [(0, checksum_offset), (checksum_offset + CHECKSUM_BYTES, path.stat().st_size)]
    return checksums.compute_file_checksum(path, ranges, threads)
