"""The public table of pair counts."""

import pyarrow as pa
lazy from scipy.sparse import csr_array

from fastcount.corpus.codebook import WordsOption
from fastcount.measures import RankingMeasure
from fastcount.runtime.arrays import CountArray
from fastcount.runtime.files import PathLike
from fastcount.table.count_table import CountTable
from fastcount.table.source import MeasuresOption
lazy from fastcount.table import glove
lazy from fastcount.table.estimators import Estimator
lazy from fastcount.table.lookup import MissingOption, lookup_entries
lazy from fastcount.table.ranking import ExcludeOption, rank_entries
lazy from fastcount.table.sparse_matrix import build_sparse_matrix
lazy from fastcount.table.summary import Summary, summarize_table


class Pairs(CountTable):
    """An immutable table of the counts of pairs (w1, w2), sorted by ID.

    `fc.count`, `fc.count_window_pairs`, `fc.count_document_pairs` and `fc.load` create it.
    `pairs[w1, w2]` is a count, `len(pairs)` is the number of distinct pairs, and `a + b` is the
    table of both corpora.

    Examples
    --------
    >>> import fastcount as fc
    >>> pairs = fc.count(fc.Corpus.from_documents(["a b a b c"]))
    >>> pairs["a", "b"], len(pairs), (pairs + pairs).total
    (2, 3, 8)
    """

    @property
    def w1_totals(self) -> CountArray:
        """The row totals of the unfiltered table, indexed by ID."""
        return self._source.metadata.codebook.index_by_id(self._source.get_marginals().w1)

    @property
    def w2_totals(self) -> CountArray:
        """The column totals of the unfiltered table, indexed by ID."""
        return self._source.metadata.codebook.index_by_id(self._source.get_marginals().w2)

    def to_scipy(
        self, measure: RankingMeasure = "count", smoothing: float = 1, shift: float = 1
    ) -> csr_array:
        """Return the pairs that occurred as a square sparse matrix, indexed by ID.

        Parameters
        ----------
        measure : str
            "count", or the name of an association measure.
        smoothing : float
            For "pmi" and "ppmi", the exponent of the w2 totals. word2vec uses 0.75.
        shift : float
            For "pmi" and "ppmi", log2 of this is subtracted from PMI.

        Returns
        -------
        scipy.sparse.csr_array
            Rows are w1 and columns are w2. For "ppmi", only positive values are stored.

        Raises
        ------
        ValueError
            If `smoothing` or `shift` does not apply to `measure`, or sparse IDs exceed 2^26.

        Examples
        --------
        >>> import fastcount as fc
        >>> fc.count(fc.Corpus([0, 1, 0, 1])).to_scipy().toarray().tolist()
        [[0, 2], [1, 0]]
        """
        return build_sparse_matrix(self._source, measure, smoothing, shift)

    def top(
        self,
        n: int | None = 20,
        by: RankingMeasure = "apmi",
        *,
        w1: WordsOption | None = None,
        min_count: float | None = None,
        exclude: ExcludeOption = (),
        repelled: bool = False,
        measures: MeasuresOption = (),
        decode: bool = True,
    ) -> pa.Table:
        """Rank the pairs that occur more often than expected.

        Ties go to the lower IDs. A symmetric table lists each pair once, in either order.

        Parameters
        ----------
        n : int or None
            The maximum number of rows. None sets no limit.
        by : str
            "count", or the association measure to rank by.
        w1 : word, ID or iterable of them, optional
            Rank only pairs with one of these first words.
        min_count : float, optional
            Rank only pairs with at least this count. With `repelled`, it applies to the expected
            count, and the default is 1.
        exclude : word, ID, iterable of them, or the `Path` of a stop list
            Omit pairs that contain one of these. Like the other filters, it changes no score.
        repelled : bool
            Rank the pairs that occur less often than expected instead, including unseen ones.
        measures : str or iterable of str
            Further measures to add as columns.
        decode : bool
            Return words as strings. If false, return int32 IDs.

        Returns
        -------
        pyarrow.Table
            `w1`, `w2`, `count`, the `by` measure and `measures`, strongest first.

        Raises
        ------
        ValueError
            If a measure is undefined for this table, or its filter removed the requested pairs.
        KeyError
            If a word in `w1` is not in the vocabulary.

        Examples
        --------
        >>> import fastcount as fc
        >>> pairs = fc.count(fc.Corpus.from_documents(["new york is in new york"]))
        >>> pairs.top(1, by="count").to_pylist()
        [{'w1': 'new', 'w2': 'york', 'count': 2}]
        """
        return rank_entries(
            self._source,
            n,
            by,
            w1=w1,
            min_count=min_count,
            exclude=exclude,
            repelled=repelled,
            measures=measures,
            decode=decode,
        )

    def lookup(
        self,
        w1: WordsOption,
        w2: WordsOption,
        measures: MeasuresOption = (),
        decode: bool = True,
        *,
        missing: MissingOption = "raise",
    ) -> pa.Table:
        """Return the counts and scores of the given pairs, whether or not they occurred.

        Parameters
        ----------
        w1, w2 : word, ID or iterable of them
            The first and the second word of each pair, equally many.
        measures : str or iterable of str
            Association measures to add as columns.
        decode : bool
            Return words as strings. If false, return int32 IDs.
        missing : {"raise", "null"}
            Whether a word that is not in the vocabulary is an error or gives nulls.

        Returns
        -------
        pyarrow.Table
            `w1`, `w2`, `count` and `measures`, in the given order. The values of a pair that the
            table's filter may have removed are null.

        Raises
        ------
        KeyError
            If a word is not in the vocabulary and `missing` is "raise".
        ValueError
            If `w1` and `w2` differ in length, or a measure is undefined for this table.

        Examples
        --------
        >>> import fastcount as fc
        >>> pairs = fc.count(fc.Corpus.from_documents(["a b a b"]))
        >>> pairs.lookup(["a", "a", "a"], ["b", "a", "z"], missing="null")["count"].to_pylist()
        [2, 0, None]
        """
        return lookup_entries(self._source, [w1, w2], measures, decode, missing)

    def summary(self, estimator: Estimator = "plugin") -> Summary:
        """Compute the entropies and the mutual information of the whole table.

        Parameters
        ----------
        estimator : {"plugin", "miller-madow", "grassberger"}
            The entropy estimator. Weighted counts allow only "plugin".

        Returns
        -------
        Summary
            The table's size and its information, in bits.

        Raises
        ------
        ValueError
            If the table is filtered, or counts boolean windows or documents.

        Examples
        --------
        >>> import fastcount as fc
        >>> fc.count(fc.Corpus([0, 1, 0, 1, 0])).summary().mi
        1.0
        """
        return summarize_table(self._source, estimator)

    def save_glove(self, cooccurrence_path: PathLike, vocab_path: PathLike) -> None:
        """Write the two files that GloVe's `cooccur` and `vocab_count` programs produce.

        Parameters
        ----------
        cooccurrence_path : str or path
            The binary file of co-occurrence records.
        vocab_path : str or path
            The text file of words and frequencies.

        Raises
        ------
        ValueError
            If there is no vocabulary, GloVe cannot read one of its words, or a path is an input.
        OSError
            If a file cannot be written.

        Examples
        --------
        >>> import fastcount as fc
        >>> pairs = fc.count(fc.Corpus.from_documents(["a b a"]), window=2, weights="harmonic")
        >>> pairs.save_glove("cooccurrence.bin", "vocab.txt")
        """
        glove.save_glove(self._source, cooccurrence_path, vocab_path)
