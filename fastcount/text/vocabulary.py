"""The words that IDs stand for."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import overload

import numpy as np
import pyarrow as pa

from fastcount._native import ranking, strings
from fastcount._native.interner import Interner
from fastcount.runtime import arrays, files
from fastcount.runtime.arrays import ByteArray, Int32Array, Int64Array, IntegerArray
from fastcount.runtime.errors import InvalidTypeError, InvalidValueError
from fastcount.runtime.parallel import parallel_map
lazy from fastcount.text.word_files import read_vocabulary_file, sort_words_by_id

type VocabularyOption = Iterable[str] | Mapping[str, int] | files.PathLike | None

PREVIEW_WORD_COUNT = 8
MAX_SORT_TASKS = 8  # each task reads every key
MIN_WORDS_PER_SORT_TASK = 1 << 14
SORT_SAMPLE_STRIDE = 257


class Vocabulary(Sequence[str]):
    """An immutable sequence of distinct words, in which a word's index is its ID.

    Corpora, tables and models return one from their `vocabulary` attribute. `in` and `index`
    compare exact spellings, in constant time.

    Parameters
    ----------
    array : pyarrow.Array
        Distinct strings. They are not validated.

    Examples
    --------
    >>> import fastcount as fc
    >>> vocabulary = fc.Corpus.from_documents(["to be or not to be"]).vocabulary
    >>> vocabulary[:2], "not" in vocabulary
    (['be', 'to'], True)
    """

    def __init__(self, array: pa.Array) -> None:
        self._array = array

    def to_arrow(self) -> pa.Array:
        """Return the words as an Arrow array, without a copy.

        Returns
        -------
        pyarrow.Array
            The words in ID order.

        Examples
        --------
        >>> import fastcount as fc
        >>> fc.Corpus.from_documents(["b a b"]).vocabulary.to_arrow().to_pylist()
        ['b', 'a']
        """
        return self._array

    def index(self, word: str, start: int = 0, stop: int | None = None) -> int:
        """Return the ID of a word.

        Parameters
        ----------
        word : str
            The exact spelling.
        start, stop : int, optional
            The range of IDs to search, as for a list.

        Returns
        -------
        int
            The ID.

        Raises
        ------
        ValueError
            If the word is not in that range of the vocabulary.

        Examples
        --------
        >>> import fastcount as fc
        >>> fc.Corpus.from_documents(["b a b"]).vocabulary.index("a")
        1
        """
        word_id = int(find_words(self, to_string_array([word]))[0])
        if word_id not in range(len(self))[start:stop]:
            raise InvalidValueError(f"{word!r} is not in the vocabulary")
        return word_id

    @cached_property
    def _buffers(self) -> tuple[Int64Array, ByteArray]:
        return arrays.get_string_buffers(self._array)

    @cached_property
    def _interner(self) -> Interner:
        interner = Interner(len(self))
        interner.intern(*self._buffers)
        return interner

    def __len__(self) -> int:
        return len(self._array)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return list(select_words(self, np.arange(*index.indices(len(self)))))
        return self._array[range(len(self))[index]].as_py()

    def __iter__(self) -> Iterator[str]:
        return iter(self._array.to_pylist())

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and bool(find_words(self, to_string_array([word]))[0] >= 0)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Vocabulary):
            return self._array.equals(other._array)
        return isinstance(other, list | tuple) and list(self) == list(other)

    def __reduce__(self) -> tuple[type[Vocabulary], tuple[pa.Array]]:
        return Vocabulary, (self._array,)

    def __repr__(self) -> str:
        preview = ", ".join(map(repr, self[:PREVIEW_WORD_COUNT]))
        ellipsis = ", ..." if len(self) > PREVIEW_WORD_COUNT else ""
        return f"<Vocabulary of {len(self):,} words: {preview}{ellipsis}>"


def create_vocabulary(words: VocabularyOption) -> Vocabulary | None:
    """Convert a `vocabulary=` argument: words in ID order, a word-to-ID mapping, or a path."""
    if words is None or isinstance(words, Vocabulary):
        return words
    if isinstance(words, str | os.PathLike):
        words = read_vocabulary_file(words)
    elif isinstance(words, Mapping):
        words = sort_words_by_id(words)
    is_data_frame = hasattr(words, "columns")
    if is_data_frame or isinstance(words, set | frozenset) or not isinstance(words, Iterable):
        raise InvalidTypeError(
            "vocabulary must be words in ID order, a word-to-ID mapping, or a path, "
            f"not {type(words).__name__}"
        )
    return validate_distinct_words(Vocabulary(to_string_array(words)))


def load_vocabulary(offsets: Int64Array, data: ByteArray) -> Vocabulary:
    """Validate the buffers of a saved vocabulary, and wrap them without a copy of `data`."""
    spans_data = len(offsets) and offsets[0] == 0 and offsets[-1] == len(data)
    if not spans_data or (np.diff(offsets) < 0).any():
        raise InvalidValueError(f"'word_offsets' must increase from 0 to {len(data)}")
    array = arrays.build_string_array(offsets, data)
    try:
        array.validate(full=True)
    except pa.ArrowInvalid as error:
        raise InvalidValueError("'word_bytes' is not valid UTF-8") from error
    return Vocabulary(array)


def validate_distinct_words(vocabulary: Vocabulary) -> Vocabulary:
    """Return `vocabulary` if no word is repeated."""
    if vocabulary._interner.size == len(vocabulary):
        return vocabulary
    first_ids = find_words(vocabulary, vocabulary.to_arrow())
    repeated_id = int(np.flatnonzero(first_ids != np.arange(len(vocabulary)))[0])
    raise InvalidValueError(
        f"the vocabulary has {vocabulary[repeated_id]!r} twice, as IDs {first_ids[repeated_id]} "
        f"and {repeated_id}; give each ID its own word"
    )


def get_word_buffers(vocabulary: Vocabulary) -> tuple[Int64Array, ByteArray]:
    """Return the offsets and the UTF-8 bytes of the words."""
    return vocabulary._buffers


def find_words(vocabulary: Vocabulary, words: pa.Array) -> Int32Array:
    """Return the ID of each exact spelling in an Arrow string array, or -1."""
    return vocabulary._interner.find(*arrays.get_string_buffers(words))


def select_words(vocabulary: Vocabulary, ids: IntegerArray) -> Vocabulary:
    """Return a vocabulary of the words with these distinct IDs, in that order."""
    offsets, data = strings.take_lists(*vocabulary._buffers, ids.astype(np.int32))
    return Vocabulary(arrays.build_string_array(offsets, data))


def to_string_array(words: Iterable[str] | pa.Array | pa.ChunkedArray) -> pa.Array:
    """Convert strings to a contiguous Arrow `string` or `large_string` array without nulls."""
    if not isinstance(words, pa.Array | pa.ChunkedArray):
        return arrays.pack_strings(words.tolist() if isinstance(words, np.ndarray) else words)
    if words.null_count:
        raise InvalidValueError("a word is null; drop the nulls first")
    if words.type not in (pa.string(), pa.large_string()):
        words = words.cast(pa.large_string())
    return words.combine_chunks() if isinstance(words, pa.ChunkedArray) else words


def intern_words(*word_arrays: pa.Array) -> tuple[Vocabulary, list[Int32Array]]:
    """Return the distinct strings of some arrays in order of appearance, and each array's IDs."""
    interner = Interner(max(map(len, word_arrays), default=0))
    ids = [interner.intern(*arrays.get_string_buffers(words)) for words in word_arrays]
    return Vocabulary(arrays.build_string_array(*interner.get_buffers())), ids


def sort_by_frequency(
    offsets: Int64Array,
    data: ByteArray,
    frequencies: Int64Array,
    threads: int = 1,
    drop_unused: bool = False,
) -> tuple[Vocabulary, Int32Array]:
    """Sort distinct strings by decreasing frequency, then by their bytes; return each one's ID.

    With `drop_unused`, strings of frequency 0 are omitted, and their ID is the vocabulary's size.
    """
    keys = ranking.build_sort_keys(offsets, data, frequencies)
    max_key = ranking.MIN_UNUSED_KEY - 1 if drop_unused else np.iinfo(np.uint64).max
    task_count = max(1, min(threads, MAX_SORT_TASKS, len(keys) // MIN_WORDS_PER_SORT_TASK))
    sample = [key for key in np.sort(keys[::SORT_SAMPLE_STRIDE]).tolist() if key <= max_key] or [0]
    splitters = sorted({sample[len(sample) * task // task_count] for task in range(1, task_count)})
    min_keys = [0, *(key + 1 for key in splitters if key < max_key)]

    def sort_range(key_range: tuple[int, int]) -> tuple[Int32Array, Int64Array, ByteArray]:
        order = ranking.sort_words(offsets, data, keys, *key_range)
        return order, *strings.take_lists(offsets, data, order)

    key_ranges = zip(min_keys, [*splitters, max_key], strict=False)
    parts = parallel_map(sort_range, key_ranges, threads)
    first_ids = arrays.compute_offsets([len(order) for order, _, _ in parts])
    first_bytes = arrays.compute_offsets([len(part_data) for _, _, part_data in parts])
    ids = np.full(len(keys), first_ids[-1], np.int32)
    sorted_offsets = np.zeros(first_ids[-1] + 1, np.int32 if first_bytes[-1] < 2**31 else np.int64)
    sorted_data = np.empty(first_bytes[-1], np.uint8)

    def copy_part(index: int) -> None:
        order, part_offsets, part_data = parts[index]
        ranking.assign_ranks(order, first_ids[index], ids)
        part_offsets += first_bytes[index]
        sorted_offsets[first_ids[index] + 1 : first_ids[index + 1] + 1] = part_offsets[1:]
        sorted_data[first_bytes[index] : first_bytes[index + 1]] = part_data

    parallel_map(copy_part, range(len(parts)), threads)
    return Vocabulary(arrays.build_string_array(sorted_offsets, sorted_data)), ids
