"""Writes a corpus as text: a document on each line, with spaces between the tokens."""

import numpy as np

from fastcount._native import strings
from fastcount.corpus.store import TokenStore
from fastcount.runtime import arrays, files
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.parallel import iter_chunk_ranges
from fastcount.runtime.resources import Resources

CHUNK_TOKENS = 1 << 16


def save_text(store: TokenStore, path: files.PathLike, resources: Resources) -> None:
    """Write the tokens of `store`, without its gaps, so that `line.split()` reads them back."""
    target = files.validate_output_path(path, store.inputs)
    codebook = store.get_codebook(resources)
    words = [str(word) for word in codebook.vocabulary or codebook.get_all_ids().tolist()]
    for word in words:
        if word.split() != [word]:
            raise InvalidValueError(
                f"the token {word!r} is empty or contains white space, so it cannot be written to "
                f"{target.name} as one token; write a .fc file instead"
            )
    # Each word has two spellings: one that starts a line, and one with a leading space.
    newline = len(words)
    spellings = arrays.pack_strings([*words, "\n", *(f" {word}" for word in words)])
    spelling_offsets, spelling_bytes = arrays.get_string_buffers(spellings)
    sequence = store.open_sequence(resources)
    document_ends = store.find_document_offsets(resources)[1:]

    with files.write_atomically(target) as temporary, files.open_temporary(temporary) as file:
        file.write(b"\n" * int(np.searchsorted(document_ends, 0, "right")))
        previous = newline
        for start, stop in iter_chunk_ranges(0, len(store), CHUNK_TOKENS):
            codes = sequence.read(start, stop).astype(np.int32)
            first, last = np.searchsorted(document_ends, [start, stop], "right")
            kept_indices = np.flatnonzero(codes < sequence.code_count)
            line_ends = np.searchsorted(kept_indices, document_ends[first:last] - start)
            items = np.insert(codes[kept_indices], line_ends, newline)
            items = np.insert(items, 0, previous)
            previous = int(items[-1])
            needs_space = (items[:-1] != newline) & (items[1:] != newline)
            indices = items[1:] + needs_space * np.int32(newline + 1)
            file.write(strings.take_lists(spelling_offsets, spelling_bytes, indices)[1])
