"""The Unicode properties by which the kernels find words and sentences."""

import functools
import unicodedata

lazy import regex

from fastcount._native.character_table import CharacterTable
from fastcount._native.document_scanner import SentenceClass
from fastcount._native.token_scanner import WordClass
from fastcount.text.normalization import SOFT_HYPHEN, get_plain_form, normalize_text
from fastcount.text.tokenizer_config import TokenizerConfig

# The letters and numbers of the Han and Hiragana scripts, as inclusive ranges of code points.
_IDEOGRAPH_RANGES = (
    (0x3005, 0x3005),
    (0x3007, 0x3007),
    (0x3021, 0x3029),
    (0x3038, 0x303B),
    (0x3041, 0x309F),
    (0x3400, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x16FE3, 0x16FE3),
    (0x16FF0, 0x16FF6),
    (0x1B001, 0x1B11F),
    (0x1B132, 0x1B132),
    (0x1B150, 0x1B152),
    (0x20000, 0x3FFFF),
)
_UNIFIED_IDEOGRAPHS = range(0x4E00, 0xA000)
_HEBREW_LETTERS = range(0x05D0, 0x05F3)
_CONJOINING_JAMO = range(0x1100, 0x1200)

_RULES_1_CLASSES = {
    "'": WordClass.APOSTROPHE,
    "\N{RIGHT SINGLE QUOTATION MARK}": WordClass.APOSTROPHE,
    SOFT_HYPHEN: WordClass.MARK,
    "\N{ZERO WIDTH NON-JOINER}": WordClass.MARK,
    "\N{ZERO WIDTH JOINER}": WordClass.MARK,
    "\N{COMBINING KATAKANA-HIRAGANA VOICED SOUND MARK}": WordClass.VOICING_MARK,
    "\N{COMBINING KATAKANA-HIRAGANA SEMI-VOICED SOUND MARK}": WordClass.VOICING_MARK,
}
_RULES_2_CLASSES = _RULES_1_CLASSES | {
    ".": WordClass.PERIOD,
    ",": WordClass.DIGIT_JOINER,
    "\N{ARABIC DECIMAL SEPARATOR}": WordClass.DIGIT_JOINER,
    "\N{ARABIC THOUSANDS SEPARATOR}": WordClass.DIGIT_JOINER,
    "\N{MIDDLE DOT}": WordClass.LETTER_JOINER,
    "\N{GREEK ANO TELEIA}": WordClass.LETTER_JOINER,
    "\N{HYPHENATION POINT}": WordClass.LETTER_JOINER,
    "\N{HEBREW PUNCTUATION GERSHAYIM}": WordClass.LETTER_JOINER,
    "\N{HEBREW PUNCTUATION GERESH}": WordClass.MARK,
    '"': WordClass.HEBREW_JOINER,
}

_SENTENCE_CLASSES = {
    **dict.fromkeys(".\u2024\ufe52\uff0e", SentenceClass.PERIOD),
    **dict.fromkeys("!?", SentenceClass.TERMINATOR),
    **dict.fromkeys(",;:\u060c\u3001\uff0c\uff1a\uff1b", SentenceClass.CONTINUATION),
    # Asterisks and underscores mark emphasis in plain text, and enclose it as quotes do.
    **dict.fromkeys("\"'*_", SentenceClass.QUOTE),
    **dict.fromkeys("¿¡`", SentenceClass.OPENING),
    "\N{PARAGRAPH SEPARATOR}": SentenceClass.PARAGRAPH_SEPARATOR,
}
_SENTENCE_CLASSES_BY_CATEGORY = {
    "Ll": SentenceClass.LOWERCASE_LETTER,
    "Lu": SentenceClass.UPPERCASE_LETTER,
    "Lt": SentenceClass.UPPERCASE_LETTER,
    "Ps": SentenceClass.OPENING,
    "Pe": SentenceClass.CLOSING,
    "Pi": SentenceClass.QUOTE,
    "Pf": SentenceClass.QUOTE,
}


def get_word_table(config: TokenizerConfig) -> CharacterTable:
    """Return the word class and the normal form of each character under the "words" rules."""
    return _create_word_table(config.lowercase, config.rules_version)


@functools.cache
def _create_word_table(lowercase: bool, rules_version: int) -> CharacterTable:
    config = TokenizerConfig("words", lowercase, rules_version)

    def describe_character(character: str) -> tuple[int, int]:
        if ord(character) in _UNIFIED_IDEOGRAPHS:
            return WordClass.IDEOGRAPH, ord(character)
        word_class = _classify_word_character(character, rules_version)
        if word_class == WordClass.SEPARATOR:
            return word_class, 0
        return word_class, _get_simple_normal_form(character, config)

    return CharacterTable(describe_character)


def _classify_word_character(character: str, rules_version: int) -> WordClass:
    special_classes = _RULES_1_CLASSES
    if rules_version > 1:
        special_classes, character = _RULES_2_CLASSES, get_plain_form(character)[0]
    if character in special_classes:
        return special_classes[character]
    category, code_point = unicodedata.category(character), ord(character)
    if category[0] == "M":
        return WordClass.MARK
    if category[0] not in "LN":
        return WordClass.SEPARATOR
    if category == "Nd":
        return WordClass.DIGIT
    if any(first <= code_point <= last for first, last in _IDEOGRAPH_RANGES):
        return WordClass.IDEOGRAPH
    return WordClass.HEBREW_LETTER if code_point in _HEBREW_LETTERS else WordClass.LETTER


def _get_simple_normal_form(character: str, config: TokenizerConfig) -> int:
    """Return the code point that replaces `character` in any context, or 0 if there is none."""
    normal_form = normalize_text(character, config)
    if len(normal_form) != 1 or len(normal_form.encode()) > min(len(character.encode()), 3):
        return 0
    may_compose = (
        unicodedata.category(normal_form)[0] == "M" or ord(normal_form) in _CONJOINING_JAMO
    )
    has_final_form = normal_form == "σ" and character != normal_form
    return 0 if may_compose or has_final_form else ord(normal_form)


@functools.cache
def get_sentence_table() -> CharacterTable:
    """Return the sentence class of each character."""
    return CharacterTable(lambda character: (_classify_sentence_character(character), 0))


def _classify_sentence_character(character: str) -> SentenceClass:
    if character in _SENTENCE_CLASSES:
        return _SENTENCE_CLASSES[character]
    category = unicodedata.category(character)
    if category in _SENTENCE_CLASSES_BY_CATEGORY:
        return _SENTENCE_CLASSES_BY_CATEGORY[category]
    if category[0] in "LMN":
        return SentenceClass.WORD_CHARACTER
    if character.isspace():
        return SentenceClass.SPACE
    may_terminate = category == "Po" and character >= "\u0580"
    if may_terminate and regex.match(r"\p{Sentence_Terminal}", character):
        return SentenceClass.TERMINATOR
    return SentenceClass.OTHER
