"""Split running text into tokens, keeping biomedical terms whole."""

import re
import unicodedata

COMBINING_MARKS = r"\u00ad\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e"
r"""What `\w` omits: the soft hyphen, accents, and the vowel signs of several scripts."""

_LETTER = rf"[\w{COMBINING_MARKS}]"
_HYPHEN = r"[-\u2010-\u2013\u2212]"
_BASIC_INFIXES = rf"""
      {_HYPHEN}                                 # SARS-CoV-2
    | ['\u2019](?=[^\W\d])                      # Crohn's
    | [.,^](?<=[\dA-Z].)(?=\d)                  # BA.2, 1,25-dihydroxyvitamin, 10^6
    | \.(?<!\w\w\.)(?=\w\b)                     # e.g, U.S, b.1.1.7
"""
_BASIC_SUFFIXES = rf"""
      [+\u207a]++(?![a-z])                      # CD4+, C++
    | {_HYPHEN}(?!{_HYPHEN}) | \u207b           # CD4-
    | \(\d?[-+\u2212]\)                         # CD4(+), Ca(2+)
"""
_INFIXES = rf"""{_BASIC_INFIXES}
    | /(?:(?<=[A-Z]{{2}}/)|(?<=[A-Z]{{2}}\d/))  # ME/CFS, FEV1/FVC, C57BL/6, BALB/c
      (?=[A-Z][A-Z\d]|\d\w?\b|[a-z]\b)
    | \([A-Z][A-Za-z]{{0,2}}\){_HYPHEN}?(?=[A-Z\d])  # 25(OH)D, NAD(P)H
    | \([a-z]\)(?=[a-z])                        # benzo(a)pyrene
"""
_SUFFIXES = rf"""{_BASIC_SUFFIXES}
    | \((?:a|I{{1,3}}|IV|VI?)\)                 # Lp(a), Fe(III)
    | (?<=\d)%                                  # 45%
"""
TOKEN = re.compile(rf"{_LETTER}++(?:(?:{_INFIXES}){_LETTER}++)*+(?:{_SUFFIXES}|(?<=s)['\u2019])?", re.VERBOSE)
BASIC_TOKEN = re.compile(
    rf"{_LETTER}++(?:(?:{_BASIC_INFIXES}){_LETTER}++)*+(?:{_BASIC_SUFFIXES})?", re.VERBOSE
)
"""The tokens of version 1 of the preparation rules."""

_PLAIN_SIGNS = str.maketrans(
    {"\u00ad": None, "\u2019": "'"} | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
)
_PARENTHESIZED_CHARGE = re.compile(r"\((\d?[-+])\)$")
_NEGATIVE_MARKER = re.compile(r"(?:^|-)(?:(?i:cd)\d|[A-Z]{2}|Cl)\w*-$")
_HAS_LETTER = re.compile(r"[^\W\d_]")


def split_enclosed_word(chunk: str) -> list[str | None]:
    """Split a `chunk` that is one plain word between brackets or commas, with None for those on each side.

    This is the fast path for most chunks. Any other gives an empty list.
    """
    start = len(chunk) - len(chunk.lstrip("(["))
    word = chunk[start:].rstrip(".,;:)]")
    if not word.isalnum():
        return []
    tokens: list[str | None] = [None, word] if start else [word]
    return [*tokens, None] if start + len(word) < len(chunk) else tokens


def normalize_token(token: str, *, keep_possessive: bool = False) -> str:
    """Unify the Unicode and punctuation variants of `token`, and keep its letter case."""
    if not token.isascii():
        token = unicodedata.normalize("NFKC", token)
    if token.isalnum():
        return token
    if not token.isascii():
        token = token.translate(_PLAIN_SIGNS)
    if token.endswith(")"):
        token = _PARENTHESIZED_CHARGE.sub(r"\1", token)
    token = token.rstrip("'%")
    if not keep_possessive and token.endswith(("'s", "'S")):
        token = token[:-2]
    # "CD4-" is a negative marker, but the hyphen of "short- and long-term" is only suspended.
    return token[:-1] if token.endswith("-") and not _NEGATIVE_MARKER.search(token) else token


def is_possessive(token: str) -> bool:
    return token.endswith(("'s", "'S", "s'", "\u2019s", "\u2019S", "s\u2019"))


def is_number(token: str) -> bool:
    """Return whether `token` has no letter, like 12, 0.05 or 10-13."""
    return not (token.isalpha() or _HAS_LETTER.search(token))
