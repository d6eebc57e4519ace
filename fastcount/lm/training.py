"""Trains a model: the weights of the features, the trigram, then the weights of the caches."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from fastcount.analysis.held_out import split_development_set
from fastcount.analysis.kneser_ney import train_model
from fastcount.analysis.model_text import ModelText, build_model_codebook
from fastcount.corpus.codebook import Codebook
from fastcount.corpus.corpus import Corpus, create_corpus, get_store, validate_corpus
from fastcount.lm import caches, optimizers
from fastcount.lm.feature_selection import convert_trigger_table, select_features
from fastcount.lm.features import Features
from fastcount.lm.model import Model
from fastcount.lm.objective import TRIGRAM_ORDER, Objective
from fastcount.lm.optimizers import DEFAULT_ITERATION_COUNTS, OptimizerName
from fastcount.lm.parameters import ModelParameters
from fastcount.runtime.arrays import FloatArray
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.runtime.validation import validate_choice, validate_integer

MIN_TRAINING_TOKENS = 30
MAX_DEVELOPMENT_TOKENS = 500_000
TRAINING_BYTES_PER_TOKEN = 300


def train(
    train: Corpus,
    dev: Corpus | None = None,
    min_count: int = 1,
    maxent: bool = True,
    cache: bool = True,
    optimizer: OptimizerName = "adagrad",
    triggers: pa.Table | None = None,
    seed: int = 0,
    *,
    distances: Iterable[int] = (2, 3),
    iterations: int | None = None,
    prior: bool = True,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> Model:
    """Train a Kneser-Ney trigram with maximum-entropy features and interpolated caches.

    Parameters
    ----------
    train : Corpus
        The training text, of at least 30 tokens. It is held in memory.
    dev : Corpus, optional
        The text that fits the weights of the caches. By default a tenth of `train` does, and is
        added to the trigram afterwards.
    min_count : int
        Words that occur fewer times become `<unk>`. Use 2 or more, so that it has examples.
    maxent : bool
        Add the maximum-entropy features: self-triggers, trigger pairs and distant bigrams.
    cache : bool
        Interpolate with the n-gram frequencies of the recent text.
    optimizer : {"adagrad", "gis"}
        AdaGrad, or Generalized Iterative Scaling.
    triggers : pyarrow.Table, optional
        A result of `fc.triggers`, instead of the default selection of trigger pairs.
    seed : int
        The seed of the order of the passages. The result does not depend on `threads`.
    distances : iterable of int
        The distances of the distant bigrams, each 2 or more.
    iterations : int, optional
        The number of passes over the text: by default 3 for AdaGrad and 20 for GIS.
    prior : bool
        Regularize the weights with a Gaussian prior.
    threads, memory, progress
        As for `fc.count`.

    Returns
    -------
    Model
        The trained model.

    Raises
    ------
    ValueError
        If `train` is too small, `dev` is empty, or `triggers` is given with `maxent=False`.
    MemoryError
        If the training text does not fit in `memory`.

    Examples
    --------
    >>> import fastcount as fc
    >>> corpus = fc.Corpus.from_documents(["a b c d"] * 20)
    >>> model = fc.lm.train(corpus)
    >>> model.vocabulary[model.distribution(["a", "b"]).argmax()]
    'c'
    """
    resources = Resources.from_arguments(threads, memory, progress)
    optimizer = validate_choice(optimizer, "optimizer", DEFAULT_ITERATION_COUNTS)
    if iterations is None:
        iterations = DEFAULT_ITERATION_COUNTS[optimizer]
    iterations = validate_integer(iterations, "iterations", 1)
    seed = validate_integer(seed, "seed", 0)
    distances = sorted({validate_integer(d, "a distant bigram's distance", 2) for d in distances})
    if triggers is not None and not maxent:
        raise InvalidValueError(
            "triggers are features of the maximum-entropy model; use maxent=True"
        )
    codebook, whole_text = _encode_training_text(train, min_count, resources)
    text, dev_text = whole_text, None
    if cache:
        text, dev_text = _split_texts(whole_text, dev, codebook, resources)

    features, weights = None, np.empty(0)
    if maxent:
        trigger_pairs = None if triggers is None else convert_trigger_table(triggers, codebook)
        features = select_features(text, codebook.size, trigger_pairs, distances, resources)
        weights = _fit_weights(features, text, optimizer, iterations, seed, prior, resources)
    trigram = train_model(text, codebook.size, TRIGRAM_ORDER, resources)
    parameters = ModelParameters(codebook, trigram, features, weights)
    if dev_text is not None:
        (probabilities,) = parameters.iter_base_probabilities(dev_text, [weights], resources)
        parameters = replace(parameters, cache_weights=caches.fit_weights(dev_text, probabilities))
    if text is not whole_text:
        trigram = train_model(whole_text, codebook.size, TRIGRAM_ORDER, resources)
        parameters = replace(parameters, trigram=trigram)
    dev_inputs = () if dev is None else get_store(dev).inputs
    return Model(parameters, get_store(train).inputs + dev_inputs)


def _encode_training_text(
    corpus: Corpus, min_count: int, resources: Resources
) -> tuple[Codebook, ModelText]:
    required_bytes = TRAINING_BYTES_PER_TOKEN * len(validate_corpus(corpus))
    if required_bytes > resources.memory:
        job = f"training on {len(corpus):,} tokens"
        resources.raise_memory_error(job, required_bytes, ", or train on a part")
    codebook = build_model_codebook(corpus, min_count, resources)
    text = ModelText.from_corpus(corpus, codebook, resources)
    if len(text.ids) < MIN_TRAINING_TOKENS or codebook.size < 2:
        raise InvalidValueError(
            f"the corpus is too small to train on: it has {len(text.ids)} tokens and "
            f"{codebook.size - 1} words that occur min_count={min_count} times; give at least "
            f"{MIN_TRAINING_TOKENS} tokens, or lower min_count"
        )
    return codebook, text


def _split_texts(
    text: ModelText, dev: Corpus | None, codebook: Codebook, resources: Resources
) -> tuple[ModelText, ModelText]:
    """Return the text that trains the base model, and the text that fits the caches."""
    if dev is None:
        remainder, _ = split_development_set(create_corpus(text.to_store(codebook.size)))
        text, dev_text = text.slice(0, len(remainder)), text.slice(len(remainder), len(text.ids))
    else:
        dev_text = ModelText.from_corpus(dev, codebook, resources)
        if not len(dev_text.ids):
            raise InvalidValueError("dev has no tokens; give some text, or omit dev")
    return text, dev_text.slice(0, min(len(dev_text.ids), MAX_DEVELOPMENT_TOKENS))


def _fit_weights(
    features: Features,
    text: ModelText,
    optimizer: OptimizerName,
    iteration_count: int,
    seed: int,
    has_prior: bool,
    resources: Resources,
) -> FloatArray:
    variances = features.build_prior_variances()
    if not has_prior:
        variances.fill(np.inf)
    objective = Objective.from_folds(features, text, resources)
    with resources.track_progress("Training", iteration_count) as progress:
        if optimizer == "gis":
            return optimizers.fit_with_gis(
                objective, features, variances, iteration_count, progress
            )
        return optimizers.fit_with_adagrad(
            objective, features, variances, iteration_count, seed, progress
        )
