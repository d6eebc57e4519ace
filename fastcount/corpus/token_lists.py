"""The documents of a token store as Python lists, or as one array."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from fastcount._native.document_lists import build_token_lists
from fastcount.corpus.store import TokenStore
from fastcount.engine.reserved_codes import append_reserved_codes
from fastcount.runtime.arrays import Int64Array, IntegerArray
from fastcount.runtime.resources import Resources

type TokenList = list[str] | list[int]

BATCH_TOKENS = 1 << 14
BATCH_DOCUMENTS = 1 << 9
PREVIEW_DOCUMENTS = 5
PREVIEW_DOCUMENT_TOKENS = 30
PREVIEW_SCAN_TOKENS = 1 << 20


class DocumentView:
    """A corpus's documents as lists of tokens. It has a length, and can be iterated repeatedly."""

    def __init__(self, store: TokenStore, resources: Resources) -> None:
        self._store, self._resources = store, resources

    def __len__(self) -> int:
        return self._store.count_documents(self._resources)

    def __repr__(self) -> str:
        return f"<DocumentView of {len(self._store):,} tokens>"

    def __iter__(self) -> Iterator[TokenList]:
        sequence, offsets = self._store.open_sequence(self._resources), self._offsets
        first = 0
        while first < len(offsets) - 1:
            candidates = offsets[first : first + BATCH_DOCUMENTS + 1]
            start = int(candidates[0])
            document_count = max(int(candidates.searchsorted(start + BATCH_TOKENS)) - 1, 1)
            boundaries = candidates[: document_count + 1]
            codes = sequence.read(start, int(boundaries[-1]))
            yield from build_token_lists(codes, boundaries - start, self._tokens)
            first += document_count

    @cached_property
    def _offsets(self) -> Int64Array:
        return self._store.find_document_offsets(self._resources)

    @cached_property
    def _tokens(self) -> TokenList:
        """One object for each code, which all its occurrences share."""
        codebook = self._store.get_codebook(self._resources)
        if codebook.vocabulary is None:
            return codebook.get_all_ids().tolist()
        return list(codebook.vocabulary)


def list_first_tokens(store: TokenStore, resources: Resources) -> list[list[str | int | None]]:
    """Return the start of the first documents, with None for a gap. No large scan is needed."""
    store.verify_integrity(resources)
    head = store.slice(0, min(len(store), PREVIEW_SCAN_TOKENS))
    offsets = head.find_document_offsets(resources)[: PREVIEW_DOCUMENTS + 1]
    sequence, codebook = head.open_sequence(resources), head.get_codebook(resources)

    def decode_token(code: int) -> str | int | None:
        if code == sequence.gap_code:
            return None
        if codebook.vocabulary is None:
            return int(codebook.to_ids(np.array([code]))[0])
        return codebook.vocabulary[code]

    documents = []
    for start, stop in zip(offsets[:-1].tolist(), offsets[1:].tolist(), strict=True):
        codes = sequence.read(start, min(stop, start + PREVIEW_DOCUMENT_TOKENS)).tolist()
        documents.append([decode_token(code) for code in codes if code != sequence.eos_code])
    return documents


def concatenate_ids(store: TokenStore, resources: Resources) -> IntegerArray:
    """Return all IDs, copying only if necessary. A remapped store has -1 for gaps and `eos`."""
    if store.is_remapped:
        ids = append_reserved_codes(store.get_codebook(resources).get_all_ids(), -1)
        return ids[store.open_sequence(resources).read(0, len(store))]
    store.validate_ids(resources)
    if len(store.segments) == 1:
        return store.segments[0]
    segments = store.segments or [np.empty(0, np.int32)]
    has_one_dtype = len({segment.dtype for segment in segments}) == 1
    return np.concatenate(segments, dtype=None if has_one_dtype else np.int32, casting="unsafe")
