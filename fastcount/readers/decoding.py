"""Reads a text file, compressed or not, as blocks of UTF-8."""

import codecs
import contextlib
import itertools
import os
import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NoReturn, Self

from fastcount._native.small_files import read_small_files
from fastcount.readers import compression, signatures
from fastcount.readers.compression import decompress_blocks, detect_compression
from fastcount.readers.input_files import STANDARD_INPUT, InputFile
from fastcount.runtime.errors import FileFormatError, InvalidValueError
from fastcount.runtime.parallel import parallel_imap
from fastcount.runtime.resources import Resources

PREFETCH_FILE_COUNT = 128
MAX_PREFETCH_THREADS = 4


def normalize_encoding(encoding: str | None) -> str:
    """Return the canonical name of a text encoding. The default is UTF-8."""
    if encoding is None:
        return "utf-8"
    try:
        "".encode(encoding if isinstance(encoding, str) else "")
    except LookupError, ValueError:
        raise InvalidValueError(
            f"unknown encoding {encoding!r}; try utf-8, utf-16 or cp1252"
        ) from None
    name = codecs.lookup(encoding).name
    return "utf-8" if name == "utf-8-sig" else name


class TextFileOpener:
    """Opens the files of one corpus in turn. As a context, it reports their progress in bytes."""

    def __init__(
        self,
        input_files: list[InputFile],
        encoding: str | None,
        block_bytes: int,
        resources: Resources,
    ) -> None:
        self._encoding, self._resources = normalize_encoding(encoding), resources
        self._block_bytes = max(block_bytes, compression.HEAD_BYTES)
        self._files = input_files
        paths = (file.path for file in input_files if file.path != STANDARD_INPUT)
        total_bytes = sum(map(os.path.getsize, paths)) if resources.progress else 0
        self.progress = resources.track_progress("Reading", total_bytes)

    def __enter__(self) -> Self:
        self.progress.__enter__()
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.progress.__exit__(*exception_info)

    def prefetch_files(self) -> Iterator[tuple[InputFile, bytes | None]]:
        """Yield each file, with its content if it is small. Threads read ahead in batches."""

        def read_batch(batch: tuple[InputFile, ...]) -> Iterator[tuple[InputFile, bytes | None]]:
            # An empty path gives no content.
            paths = ("" if f.kind == "arrow" or f.path == STANDARD_INPUT else f.path for f in batch)
            contents = read_small_files(os.fsencode("\0".join([*paths, ""])), self._block_bytes)
            return zip(batch, contents, strict=True)

        batches = itertools.batched(self._files, PREFETCH_FILE_COUNT, strict=False)
        thread_count = min(self._resources.threads, MAX_PREFETCH_THREADS)
        return itertools.chain.from_iterable(parallel_imap(read_batch, batches, thread_count))

    def open_blocks(self, file: InputFile, content: bytes | None) -> tuple[bytes, Iterable[bytes]]:
        """Return the first bytes of a file for inspection, and all of its blocks.

        A block may end inside a character. UTF-8 input is passed on without validation, which the
        consumer does in its own pass.
        """
        if content is not None:
            self.progress.advance(len(content))
            if self._encoding == "utf-8" and not detect_compression(content):
                signatures.reject_binary_format(file, content)
                head = content[: signatures.HEAD_BYTES].removeprefix(codecs.BOM_UTF8)
                return head, [_reject_nul_bytes(file, content)]
        blocks = self._read_blocks(file.path) if content is None else iter([content])
        blocks = decompress_blocks(file.display_name, blocks, self._block_bytes, self._resources)
        head, blocks = _peek_head(blocks)
        signatures.reject_binary_format(file, head)
        if self._encoding != "utf-8":
            head, blocks = _peek_head(_transcode_blocks(file, blocks, self._encoding))
        checked_blocks = (_reject_nul_bytes(file, block) for block in blocks)
        return head.removeprefix(codecs.BOM_UTF8), checked_blocks

    def _read_blocks(self, path: str) -> Iterator[bytes]:
        with _open_stream(path) as stream:
            while block := stream.read(self._block_bytes):
                self.progress.advance(len(block))
                yield block
                if len(block) < self._block_bytes:
                    return


def _open_stream(path: str) -> contextlib.AbstractContextManager[BinaryIO]:
    if path != STANDARD_INPUT:
        return open(path, "rb")
    if sys.stdin is None:
        raise InvalidValueError("standard input is closed; name a file instead of '-'")
    return contextlib.nullcontext(sys.stdin.buffer)


def _peek_head(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    first_blocks, head = [], b""
    for block in blocks:
        first_blocks.append(block)
        head += block[: signatures.HEAD_BYTES - len(head)]
        if len(head) == signatures.HEAD_BYTES:
            break
    return head, itertools.chain(first_blocks, blocks)


def _transcode_blocks(file: InputFile, blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    position, line_number = 0, 1
    for block in itertools.chain(blocks, [b""]):
        buffered_bytes = len(decoder.getstate()[0])
        try:
            output = decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            offset = max(getattr(error, "start", 0) - buffered_bytes, 0)
            line_number += block.count(b"\n", 0, offset)
            raise_decoding_error(file.display_name, encoding, line_number, position + offset)
        position += len(block)
        line_number += output.count(b"\n")
        if output:
            yield output


def raise_decoding_error(name: str, encoding: str, line_number: int, position: int) -> NoReturn:
    raise FileFormatError(
        f"{name} is not {encoding} text: line {line_number}, byte {position} does not decode; "
        "name its encoding with --encoding (encoding=), such as cp1252 or utf-16"
    )


def _reject_nul_bytes(file: InputFile, block: bytes) -> bytes:
    if b"\0" in block:
        raise FileFormatError(
            f"{file.display_name} is not plain text: it has NUL bytes; give --encoding "
            "(encoding=) for utf-16, or --dtype (dtype=) for raw token IDs, or remove them"
            + signatures.suggest_glob(file)
        )
    return block
