"""Checks of table entries that were read from a file. Each is one pass, and trusts no value."""
from libc.stdint cimport int32_t, int64_t, uint32_t

ctypedef fused count_t:
    int64_t
    double

cdef enum:
    MAX_KEY_COUNT = 8


def translate_indices(const int32_t[::1] indices, const int32_t[::1] codes, int32_t[::1] output):
    """Write `codes[index]` for each index to `output`, or -1 if the index is out of range."""
    cdef int64_t i
    cdef uint32_t index, code_count = codes.shape[0]
    with nogil:
        for i in range(indices.shape[0]):
            index = indices[i]
            output[i] = codes[index] if index < code_count else -1


def find_excessive_count(const int32_t[::1] codes, const count_t[::1] counts,
                         const count_t[::1] totals):
    """Return the first index with an unknown code or a count outside (0, totals[code]], or -1."""
    cdef int64_t i, invalid_index = -1
    cdef uint32_t code, code_count = totals.shape[0]
    cdef count_t limit
    with nogil:
        for i in range(codes.shape[0]):
            code = codes[i]
            limit = totals[code] if code < code_count else 0
            if count_t is double:
                limit *= 1 + 1e-9  # weighted totals are rounded
            if not 0 < counts[i] <= limit:
                invalid_index = i
                break
    return invalid_index


def find_unordered_entry(tuple keys):
    """Return the first index whose keys do not exceed those before it, or -1.

    `keys` has 1 to 8 non-empty int32 columns of one length.
    """
    cdef const int32_t* columns[MAX_KEY_COUNT]
    cdef const int32_t[::1] values
    cdef int column, order, last_column = len(keys) - 1
    cdef int64_t i, invalid_index = -1
    for column in range(last_column + 1):
        values = keys[column]
        columns[column] = &values[0]
    with nogil:
        for i in range(1, values.shape[0]):
            # Each column's comparison outweighs all later ones, so no branch depends on the data.
            order = 0
            for column in range(last_column + 1):
                order = (2 * order + (columns[column][i] > columns[column][i - 1])
                         - (columns[column][i] < columns[column][i - 1]))
            if order <= 0:
                invalid_index = i
                break
    return invalid_index
