cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t

from utf8 cimport Character, decode_character


cdef enum:
    # An entry has the normal form in its low 16 bits, then the class, then this flag.
    CLASS_SHIFT = 16
    ENTRY_IS_FILLED = 0x1000000

cdef struct CharacterInfo:
    int width  # in bytes; 0 at invalid UTF-8, where the other fields are 0 too
    int character_class
    uint32_t normal_form  # a code point below 0x10000, or 0 if there is no simple one


@cython.final
cdef class CharacterTable:
    cdef object describe_character
    cdef uint32_t* entries

    cdef int fill_page(self, uint32_t code_point) except -1 nogil


cdef inline int read_character(CharacterTable table, const uint8_t* text, int64_t size,
                               CharacterInfo* info) except -1 nogil:
    """Describe in `info` the first character of `size` bytes. The end of the text has width 0."""
    cdef Character character = decode_character(text, size) if size > 0 else Character(0, 0)
    cdef uint32_t entry = table.entries[character.code_point]
    if entry == 0:
        table.fill_page(character.code_point)
        entry = table.entries[character.code_point]
    info[0] = CharacterInfo(character.width, <uint8_t>(entry >> CLASS_SHIFT), entry & 0xFFFF)
    return 0
