"""Builds a corpus from prose files and from the text columns of tables."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from fastcount.corpus import documents
from fastcount.corpus.source_files import SourceFiles
from fastcount.corpus.store import TokenStore
from fastcount.readers import signatures
from fastcount.readers.arrow_columns import ColumnFile
from fastcount.readers.decoding import TextFileOpener
from fastcount.readers.input_files import InputFile
from fastcount.readers.options import ReadOptions
from fastcount.runtime.resources import Resources
from fastcount.text.inputs import EncoderInput, TextBatch, TextStream
lazy from fastcount.readers.delimited import iter_delimited_texts
lazy from fastcount.readers.json_records import iter_json_texts


def read_text_files(
    input_files: list[InputFile],
    column_files: Mapping[str, ColumnFile],
    options: ReadOptions,
    resources: Resources,
) -> TokenStore:
    """If `options.column` is given and no file is a table by its name, every file is a table."""
    has_only_prose = all(file.kind == "text" for file in input_files)
    reads_prose_as_table = has_only_prose and options.column is not None
    has_prose = not reads_prose_as_table and any(file.kind == "text" for file in input_files)
    unit = options.documents or ("file" if has_prose else "document")
    encoder = documents.create_encoder(options.tokenizer, options.lowercase, unit, resources)
    opener = TextFileOpener(input_files, options.encoding, encoder.chunk_bytes, resources)

    def iter_column_inputs(file: InputFile) -> Iterator[EncoderInput]:
        yield from column_files[file.path].iter_encoder_inputs(resources)
        opener.progress.advance(os.path.getsize(file.path))

    def open_file(file: InputFile, content: bytes | None) -> Iterable[EncoderInput]:
        if file.kind == "arrow":
            return iter_column_inputs(file)
        name, kind = file.display_name, file.kind
        head, blocks = opener.open_blocks(file, content)
        if reads_prose_as_table:
            kind = "json" if head.lstrip().startswith((b"{", b"[")) else "csv"
        if kind == "text":
            if options.format is None:
                signatures.reject_structured_text(file, head)
            return [TextStream(name, blocks)]
        if kind in ("json", "jsonl"):
            texts = iter_json_texts(name, blocks, options.column, resources)
        else:
            texts = iter_delimited_texts(name, blocks, options.column, kind == "tsv", resources)
        return (TextBatch(name, batch) for batch in texts)

    with opener:
        encoded = encoder.encode_sources(itertools.starmap(open_file, opener.prefetch_files()))
    sources = SourceFiles(tuple(file.display_name for file in input_files), encoded.source_offsets)
    return replace(documents.build_store(encoded, encoder.config, unit), sources=sources)
