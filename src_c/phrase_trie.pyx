"""Replaces the longest phrase at each position by one ID, in one pass from left to right."""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from common cimport code_t, compute_bit_count, hash_to_slot

import numpy as np

cdef enum:
    NO_PHRASE = -1
    IS_FIRST_WORD = 1
    IS_SECOND_WORD = 2

cdef uint64_t EMPTY_KEY = 0xFFFFFFFFFFFFFFFFULL


@cython.final
cdef class PhraseTrie:
    """An immutable trie of phrases, whose edges are the slots of one hash table.

    Phrase p is `codes[offsets[p]:offsets[p + 1]]`, has at least two words, and gets the ID
    `table_length + p`. Every code, in a phrase or in the text, is below `table_length`.
    A first word's node is its code; any other node is `table_length` plus the slot of its edge.
    """
    cdef uint64_t[::1] edge_keys
    cdef int32_t[::1] edge_phrases  # the phrase that ends with each edge, or NO_PHRASE
    cdef uint8_t[::1] word_roles  # rejects most positions without a probe
    cdef int64_t table_length
    cdef int slot_bits

    def __init__(self, const int32_t[::1] codes, const int64_t[::1] offsets, int64_t table_length):
        cdef int64_t phrase, index, slot = 0
        cdef uint64_t node
        self.table_length = table_length
        self.slot_bits = compute_bit_count(2 * codes.shape[0])
        self.edge_keys = np.full(1 << self.slot_bits, EMPTY_KEY, np.uint64)
        self.edge_phrases = np.full(1 << self.slot_bits, NO_PHRASE, np.int32)
        self.word_roles = np.zeros(table_length, np.uint8)
        with nogil:
            for phrase in range(offsets.shape[0] - 1):
                node = codes[offsets[phrase]]
                self.word_roles[node] |= IS_FIRST_WORD
                self.word_roles[codes[offsets[phrase] + 1]] |= IS_SECOND_WORD
                for index in range(offsets[phrase] + 1, offsets[phrase + 1]):
                    slot = self.find_slot(pack_edge(node, codes[index]))
                    self.edge_keys[slot] = pack_edge(node, codes[index])
                    node = table_length + slot
                self.edge_phrases[slot] = <int32_t>phrase

    cdef inline int64_t find_slot(self, uint64_t key) noexcept nogil:
        """Return the slot that holds `key`, or the empty slot where it belongs."""
        cdef int64_t slot = hash_to_slot(key, self.slot_bits)
        while self.edge_keys[slot] != key and self.edge_keys[slot] != EMPTY_KEY:
            slot = (slot + 1) & (self.edge_keys.shape[0] - 1)
        return slot

    def merge_range(self, const code_t[::1] codes, int64_t start, int64_t stop,
                    const int64_t[::1] document_ends, int32_t[::1] merged_ids,
                    int64_t[::1] merged_ends):
        """Merge the phrases that begin in `codes[start:stop]`. They may end after `stop`.

        `document_ends` are ascending indices into `codes`; the last one is at least `stop`.
        Outputs: `merged_ids` (length `stop`) receives a code or a phrase ID for each merged token,
        and `merged_ends` (one entry for each document end) the number of tokens before that end.
        Returns the token count and the index after the last code that was consumed.
        Cost: one table read for each code, and one probe for each word of a partial match.
        """
        cdef int64_t document, end, length, position = start, token_count = 0
        cdef int32_t token_id
        cdef const uint8_t* roles = &self.word_roles[0]
        with nogil:
            for document in range(document_ends.shape[0]):
                end = document_ends[document]
                while position < min(end, stop):
                    token_id, length = <int32_t>codes[position], 1
                    if position + 1 < end and (
                            roles[token_id] & IS_FIRST_WORD & (roles[codes[position + 1]] >> 1)):
                        length = match_longest(self, &codes[position], end - position, &token_id)
                    merged_ids[token_count] = token_id
                    token_count += 1
                    position += length
                merged_ends[document] = token_count
        return token_count, position


cdef inline uint64_t pack_edge(uint64_t node, uint32_t code) noexcept nogil:
    return node << 31 | code


cdef inline int64_t match_longest(PhraseTrie trie, const code_t* codes, int64_t code_count,
                                  int32_t* token_id) noexcept nogil:
    """Return the length of the longest phrase at `codes` and store its ID, or return 1."""
    cdef int64_t index, slot, length = 1
    cdef uint64_t node = codes[0]
    for index in range(1, code_count):
        slot = trie.find_slot(pack_edge(node, codes[index]))
        if trie.edge_keys[slot] == EMPTY_KEY:
            break
        node = trie.table_length + slot
        if trie.edge_phrases[slot] != NO_PHRASE:
            length = index + 1
            token_id[0] = <int32_t>(trie.table_length + trie.edge_phrases[slot])
    return length
