"""Conversion of codes to Python lists of tokens."""
from cpython.list cimport PyList_GET_ITEM, PyList_New, PyList_SET_ITEM
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int64_t, uint16_t, uint32_t

ctypedef fused code_t:
    uint16_t
    uint32_t


def build_token_lists(const code_t[::1] codes, const int64_t[::1] offsets, list tokens):
    """Return a list of `tokens[code]` for each range `offsets[i]:offsets[i + 1]` of `codes`.

    Codes of `len(tokens)` and above are omitted. The cost is one reference count per token.
    """
    cdef int64_t document_index, position, length, code_count = len(tokens)
    cdef PyObject* token
    cdef list documents = []
    for document_index in range(offsets.shape[0] - 1):
        length = 0
        for position in range(offsets[document_index], offsets[document_index + 1]):
            length += codes[position] < code_count
        document = PyList_New(length)
        length = 0
        for position in range(offsets[document_index], offsets[document_index + 1]):
            if codes[position] < code_count:
                token = PyList_GET_ITEM(tokens, codes[position])
                Py_INCREF(<object>token)
                PyList_SET_ITEM(document, length, <object>token)
                length += 1
        documents.append(document)
    return documents
