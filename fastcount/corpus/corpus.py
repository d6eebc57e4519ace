"""The public `Corpus` class."""

import functools
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from fastcount.corpus import token_ids
from fastcount.corpus.store import TokenStore
from fastcount.corpus.token_ids import validate_eos
from fastcount.runtime import arrays, files
from fastcount.runtime.arrays import Int64Array, IntegerArray
from fastcount.runtime.errors import InvalidTypeError
from fastcount.runtime.mapping import validate_mapped_files
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.text.subwords import detect_subword_scheme, format_subword
from fastcount.text.tokenizer_config import TokenizerOption
from fastcount.text.vocabulary import Vocabulary, VocabularyOption, create_vocabulary
lazy from fastcount.corpus import corpus_file
lazy from fastcount.corpus.documents import encode_documents, flatten_id_documents
lazy from fastcount.corpus.phrases import PhrasesOption, merge_phrases
lazy from fastcount.corpus.token_lists import DocumentView, concatenate_ids, list_first_tokens
lazy from fastcount.corpus.transforms import (
    PruneMode,
    ReplacementOption,
    choose_split_position,
    prune_words,
    replace_words,
)
lazy from fastcount.formats.html import render_text_preview
lazy from fastcount.formats.writers import ArrowStream
lazy from fastcount.text.word_arguments import WordsOption

MAX_EAGERLY_VALIDATED_TOKENS = 1 << 26  # the first job validates a longer memory map


class Corpus:
    """A sequence of token IDs, divided into documents. Nothing is counted across documents.

    Parameters
    ----------
    ids : array_like
        IDs from 0 to 2^31-1. A contiguous integer array or memory map is used in place, and must
        not change afterwards. Each row of a two-dimensional array, each list in a list, and each
        value of an Arrow list array is a document.
    offsets : array_like, optional
        The document boundaries of one-dimensional `ids`: `[0, first end, ..., len(ids)]`.
    vocabulary : sequence of str, mapping or path, optional
        The word of each ID: words in ID order, a word-to-ID mapping, a file with one word per
        line, or a `tokenizer.json`.
    eos : int, optional
        An ID that ends a document and is never counted.

    Raises
    ------
    TypeError
        If `ids` or `offsets` are not integers.
    ValueError
        If an ID is out of range, or `offsets` do not increase from 0 to `len(ids)`.

    Examples
    --------
    >>> import fastcount as fc
    >>> fc.Corpus([[0, 1, 0], [2, 1]], vocabulary=["a", "b", "c"])
    <Corpus of 5 tokens, 3 words>
    """

    def __init__(
        self,
        ids: ArrayLike | Iterable[Iterable[int]],
        offsets: ArrayLike | None = None,
        vocabulary: VocabularyOption = None,
        eos: int | None = None,
    ) -> None:
        flat_ids, document_offsets = _flatten_documents(ids, offsets)
        file_name = ids.filename if isinstance(ids, np.memmap) else None
        inputs = (Path(file_name),) if file_name else ()
        self._store = TokenStore(
            [flat_ids],
            document_offsets,
            validate_eos(eos),
            create_vocabulary(vocabulary),
            inputs=inputs,
        )
        if not inputs or len(flat_ids) <= MAX_EAGERLY_VALIDATED_TOKENS:
            self._store.validate_ids(Resources.from_arguments())

    @classmethod
    def from_documents(
        cls,
        texts: Iterable[object] | ArrowStream,
        /,
        tokenizer: TokenizerOption | None = None,
        lowercase: bool | None = None,
        *,
        column: str | None = None,
        documents: Literal["document", "line", "paragraph", "sentence"] | None = None,
        threads: int | None = None,
        memory: MemoryOption = None,
        progress: ProgressOption = False,
    ) -> Self:
        """Create a corpus from texts, token lists or a table in memory.

        Parameters
        ----------
        texts : iterable or table
            The documents. A string is tokenized, a list of strings is kept as it is, and a missing
            value is an empty document. A data frame, a dataset or a list of records has one
            document per row.
        tokenizer : {"words", "whitespace"}, path or callable, default "words"
            A built-in tokenizer, a `tokenizer.json`, or a function from text to tokens.
        lowercase : bool, default True
            Whether the "words" tokenizer converts to lower case.
        column : str, optional
            The column of a table. By default it is chosen as `fc.read` chooses it.
        documents : {"document", "line", "paragraph", "sentence"}, default "document"
            The unit into which each text is divided.
        threads, memory, progress
            The resources of the job, as in `fc.count`.

        Returns
        -------
        Corpus
            The documents, with words numbered by decreasing frequency.

        Raises
        ------
        TypeError
            If `texts` is a single string, or a document has an unsupported type.
        ValueError
            If the column is ambiguous, or an option does not apply to the input.

        Examples
        --------
        >>> import fastcount as fc
        >>> corpus = fc.Corpus.from_documents(["The cat sat.", ["New York", "slept"]])
        >>> list(corpus.iter_documents())
        [['the', 'cat', 'sat'], ['New York', 'slept']]
        """
        corpus = cls.__new__(cls)
        corpus._store = encode_documents(
            texts,
            tokenizer=tokenizer,
            lowercase=lowercase,
            column=column,
            unit=documents,
            resources=Resources.from_arguments(threads, memory, progress),
        )
        return corpus

    def __len__(self) -> int:
        return len(self._store)

    def __repr__(self) -> str:
        words = "no vocabulary" if self.vocabulary is None else f"{len(self.vocabulary):,} words"
        return f"<Corpus of {len(self):,} tokens, {words}>"

    def _repr_html_(self) -> str:
        store, resources = get_store(self), Resources.from_arguments()
        scheme = detect_subword_scheme(store.vocabulary, store.tokenizer)
        decode_token = scheme and functools.partial(format_subword, scheme=scheme)
        documents = list_first_tokens(store, resources)
        return render_text_preview(repr(self).strip("<>"), documents, decode_token)

    @property
    def vocabulary(self) -> Vocabulary | None:
        """The words by ID, or None if the corpus has only IDs."""
        return self._store.vocabulary

    @property
    def eos(self) -> int | None:
        """The end-of-document ID. It is None after `prune` or `map`, which renumber the IDs."""
        return None if self._store.is_remapped else self._store.eos

    @property
    def offsets(self) -> Int64Array:
        """Every document boundary, including those after an `eos`."""
        offsets = get_store(self).find_document_offsets(Resources.from_arguments())
        return arrays.make_read_only(offsets)

    @property
    def frequencies(self) -> Int64Array:
        """The number of occurrences of each ID, indexed by ID. It is 0 for `eos`."""
        store, resources = get_store(self), Resources.from_arguments()
        return store.get_codebook(resources).index_by_id(store.get_frequencies(resources))

    @property
    def tokenizer(self) -> str | None:
        """The tokenizer's name, or None if the corpus did not come from text."""
        return None if self._store.tokenizer is None else str(self._store.tokenizer)

    @property
    def skipped_files(self) -> list[Path]:
        """The files that `fc.read` found beside the data and did not read."""
        return list(self._store.skipped_files)

    def describe(self) -> str:
        """Summarize the corpus in one line.

        Returns
        -------
        str
            The numbers of tokens, types and documents, and the tokenizer.

        Examples
        --------
        >>> import fastcount as fc
        >>> fc.Corpus.from_documents(["a b a", "c"]).describe()
        '4 tokens, 3 types, 2 documents (tokenizer: words)'
        """
        return describe_store(get_store(self), Resources.from_arguments())

    def to_numpy(self) -> IntegerArray:
        """Return the IDs as one read-only array.

        Returns
        -------
        numpy.ndarray
            A view if the corpus is one unmodified array, and otherwise a copy. After `prune` or
            `map`, gaps and `eos` tokens are -1.

        Raises
        ------
        ValueError
            If an ID is out of range, or a saved corpus fails its checksum.

        Examples
        --------
        >>> import fastcount as fc
        >>> fc.Corpus.from_documents(["b a b"]).to_numpy().tolist()
        [0, 1, 0]
        """
        return arrays.make_read_only(concatenate_ids(get_store(self), Resources.from_arguments()))

    def iter_documents(self) -> DocumentView:
        """Return the documents as lists of tokens, without gaps and `eos` tokens.

        Returns
        -------
        iterable of list
            Lists of words, or of IDs if there is no vocabulary. The object has a length and can
            be iterated repeatedly, as word2vec and topic-model trainers require.

        Examples
        --------
        >>> import fastcount as fc
        >>> documents = fc.Corpus.from_documents(["Red fox", "Hen"]).iter_documents()
        >>> len(documents), list(documents)
        (2, [['red', 'fox'], ['hen']])
        """
        return DocumentView(get_store(self), Resources.from_arguments())

    def save(self, path: files.PathLike) -> None:
        """Write the corpus to one file, which `fc.read` maps without loading.

        Parameters
        ----------
        path : str or path
            The file, conventionally with the extension `.fc`.

        Raises
        ------
        ValueError
            If `path` is an input of the corpus.
        OSError
            If the file cannot be written.

        Examples
        --------
        >>> import fastcount as fc
        >>> fc.Corpus.from_documents(["a b a"]).save("corpus.fc")
        >>> fc.read("corpus.fc")
        <Corpus of 3 tokens, 2 words>
        """
        corpus_file.save_corpus(get_store(self), path, Resources.from_arguments())

    def split(self, fraction: float = 0.9) -> tuple[Corpus, Corpus]:
        """Divide the corpus in two, without copying the tokens.

        Parameters
        ----------
        fraction : float
            The share of the tokens in the first part. The cut moves to a document boundary if one
            is near: within five tokens, or within a tenth of the corpus if neither part's size
            changes by more than a factor of two.

        Returns
        -------
        tuple of Corpus
            The two parts, which share the vocabulary.

        Raises
        ------
        ValueError
            If `fraction` is not between 0 and 1, or the corpus has fewer than two tokens.

        Examples
        --------
        >>> import fastcount as fc
        >>> train, test = fc.Corpus(range(100), offsets=[0, 88, 100]).split(0.9)
        >>> len(train), len(test)
        (88, 12)
        """
        position = choose_split_position(get_store(self), fraction, Resources.from_arguments())
        return split_at(self, position)

    def prune(
        self,
        min_count: int = 1,
        max_size: int | None = None,
        stopwords: WordsOption | files.PathLike = (),
        mode: PruneMode = "gap",
        *,
        threads: int | None = None,
        memory: MemoryOption = None,
        progress: ProgressOption = False,
    ) -> Corpus:
        """Remove rare words and stop words.

        Parameters
        ----------
        min_count : int
            Remove the words that occur fewer times.
        max_size : int, optional
            Keep at most this many words, the most frequent ones.
        stopwords : collection of words or IDs, or path
            The words to remove. A string is the path of a stop list.
        mode : {"gap", "delete", "unknown"}
            Leave a gap that preserves distances, delete the token, or replace it by `<unk>`.
        threads, memory, progress
            The resources of the job, as in `fc.count`.

        Returns
        -------
        Corpus
            The remaining words, renumbered in their order. If the corpus had no vocabulary, each
            new word is an old ID as a string.

        Raises
        ------
        ValueError
            If `mode` is unknown, a limit is negative, or the stop list cannot be parsed.

        Examples
        --------
        >>> import fastcount as fc
        >>> corpus = fc.Corpus.from_documents(["the cat saw the cat"])
        >>> list(corpus.prune(2, stopwords=["the"], mode="unknown").iter_documents())
        [['<unk>', 'cat', '<unk>', '<unk>', 'cat']]
        """
        resources = Resources.from_arguments(threads, memory, progress)
        store = prune_words(get_store(self), min_count, max_size, stopwords, mode, resources)
        return create_corpus(store)

    def map(self, replacement: ReplacementOption) -> Corpus:
        """Replace words, for example by lemmas or classes, without copying the tokens.

        Parameters
        ----------
        replacement : mapping, callable or pathlib.Path
            The new word or ID of each old one, or the path of a map file. None leaves a gap.
            Words that a mapping does not name are kept.

        Returns
        -------
        Corpus
            The same tokens with the new words.

        Raises
        ------
        TypeError
            If a replacement is not a string, an integer or None.
        ValueError
            If two entries give one word different replacements.

        Examples
        --------
        >>> import fastcount as fc
        >>> corpus = fc.Corpus.from_documents(["he went", "they go"])
        >>> list(corpus.map({"went": "go"}).iter_documents())
        [['he', 'go'], ['they', 'go']]
        """
        store = replace_words(get_store(self), replacement, Resources.from_arguments())
        return create_corpus(store)

    def merge_phrases(
        self,
        phrases: PhrasesOption,
        delimiter: str = "_",
        *,
        threads: int | None = None,
        memory: MemoryOption = None,
        progress: ProgressOption = False,
    ) -> Corpus:
        """Replace each occurrence of a phrase by one token.

        One pass from left to right takes the longest phrase at each position.

        Parameters
        ----------
        phrases : table or iterable of sequences of words
            A result of `fc.find_phrases`, an n-gram result, or the words of each phrase.
        delimiter : str
            The text between the words of a merged token.
        threads, memory, progress
            The resources of the job, as in `fc.count`.

        Returns
        -------
        Corpus
            A new corpus, with words numbered by decreasing frequency.

        Raises
        ------
        TypeError
            If `phrases` is not a table or a collection of word sequences.

        Examples
        --------
        >>> import fastcount as fc
        >>> corpus = fc.Corpus.from_documents(["in New York today"])
        >>> list(corpus.merge_phrases([("new", "york")]).iter_documents())
        [['in', 'new_york', 'today']]
        """
        resources = Resources.from_arguments(threads, memory, progress)
        return create_corpus(merge_phrases(get_store(self), phrases, delimiter, resources))


def _flatten_documents(
    ids: ArrayLike | Iterable[Iterable[int]], offsets: ArrayLike | None
) -> tuple[IntegerArray, Int64Array]:
    """Return the one-dimensional IDs and the validated offsets for the arguments of `Corpus`."""
    is_numeric_array = isinstance(ids, np.ndarray) and ids.dtype != object
    documents = None if is_numeric_array else flatten_id_documents(ids)
    if documents is not None:
        array, default_offsets = documents
    else:
        array = token_ids.to_id_array(ids)  # type: ignore[arg-type]
        row_count, row_length = array.shape if array.ndim == 2 else (1, len(array))
        default_offsets = np.arange(row_count + 1) * row_length
    offsets = default_offsets if offsets is None else offsets
    return array.reshape(-1), token_ids.validate_offsets(offsets, array.size)


def validate_corpus(value: object) -> Corpus:
    if not isinstance(value, Corpus):
        raise InvalidTypeError(
            f"expected a Corpus, not {type(value).__name__}; create one with fc.read(path), "
            "fc.Corpus(ids) or fc.Corpus.from_documents(texts)"
        )
    return value


def get_store(corpus: Corpus) -> TokenStore:
    """Return the storage of a corpus. Any other argument is an `InvalidTypeError`."""
    store = validate_corpus(corpus)._store
    # Jobs read the offsets before `verify_integrity`, and would crash on a truncated file.
    if store.inputs and not store.offsets.flags.writeable:
        validate_mapped_files([store.offsets])
    return store


def create_corpus(store: TokenStore) -> Corpus:
    corpus = Corpus.__new__(Corpus)
    corpus._store = store
    return corpus


def split_at(corpus: Corpus, position: int) -> tuple[Corpus, Corpus]:
    store = get_store(corpus)
    return create_corpus(store.slice(0, position)), create_corpus(store.slice(position, len(store)))


def describe_store(store: TokenStore, resources: Resources) -> str:
    """Return one line with the token, type and document counts."""
    counts = {
        "token": len(store),
        "type": int(np.count_nonzero(store.get_frequencies(resources))),
        "document": store.count_documents(resources),
    }
    text = ", ".join(
        f"{count:,} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items()
    )
    return text + (f" (tokenizer: {store.tokenizer})" if store.tokenizer else " (token IDs)")


def example() -> Corpus:
    """Load a sample corpus: Python's language reference, from the standard library.

    Returns
    -------
    Corpus
        One document for each topic of the reference.

    Examples
    --------
    >>> import fastcount as fc
    >>> fc.count(fc.example())["of", "the"] > 100
    True
    """
    from pydoc_data.topics import topics

    return Corpus.from_documents(topics[name] for name in sorted(topics))
