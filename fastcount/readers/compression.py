"""Reads a file as blocks of bytes, and decompresses gzip, bzip2, xz and zstd."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Protocol
lazy import bz2
lazy import lzma
lazy import zlib
lazy from compression import zstd

from fastcount.runtime.errors import FileFormatError
from fastcount.runtime.resources import Resources

COMPRESSION_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
HEAD_BYTES = 16
MAX_ZSTD_WINDOW_LOG = 31  # as `zstd --long=31` writes
MIN_COUNTED_WINDOW_BYTES = 1 << 23  # the largest window of the standard compression levels

_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)


class Decompressor(Protocol):
    """The interface of the standard library's decompressors for one stream."""

    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class _GzipDecompressor:
    """Adapts zlib, which returns unconsumed input to the caller, to `Decompressor`."""

    def __init__(self) -> None:
        self._stream = zlib.decompressobj(wbits=31)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        output = self._stream.decompress(self._stream.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._stream.eof, self._stream.unused_data
        self.needs_input = len(output) < max_length
        return output


def remove_compression_suffix(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(COMPRESSION_SUFFIXES) else name


def detect_compression(head: bytes) -> str | None:
    match = _MAGIC.match(head)
    return match and match.lastgroup


def decompress_blocks(
    name: str, blocks: Iterator[bytes], block_bytes: int, resources: Resources
) -> Iterator[bytes]:
    """Return the blocks decompressed, or as they are if they do not start with a known magic.

    The first block must have `HEAD_BYTES` bytes, unless it is the last.
    """
    first = next(blocks, b"")
    blocks = itertools.chain([first] if first else [], blocks)
    compression = detect_compression(first)
    if compression is None:
        return blocks
    output = _decompress_streams(name, compression, blocks, block_bytes)
    if compression == "zstd" and _get_zstd_window_bytes(first) > _get_window_budget(resources):
        return _limit_window(name, output, _get_zstd_window_bytes(first), resources)
    return output


def _get_codec(compression: str) -> tuple[Callable[[], Decompressor], type[Exception]]:
    """Return a factory of decompressors, and the exception that they raise for invalid data."""
    match compression:
        case "gzip":
            return _GzipDecompressor, zlib.error
        case "bzip2":
            return bz2.BZ2Decompressor, OSError
        case "xz":
            return lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ), lzma.LZMAError
    options = {zstd.DecompressionParameter.window_log_max.value: MAX_ZSTD_WINDOW_LOG}
    return lambda: zstd.ZstdDecompressor(options=options), zstd.ZstdError


def _decompress_streams(
    name: str, compression: str, blocks: Iterator[bytes], block_bytes: int
) -> Iterator[bytes]:
    """Decompress concatenated streams. `bz2.open` and `lzma.open` would ignore a damaged one."""
    create_decompressor, codec_error = _get_codec(compression)
    problem = f"{name} is a damaged or truncated {compression} file"
    decompressor: Decompressor | None = None
    for data in blocks:
        while data or (decompressor is not None and not decompressor.needs_input):
            if decompressor is None:
                data = data.lstrip(b"\0")  # padding between streams
                decompressor = create_decompressor() if data else None
                continue
            try:
                output = decompressor.decompress(data, block_bytes)
            except codec_error as error:
                raise FileFormatError(f"{problem} ({error}); copy it again") from error
            data = b""
            if decompressor.eof:
                data, decompressor = decompressor.unused_data, None
            if output:
                yield output
    if decompressor is not None:
        raise FileFormatError(f"{problem} (its last stream is incomplete); copy it again")


def _get_zstd_window_bytes(head: bytes) -> int:
    """Return the history that the first frame needs (RFC 8878, section 3.1.1.1), or 0."""
    if not head.startswith(b"\x28\xb5\x2f\xfd") or len(head) < HEAD_BYTES:
        return 0
    descriptor, window_descriptor = head[4:6]
    if descriptor & 0x20:  # a single segment, whose content size follows any dictionary ID
        start = 5 + (0, 1, 2, 4)[descriptor & 3]
        return int.from_bytes(head[start : start + (1 << (descriptor >> 6))], "little")
    return (8 + (window_descriptor & 7)) << (7 + (window_descriptor >> 3))


def _get_window_budget(resources: Resources) -> int:
    return max(resources.memory // 2, MIN_COUNTED_WINDOW_BYTES)


def _limit_window(
    name: str, blocks: Iterator[bytes], window_bytes: int, resources: Resources
) -> Iterator[bytes]:
    """A window occupies memory only as output fills it, so a short file fits any budget."""
    byte_count = 0
    for block in blocks:
        byte_count += len(block)
        if byte_count > _get_window_budget(resources):
            resources.raise_memory_error(f"the zstd window of {name}", 2 * window_bytes)
        yield block
