"""The terms whose boolean windows are counted. A term is a word or a sequence of words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fastcount.engine.reserved_codes import RESERVED_CODE_COUNT
from fastcount.runtime import arrays
from fastcount.runtime.arrays import ByteArray, Int32Array, Int64Array, IntegerArray

NO_TERM = -1


@dataclass(frozen=True)
class TermIndex:
    """Terms 0 to `term_count - 1`, indexed by their last code.

    `TermIndex(code_count)` makes every code a term. Otherwise `code_mask` is 1 at each code that
    ends a term, and `first_terms` has such a term. If a term has several words, `next_terms` links
    the terms that end in the same code, and `term_offsets` divides `term_codes` into terms.
    """

    term_count: int
    code_mask: ByteArray | None = None
    first_terms: Int32Array | None = None
    max_term_length: int = 1
    next_terms: Int32Array | None = None
    term_offsets: Int64Array | None = None
    term_codes: Int32Array | None = None

    @classmethod
    def from_codes(cls, codes: IntegerArray, code_count: int) -> Self:
        """Return an index in which term t is the word `codes[t]`. The codes are distinct."""
        code_mask = np.zeros(code_count + RESERVED_CODE_COUNT, np.uint8)
        code_mask[codes] = 1
        first_terms = np.empty(code_count, np.int32)  # read only where the mask is 1
        first_terms[codes] = np.arange(len(codes))
        return cls(len(codes), code_mask, first_terms)

    @classmethod
    def from_phrases(
        cls, codes: IntegerArray, phrases: Sequence[tuple[int, ...]], code_count: int
    ) -> Self:
        """Return an index of the words `codes`, then of distinct sequences of several codes."""
        words = cls.from_codes(codes, code_count)
        if not phrases:
            return words
        code_mask, first_terms = words.code_mask, words.first_terms
        assert code_mask is not None and first_terms is not None
        next_terms = np.full(len(codes) + len(phrases), NO_TERM, np.int32)
        for term, (*_, last_code) in enumerate(phrases, len(codes)):
            if code_mask[last_code]:
                next_terms[term] = first_terms[last_code]
            first_terms[last_code], code_mask[last_code] = term, 1
        lengths = [1] * len(codes) + [len(phrase) for phrase in phrases]
        term_codes = np.concatenate([codes, *phrases], dtype=np.int32)
        offsets = arrays.compute_offsets(lengths)
        return cls(
            len(lengths), code_mask, first_terms, max(lengths), next_terms, offsets, term_codes
        )
