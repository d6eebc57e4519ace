"""Passes over one level of an n-gram trie, whose rows are the entries of the level below."""
from libc.stdint cimport int32_t, int64_t

cdef enum:
    MAX_KEY_COUNT = 8


cdef void load_pointers(tuple columns, const int32_t** pointers):
    cdef const int32_t[::1] column
    for index, column in enumerate(columns):
        pointers[index] = &column[0]


def find_contexts(tuple context_keys, tuple keys, int32_t[::1] contexts):
    """Write to the output `contexts` (entries,) the row of `context_keys` that each entry has.

    Both tuples hold n - 1 sorted int32 columns: (contexts,) and (entries,) respectively. Every
    row of `keys` must occur in `context_keys`. O((contexts + entries) × n).
    """
    cdef const int32_t* context_columns[MAX_KEY_COUNT]
    cdef const int32_t* columns[MAX_KEY_COUNT]
    cdef int64_t k, entry = 0, context = 0
    cdef int64_t key_count = len(keys), context_count = len(context_keys[0])
    cdef int32_t difference
    if not contexts.shape[0]:
        return
    load_pointers(context_keys, context_columns)
    load_pointers(keys, columns)
    with nogil:
        while entry < contexts.shape[0] and context < context_count:
            difference = 0
            for k in range(key_count):
                difference |= context_columns[k][context] ^ columns[k][entry]
            contexts[entry] = context
            entry += difference == 0
            context += difference != 0


def add_occurrences(const int32_t[::1] indices, int64_t[::1] counts):
    """Add 1 to the output `counts` at each of `indices` (entries,). O(entries)."""
    cdef int64_t i
    with nogil:
        for i in range(indices.shape[0]):
            counts[indices[i]] += 1


def discount_rows(const int64_t[::1] starts, const int64_t[::1] counts,
                  const double[::1] discounts, double[::1] masses, double[::1] backoffs):
    """Subtract `discounts[min(count, 3)]` from each count, and normalize each row.

    Row r has the entries `starts[r]:starts[r + 1]`. The outputs are `masses` (entries,) and
    `backoffs` (rows,), the discounted share of each row, or 1 if its total is 0. O(entries + rows).
    """
    cdef int64_t row, i
    cdef double total, discounted
    with nogil:
        for row in range(backoffs.shape[0]):
            total = discounted = 0
            for i in range(starts[row], starts[row + 1]):
                total += counts[i]
                discounted += discounts[min(counts[i], 3)]
            backoffs[row] = discounted / total if total else 1.0
            total = max(total, 1.0)
            for i in range(starts[row], starts[row + 1]):
                masses[i] = (counts[i] - discounts[min(counts[i], 3)]) / total
