"""The built-in tokenizers: one pass that finds the tokens of UTF-8 text and interns them.

Vector code finds runs of bytes. For the "words" tokenizer, most runs are tokens already, and a
state machine rescans only the irregular ones: those with inner punctuation or with characters
outside the Latin and Cyrillic letters. UTF-8 is validated where a character is decoded, and
otherwise once for each distinct token.
"""
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from common cimport FC_PADDING, avx2_void, can_use_avx2, fc_find_flags, fc_find_token_boundaries
from utf8 cimport find_previous_character, is_in_range, is_inside_crlf

from fastcount._native.character_table cimport CharacterInfo, CharacterTable, read_character
from fastcount._native.interner cimport INSERT_IF_VALID_UTF8, Batch, Interner, Span

import string

import numpy as np


cpdef enum WordClass:
    SEPARATOR = 0
    LETTER
    HEBREW_LETTER
    DIGIT
    MARK  # continues a token, and starts none
    VOICING_MARK  # also continues an ideograph
    IDEOGRAPH  # a token by itself
    APOSTROPHE  # joins letters and digits
    PERIOD  # joins digits, and single letters
    DIGIT_JOINER
    LETTER_JOINER
    HEBREW_JOINER

cdef enum:
    BLOCK_BYTES = 4096
    MAX_BLOCK_SPANS = BLOCK_BYTES // 2 + 128
    INVALID_UTF8 = -2

cdef struct Block:
    # `text` is the first byte of the block, and all offsets are relative to it.
    const uint8_t* text
    int64_t remaining_bytes  # to the end of the chunk
    int64_t size  # a scan extends it to the end of the last token
    Span* spans
    int64_t span_count

# Sets of ASCII bytes, in the form that fc_find_token_boundaries takes.
cdef uint8_t WHITESPACE_BYTES[16]
cdef uint8_t NON_ALPHANUMERIC_BYTES[16]
for _byte in range(128):
    WHITESPACE_BYTES[_byte % 16] |= (chr(_byte) in string.whitespace) << _byte // 16
    NON_ALPHANUMERIC_BYTES[_byte % 16] |= (not chr(_byte).isalnum()) << _byte // 16


cdef inline bint is_whitespace(uint8_t byte) noexcept nogil:
    return byte == c" " or c"\t" <= byte <= c"\r"


cdef inline bint is_letter(int word_class) noexcept nogil:
    return word_class == LETTER or word_class == HEBREW_LETTER


cdef inline bint is_alphanumeric(int word_class) noexcept nogil:
    return LETTER <= word_class <= DIGIT


cdef inline bint is_mark(int word_class) noexcept nogil:
    return word_class == MARK or word_class == VOICING_MARK


cdef inline int64_t find_runs(const uint8_t* text, int64_t size, const uint8_t* separators,
                              Span* runs) noexcept nogil:
    return fc_find_token_boundaries(text, size, separators, <uint32_t*>runs) // 2


cdef void scan_whitespace_block(Block* block) noexcept nogil:
    block.span_count = find_runs(block.text, block.size, WHITESPACE_BYTES, block.spans)
    if not is_whitespace(block.text[block.size - 1]):
        while block.size < block.remaining_bytes and not is_whitespace(block.text[block.size]):
            block.size += 1
        block.spans[block.span_count - 1].stop = block.size


cdef inline void flag_irregular_bytes(const uint8_t* text, int64_t size,
                                      uint8_t* flags) noexcept nogil:
    """Write 1 for each byte that needs the state machine, and 0 for the others.

    The first and last bytes are always flagged, because a neighbour is outside the block. The
    loop has no branch, so the compiler vectorizes it.
    """
    cdef int64_t i
    cdef uint8_t byte, following, is_joiner, is_plain_lead, is_operator
    for i in range(1, size - 1):
        byte, following = text[i], text[i + 1]
        is_joiner = (
            (((byte == c"'") | (byte == c".")) & (following >= c"0"))
            | ((byte == c",") & is_in_range(following, c"0", c"9"))
            | (((byte == c",") | (byte == c'"')) & (following >= 0x80))
        ) & (text[i - 1] >= c"0")
        # These lead bytes start only letters, except for the multiplication and division signs.
        is_plain_lead = is_in_range(byte, 0xC3, 0xC9) | is_in_range(byte, 0xD0, 0xD1)
        is_operator = (byte == 0xC3) & ((following | 0x20) == 0xB7)
        flags[i] = is_joiner | is_operator | ((byte >= 0xC0) & (is_plain_lead ^ 1))
    flags[0] = flags[size - 1] = 1


cdef avx2_void flag_irregular_bytes_avx2(const uint8_t* text, int64_t size,
                                         uint8_t* flags) noexcept nogil:
    flag_irregular_bytes(text, size, flags)


cdef int64_t find_irregular_bytes(const uint8_t* text, int64_t size,
                                  uint32_t* offsets) noexcept nogil:
    cdef uint8_t flags[BLOCK_BYTES]
    if can_use_avx2():
        flag_irregular_bytes_avx2(text, size, flags)
    else:
        flag_irregular_bytes(text, size, flags)
    return fc_find_flags(flags, size, offsets)


cdef int joins_next_character(CharacterTable table, const uint8_t* text, int64_t size,
                              int joiner_class, int previous_class,
                              bint follows_single_letter) except -1 nogil:
    """Return whether a joiner connects its token to the character at `text`."""
    cdef CharacterInfo info
    read_character(table, text, size, &info)
    cdef int next_class = info.character_class
    if joiner_class == APOSTROPHE:
        return is_alphanumeric(next_class)
    if joiner_class == LETTER_JOINER:
        return is_letter(previous_class) and is_letter(next_class)
    if joiner_class == HEBREW_JOINER:
        return previous_class == HEBREW_LETTER and next_class == HEBREW_LETTER
    if previous_class == DIGIT or joiner_class == DIGIT_JOINER:
        return previous_class == DIGIT and next_class == DIGIT
    if not (follows_single_letter and is_letter(next_class)):
        return False
    while True:
        text, size = text + info.width, size - info.width
        read_character(table, text, size, &info)
        if not is_mark(info.character_class):
            return not is_alphanumeric(info.character_class)


cdef inline int64_t find_word_end(CharacterTable table, const uint8_t* text, int64_t size,
                                  int64_t position) except -1 nogil:
    """Return the end of the word that starts with a letter or digit at `position`."""
    cdef CharacterInfo info
    cdef int previous_class = SEPARATOR
    cdef int64_t letter_count = 0  # since the word's start or its last period between letters
    while True:
        read_character(table, text + position, size - position, &info)
        if is_alphanumeric(info.character_class):
            previous_class = info.character_class
            letter_count += 1
        elif not is_mark(info.character_class):
            if info.character_class < APOSTROPHE or not joins_next_character(
                    table, text + position + info.width, size - position - info.width,
                    info.character_class, previous_class, letter_count == 1):
                return position
            if info.character_class == PERIOD and previous_class != DIGIT:
                letter_count = 0
        position += info.width


cdef int64_t scan_irregular_text(CharacterTable table, Block* block, int64_t position,
                                 int64_t min_stop) except -1 nogil:
    """Append the tokens from `position` until, from `min_stop` on, an ASCII separator follows.

    Return the position reached, which may be past the block's end, or INVALID_UTF8.
    """
    cdef const uint8_t* text = block.text
    cdef int64_t start, size = block.remaining_bytes
    cdef CharacterInfo info
    while position < block.size:
        read_character(table, text + position, size - position, &info)
        if info.width == 0:
            return INVALID_UTF8
        start = position
        if is_alphanumeric(info.character_class):
            position = find_word_end(table, text, size, position)
        elif info.character_class == IDEOGRAPH:
            position += info.width
            read_character(table, text + position, size - position, &info)
            if info.character_class == VOICING_MARK:
                position += info.width
        elif info.width == 1 and position >= min_stop:
            break
        else:
            position += info.width
            continue
        block.spans[block.span_count] = Span(start, position)
        block.span_count += 1
    return position


cdef int scan_word_block(CharacterTable table, Block* block) except -1 nogil:
    """Fill `block.spans`. Return 0 if the text is not valid UTF-8, and otherwise 1."""
    cdef Span runs[MAX_BLOCK_SPANS]
    cdef uint32_t irregular[BLOCK_BYTES + FC_PADDING]
    cdef int64_t i, start, span_count, run_index = 0, position = 0
    cdef int64_t run_count = find_runs(block.text, block.size, NON_ALPHANUMERIC_BYTES, runs)
    runs[run_count] = Span(BLOCK_BYTES, BLOCK_BYTES)  # a sentinel
    block.span_count = 0
    for i in range(find_irregular_bytes(block.text, block.size, irregular)):
        if irregular[i] < position:
            continue
        while runs[run_index].start < position and run_index < run_count:
            run_index += 1
        span_count = block.span_count
        while runs[run_index].stop < irregular[i]:
            block.spans[span_count] = runs[run_index]
            span_count += 1
            run_index += 1
        block.span_count = span_count
        start = max(min(runs[run_index].start, irregular[i]), position)
        position = scan_irregular_text(table, block, start, irregular[i] + 1)
        if position == INVALID_UTF8:
            return 0
    block.size = position
    return 1


cdef void lowercase_ascii(uint8_t* text, int64_t size) noexcept nogil:
    cdef int64_t i
    for i in range(size):
        text[i] += 32 if is_in_range(text[i], c"A", c"Z") else 0


cdef inline int64_t count_spans_before(const Span* spans, int64_t count,
                                       uint32_t offset) noexcept nogil:
    """Return how many of `count` spans start before `offset`.

    No branch depends on `offset`, so the processor overlaps consecutive searches.
    """
    cdef int64_t half, first = 0
    while count > 1:
        half = count >> 1
        first = first + half if spans[first + half - 1].start < offset else first
        count -= half
    if count and spans[first].start < offset:
        first += 1
    return first


def scan_tokens(uint8_t[::1] text, CharacterTable table, bint lowercase, Interner interner,
                int64_t[::1] document_ends):
    """Return the int32 IDs of the tokens of `text`, or None if it is not valid UTF-8.

    `table` has the WordClass of each character; if it is None, whitespace separates tokens. With
    `lowercase`, the ASCII letters of `text` are converted in place. `document_ends` is an input
    and an output: each of its sorted byte offsets becomes the number of tokens that start before
    that offset. Cost: linear in the bytes. `text` must be shorter than 4 GB.
    """
    cdef Span spans[MAX_BLOCK_SPANS]
    cdef int64_t size = text.shape[0], start = 0, token_count = 0, end_index = 0
    cdef int64_t end_count = document_ends.shape[0]
    ids_array = np.empty(size // 2 + 1, np.int32)
    cdef int32_t[::1] ids = ids_array
    cdef bint splits_words = table is not None, is_valid = True
    cdef list _pinned_buffers = interner.retired_buffers
    cdef Block block
    with nogil:
        if lowercase and size:
            lowercase_ascii(&text[0], size)
        while start < size and is_valid:
            block = Block(&text[start], size - start, min(size - start, BLOCK_BYTES),
                          &spans[0], 0)
            if splits_words:
                is_valid = scan_word_block(table, &block)
            else:
                scan_whitespace_block(&block)
            is_valid = is_valid and interner.intern_spans(
                Batch(block.text, block.text + block.remaining_bytes, block.spans,
                      block.span_count),
                INSERT_IF_VALID_UTF8, &ids[token_count])
            while end_index < end_count and document_ends[end_index] <= start + block.size:
                document_ends[end_index] = token_count + count_spans_before(
                    spans, block.span_count, document_ends[end_index] - start)
                end_index += 1
            token_count += block.span_count
            start += block.size
    return ids_array[:token_count] if is_valid else None


def find_chunk_end(const uint8_t[::1] text, int64_t start, int64_t stop, CharacterTable table):
    """Return a late offset between `start` and `stop` that is inside no token, or 0.

    Whitespace is preferred. If there is none and `table` is not None, the offset is the start
    of a word where possible, so that punctuation stays with its sentence.
    """
    cdef int64_t position, previous, fallback = 0
    cdef CharacterInfo info, previous_info
    cdef int word_class
    for position in range(stop, start, -1):
        if is_whitespace(text[position]) and not is_inside_crlf(&text[0], position):
            return position
    position = find_previous_character(&text[0], stop + 1)
    while table is not None and position > start:
        previous = find_previous_character(&text[0], position)
        read_character(table, &text[position], text.shape[0] - position, &info)
        read_character(table, &text[previous], position - previous, &previous_info)
        word_class = info.character_class
        if word_class == IDEOGRAPH:
            return position
        if is_alphanumeric(word_class):
            if previous_info.character_class == SEPARATOR or (
                    is_letter(word_class) and previous_info.character_class == DIGIT_JOINER):
                return position
        elif (word_class == SEPARATOR and text[position] != c"\n") or (
                word_class >= APOSTROPHE and previous_info.character_class >= APOSTROPHE):
            fallback = fallback or position
        position = previous
    return fallback
