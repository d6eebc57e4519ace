"""Reads vocabularies from the files and mappings that users bring."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from fastcount.runtime import files
from fastcount.runtime.errors import FileFormatError, InvalidTypeError, InvalidValueError

MAX_UNNAMED_IDS = 1 << 20

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_WORD_AND_NUMBER = re.compile(rf"\S+[ \t]{_NUMBER}|\d+\t\S+")


def read_lines(path: files.PathLike) -> list[str]:
    """Return the lines of a UTF-8 file, without line endings and trailing empty lines."""
    text = _read_text(path).rstrip("\n")
    return text.split("\n") if text else []


def _read_text(path: files.PathLike) -> str:
    try:
        text = files.require_existing_path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise FileFormatError(
            f"{path} is not UTF-8 at byte {error.start}; save the file as UTF-8"
        ) from error
    if "\0" in text:
        raise FileFormatError(f"{path} has NUL bytes, as UTF-16 does; save the file as UTF-8 text")
    return text


def read_vocabulary_file(path: files.PathLike) -> list[str]:
    """Return the words, in ID order, of a word list, a vocab.json or a tokenizer.json."""
    if files.to_path(path).suffix.lower() != ".json":
        return _read_word_lines(path)
    try:
        content = json.loads(_read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise FileFormatError(f"{path} is not valid JSON ({error}); check the file") from error
    if isinstance(content, list) and all(isinstance(word, str) for word in content):
        return content
    if isinstance(content, dict) and isinstance(content.get("model"), dict):
        content = _extract_tokenizer_ids(content)
    if not isinstance(content, dict) or not _has_valid_ids(content):
        raise FileFormatError(
            f"{path} is not a tokenizer.json, a JSON object of word IDs or a JSON array of words"
        )
    return sort_words_by_id(content)


def _read_word_lines(path: files.PathLike) -> list[str]:
    words = read_lines(path)
    if len(words) > 2 and all(map(_WORD_AND_NUMBER.fullmatch, words[1:])):
        raise FileFormatError(
            f"{path} has a word and a number on each line, such as {words[1]!r:.40}, and tools "
            "number such files differently; give a file whose line n has only the word of ID n - 1"
        )
    # Trailing blanks are padding, unless they distinguish two words.
    stripped = [word.rstrip(" \t") or word for word in words]
    return stripped if len(set(stripped)) == len(set(words)) else words


def _extract_tokenizer_ids(tokenizer: dict[str, Any]) -> dict[str, Any] | None:
    """Return the ID of each token of a parsed tokenizer.json, or None if a field is malformed."""
    ids = tokenizer["model"].get("vocab")
    if isinstance(ids, list):  # a Unigram model has [token, score] entries in ID order
        if not all(
            isinstance(entry, list) and entry and isinstance(entry[0], str) for entry in ids
        ):
            return None
        ids = {entry[0]: index for index, entry in enumerate(ids)}
    added_tokens = tokenizer.get("added_tokens") or []
    if not isinstance(ids, dict) or not isinstance(added_tokens, list):
        return None
    # The library ignores the "id" fields: a token of the model keeps its ID, and the other added
    # tokens follow the model's in order.
    for added in added_tokens:
        if not isinstance(added, dict) or not isinstance(added.get("content"), str):
            return None
        ids.setdefault(added["content"], len(ids))
    return ids


def _has_valid_ids(ids: Mapping[str, Any]) -> bool:
    return all(isinstance(value, int | np.integer) and value >= 0 for value in ids.values())


def sort_words_by_id(ids: Mapping[str, int]) -> list[str]:
    """Return the words of a word-to-ID mapping in ID order, with placeholders for unused IDs."""
    if not _has_valid_ids(ids):
        raise InvalidTypeError("a vocabulary mapping must give each word a non-negative integer ID")
    words: dict[int, str] = {}
    for word, word_id in ids.items():
        if words.setdefault(word_id, word) != word:
            raise InvalidValueError(
                f"the vocabulary gives ID {word_id} to both {words[word_id]!r} and {word!r}; "
                "give each word its own ID"
            )
    id_count = max(words, default=-1) + 1
    if id_count > len(words) + MAX_UNNAMED_IDS:
        raise InvalidValueError(
            f"the vocabulary has {len(words):,} words and IDs up to {id_count - 1:,}; "
            f"at most {MAX_UNNAMED_IDS:,} IDs may be unused"
        )
    return [words.get(word_id, f"<unused {word_id}>") for word_id in range(id_count)]
