"""Loops over strings, stored as int64 offsets and UTF-8 bytes, and over their IDs."""
cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from common cimport fc_prefetch, get_buffer_address

import numpy as np

from fastcount.runtime.errors import InvalidTypeError, InvalidValueError


cdef extern from "Python.h":
    bint PyUnicode_Check(PyObject* value)
    bint PyUnicode_IS_ASCII(PyObject* value)
    void* PyUnicode_DATA(PyObject* value)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* value)

cdef enum:
    PREFETCH_DISTANCE = 16
    SHORT_COPY_BYTES = 32  # a copy of constant size has no branch on the length
    INITIAL_BYTES_PER_STRING = 8


cdef bytes encode_string(value):
    """Unlike PyUnicode_AsUTF8, this leaves no cached copy in the caller's string."""
    if not isinstance(value, str):
        raise InvalidTypeError(f"a word must be a str, not {value!r:.60}")
    try:
        return str.encode(value)
    except UnicodeEncodeError as error:
        raise InvalidValueError(
            f"{value!r:.60} has the unpaired surrogate {value[error.start]!r}; remove it"
        ) from error


@cython.final
cdef class StringBuilder:
    """Packs Python strings into int64 offsets and UTF-8 bytes, in amortized linear time."""

    cdef object offsets_array, data_array
    cdef int64_t* offsets
    cdef char* data
    cdef int64_t offset_capacity, data_capacity
    cdef readonly int64_t string_count, byte_count

    def __cinit__(self):
        self.reserve(0, 0)
        self.offsets[0] = 0

    cdef int reserve(self, int64_t string_count, int64_t byte_count) except -1:
        if self.string_count + string_count >= self.offset_capacity:
            capacity = 4 * self.string_count + string_count + 1
            self.offsets_array = copy_to_new_array(
                self.offsets, 8 * self.offset_capacity, capacity, np.int64)
            self.offsets = <int64_t*>get_buffer_address(self.offsets_array)
            self.offset_capacity = capacity
        if self.byte_count + byte_count >= self.data_capacity:
            capacity = 4 * self.byte_count + byte_count + 1
            self.data_array = copy_to_new_array(self.data, self.byte_count, capacity, np.uint8)
            self.data = <char*>get_buffer_address(self.data_array)
            self.data_capacity = capacity
        return 0

    cdef inline int append_object(self, PyObject* value) except -1:
        cdef bytes encoded
        cdef const char* source
        cdef Py_ssize_t length
        if PyUnicode_Check(value) and PyUnicode_IS_ASCII(value):
            source, length = <const char*>PyUnicode_DATA(value), PyUnicode_GET_LENGTH(value)
        else:
            encoded = encode_string(<object>value)
            source, length = encoded, len(encoded)
        if (self.byte_count + length >= self.data_capacity
                or self.string_count + 1 >= self.offset_capacity):
            _keep_alive = <object>value  # the allocation may let another thread drop it
            self.reserve(1, length)
        memcpy(self.data + self.byte_count, source, length)
        self.byte_count += length
        self.string_count += 1
        self.offsets[self.string_count] = self.byte_count
        return 0

    cpdef append(self, value):
        self.append_object(<PyObject*>value)

    cpdef extend(self, list values):
        cdef Py_ssize_t index = 0
        self.reserve(len(values), INITIAL_BYTES_PER_STRING * len(values))
        while index < len(values):
            if index + PREFETCH_DISTANCE < len(values):
                fc_prefetch(<char*>PyList_GET_ITEM(values, index + PREFETCH_DISTANCE) + 32)
                fc_prefetch(PyList_GET_ITEM(values, index + PREFETCH_DISTANCE))
            self.append_object(PyList_GET_ITEM(values, index))
            index += 1

    def append_texts(self, documents, int64_t max_size):
        """Append strings from an iterator, while the bytes and strings sum to under `max_size`.

        Return a tuple with the first item that is not a string, if one was consumed.
        """
        for document in documents:
            if not isinstance(document, str):
                return (document,)
            self.append(document)
            if self.byte_count + self.string_count >= max_size:
                break
        return ()

    def extend_lists(self, documents, int64_t max_size, list ends):
        """As `append_texts`, for lists of strings. `string_count` after each goes to `ends`."""
        for document in documents:
            if type(document) is not list:
                return (document,)
            self.extend(document)
            ends.append(self.string_count)
            if self.byte_count + self.string_count + len(ends) >= max_size:
                break
        return ()

    def get_buffers(self):
        """Return views of the offsets, shape (string_count + 1,), and of the bytes."""
        return self.offsets_array[:self.string_count + 1], self.data_array[:self.byte_count]


cdef copy_to_new_array(const void* source, int64_t byte_count, int64_t length, dtype):
    array = np.empty(length, dtype)
    if byte_count:
        memcpy(get_buffer_address(array), source, byte_count)
    return array


def pack_strings(list values):
    """Return the int64 offsets, shape (n + 1,), and the UTF-8 bytes of n strings."""
    builder = StringBuilder()
    builder.extend(values)
    return builder.get_buffers()


def join_strings(const int64_t[::1] offsets, const uint8_t[::1] data, uint8_t separator):
    """Return a new array with the bytes of each string followed by `separator`."""
    cdef int64_t i, length, position = 0, count = offsets.shape[0] - 1
    output_array = np.empty(offsets[count] - offsets[0] + count, np.uint8)
    cdef uint8_t[::1] output = output_array
    with nogil:
        for i in range(count):
            length = offsets[i + 1] - offsets[i]
            if length:
                memcpy(&output[position], &data[offsets[i]], length)
            output[position + length] = separator
            position += length + 1
    return output_array


def take_lists(const int64_t[::1] offsets, items, const int32_t[::1] indices):
    """Gather variable-length lists, such as the bytes of strings.

    List i is `items[offsets[i]:offsets[i + 1]]`, where `items` is a contiguous array. Returns
    the offsets and the items of the lists at `indices`. Cost: linear in the output.
    """
    cdef int64_t i, count = indices.shape[0], item_size = items.itemsize
    output_offsets_array = np.empty(count + 1, np.int64)
    cdef int64_t[::1] output_offsets = output_offsets_array
    output_offsets[0] = 0
    with nogil:
        for i in range(count):
            fc_prefetch(&offsets[indices[min(i + 2 * PREFETCH_DISTANCE, count - 1)]])
            output_offsets[i + 1] = (
                output_offsets[i] + offsets[indices[i] + 1] - offsets[indices[i]]
            )
    output_items = np.empty(output_offsets[count], items.dtype)
    cdef char* output = <char*>get_buffer_address(output_items)
    cdef const char* source = <const char*>get_buffer_address(items)
    cdef int64_t start, position, length
    cdef int64_t last_source = items.nbytes - SHORT_COPY_BYTES
    cdef int64_t last_output = output_items.nbytes - SHORT_COPY_BYTES
    with nogil:
        for i in range(count):
            if i + 2 * PREFETCH_DISTANCE < count:
                fc_prefetch(&offsets[indices[i + 2 * PREFETCH_DISTANCE]])
                fc_prefetch(source + offsets[indices[i + PREFETCH_DISTANCE]] * item_size)
            start, position = offsets[indices[i]] * item_size, output_offsets[i] * item_size
            length = output_offsets[i + 1] * item_size - position
            if length <= SHORT_COPY_BYTES and start <= last_source and position <= last_output:
                memcpy(output + position, source + start, SHORT_COPY_BYTES)
            else:
                memcpy(output + position, source + start, length)
    return output_offsets_array, output_items


def remap_ids(const int32_t[::1] ids, const int32_t[::1] new_ids, int32_t[::1] output):
    """Write `new_ids[ids]` to `output`, which has the shape of `ids` and may be `ids`."""
    cdef int64_t i
    with nogil:
        for i in range(ids.shape[0]):
            output[i] = new_ids[ids[i]]


def add_frequencies(const int32_t[::1] ids, int64_t[::1] frequencies):
    """Increment `frequencies[id]` for each of `ids`."""
    cdef int64_t i, count = ids.shape[0]
    with nogil:
        for i in range(count - 4 * PREFETCH_DISTANCE):
            fc_prefetch(&frequencies[ids[i + 4 * PREFETCH_DISTANCE]])
            frequencies[ids[i]] += 1
        for i in range(max(count - 4 * PREFETCH_DISTANCE, 0), count):
            frequencies[ids[i]] += 1
