"""Co-occurrence in boolean windows and in documents."""

from fastcount.corpus.codebook import WordsOption
from fastcount.corpus.corpus import Corpus
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.table.pairs import Pairs
from fastcount.table.window_source import WindowSource, validate_window_size


def count_window_pairs(
    corpus: Corpus,
    window_size: int,
    words: WordsOption | None = None,
    min_count: float | None = None,
    *,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> Pairs:
    """Count the sliding windows that contain each pair of different words.

    A document of length L has max(1, L - window_size + 1) windows. A window counts once for a
    pair, however often it contains either word.

    Parameters
    ----------
    corpus
        The corpus to count.
    window_size
        The number of positions in a window, at least 2.
    words
        Keep only the pairs of these words or IDs. Scores do not change.
    min_count
        Keep only the pairs that are in this many windows. Scores do not change.
    threads, memory, progress
        As in `count`.

    Returns
    -------
    Pairs
        A symmetric table without a diagonal. `total` is the number of windows, and `w1_totals`
        and `w2_totals` are the windows that contain each word.

    Raises
    ------
    ValueError
        If `window_size` is below 2.
    KeyError
        If one of `words` is not in the vocabulary.
    MemoryError
        Before counting, if the table would exceed both `memory` and 1 GB.

    Examples
    --------
    >>> import fastcount as fc
    >>> pairs = fc.count_window_pairs(fc.Corpus.from_documents(["a a b c"]), 3)
    >>> pairs["a", "b"], pairs["a", "c"], pairs.total
    (2, 1, 2)
    """
    resources = Resources.from_arguments(threads, memory, progress)
    window_size = validate_window_size(window_size)
    return Pairs(WindowSource(corpus, window_size, resources, words, min_count))


def count_document_pairs(
    corpus: Corpus,
    words: WordsOption | None = None,
    min_count: float | None = None,
    *,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> Pairs:
    """Count the documents that contain each pair of different words.

    A document costs the square of its number of distinct words, or of those among `words`.

    Parameters
    ----------
    corpus
        The corpus to count.
    words
        Keep only the pairs of these words or IDs. Scores do not change.
    min_count
        Keep only the pairs that are in this many documents. Scores do not change.
    threads, memory, progress
        As in `count`.

    Returns
    -------
    Pairs
        A symmetric table without a diagonal. `total` is the number of documents, including empty
        ones, and `w1_totals` and `w2_totals` are the documents that contain each word.

    Raises
    ------
    KeyError
        If one of `words` is not in the vocabulary.
    MemoryError
        Before counting, if the table would exceed both `memory` and 1 GB.

    Examples
    --------
    >>> import fastcount as fc
    >>> pairs = fc.count_document_pairs(fc.Corpus.from_documents(["a b a b", "b c a", ""]))
    >>> pairs["a", "b"], pairs["a", "c"], pairs.total
    (2, 1, 3)
    """
    resources = Resources.from_arguments(threads, memory, progress)
    return Pairs(WindowSource(corpus, None, resources, words, min_count))
