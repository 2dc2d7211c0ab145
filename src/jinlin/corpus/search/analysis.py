"""Split text into search words, identically for records and for queries.

A *form* is a run of letters and digits as it is written, or one Han character. It keeps a trailing
charge sign (`CD4+`), and a possessive (`'s`) is a form of its own. Its *term* is the form without letter
case, accents or signs.
"""

import re
import unicodedata

import numpy as np

from jinlin import text
from jinlin.core.arrays import Int32Array
from jinlin.corpus.preparation import Preparation
from jinlin.text.unicode import HAN

POSSESSIVE = "'s"
KEY_SEPARATOR = "\t"
"""Separates the normalised and the written spelling in a key. It sorts before any term's characters."""

_LETTER = rf"(?:[^\W_{HAN}]|[{text.COMBINING_MARKS}])"
FORM = re.compile(
    rf"[{HAN}]|(?<=\w)['\u2019][sS](?!{_LETTER})"
    rf"|[^\W_{HAN}]{_LETTER}*+(?:[+\u207a]++|(?<=\d)[-\u2212](?![\w-]))?"
)
_CLAUSE_PUNCTUATION = r"(?:[,;:(\[{}=<>，、；：（）《》【】]|[)\]](?!-))"  # Not that of "(IL)-6".
_FORM_OR_PUNCTUATION = re.compile(f"({FORM.pattern})|{_CLAUSE_PUNCTUATION}+")
_GREEK_NAMES = """
    alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma sigma tau
    upsilon phi chi psi omega
""".split()
_TRANSLITERATIONS = (
    dict(enumerate(_GREEK_NAMES, ord("α")))
    | dict.fromkeys(range(0x300, 0x370))
    | str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "\u00ad": None})
    | dict.fromkeys(map(ord, "+-\u2212'\u2019"))
)
# The lead bytes of U+3000 to U+9FFF and of U+F000 to U+FFFF: CJK characters and their punctuation.
_IS_CJK_LEAD_BYTE = np.isin(np.arange(256), [*range(0xE3, 0xEA), 0xEF])


def normalize_form(form: str) -> str:
    """Return the term of `form`: `Sjögren` gives `sjogren`, `1α` gives `1alpha` and `CD4+` gives `cd4`."""
    if form.isascii():
        return form.lower().strip("+-'")
    return unicodedata.normalize("NFKD", form).casefold().translate(_TRANSLITERATIONS)


def extract_terms(value: str) -> list[str]:
    """Return the terms of `value`, in order."""
    return [normalize_form(form) for form in FORM.findall(value)]


def format_value_key(field: str, value: str) -> str:
    """Return the normalised key of a whole `value`. Punctuation matters only in an id."""
    return f"{field}:{' '.join(value.casefold().split() if field == 'id' else extract_terms(value))}"


def split_forms(value: str) -> list[str | None]:
    """Return the forms of `value`, with None at punctuation that separates clauses."""
    if value.isascii():
        if value.isalnum():
            return [value]
        if forms := text.split_enclosed_word(value.rstrip(".")):
            return forms
    forms = [item or None for item in _FORM_OR_PUNCTUATION.findall(value)]
    return [POSSESSIVE if form and form[0] in "'\u2019" else form for form in forms]


def separate_han_characters(data: bytes) -> bytes:
    """Insert a space after each Han character and CJK punctuation mark, so that the chunks repeat."""
    if not any(lead_byte in data for lead_byte in range(0xE4, 0xEA)):
        return data
    array = np.frombuffer(data, np.uint8)
    starts = np.flatnonzero(_IS_CJK_LEAD_BYTE[array])
    # Of these ranges, only ideographs and punctuation always end a form; kana and full-width letters do not.
    lead, second = array[starts], array[starts + 1]
    is_punctuation = (lead == 0xEF) & (second == 0xBC) & np.isin(array[starts + 2], [0x81, 0x8C, 0x9B, 0x9F])
    is_full_stop = (lead == 0xE3) & (second == 0x80) & (array[starts + 2] == 0x82)
    is_ideograph = (lead >= 0xE5) & (lead <= 0xE9) | (lead == 0xE4) & (second >= 0xB8)
    return np.insert(array, starts[is_punctuation | is_full_stop | is_ideograph] + 3, ord(" ")).tobytes()


def compute_stems(terms: list[str], preparation: Preparation) -> list[str]:
    """Return the Snowball stem of each term. Lemmas, if `preparation` has them, group irregular forms too."""
    import Stemmer

    stemmer = Stemmer.Stemmer("english", 0)
    if preparation.lemmatize:
        terms = [text.lemmatize(term) if term.isalpha() else term for term in terms]
    return list(stemmer.stemWords(terms))


def select_inflections(
    form: str, candidates: list[str], preparation: Preparation, is_alone: bool
) -> list[bool]:
    """Return which of `candidates`, the forms that share a stem with `form`, are the same word.

    An acronym does not match the ordinary word that it spells (`AIDS` and `aid`, `WAS` and `was`), and a
    charge sign must be present if `form` has one. `is_alone` tells that `form` is the whole term.
    """

    def get_lemma(written: str) -> str:
        return normalize_form(preparation.lemmatize_token(written))

    term, sign = normalize_form(form), _get_sign(form)
    lemmas = list(map(get_lemma, candidates))
    if is_alone and term in text.STOP_WORDS and (form.isupper() or preparation.drop_stop_words):
        is_acronym = [candidate.isupper() and normalize_form(candidate) == term for candidate in candidates]
        if any(is_acronym):
            return is_acronym
    expected = term if term in lemmas and (is_alone or form.isupper()) else get_lemma(form.lower())
    is_case_sensitive = preparation.tokenize and not preparation.lowercase
    return [
        (lemma == expected or (normalize_form(candidate) == term and not form.isupper()) or candidate == form)
        and sign in ("", _get_sign(candidate))
        and not (is_case_sensitive and candidate[0] != form[0])
        for candidate, lemma in zip(candidates, lemmas, strict=True)
    ]


def _get_sign(form: str) -> str:
    return {"+": "+", "\u207a": "+", "-": "-", "\u2212": "-"}.get(form[-1], "")


class FormLocator:
    """Maps positions in the stream to character offsets in one record's `text`.

    Args:
        record_text: The record's lines.
        stream: The record's part of the stream.
        first_position: Where that part starts.
    """

    def __init__(self, record_text: str, stream: Int32Array, first_position: int) -> None:
        self.text, self._first_position = record_text, first_position
        self._spans = [match.span() for match in FORM.finditer(record_text)]
        self._ordinals = np.append(0, np.cumsum(stream >= 0))

    def get_span(self, start: int, stop: int) -> tuple[int, int]:
        """Return the characters from the first form in `stream[start:stop]` to the last."""
        return self._spans[self._get_ordinal(start)][0], self._spans[self._get_ordinal(stop) - 1][1]

    def get_sentence_span(self, start: int, stop: int) -> tuple[int, int]:
        """Return `get_span` extended over the punctuation that opens and closes the sentence."""
        first, last = self.get_span(start, stop)
        left = max(self._find_boundary(self._get_ordinal(start)), self.text.rfind("\n", 0, first) + 1)
        right = min(self._find_boundary(self._get_ordinal(stop)), self.text.index("\n", last))
        sentence = self.text[left:right]
        return right - len(sentence.lstrip()), left + len(sentence.rstrip())

    def _get_ordinal(self, position: int) -> int:
        return int(self._ordinals[position - self._first_position])

    def _find_boundary(self, ordinal: int) -> int:
        """Return where a sentence that starts with form number `ordinal` begins."""
        if not 0 < ordinal < len(self._spans):
            return len(self.text) if ordinal else 0
        gap_start, gap_stop = self._spans[ordinal - 1][1], self._spans[ordinal][0]
        return max(self.text.rfind(space, gap_start, gap_stop) for space in " \t\n") + 1 or gap_stop
