"""The public class of a trained model."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa

from fastcount.analysis.model_text import ModelText, get_unknown_code
from fastcount.corpus.corpus import Corpus, get_store, validate_corpus
from fastcount.lm import model_file
from fastcount.lm.objective import Objective
from fastcount.lm.parameters import ModelParameters
from fastcount.runtime import arrays, files
from fastcount.runtime.arrays import FloatArray
from fastcount.runtime.errors import InvalidTypeError, InvalidValueError
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.table.results import build_result, build_word_column
from fastcount.text.vocabulary import Vocabulary

SCORING_BYTES_PER_TOKEN = 96


class Model:
    """A trained language model, from `lm.train` or `lm.load`.

    Words that are not in `vocabulary` are scored as its `<unk>`.

    Examples
    --------
    >>> import fastcount as fc
    >>> fc.lm.train(fc.Corpus.from_documents(["a b c d"] * 20), maxent=False)
    <Model: 5 words, 0 features, with caches>
    """

    def __init__(
        self,
        parameters: ModelParameters,
        training_inputs: tuple[Path, ...] = (),
        model_inputs: tuple[Path, ...] = (),
    ) -> None:
        self._parameters = parameters
        self._training_inputs, self._model_inputs = training_inputs, model_inputs

    def __repr__(self) -> str:
        caches = "no caches" if self._parameters.cache_weights is None else "with caches"
        return f"<Model: {len(self.vocabulary):,} words, {len(self.weights):,} features, {caches}>"

    @property
    def vocabulary(self) -> Vocabulary:
        """The words that the model predicts, including `<unk>`."""
        vocabulary = self._parameters.codebook.vocabulary
        assert vocabulary is not None
        return vocabulary

    @property
    def tokenizer(self) -> str | None:
        """The name of the training text's tokenizer, or None for token IDs."""
        tokenizer = self._parameters.codebook.tokenizer
        return None if tokenizer is None else str(tokenizer)

    @property
    def weights(self) -> FloatArray:
        """The weight of each maximum-entropy feature, read-only."""
        return arrays.make_read_only(self._parameters.weights)

    def _encode_corpus(self, corpus: Corpus, resources: Resources) -> ModelText:
        required_bytes = SCORING_BYTES_PER_TOKEN * len(validate_corpus(corpus))
        if required_bytes > resources.memory:
            job = f"scoring {len(corpus):,} tokens"
            resources.raise_memory_error(job, required_bytes, ", or score the corpus in parts")
        return ModelText.from_corpus(corpus, self._parameters.codebook, resources)

    def _build_result(
        self, columns: dict[str, arrays.Array | pa.Array], corpus: Corpus
    ) -> pa.Table:
        inputs = self._training_inputs + self._model_inputs + get_store(corpus).inputs
        return build_result(columns, self._parameters.codebook, inputs)

    def log_probabilities(
        self,
        corpus: Corpus,
        *,
        threads: int | None = None,
        memory: MemoryOption = None,
        progress: ProgressOption = False,
    ) -> FloatArray:
        """Compute the probability of each token, given the tokens before it in its document.

        Parameters
        ----------
        corpus : Corpus
            The text to score. Gaps and `eos` are not tokens.
        threads, memory, progress
            As for `fc.count`.

        Returns
        -------
        numpy.ndarray
            The log2 probabilities, in corpus order.

        Raises
        ------
        ValueError
            If the corpus was read with another tokenizer, or has only IDs and the model has words.
        MemoryError
            If the corpus does not fit in `memory`.

        Examples
        --------
        >>> import fastcount as fc
        >>> corpus = fc.Corpus.from_documents(["a b c d"] * 20)
        >>> fc.lm.train(corpus, maxent=False).log_probabilities(corpus).shape
        (80,)
        """
        resources = Resources.from_arguments(threads, memory, progress)
        text = self._encode_corpus(corpus, resources)
        return np.log2(self._parameters.compute_probabilities(text, resources))

    def cross_entropy(
        self,
        corpus: Corpus,
        *,
        threads: int | None = None,
        memory: MemoryOption = None,
        progress: ProgressOption = False,
    ) -> float:
        """Compute the mean negative log2 probability per token.

        Parameters
        ----------
        corpus : Corpus
            The text to score. Gaps and `eos` are not tokens.
        threads, memory, progress
            As for `fc.count`.

        Returns
        -------
        float
            Bits per token.

        Raises
        ------
        ValueError
            If the corpus has no tokens, or its tokens cannot be matched to the model's.
        MemoryError
            If the corpus does not fit in `memory`.

        Examples
        --------
        >>> import fastcount as fc
        >>> corpus = fc.Corpus.from_documents(["a b c d"] * 20)
        >>> round(fc.lm.train(corpus, maxent=False).cross_entropy(corpus), 1)
        1.3
        """
        scores = self.log_probabilities(corpus, threads=threads, memory=memory, progress=progress)
        return _compute_cross_entropy(scores)

    def perplexity(
        self,
        corpus: Corpus,
        *,
        threads: int | None = None,
        memory: MemoryOption = None,
        progress: ProgressOption = False,
    ) -> float:
        """Compute the perplexity, `2 ** cross_entropy(corpus)`.

        Parameters
        ----------
        corpus : Corpus
            The text to score. Gaps and `eos` are not tokens.
        threads, memory, progress
            As for `fc.count`.

        Returns
        -------
        float
            It is comparable only between models with the same vocabulary.

        Raises
        ------
        ValueError
            If the corpus has no tokens, or its tokens cannot be matched to the model's.
        MemoryError
            If the corpus does not fit in `memory`.

        Examples
        --------
        >>> import fastcount as fc
        >>> corpus = fc.Corpus.from_documents(["a b c d"] * 20)
        >>> round(fc.lm.train(corpus, maxent=False).perplexity(corpus), 1)
        2.5
        """
        return 2 ** self.cross_entropy(corpus, threads=threads, memory=memory, progress=progress)

    def distribution(self, history: Iterable[str | int] = ()) -> FloatArray:
        """Compute the distribution of the next word.

        Parameters
        ----------
        history : iterable of words or IDs
            The tokens since the start of the document. Words are matched as the model's tokenizer
            spells them.

        Returns
        -------
        numpy.ndarray
            The probability of each word of `vocabulary`.

        Raises
        ------
        TypeError
            If `history` is a string instead of a list of tokens.

        Examples
        --------
        >>> import fastcount as fc
        >>> model = fc.lm.train(fc.Corpus.from_documents(["a b c d"] * 20), maxent=False)
        >>> model.vocabulary[model.distribution(["A", "b"]).argmax()]
        'c'
        """
        if isinstance(history, str) or not isinstance(history, Iterable):
            raise InvalidTypeError("history must be a list of tokens, such as ['the', 'stock']")
        codebook = self._parameters.codebook
        codes = codebook.find_codes(list(map(str, history)), known=False)
        codes[codes < 0] = get_unknown_code(codebook)
        return self._parameters.compute_distribution(codes)

    def contributions(
        self,
        corpus: Corpus,
        *,
        threads: int | None = None,
        memory: MemoryOption = None,
        progress: ProgressOption = False,
    ) -> pa.Table:
        """Score a corpus as each component is added, with the weights of the whole model.

        Parameters
        ----------
        corpus : Corpus
            The text to score. Gaps and `eos` are not tokens.
        threads, memory, progress
            As for `fc.count`.

        Returns
        -------
        pyarrow.Table
            `part`, `cross_entropy`, `perplexity`, its `reduction` from the trigram's, `tokens`,
            and the share of them that is `unknown`. The last row is the whole model.

        Raises
        ------
        ValueError
            If the corpus has no tokens, or its tokens cannot be matched to the model's.
        MemoryError
            If the corpus does not fit in `memory`.

        Examples
        --------
        >>> import fastcount as fc
        >>> corpus = fc.Corpus.from_documents(["a b c d"] * 20)
        >>> fc.lm.train(corpus, maxent=False).contributions(corpus)["part"].to_pylist()
        ['trigram', '+ caches']
        """
        resources = Resources.from_arguments(threads, memory, progress)
        text = self._encode_corpus(corpus, resources)
        entropy_by_part = {
            name: _compute_cross_entropy(np.log2(probabilities))
            for name, probabilities in self._parameters.iter_stage_probabilities(text, resources)
        }
        entropies = np.array(list(entropy_by_part.values()))
        unknown_share = np.mean(text.ids == get_unknown_code(self._parameters.codebook))
        columns = {
            "part": arrays.pack_strings(entropy_by_part),
            "cross_entropy": entropies,
            "perplexity": 2**entropies,
            "reduction": 1 - 2 ** (entropies - entropies[0]),
            "tokens": np.full(len(entropies), len(text.ids)),
            "unknown": np.full(len(entropies), unknown_share),
        }
        return self._build_result(columns, corpus)

    def trigger_gains(
        self,
        corpus: Corpus,
        *,
        threads: int | None = None,
        memory: MemoryOption = None,
        progress: ProgressOption = False,
    ) -> pa.Table:
        """Estimate the bits that each trigger pair gains on a corpus, without the caches.

        The estimate is to first order in the target's probability, which is small.

        Parameters
        ----------
        corpus : Corpus
            The text to score. Gaps and `eos` are not tokens.
        threads, memory, progress
            As for `fc.count`.

        Returns
        -------
        pyarrow.Table
            `trigger`, `target`, `weight`, and `gain` over the whole corpus.

        Raises
        ------
        ValueError
            If the model was trained with `maxent=False`.
        MemoryError
            If the corpus does not fit in `memory`.

        Examples
        --------
        >>> import fastcount as fc
        >>> corpus = fc.Corpus.from_documents(["a b c d"] * 20)
        >>> fc.lm.train(corpus, triggers=fc.triggers(corpus)).trigger_gains(corpus).column_names
        ['trigger', 'target', 'weight', 'gain']
        """
        parameters, features = self._parameters, self._parameters.features
        if features is None:
            raise InvalidValueError("this model has no triggers; train it with maxent=True")
        resources = Resources.from_arguments(threads, memory, progress)
        text = self._encode_corpus(corpus, resources)
        objective = Objective.from_trigram(parameters.trigram, features, text, resources)
        expected, observed, weights = (
            values[features.ranges.triggers]
            for values in (
                *objective.compute_feature_counts(parameters.weights),
                parameters.weights,
            )
        )
        triggers, targets = features.get_trigger_pairs()
        columns = {
            "trigger": build_word_column(parameters.codebook, triggers),
            "target": build_word_column(parameters.codebook, targets),
            "weight": weights,
            "gain": (weights * observed + expected * np.expm1(-weights)) / np.log(2),
        }
        return self._build_result(columns, corpus)

    def save(self, path: files.PathLike) -> None:
        """Write the model to one file, which appears only once it is complete.

        Parameters
        ----------
        path : str or path
            The file to write, by convention with the extension .fclm.

        Raises
        ------
        ValueError
            If `path` is one of the files that the model was trained on.
        OSError
            If the file cannot be written.

        Examples
        --------
        >>> import fastcount as fc
        >>> fc.lm.train(fc.Corpus.from_documents(["a b c d"] * 20)).save("model.fclm")
        """
        files.validate_output_path(path, self._training_inputs)
        model_file.write_parameters(self._parameters, path)


def get_parameters(model: Model) -> ModelParameters:
    """Return the codebook, the counts and the weights behind a public model."""
    return model._parameters


def load(path: files.PathLike) -> Model:
    """Load a model that `Model.save` wrote. Nothing in the file is executed.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    Model
        A model that gives the same scores as the saved one.

    Raises
    ------
    ValueError
        If the file is corrupt, is not a model, or has a newer format version.
    OSError
        If the file cannot be read.

    Examples
    --------
    >>> import fastcount as fc
    >>> fc.lm.train(fc.Corpus.from_documents(["a b c d"] * 20)).save("model.fclm")
    >>> list(fc.lm.load("model.fclm").vocabulary)
    ['a', 'b', 'c', 'd', '<unk>']
    """
    model_path = files.require_existing_path(path)
    return Model(model_file.read_parameters(model_path), model_inputs=(model_path.absolute(),))


def _compute_cross_entropy(log_probabilities: FloatArray) -> float:
    if not len(log_probabilities):
        raise InvalidValueError(
            "the corpus has no tokens to score; check the source and its options"
        )
    return -float(log_probabilities.mean())
