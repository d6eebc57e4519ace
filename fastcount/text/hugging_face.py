"""A Hugging Face tokenizer.json, whose own IDs are kept."""

import itertools

import numpy as np

from fastcount.runtime import arrays, files
from fastcount.runtime.arrays import Int32Array, Int64Array
from fastcount.runtime.errors import FileFormatError, InvalidValueError
from fastcount.runtime.validation import import_extra
from fastcount.text.vocabulary import Vocabulary, to_string_array
from fastcount.text.word_files import sort_words_by_id


class HuggingFaceTokenizer:
    """Adds no special tokens, and neither pads nor truncates, whatever the file specifies."""

    def __init__(self, path: files.PathLike) -> None:
        if not files.to_path(path).is_file():
            raise InvalidValueError(
                f"unknown tokenizer {path!r}; use 'words', 'whitespace', a function, "
                "or the path of a Hugging Face tokenizer.json"
            )
        tokenizers = import_extra("tokenizers", "tokenizers")
        try:
            definition = tokenizers.Tokenizer.from_file(str(files.to_path(path)))
            definition.padding = definition.truncation = None
            self._tokenizer = definition.compile()
        except (ValueError, OSError) as error:
            raise FileFormatError(
                f"{path} is not a Hugging Face tokenizer.json ({error})"
            ) from error
        words = sort_words_by_id(self._tokenizer.get_vocab())
        self.vocabulary = Vocabulary(to_string_array(words))

    def encode_texts(self, texts: list[str]) -> tuple[Int32Array, Int64Array]:
        """Return the concatenated IDs of the texts, and the offsets of each text's IDs."""
        encodings = self._tokenizer.encode_batch(texts, add_special_tokens=False)
        offsets = arrays.compute_offsets([len(encoding) for encoding in encodings])
        ids = itertools.chain.from_iterable(encoding.ids for encoding in encodings)
        return np.fromiter(ids, np.int32, offsets[-1]), offsets
