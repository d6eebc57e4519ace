"""The model file. docs/language-model.md lists its header fields and arrays.

Version 2 has the arrays of version 1, and adds checksums and the version of the tokenizer's rules.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fastcount.analysis.kneser_ney import KneserNeyModel
from fastcount.analysis.model_text import get_unknown_code
from fastcount.corpus.codebook import Codebook
from fastcount.corpus.transforms import UNKNOWN_WORD
from fastcount.engine.block import Block
from fastcount.engine.distances import MAX_DISTANCE
from fastcount.formats.container import ContainerFormat
from fastcount.lm import caches
from fastcount.lm.features import FREQUENCY_CLASS_COUNT, Features
from fastcount.lm.parameters import ModelParameters
from fastcount.runtime import files
from fastcount.runtime.arrays import Array, FloatArray
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.resources import Resources
from fastcount.runtime.validation import get_field, get_optional_field
from fastcount.text.tokenizer_config import TokenizerConfig
from fastcount.text.vocabulary import validate_distinct_words

MODEL_FORMAT = ContainerFormat("a language model", b"\x89FCMODEL", 2)
LEVEL_NAMES = ("bigram", "trigram")
MAX_WEIGHT = 100
MAX_COUNT = 2**53


def write_parameters(parameters: ModelParameters, path: files.PathLike) -> None:
    codebook, features = parameters.codebook, parameters.features
    saved = codebook.to_arrays()
    for name, level in zip(LEVEL_NAMES, parameters.trigram.count_levels[1:], strict=True):
        saved[f"{name}_w1"] = level.entries.w1
        saved[f"{name}_w2"] = level.entries.w2
        saved[f"{name}_counts"] = level.entries.counts
    if features is not None:
        saved["classes"] = features.frequency_classes
        saved["link_starts"] = features.link_starts
        saved["link_targets"] = features.link_targets
        saved["distances"] = features.distances
        saved["weights"] = parameters.weights
    if parameters.cache_weights is not None:
        saved["cache_weights"] = parameters.cache_weights.ravel()
    tokenizer_label = None if codebook.tokenizer is None else codebook.tokenizer.to_label()
    MODEL_FORMAT.write(path, {"codes": codebook.size, "tokenizer": tokenizer_label}, saved)


def read_parameters(path: Path) -> ModelParameters:
    with files.translate_parse_errors(path, MODEL_FORMAT.name):
        header, mapped_arrays = MODEL_FORMAT.read(path)
        saved = {name: array.copy() for name, array in mapped_arrays.items()}
        codebook = _read_codebook(header, saved)
        features, weights = None, np.empty(0)
        if "weights" in saved:
            features = _read_features(saved, codebook.size)
            weights = _get_array(
                saved, "weights", np.float64, -MAX_WEIGHT, MAX_WEIGHT, features.feature_count
            )
        cache_weights = _read_cache_weights(saved) if "cache_weights" in saved else None
        trigram = _read_trigram(saved, codebook.size)
        return ModelParameters(codebook, trigram, features, weights, cache_weights)


def _get_array[Scalar: np.number](
    saved: Mapping[str, Array],
    name: str,
    dtype: type[Scalar],
    minimum: float,
    limit: float,
    length: int | None = None,
) -> NDArray[Scalar]:
    """Return an array whose values lie in [minimum, limit), since the kernels index by them."""
    if name not in saved or not np.can_cast(saved[name].dtype, dtype, "equiv"):
        raise InvalidValueError(f"expected an array {name!r} of type {np.dtype(dtype)}")
    array = saved[name]
    if length is not None and len(array) != length:
        raise InvalidValueError(f"array {name!r} has {len(array)} elements instead of {length}")
    if not ((array >= minimum) & (array < limit)).all():
        raise InvalidValueError(f"array {name!r} has values outside [{minimum}, {limit})")
    return array.astype(dtype, copy=False)


def _read_codebook(header: Mapping[str, object], saved: Mapping[str, Array]) -> Codebook:
    label = get_optional_field(header, "tokenizer", str)
    tokenizer = None if label is None else TokenizerConfig.from_label(label)
    codebook = Codebook.from_arrays(get_field(header, "codes", int), saved, tokenizer)
    if codebook.vocabulary is None:
        raise InvalidValueError("the array 'word_offsets' of the vocabulary is missing")
    validate_distinct_words(codebook.vocabulary)
    if get_unknown_code(codebook) < 0:
        raise InvalidValueError(f"the vocabulary lacks the unknown word {UNKNOWN_WORD!r}")
    return codebook


def _read_trigram(saved: Mapping[str, Array], code_count: int) -> KneserNeyModel:
    # Below the top level only continuation counts matter, so frequencies are not saved.
    model = KneserNeyModel.from_frequencies(np.zeros(code_count, np.int64))
    thread_count = Resources.from_arguments().threads
    for name in LEVEL_NAMES:
        row_count = model.count_levels[-1].entries.size
        rows = _get_array(saved, f"{name}_w1", np.int32, 0, row_count)
        words = _get_array(saved, f"{name}_w2", np.int32, 0, code_count, len(rows))
        counts = _get_array(saved, f"{name}_counts", np.int64, 1, MAX_COUNT, len(rows))
        keys = rows.astype(np.int64) << 32 | words
        if (keys[1:] <= keys[:-1]).any():
            raise InvalidValueError(f"the {name} entries are not in ascending order")
        model = model.extend(Block(rows, words, counts), thread_count)
    return model


def _read_features(saved: Mapping[str, Array], code_count: int) -> Features:
    classes = _get_array(saved, "classes", np.int32, 0, FREQUENCY_CLASS_COUNT, code_count)
    distances = _get_array(saved, "distances", np.int64, 1, MAX_DISTANCE + 1)
    targets = _get_array(saved, "link_targets", np.int32, 0, code_count)
    row_count = (len(distances) + 1) * code_count
    starts = _get_array(saved, "link_starts", np.int64, 0, len(targets) + 1, row_count + 1)
    if starts[0] != 0 or starts[-1] != len(targets) or (np.diff(starts) < 0).any():
        raise InvalidValueError(f"array 'link_starts' does not ascend from 0 to {len(targets)}")
    return Features(classes, starts, targets, distances)


def _read_cache_weights(saved: Mapping[str, Array]) -> FloatArray:
    mask = caches.build_weight_mask()
    weights = _get_array(saved, "cache_weights", np.float64, 0, 2, mask.size).reshape(mask.shape)
    if not np.allclose((weights * mask).sum(axis=1), 1):
        raise InvalidValueError("the rows of array 'cache_weights' do not sum to 1")
    return weights
