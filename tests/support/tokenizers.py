"""Slow, independent definitions of the "words" tokenizer, and access to the encoder."""

import itertools
import unicodedata

import regex

from fastcount.runtime.resources import Resources
from fastcount.text.encoding import Encoder
from fastcount.text.inputs import TextStream

_IDEOGRAPH = r"[[\p{Han}\p{Hiragana}]&&[\p{L}\p{N}]]"
_ALPHANUMERIC = rf"[[\p{{L}}\p{{N}}]--{_IDEOGRAPH}]"
_LETTER = rf"[{_ALPHANUMERIC}--\d]"
_MARKS = r"[\p{M}\u200c\u200d\u00ad\u05f3]*"
_HEBREW = r"[\u05d0-\u05f2]"
_SINGLE_LETTER = rf"{_LETTER}{_MARKS}+(?!{_ALPHANUMERIC})"
_JOINER = (
    rf"['’](?={_ALPHANUMERIC})"
    rf"|(?<=\d{_MARKS})[.,](?=\d)"
    rf"|(?<={_LETTER}{_MARKS})[·\u05f4](?={_LETTER})"
    rf'|(?<={_HEBREW}{_MARKS})"(?={_HEBREW})'
)
_WORD = regex.compile(
    rf"(?:{_SINGLE_LETTER}\.(?={_SINGLE_LETTER}))*"
    rf"{_ALPHANUMERIC}{_MARKS}(?:(?:{_JOINER})?{_ALPHANUMERIC}{_MARKS})*"
    rf"|{_IDEOGRAPH}[\u3099\u309a]?",
    regex.V1,
)
_RULES_1_PART = rf"{_ALPHANUMERIC}[{_ALPHANUMERIC}\p{{M}}\u200c\u200d]*"
_RULES_1_WORD = regex.compile(rf"{_RULES_1_PART}(?:'{_RULES_1_PART})*|{_IDEOGRAPH}", regex.V1)


def split_words(text, lowercase=True):
    """Return the tokens of a text in which every compatibility character is a letter or digit."""
    words = []
    for word in _WORD.findall(text):
        word = unicodedata.normalize("NFKC", word.replace("\u00ad", "").replace("’", "'"))
        if lowercase:
            word = unicodedata.normalize("NFC", word.lower().replace("i\u0307", "i"))
        words.append(word)
    return words


def split_words_by_rules_1(text):
    text = unicodedata.normalize("NFC", text.replace("\u00ad", "").replace("’", "'"))
    return _RULES_1_WORD.findall(unicodedata.normalize("NFC", text.lower()))


def decode_encoded_text(encoded):
    """Return the tokens of each document. A gap is None."""
    words = [*encoded.vocabulary, None]
    tokens = [words[word_id] for ids in encoded.segments for word_id in ids.tolist()]
    offsets = encoded.offsets.tolist()
    return [tokens[start:stop] for start, stop in itertools.pairwise(offsets)]


def create_encoder(tokenizer="words", documents="file", lowercase=True, threads=2, memory=None):
    return Encoder(tokenizer, lowercase, Resources.from_arguments(threads, memory), documents)


def encode_stream(content, block_bytes=1 << 20, **options):
    """Return the documents of a text, or of bytes, that reaches the encoder as a file does."""
    data = content.encode() if isinstance(content, str) else content
    blocks = (data[start : start + block_bytes] for start in range(0, len(data), block_bytes))
    encoded = create_encoder(**options).encode_sources([[TextStream("text.txt", blocks)]])
    return decode_encoded_text(encoded)
