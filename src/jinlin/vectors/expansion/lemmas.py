"""Group the written forms of the search index by lemma, and give each lemma a vector."""

import re

import numpy as np
from scipy.sparse import csr_array

from jinlin import text
from jinlin.artifacts.schemas import vectors_corpus as schema
from jinlin.core.arrays import Float32Array, Int32Array, Int64Array
from jinlin.corpus.search.analysis import KEY_SEPARATOR, POSSESSIVE, normalize_form, split_forms
from jinlin.corpus.search.index import SearchIndex
from jinlin.corpus.sentinels import SENTINELS
from jinlin.corpus.vocabulary import Vocabulary
from jinlin.text.unicode import HAN
from jinlin.vectors.neighbors import normalize_rows

LemmaKey = tuple[int, ...]
"""A term as a sequence of lemma ids."""

_HAN_CHARACTER = re.compile(f"[{HAN}]")
BOUNDARY = 0
"""The lemma id of punctuation, of the end of a sentence, and of padding."""
SKIPPED = 1
"""The lemma id of a possessive ending."""
_REPORTING_VERBS = frozenset(
    "include including know known resemble compare suggest show report follow".split()
)
MIN_LEMMATIZED_RECORDS = 3
PHRASE_WEIGHT = 0.02
"""How much an occurrence inside a phrase adds to a lemma's vector, relative to one outside."""


class LemmaTable:
    """The lemmas of a corpus.

    Attributes:
        names: The normalised spelling of each lemma.
        form_lemmas: The lemma id of each form id, followed by `BOUNDARY` for the negative sentinels.
        has_capital: Whether each form has a capital letter, in the same order.
        is_content: False for stop words, numbers and the two reserved ids.
        model_rows: The row of the model's word or phrase that each key spells.
        vectors: A unit vector for each lemma that has one, after a zero vector.
        vector_rows: The row of `vectors` for each lemma.
    """

    def __init__(self, index: SearchIndex, words: Vocabulary, unit_vectors: Float32Array) -> None:
        self._index = index
        ids = {"": BOUNDARY, POSSESSIVE: SKIPPED}
        keys = [key.split(KEY_SEPARATOR) for key in index.forms.get_strings(range(index.forms.size))]
        record_counts = np.diff(index.postings.offsets)
        # Most forms are rare and share their stem with no other, so lemmatising would not group them.
        stems = index.arrays.read_array(schema.FORM_STEMS)
        is_isolated = (np.bincount(stems)[stems] == 1) & (record_counts < MIN_LEMMATIZED_RECORDS)
        form_lemmas = [
            ids.setdefault(self._lemmatize_form(term, form, is_key_isolated), len(ids))
            for (term, form), is_key_isolated in zip(keys, is_isolated.tolist(), strict=True)
        ]
        self.names, self._ids = list(ids), ids
        self.form_lemmas: Int32Array = np.array(form_lemmas + [BOUNDARY] * len(SENTINELS), np.int32)
        self.has_capital = np.array([form != form.lower() for _, form in keys] + [False] * len(SENTINELS))
        self.is_content = np.array([_is_content(name) for name in self.names])
        self.is_han = np.array([bool(_HAN_CHARACTER.match(name)) for name in self.names])
        # The commonest form of a term is assigned last, and so decides its lemma.
        order = np.argsort(record_counts, kind="stable").tolist()
        self._term_lemmas = {
            keys[form][0]: form_lemmas[form] for form in order if form_lemmas[form] != SKIPPED
        }
        word_keys = [self.find_key(word) for word in words.words]
        self.model_rows = {key: row for row, key in reversed(list(enumerate(word_keys))) if key}
        self.vectors, self.vector_rows = self._compute_vectors(word_keys, words.counts, unit_vectors)

    def find_key(self, term: str) -> LemmaKey | None:
        """Return the key of `term`, or None if one of its words is not in the corpus."""
        if term in self._term_lemmas:
            return (self._term_lemmas[term],)
        key = []
        for form in split_forms(term):
            if form is not None and form != POSSESSIVE:
                if (lemma := self._find_lemma(form)) is None:
                    return None
                key.append(lemma)
        return tuple(key)

    def format_key(self, key: LemmaKey) -> str:
        return " ".join(self.names[lemma] for lemma in key)

    def _find_lemma(self, form: str) -> int | None:
        term = normalize_form(form)
        if lemma := self._term_lemmas.get(term) or self._ids.get(self._lemmatize_form(term, form)):
            return lemma
        forms = self._index.get_stem_forms(self._index.find_stem(term))
        return int(self.form_lemmas[forms[0]]) if len(forms) == 1 else None

    def _lemmatize_form(self, term: str, form: str, is_isolated: bool = False) -> str:
        if form == POSSESSIVE:
            return POSSESSIVE
        if term in text.STOP_WORDS:
            return term if text.is_stop_word(form) else form  # WHO and ALL are terms.
        if is_isolated or not term.isalpha():
            return term
        lemma = self._index.preparation.lemmatize_token(form)
        return term if lemma == form else normalize_form(lemma)

    def _compute_vectors(
        self, word_keys: list[LemmaKey | None], counts: Int64Array, unit_vectors: Float32Array
    ) -> tuple[Float32Array, Int32Array]:
        """Average the model's words and phrases that contain each lemma, by their counts."""
        entries = [
            (lemma, row, max(count, 1) * (1 if len(key) == 1 else PHRASE_WEIGHT))
            for row, (key, count) in enumerate(zip(word_keys, counts.tolist(), strict=True))
            if key
            for lemma in key
        ]
        lemmas, rows, weights = np.array(entries, np.float64).reshape(-1, 3).T
        is_included = self.is_content[lemmas.astype(np.int64)]
        included, matrix_rows = np.unique(lemmas[is_included].astype(np.int64), return_inverse=True)
        matrix = csr_array(
            (weights[is_included].astype(np.float32), (matrix_rows + 1, rows[is_included].astype(np.int64))),
            (len(included) + 1, len(word_keys)),
        )
        vector_rows = np.zeros(len(self.names), np.int32)
        vector_rows[included] = np.arange(1, len(included) + 1)
        return normalize_rows(matrix @ unit_vectors), vector_rows


def _is_content(name: str) -> bool:
    return (
        name != POSSESSIVE
        and name not in text.STOP_WORDS
        and name not in _REPORTING_VERBS
        and not text.is_number(name)
    )
