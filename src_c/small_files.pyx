"""Reads many small files with one release of the GIL."""
from libc.stdint cimport int64_t, uint8_t
from libc.stdio cimport FILE, _IONBF, fclose, feof, fopen, fread, setvbuf
from libc.string cimport strlen

import numpy as np

cdef extern from "<sys/stat.h>" nogil:
    cdef struct FileStatus "stat":
        int st_mode
        int64_t st_size
    int stat(const char* path, FileStatus* status)
    enum: S_IFMT
    enum: S_IFREG


cdef int64_t read_file(const char* path, uint8_t* output, int64_t capacity) noexcept nogil:
    """Return the length of a regular file of fewer than `capacity` bytes, or else -1."""
    cdef FileStatus status
    if stat(path, &status) != 0 or status.st_mode & S_IFMT != S_IFREG or status.st_size >= capacity:
        return -1
    cdef FILE* file = fopen(path, "rb")
    if file == NULL:
        return -1
    setvbuf(file, NULL, _IONBF, 0)
    cdef int64_t length = fread(output, 1, capacity, file)
    cdef bint is_whole = feof(file)
    fclose(file)
    return length if is_whole else -1


def read_small_files(bytes paths not None, int64_t max_total_bytes):
    """Return the content of each file in `paths`, in which each path ends with a NUL.

    The content is None for a file that does not fit in what remains of `max_total_bytes`, that is
    not regular, or that cannot be read. The caller opens such a file itself, and gets its error.
    """
    cdef int64_t index, file_count = paths.count(b"\0"), byte_count = 0
    cdef int64_t[::1] lengths = np.empty(file_count, np.int64)
    cdef uint8_t[::1] buffer = np.empty(max_total_bytes + 1, np.uint8)
    cdef const char* path = paths
    with nogil:
        for index in range(file_count):
            lengths[index] = read_file(path, &buffer[byte_count], max_total_bytes - byte_count)
            byte_count += max(lengths[index], 0)
            path += strlen(path) + 1
    contents = [None] * file_count
    cdef const char* content = <const char*>&buffer[0]
    for index in range(file_count):
        if lengths[index] >= 0:
            contents[index] = content[:lengths[index]]
            content += lengths[index]
    return contents
