"""Character-level normalization: one width, one case, one script and almost no punctuation."""

import json
import unicodedata
from functools import cache
from importlib.metadata import distribution
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from opencc import OpenCC

from jinlin.core.arrays import UInt32Array
from jinlin.places.normalization.text_column import TextColumn, make_column
from jinlin.text.unicode import BASIC_HAN_RANGE

FIRST_IDEOGRAPH = 0x2E80
"""From this code point on, each character is one token: Han, kana and Hangul."""

# Brackets, dashes, commas and # delimit the parts of names and addresses, so they are kept.
# In `Gym @ The Sterling`, the text after the @ is a branch.
_REPLACEMENT_BY_CATEGORY = {"Ps": "(", "Pe": ")", "Pd": "-", "Cf": ""}
_PUNCTUATION = {"@": "(", "#": "#", ",": ",", "、": ",", ";": ",", ".": "", "'": "", "’": "", "`": ""}
_FIRST_SYLLABLE_CODE = 0x200000


def normalize_text(texts: pl.Series) -> pl.Series:
    """As `normalize_characters`, for a series without nulls."""
    return normalize_characters(make_column(texts)).to_series(texts.name)


def normalize_characters(texts: TextColumn) -> TextColumn:
    """Convert `ＫＦＣ【廣州】` to `kfc(广州)`, and `Café d'Or` to `cafe dor`."""
    # Normalizing each distinct character once is much faster than normalizing every text.
    characters = map(chr, _find_distinct_codes(texts.encode_code_points()))
    return texts.replace_literals(
        {old: new for old in characters if (new := _normalize_character(old)) != old}
    )


def encode_phonetically(codes: UInt32Array) -> UInt32Array:
    """Return `codes` with one code for all Han characters that share a toneless pinyin syllable."""
    table = np.empty(int(codes.max(initial=0)) + 1, dtype=np.uint32)
    distinct_codes = _find_distinct_codes(codes)
    table[distinct_codes] = [_encode_syllable(code) for code in distinct_codes]
    return table.take(codes)


def build_han_class(excluded: str) -> str:
    """Return a regex class of the basic Han characters other than those in `excluded`."""
    first, last = BASIC_HAN_RANGE
    bounds = pairwise([first - 1, *sorted(map(ord, excluded)), last + 1])
    return "[" + "".join(f"{chr(low + 1)}-{chr(high - 1)}" for low, high in bounds if high - low > 1) + "]"


def _find_distinct_codes(codes: UInt32Array) -> list[int]:
    is_present = np.zeros(int(codes.max(initial=0)) + 1, dtype=np.bool_)
    is_present[codes] = True
    return list(np.flatnonzero(is_present).tolist())


@cache
def _normalize_character(character: str) -> str:
    normalized = ""
    for part in _remove_accents(unicodedata.normalize("NFKC", character).casefold()):
        category = unicodedata.category(part)
        if ord(part) >= FIRST_IDEOGRAPH and category == "Lo":
            normalized += _load_simplifier().convert(part)
        elif category[0] in "LNM" or category == "So":
            normalized += part
        else:
            normalized += _PUNCTUATION.get(part, _REPLACEMENT_BY_CATEGORY.get(category, " "))
    return normalized


def _remove_accents(text: str) -> str:
    parts = unicodedata.normalize("NFD", text)
    return unicodedata.normalize("NFC", "".join(c for c in parts if not "\u0300" <= c <= "\u036f"))


@cache
def _load_simplifier() -> OpenCC:
    return OpenCC("t2s")


@cache
def _load_pinyin() -> dict[str, str]:
    # Importing pypinyin would also load its phrases, which takes 0.3 s.
    path = distribution("pypinyin").locate_file("pypinyin/pinyin_dict.json")
    return dict(json.loads(Path(str(path)).read_bytes()))


@cache
def _encode_syllable(code: int) -> int:
    """Return a deterministic code above every Unicode code point, or `code` if it has no pinyin."""
    if code < FIRST_IDEOGRAPH or not (readings := _load_pinyin().get(str(code))):
        return code
    syllable = _remove_accents(readings.partition(",")[0])
    return _FIRST_SYLLABLE_CODE + int.from_bytes(syllable.encode()) % 1_000_000_007
