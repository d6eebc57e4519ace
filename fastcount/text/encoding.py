"""Runs a tokenizer over texts, and numbers the words by decreasing frequency."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastcount._native import token_scanner
from fastcount.runtime.arrays import Int32Array, Int64Array
from fastcount.runtime.batching import batch_by_size
from fastcount.runtime.errors import FastcountError, InvalidTypeError, InvalidValueError
from fastcount.runtime.parallel import parallel_imap
from fastcount.runtime.resources import Resources
from fastcount.runtime.validation import validate_choice
from fastcount.text.character_classes import get_word_table
from fastcount.text.chunking import (
    Chunk,
    Chunker,
    FileJoiner,
    TextChunk,
    TokenChunk,
    WholeFile,
    create_token_length_error,
)
from fastcount.text.inputs import (
    DOCUMENT_UNITS,
    MAX_TOKEN_BYTES,
    DocumentUnit,
    EncoderInput,
    TextBatch,
    TextStream,
    TokenBatch,
)
from fastcount.text.token_writer import TokenWriter
from fastcount.text.tokenizer_config import (
    BUILT_IN_TOKENIZERS,
    TokenizerConfig,
    TokenizerFunction,
    TokenizerOption,
)
from fastcount.text.vocabulary import Vocabulary
from fastcount.text.vocabulary_builder import GAP_ID, VocabularyBuilder, WordCounter
lazy from fastcount.text.hugging_face import HuggingFaceTokenizer
lazy from fastcount.text.python_documents import Document, pack_documents
lazy from fastcount.text.whole_documents import iter_documents

MIN_CHUNK_BYTES = 64
MAX_CHUNK_BYTES = 1 << 19  # a chunk and its IDs fit in the L2 cache
MEMORY_PER_CHUNK_BYTE = 128  # for each thread: chunks in flight, their IDs and document ends
MIN_MEMORY_PER_THREAD = 8 << 20
CHUNK_OVERHEAD_BYTES = 256  # so that a task has a bounded number of empty chunks


@dataclass(frozen=True)
class EncodedText:
    """Token IDs in segments, with document offsets over their concatenation.

    Source i has the tokens from `source_offsets[i]` to `source_offsets[i + 1]`. A gap is stored
    as `len(vocabulary)`. `frequencies` is indexed by ID, and is None if they were not counted.
    """

    segments: list[Int32Array]
    offsets: Int64Array
    vocabulary: Vocabulary
    source_offsets: Int64Array
    has_gaps: bool = False
    frequencies: Int64Array | None = None


class _ScannedChunk(NamedTuple):
    counter: WordCounter
    ids: Int32Array
    document_ends: Int64Array
    source_ends: list[int]


class Encoder:
    """Encodes texts with one tokenizer. Readers should supply blocks of about `chunk_bytes`."""

    def __init__(
        self,
        tokenizer: TokenizerOption,
        lowercase: bool,
        resources: Resources,
        documents: DocumentUnit = "file",
    ) -> None:
        validate_choice(documents, "value of documents", DOCUMENT_UNITS)
        self._unit = documents
        self.config = TokenizerConfig.from_arguments(tokenizer, lowercase)
        self._function: TokenizerFunction | None = None
        self._model: HuggingFaceTokenizer | None = None
        if isinstance(tokenizer, TokenizerConfig):
            if not tokenizer.is_built_in:
                raise InvalidValueError(
                    f"the tokenizer {tokenizer} is not built in; pass tokenizer= (--tokenizer)"
                )
        elif callable(tokenizer):
            self._function = tokenizer
        elif tokenizer not in BUILT_IN_TOKENIZERS:
            self._model = HuggingFaceTokenizer(tokenizer)
        threads = max(1, min(resources.threads, resources.memory // MIN_MEMORY_PER_THREAD))
        self._resources = resources._replace(threads=threads)
        affordable_bytes = resources.memory // (MEMORY_PER_CHUNK_BYTE * threads)
        self.chunk_bytes = min(max(affordable_bytes, MIN_CHUNK_BYTES), MAX_CHUNK_BYTES)
        # Other tokenizers get reassembled documents, so any cut suits them.
        self._word_table = None if self.config.name == "whitespace" else get_word_table(self.config)
        self._chunker = Chunker(self.chunk_bytes, self._word_table)

    def encode_documents(
        self, documents: Iterable[Document | TextBatch | TokenBatch]
    ) -> EncodedText:
        """Encode one source, in which a document is a text, or its tokens to keep as they are."""
        return self.encode_sources([pack_documents("documents", documents, self.chunk_bytes)])

    def encode_sources(self, sources: Iterable[Iterable[EncoderInput]]) -> EncodedText:
        """Encode the inputs of each source, such as a file, in order."""
        writer = TokenWriter(self._resources, keep_empty_documents=self._unit == "file")
        if self._model is not None:
            return self._encode_with_model(self._model, sources, writer)
        builder = VocabularyBuilder(self.config, self._resources)

        def scan_task(chunks: list[Chunk]) -> list[_ScannedChunk | FastcountError]:
            return [self._scan_chunk(chunk, builder) for chunk in chunks]

        tasks = batch_by_size(self._iter_chunks(sources), _get_chunk_cost, self.chunk_bytes // 2)
        source_offsets = [0]
        for results in parallel_imap(scan_task, tasks, self._resources.threads):
            for result in results:
                if isinstance(result, FastcountError):
                    raise result  # here, so that the first error in the input is reported
                source_offsets += [writer.token_count + end for end in result.source_ends]
                builder.count_ids(result.counter, result.ids)
                writer.append(result.ids, result.document_ends)
            builder.validate_memory()
        segments, offsets = writer.finish_output()
        vocabulary, frequencies, gap_count = builder.build_vocabulary(segments)
        return EncodedText(
            segments, offsets, vocabulary, np.array(source_offsets), gap_count > 0, frequencies
        )

    def _iter_chunks(self, sources: Iterable[Iterable[EncoderInput]]) -> Iterator[Chunk]:
        joiner = FileJoiner()
        for source in sources:
            for item in source:
                if (file := self._get_small_file(item)) is not None:
                    joiner.add_file(file)
                    continue
                yield from joiner.flush_chunk()
                if isinstance(item, TokenBatch):
                    yield from self._chunker.split_tokens(item)
                elif self._function is not None:
                    yield from self._apply_function(self._function, item)
                elif isinstance(item, TextStream):
                    yield from self._chunker.split_stream(item)
                else:
                    yield from self._chunker.split_texts(item)
            joiner.end_source()
            if joiner.byte_count >= self.chunk_bytes:
                yield from joiner.flush_chunk()
        yield from joiner.flush_chunk()

    def _get_small_file(self, item: EncoderInput) -> WholeFile | None:
        """Return the content of a stream that is in memory already and needs no cut."""
        if self._function is None and isinstance(item, TextStream):
            match item.blocks:
                case [bytes(content)] if len(content) <= self.chunk_bytes:
                    return WholeFile(item.name, content)
        return None

    def _apply_function(
        self, function: TokenizerFunction, item: TextStream | TextBatch
    ) -> Iterator[TokenChunk]:
        def tokenize_document(text: str) -> Iterable[str]:
            tokens = function(text)
            if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
                raise InvalidTypeError(
                    f"a tokenizer must return a list of str, not {type(tokens).__name__}"
                )
            return tokens

        texts = iter_documents(item, self._chunker, self._unit, self._resources)
        for batch in pack_documents(item.name, map(tokenize_document, texts), self.chunk_bytes):
            assert isinstance(batch, TokenBatch)
            for chunk in self._chunker.split_tokens(batch):
                chunk.is_segmented = True
                yield chunk

    def _scan_chunk(
        self, chunk: Chunk, builder: VocabularyBuilder
    ) -> _ScannedChunk | FastcountError:
        if isinstance(chunk, TokenChunk):
            result = self._intern_tokens(chunk, builder.kept_words)
        elif (scanned := self._scan_text(chunk, builder.scanned_words)) is not None:
            result = scanned
        else:
            error = chunk.find_decoding_error()
            assert error is not None
            return error
        if chunk.size > MAX_TOKEN_BYTES and result.counter.interner.max_length > MAX_TOKEN_BYTES:
            return create_token_length_error(chunk.name)
        return result

    def _intern_tokens(self, chunk: TokenChunk, counter: WordCounter) -> _ScannedChunk:
        ids = counter.interner.intern(chunk.offsets, chunk.data)
        if chunk.is_gap is not None:
            ids[chunk.is_gap] = GAP_ID
        return _ScannedChunk(counter, ids, chunk.find_document_ends(self._unit), [])

    def _scan_text(self, chunk: TextChunk, counter: WordCounter) -> _ScannedChunk | None:
        """Return None if the text is not valid UTF-8."""
        ends = chunk.find_document_ends(self._unit)
        # A source ends with a document, or else at the start of the chunk.
        end_counts = []
        if chunk.source_ends is not None:
            end_counts = np.searchsorted(ends, chunk.source_ends, "right").tolist()
        text = memoryview(chunk.text)[: chunk.size]
        ids = token_scanner.scan_tokens(
            text, self._word_table, self.config.lowercase, counter.interner, ends
        )
        source_ends = [int(ends[count - 1]) if count else 0 for count in end_counts]
        return None if ids is None else _ScannedChunk(counter, ids, ends, source_ends)

    def _encode_with_model(
        self,
        model: HuggingFaceTokenizer,
        sources: Iterable[Iterable[EncoderInput]],
        writer: TokenWriter,
    ) -> EncodedText:
        def iter_texts() -> Iterator[str | None]:
            """Yield the documents of each source, and None after them."""
            for source in sources:
                for item in source:
                    if isinstance(item, TokenBatch):
                        raise InvalidTypeError(
                            f"a Hugging Face tokenizer needs texts, but {item.name} has tokens"
                        )
                    yield from iter_documents(item, self._chunker, self._unit, self._resources)
                yield None

        source_offsets = [0]
        for batch in batch_by_size(
            iter_texts(), lambda text: len(text or "") + 1, self.chunk_bytes
        ):
            ids, text_offsets = model.encode_texts([text for text in batch if text is not None])
            is_source_end = np.array([text is None for text in batch])
            source_ends = text_offsets[np.cumsum(~is_source_end)[is_source_end]]
            source_offsets += (source_ends + writer.token_count).tolist()
            writer.append(ids, text_offsets[1:])
        return EncodedText(*writer.finish_output(), model.vocabulary, np.array(source_offsets))


def tokenize_text(text: str, config: TokenizerConfig) -> list[str]:
    """Return the tokens of a short text under a built-in tokenizer."""
    encoder = Encoder(config, config.lowercase, Resources.from_arguments(threads=1))
    encoded = encoder.encode_documents([text])
    return [encoded.vocabulary[word_id] for ids in encoded.segments for word_id in ids.tolist()]


def _get_chunk_cost(chunk: Chunk) -> int:
    return CHUNK_OVERHEAD_BYTES + chunk.size
