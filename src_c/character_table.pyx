"""Unicode properties for the kernels, computed in Python when a character first occurs."""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp

from utf8 cimport encode_bmp_character

import numpy as np


cdef enum:
    CODE_POINT_COUNT = 0x110000
    PAGE_SIZE = 32  # code points that are described for one acquisition of the GIL


@cython.final
cdef class CharacterTable:
    """Caches `describe_character(character) -> (class, normal form)` by code point.

    The class is below 256, and is 0 for NUL. The normal form is a code point below 0x10000 that
    is at most as long in UTF-8 as the character, or 0.
    """

    def __cinit__(self, describe_character):
        self.describe_character = describe_character
        self.entries = <uint32_t*>calloc(CODE_POINT_COUNT, sizeof(uint32_t))
        if self.entries == NULL:
            raise MemoryError()

    def __dealloc__(self):
        free(self.entries)

    cdef int fill_page(self, uint32_t code_point) except -1 nogil:
        cdef uint32_t member, character_class, normal_form
        cdef uint32_t first = code_point - code_point % PAGE_SIZE
        with gil:
            for member in range(first, first + PAGE_SIZE):
                character_class, normal_form = self.describe_character(chr(member))
                self.entries[member] = (
                    ENTRY_IS_FILLED | character_class << CLASS_SHIFT | normal_form
                )
        return 0

    def normalize_words(self, const int64_t[::1] offsets, const uint8_t[::1] data):
        """Replace each non-ASCII character of some valid UTF-8 words by its normal form.

        `offsets` has shape (n + 1,) and indexes `data`. Returns the indices of the words that
        changed, their new offsets and bytes, and the indices of the words that have a character
        without a normal form. Cost: linear in the bytes.
        """
        cdef int64_t word_count = offsets.shape[0] - 1, changed_count = 0, complex_count = 0
        cdef int64_t index = 0, position = offsets[0], end = offsets[word_count]
        cdef int64_t start, stop, output_start = 0, output_stop
        changed_array, complex_array = np.empty((2, word_count + 1), np.int32)
        new_offsets_array = np.zeros(word_count + 1, np.int64)
        new_data_array = np.empty(end - position + 1, np.uint8)
        cdef int32_t[::1] changed_indices = changed_array, complex_indices = complex_array
        cdef int64_t[::1] new_offsets = new_offsets_array
        cdef uint8_t[::1] new_data = new_data_array
        cdef CharacterInfo info
        with nogil:
            while position < end:
                if data[position] < 0x80:
                    position += 1
                    continue
                while offsets[index + 1] <= position:
                    index += 1
                start, stop = offsets[index], offsets[index + 1]
                position, output_stop = start, output_start
                while position < stop:
                    read_character(self, &data[position], stop - position, &info)
                    if info.width == 0 or info.normal_form == 0:
                        break
                    output_stop += encode_bmp_character(info.normal_form, &new_data[output_stop])
                    position += info.width
                if position < stop:
                    complex_indices[complex_count] = index
                    complex_count += 1
                elif (output_stop - output_start != stop - start
                      or memcmp(&new_data[output_start], &data[start], stop - start)):
                    changed_indices[changed_count] = index
                    changed_count += 1
                    new_offsets[changed_count] = output_start = output_stop
                position = stop
        return (changed_array[:changed_count], new_offsets_array[:changed_count + 1],
                new_data_array[:output_start], complex_array[:complex_count])
