"""The normal form of a token under the "words" tokenizer: Unicode form, case and apostrophes."""

import functools
import unicodedata

from fastcount.text.tokenizer_config import TokenizerConfig

SOFT_HYPHEN = "\u00ad"
_CURLY_APOSTROPHE = "\u2019"
# NFKC would misspell these: the Thai and Lao vowel AM, and Korean letters that stand alone.
_UNIQUE_LETTERS = "\u0e33\u0eb3"
_HANGUL_COMPATIBILITY_JAMO = range(0x3131, 0x318F)
# Part of the compatibility form of the Catalan letter U+0140.
_MIDDLE_DOT = "\u00b7"
# The result of lower-casing U+0130, the Turkish capital I with a dot.
_DOTTED_LOWERCASE_I = "i\u0307"


def normalize_text(text: str, config: TokenizerConfig) -> str:
    """Return `text` in the form that the "words" tokenizer gives its tokens, without splitting."""
    text = text.replace(SOFT_HYPHEN, "").replace(_CURLY_APOSTROPHE, "'")
    text = unicodedata.normalize("NFC", text)
    if config.rules_version > 1:
        text = _replace_compatibility_forms(text)
    if not config.lowercase:
        return text
    text = text.lower()
    if config.rules_version > 1:
        text = text.replace(_DOTTED_LOWERCASE_I, "i")
    return unicodedata.normalize("NFC", text)


def _replace_compatibility_forms(text: str) -> str:
    if unicodedata.is_normalized("NFKC", text):
        return text
    for character in set(text):
        replacement = get_plain_form(character)
        if replacement != character:
            text = text.replace(character, replacement)
    return unicodedata.normalize("NFC", text)


@functools.cache
def get_plain_form(character: str) -> str:
    """Return the NFKC form of a variant of a letter, digit, period or apostrophe.

    Other characters are returned unchanged. That includes those whose NFKC form would add
    punctuation or spaces to a token, such as "½", and symbols that abbreviate words, such as "™".
    """
    plain = unicodedata.normalize("NFKC", character)
    if not character.isalnum():
        is_variant = len(plain) == 1 and (plain.isalnum() or plain in ".'")
        return plain if is_variant else character
    if character in _UNIQUE_LETTERS or ord(character) in _HANGUL_COMPATIBILITY_JAMO:
        return character
    categories = {unicodedata.category(part)[0] for part in plain.replace(_MIDDLE_DOT, "")}
    return plain if categories <= {"L", "M", "N"} else character


def normalize_tokens(tokens: list[str], config: TokenizerConfig) -> list[str]:
    """Return the normal form of each token, or "" for a token with no letter or digit.

    Tokenizers other than "words" keep every token as it is.
    """
    if config.name != "words":
        return tokens
    normalized = normalize_text("\0".join(tokens), config).split("\0")
    if len(normalized) != len(tokens):  # a token contains the separator
        normalized = [normalize_text(token, config) for token in tokens]
    return [
        token if token.isalnum() or any(map(str.isalnum, token)) else "" for token in normalized
    ]
