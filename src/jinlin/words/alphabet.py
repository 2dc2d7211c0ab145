"""Character types: the part that each code point plays in a token."""

import string
import unicodedata
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from jinlin.core.arrays import BoolArray, UInt8Array
from jinlin.text.unicode import HAN as HAN_CLASS
from jinlin.text.unicode import HAN_RANGES
from jinlin.words.strings import encode_text

if TYPE_CHECKING:
    import polars as pl

CODE_POINT_COUNT = 0x110000
MAX_WORD_LENGTH = 100
HAN_WORD_PATTERN = f"^[{HAN_CLASS}]+$"

FULL_WIDTH_OFFSET = ord("Ａ") - ord("A")
WIDTH_FOLDING = {
    ord(character) + FULL_WIDTH_OFFSET: character for character in string.ascii_letters + string.digits
}
FOLDING = {code: character.lower() for code, character in WIDTH_FOLDING.items()} | {
    ord(character): character.lower() for character in string.ascii_uppercase
}
"""For `str.translate`: Latin letters and digits become half-width and lower-case."""

BOUNDARY = 0
"""The symbol of everything that no word can cross."""
NUMBER = ord("0")
"""The symbol of any number, so that the statistics of 1998年 apply to 2024年."""

OTHER, HAN, DIGIT, LETTER, SPACE, MARK, DASH, FLAG, PERCENT = range(9)
# A joiner stays inside a token when it has letters or digits on both sides.
JOINS_DIGITS, JOINS_LETTERS, JOINS_BOTH = range(9, 12)

_CHARACTERS_BY_TYPE = {
    DASH: "—―─┅…",
    PERCENT: "%％‰",
    JOINS_DIGITS: ",:/·∶／",
    JOINS_LETTERS: "-_'’&@",
    JOINS_BOTH: ".．",
    MARK: "\u200d🏻🏼🏽🏾🏿",
}
_TYPE_BY_CATEGORY = {
    "Nd": DIGIT,
    **dict.fromkeys(("Mn", "Mc", "Me"), MARK),
    **dict.fromkeys(("Lu", "Ll", "Lt", "Lm", "Lo"), LETTER),
}
# Looking up every code point takes 0.3 s; these blocks hold the modern scripts.
_SCRIPT_BLOCKS = (range(0x3400), range(0xFB00, 0x10000))


def fold_word(word: str) -> str:
    """Return `word` with its Latin letters and digits half-width and lower-case."""
    return word.translate(FOLDING)


def fold_expression(words: "pl.Expr") -> "pl.Expr":
    """Return `fold_word` of each of `words`."""
    return words.str.replace_many(list(map(chr, FOLDING)), list(FOLDING.values()))


def build_han_mask(extra_characters: str = "") -> BoolArray:
    """Return a flag for each code point: true for Han characters and for `extra_characters`."""
    mask = np.zeros(CODE_POINT_COUNT, np.bool_)
    for first, last in HAN_RANGES:
        mask[first : last + 1] = True
    mask[encode_text(extra_characters)] = True
    return mask


@cache
def get_character_types() -> UInt8Array:
    """Return the type of each code point. The array is shared: copy it before modifying it."""
    types = np.zeros(CODE_POINT_COUNT, np.uint8)
    for block in _SCRIPT_BLOCKS:
        types[block.start : block.stop] = [
            SPACE if character.isspace() else _TYPE_BY_CATEGORY.get(unicodedata.category(character), OTHER)
            for character in map(chr, block)
        ]
    types[ord("가") : ord("힣") + 1] = LETTER
    types[ord("🇦") : ord("🇿") + 1] = FLAG
    types[0xE0020:0xE01F0] = MARK  # Emoji tags and ideographic variation selectors.
    types[build_han_mask()] = HAN
    for character_type, characters in _CHARACTERS_BY_TYPE.items():
        types[encode_text(characters)] = character_type
    return types
