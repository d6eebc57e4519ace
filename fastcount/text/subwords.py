"""The spelling of subword tokens: byte-level BPE, as in GPT-2, and SentencePiece."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from fastcount.text.tokenizer_config import TokenizerConfig

type SubwordScheme = Literal["byte_level", "sentencepiece"]

# The character that stands for a space, with which most tokens of a vocabulary begin.
SPACE_MARKERS: dict[SubwordScheme, str] = {"byte_level": "\u0120", "sentencepiece": "\u2581"}
MIN_MARKED_FRACTION = 0.05
MAX_SAMPLE_WORDS = 1024

_VISIBLE_WHITESPACE = str.maketrans({" ": "␣", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
_BYTE_FALLBACK_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")


def _build_byte_alphabet() -> dict[int, str]:
    """Printable Latin-1 bytes stand for themselves, and the others for U+0100 and up, in order."""
    printable = [byte for byte in range(256) if chr(byte).isprintable() and byte != ord(" ")]
    others = sorted(set(range(256)).difference(printable))
    alphabet = {byte: chr(byte) for byte in printable}
    return alphabet | {byte: chr(256 + index) for index, byte in enumerate(others)}


_CHARACTER_OF_BYTE = _build_byte_alphabet()
_BYTE_OF_CHARACTER = {character: byte for byte, character in _CHARACTER_OF_BYTE.items()}


def detect_subword_scheme(
    words: Sequence[str] | None, tokenizer: TokenizerConfig | None = None
) -> SubwordScheme | None:
    """Return the scheme whose space marker begins many of the words, or None for plain words.

    The words decide, because a vocabulary file or a list of tokens records no tokenizer.
    """
    if not words or tokenizer == TokenizerConfig("words", lowercase=False):
        return None  # the byte-level marker is also a capital letter of Maltese
    sample = words[:: -(-len(words) // MAX_SAMPLE_WORDS)]
    may_be_model = tokenizer is None or not tokenizer.is_built_in
    for scheme, marker in SPACE_MARKERS.items():
        marked_count = sum(word.startswith(marker) for word in sample)
        if marked_count >= MIN_MARKED_FRACTION * len(sample):
            return scheme
        if may_be_model and marked_count and marker in words:
            return scheme
    return None


def encode_subword(text: str, scheme: SubwordScheme) -> str:
    """Return the spelling that a token for `text` has in a vocabulary of that scheme."""
    text = text.replace("␣", " ")
    if scheme == "sentencepiece":
        return text.replace(" ", SPACE_MARKERS[scheme])
    return "".join(_CHARACTER_OF_BYTE[byte] for byte in text.encode())


def _decode_subword(token: str, scheme: SubwordScheme) -> bytes:
    if scheme == "sentencepiece":
        if match := _BYTE_FALLBACK_TOKEN.fullmatch(token):
            return bytes.fromhex(match[1])
        return token.replace(SPACE_MARKERS[scheme], " ").encode()
    if all(character in _BYTE_OF_CHARACTER for character in token):
        return bytes(_BYTE_OF_CHARACTER[character] for character in token)
    return token.encode()  # added tokens are stored as plain text


def join_subwords(tokens: Iterable[str], scheme: SubwordScheme | None) -> str:
    """Return the text of consecutive tokens. Bytes of an incomplete character become escapes."""
    if scheme is None:
        return " ".join(tokens)
    data = b"".join(_decode_subword(token, scheme) for token in tokens)
    return data.decode(errors="backslashreplace")


def format_subword(token: str, scheme: SubwordScheme | None) -> str:
    """Return the text of one token for display, with visible whitespace, such as "␣class"."""
    if scheme is None:
        return token
    return join_subwords([token], scheme).translate(_VISIBLE_WHITESPACE)
