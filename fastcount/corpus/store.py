"""The immutable storage behind a `Corpus`: token IDs, document offsets and their code mapping."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastcount._native.code_sequence import CodeSequence
from fastcount.corpus import token_ids
from fastcount.corpus.codebook import MISSING_CODE, Codebook
from fastcount.corpus.source_files import SourceFiles
from fastcount.engine.reserved_codes import drop_reserved_codes
from fastcount.engine.thread_tables import count_codes
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int32Array, Int64Array, IntegerArray
from fastcount.runtime.mapping import validate_mapped_files
from fastcount.runtime.parallel import iter_chunk_ranges, parallel_imap, parallel_map
from fastcount.runtime.resources import Resources
from fastcount.runtime.spill_buffer import SpillBuffer
from fastcount.text.tokenizer_config import TokenizerConfig
from fastcount.text.vocabulary import Vocabulary

SCAN_CHUNK_TOKENS = 1 << 18


class CodeMapping(NamedTuple):
    """The translation of stored IDs to the codes that jobs count.

    `stored` numbers the stored IDs. Without `id_map`, those numbers are the codes. With it, number
    i has code `id_map[i]` in `codebook`, and -1 is a gap, so pruning does not copy the tokens.
    """

    stored: Codebook
    codebook: Codebook
    id_map: Int32Array | None = None

    @classmethod
    def from_codebook(cls, codebook: Codebook) -> Self:
        return cls(codebook, codebook)


@dataclass
class ScanResults:
    """Values that need a scan of the tokens. They are computed on first use, or read from a file.

    `owner_fields` are the fields of the `TokenStore` that they are valid for.
    """

    max_id: int | None = None
    mapping: CodeMapping | None = None
    code_counts: Int64Array | None = None
    document_count: int | None = None
    owner_fields: tuple[object, ...] | None = None


class DeferredCheck:
    """Calls `check(thread_count)` until it succeeds once. Views of one file share an instance."""

    def __init__(self, check: Callable[[int], None]) -> None:
        self._check: Callable[[int], None] | None = check

    def run_once(self, thread_count: int) -> None:
        if (check := self._check) is not None:
            check(thread_count)
            self._check = None


@dataclass(frozen=True, eq=False)
class TokenStore:
    """Segments of token IDs, with document offsets over their concatenation.

    If `mapping` is None, the first job validates the IDs and derives it. `inputs` are the files
    that results must not overwrite. `document_unit` and `attribute` record the `documents=` and
    `attribute=` options of the reader, and are None if unknown or not applicable.
    """

    segments: list[IntegerArray]
    offsets: Int64Array
    eos: int | None = None
    vocabulary: Vocabulary | None = None
    mapping: CodeMapping | None = None
    tokenizer: TokenizerConfig | None = None
    inputs: tuple[Path, ...] = ()
    sources: SourceFiles | None = None
    skipped_files: tuple[Path, ...] = ()
    document_unit: str | None = None
    attribute: str | None = None
    checksum: DeferredCheck | None = None
    scan_results: ScanResults = field(default_factory=ScanResults, repr=False)

    def __post_init__(self) -> None:
        if self.mapping is not None:
            object.__setattr__(self, "mapping", self._record_tokenizer(self.mapping))
        # `dataclasses.replace` passes on scan results, which are kept only if they still apply.
        fields = (
            self.segments,
            self.offsets,
            self.eos,
            self.vocabulary,
            self.mapping,
            self.tokenizer,
        )
        owner_fields = self.scan_results.owner_fields
        if owner_fields is not None and not all(
            map(operator.is_, fields, owner_fields, strict=True)
        ):
            object.__setattr__(self, "scan_results", ScanResults())
        self.scan_results.owner_fields = fields

    def _record_tokenizer(self, mapping: CodeMapping) -> CodeMapping:
        if self.tokenizer is None or mapping.codebook.tokenizer is self.tokenizer:
            return mapping
        return mapping._replace(codebook=replace(mapping.codebook, tokenizer=self.tokenizer))

    def __len__(self) -> int:
        return self._token_count

    @cached_property
    def _token_count(self) -> int:
        return sum(map(len, self.segments))

    @property
    def known_mapping(self) -> CodeMapping | None:
        """The mapping, if it is available without a scan."""
        return self.mapping or self.scan_results.mapping

    @property
    def is_remapped(self) -> bool:
        return self.mapping is not None and self.mapping.id_map is not None

    def verify_integrity(self, resources: Resources) -> None:
        """Reject tokens whose file has changed or fails its checksum, before a job reads them."""
        if self.inputs:
            validate_mapped_files([*self.segments, self.offsets])
        if self.checksum is not None:
            self.checksum.run_once(resources.threads)

    def with_code_counts(self, code_counts: Int64Array) -> TokenStore:
        """Return the store with a known result of `count_codes`."""
        return replace(self, scan_results=replace(self.scan_results, code_counts=code_counts))

    def validate_ids(self, resources: Resources) -> int:
        """Reject IDs that are out of range, and return the maximum ID."""
        self.verify_integrity(resources)
        results = self.scan_results
        if results.max_id is None:
            word_count = None if self.vocabulary is None else len(self.vocabulary)
            results.max_id = token_ids.validate_id_range(
                self.segments, self.eos, word_count, resources
            )
        return results.max_id

    def get_mapping(self, resources: Resources) -> CodeMapping:
        mapping = self.known_mapping
        if mapping is None:
            max_id = self.validate_ids(resources)
            codebook = token_ids.build_codebook(self.segments, max_id, self.vocabulary, resources)
            mapping = self._record_tokenizer(CodeMapping.from_codebook(codebook))
            self.scan_results.mapping = mapping
        return mapping

    def get_codebook(self, resources: Resources) -> Codebook:
        return self.get_mapping(resources).codebook

    def open_sequence(self, resources: Resources, spare_codes: int = 0) -> CodeSequence:
        """Return the tokens as codes. `spare_codes` adds codes that no token has."""
        self.verify_integrity(resources)
        stored, codebook, id_map = self.get_mapping(resources)
        if id_map is None and stored.ids is not None:
            id_map = np.arange(codebook.size, dtype=np.int32)
        code_count = codebook.size + spare_codes
        max_array_ids = token_ids.choose_id_array_limit(len(self), resources)
        return CodeSequence(
            self.segments, self.offsets, self.eos, code_count, id_map, stored.ids, max_array_ids
        )

    def open_cached_sequence(
        self, resources: Resources, spare_codes: int = 0
    ) -> tuple[CodeSequence, Resources]:
        """Return a sequence for a job of several passes, and the remaining resources.

        IDs that need a lookup are translated once if the codes fit in an eighth of the budget.
        """
        sequence = self.open_sequence(resources, spare_codes)
        needs_lookup = self.is_remapped or self.get_mapping(resources).stored.ids is not None
        byte_count = sequence.length * sequence.width
        if not needs_lookup or byte_count > resources.memory // 8:
            return sequence, resources
        codes = arrays.allocate_pooled(sequence.length, f"u{sequence.width}")

        def translate_chunk(chunk: tuple[int, int]) -> None:
            start, stop = chunk
            sequence.read(start, stop, codes[start:stop])

        chunks = iter_chunk_ranges(0, sequence.length, SCAN_CHUNK_TOKENS)
        parallel_map(translate_chunk, chunks, resources.threads)
        return sequence.with_codes(codes), resources.reserve_memory(byte_count)

    def get_max_document_length(self) -> int:
        """Return an upper bound: `eos` tokens may divide a document further."""
        chunks = iter_chunk_ranges(0, len(self.offsets) - 1, SCAN_CHUNK_TOKENS)
        maxima = (int(np.diff(self.offsets[start : stop + 1]).max()) for start, stop in chunks)
        return max(maxima, default=0)

    def get_frequencies(self, resources: Resources) -> Int64Array:
        """Return the number of occurrences of each code."""
        return drop_reserved_codes(self.count_codes(resources))

    def count_codes(self, resources: Resources) -> Int64Array:
        """Return the number of occurrences of each code, including the reserved codes."""
        results = self.scan_results
        if results.code_counts is None:
            sequence = self.open_sequence(resources)
            results.code_counts = count_codes(sequence, (0, len(self)), resources, "Counting words")
        return results.code_counts

    def find_document_offsets(self, resources: Resources) -> Int64Array:
        """Return `offsets`, with a boundary after each `eos` token that does not have one."""
        if self.eos is None:
            return self.offsets
        boundaries = np.concatenate([self.offsets, *self._iter_eos_boundaries(resources)])
        boundaries.sort(kind="stable")  # merges the two sorted runs
        return boundaries

    def count_documents(self, resources: Resources) -> int:
        """Return `len(find_document_offsets()) - 1`, in constant memory."""
        results = self.scan_results
        if results.document_count is None:
            eos_boundary_count = sum(map(len, self._iter_eos_boundaries(resources)))
            results.document_count = len(self.offsets) - 1 + eos_boundary_count
        return results.document_count

    def _iter_eos_boundaries(self, resources: Resources) -> Iterator[Int64Array]:
        """Yield the positions that follow an `eos` token and are not in `offsets`."""
        if self.eos is None:
            return
        self.verify_integrity(resources)

        def find_boundaries(chunk: tuple[int, IntegerArray]) -> Int64Array:
            position, ids = chunk
            ends = position + 1 + np.flatnonzero(ids == self.eos)
            return ends[self.offsets[np.searchsorted(self.offsets, ends)] != ends]

        chunks = token_ids.split_segments(self.segments, 4 * SCAN_CHUNK_TOKENS)
        yield from parallel_imap(find_boundaries, chunks, resources.threads)

    def get_sources(self) -> SourceFiles:
        return self.sources or SourceFiles.from_lengths([None], [len(self)])

    def find_sources(self, positions: Int64Array) -> pa.Array:
        """Return the name of the file that each token position came from, or null."""
        return self.get_sources().find_names(positions)

    def slice(self, start: int, stop: int) -> TokenStore:
        """Return a view of the positions from `start` to `stop`."""
        segments, position = [], 0
        for segment in self.segments:
            if position < stop and start < position + len(segment):
                segments.append(segment[max(start - position, 0) : stop - position])
            position += len(segment)
        offsets = arrays.slice_offsets(self.offsets, start, stop)
        sources = self.sources and self.sources.slice(start, stop)
        return replace(
            self, segments=segments, offsets=offsets, mapping=self.known_mapping, sources=sources
        )

    def remap_codes(self, new_codes: IntegerArray, codebook: Codebook) -> TokenStore:
        """Return a view in which code c is `new_codes[c]`, or a gap where that is -1.

        The current mapping must be known, for example from `get_codebook`.
        """
        current = self.known_mapping
        assert current is not None
        if current.id_map is not None:
            new_codes = np.append(new_codes, MISSING_CODE)[current.id_map]
        mapping = CodeMapping(current.stored, codebook, new_codes.astype(np.int32))
        return replace(self, vocabulary=codebook.vocabulary, mapping=mapping)

    def copy_renumbered(
        self, new_codes: IntegerArray, codebook: Codebook, resources: Resources
    ) -> TokenStore:
        """Return a copy that stores `new_codes[c]` for code c, and omits positions where it is -1.

        An existing gap is stored as `codebook.size`. Call `attach_codebook` on the result.
        """
        sequence, sources = self.open_sequence(resources), self.get_sources()
        boundary_arrays = self.find_document_offsets(resources), sources.offsets
        gap_id, eos_id = codebook.size, MISSING_CODE
        new_ids = np.concatenate([new_codes, np.array([gap_id, eos_id])], dtype=np.int32)

        def compact_chunk(chunk: tuple[int, int]) -> tuple[Int32Array, list[Int64Array]]:
            start, stop = chunk
            ids = new_ids.take(sequence.read(start, stop))
            kept_indices = np.flatnonzero(ids >= 0)
            new_boundaries = []
            for boundaries in boundary_arrays:
                first, last = np.searchsorted(boundaries, chunk, "right")
                new_boundaries.append(np.searchsorted(kept_indices, boundaries[first:last] - start))
            return ids.take(kept_indices), new_boundaries

        dtype = np.uint16 if codebook.size < 2**16 else np.int32
        output = SpillBuffer(dtype, resources.memory // 4)
        offset_outputs = [SpillBuffer(np.int64, resources.memory // 16) for _ in boundary_arrays]
        for offset_output, boundaries in zip(offset_outputs, boundary_arrays, strict=True):
            offset_output.append(np.zeros(np.searchsorted(boundaries, 0, "right"), np.int64))
        document_offsets, source_offsets = offset_outputs
        affordable_tokens = max(resources.memory // (128 * resources.threads), 64)
        chunks = list(iter_chunk_ranges(0, len(self), min(affordable_tokens, SCAN_CHUNK_TOKENS)))
        with resources.track_progress("Pruning", len(chunks)) as progress:
            results = parallel_imap(compact_chunk, chunks, resources.threads)
            for ids, (document_ends, source_ends) in results:
                document_offsets.append(document_ends + output.length)
                source_offsets.append(source_ends + output.length)
                output.append(ids)
                progress.advance(1)
        return replace(
            self,
            segments=output.to_segments(),
            offsets=document_offsets.to_array(),
            sources=self.sources and SourceFiles(sources.names, source_offsets.to_array()),
            eos=None,
            vocabulary=None,
            mapping=None,
            checksum=None,
        )

    def attach_codebook(self, codebook: Codebook, gaps: bool) -> TokenStore:
        """Interpret the stored IDs as codes of `codebook`, and with `gaps` its size as a gap."""
        if not gaps and codebook.ids is None:
            mapping = CodeMapping.from_codebook(codebook)
        else:
            id_map = np.append(np.arange(codebook.size, dtype=np.int32), MISSING_CODE)
            mapping = CodeMapping(Codebook(len(id_map)), codebook, id_map)
        return replace(self, vocabulary=codebook.vocabulary, mapping=mapping)
