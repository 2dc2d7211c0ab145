"""A vocabulary with its vectors: looking up terms, and finding their neighbors."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jinlin.artifacts.schemas.vectors import Provenance
from jinlin.core.arrays import BoolArray, Float32Array, Int64Array
from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.core.validation import PositiveInt, validate_arguments
from jinlin.corpus.preparation import PHRASE_SEPARATOR
from jinlin.corpus.tokenizer import Tokenizer
from jinlin.vectors.errors import explain_unknown_word
from jinlin.vectors.neighbors import compute_inverse_norms, find_nearest_rows, normalize_rows
from jinlin.vectors.weights import Word2VecWeights

if TYPE_CHECKING:
    import polars as pl

    from jinlin.corpus import Corpus
    from jinlin.corpus.search.searcher import Searcher
    from jinlin.vectors.subwords import SubwordIndex

Text = str | Sequence[str]
"""A string, or its tokens."""
Operands = str | ArrayLike | Iterable[str | ArrayLike]
"""A term, a raw vector, or several of either."""

FUNCTION_WORDS = frozenset("an and at by for from in of on or the to with 的".split())
"""The stop words that a term's vector may omit, because they do not change its topic."""
_SIF_SMOOTHING = 1e-3
_MAX_CONTEXT_SENTENCES = 100
_VARIANT_COUNT_RATIO = 5


class Term(NamedTuple):
    """A query term as a weighted sum of the model's unit vectors.

    Attributes:
        text: The model's word, or the query if it is not one word of the model.
        own_rows: The words that the term consists of, which are never listed as its neighbors.
        note: How the vector was composed, unless the term is one word of the model.
    """

    text: str
    rows: Int64Array
    weights: Float32Array
    own_rows: Sequence[int]
    note: Message | None = None


class LazyParts(NamedTuple):
    """Loaders of the large parts of a model that most queries do not need."""

    load_weights: Callable[[], Word2VecWeights | None] = lambda: None
    load_resamples: Callable[[], Float32Array | None] = lambda: None
    load_corpus: "Callable[[], Corpus] | None" = None
    missing_corpus_error: InputError | None = None
    """Why `load_corpus` is None, if there is more to say than that the text was not kept."""


class VectorSpace:
    """The base class of `WordVectors`, on which the modules that implement its queries depend.

    Attributes:
        words: The vocabulary, in the order of the rows of `vectors`.
        tokenizer: Prepares a query as the training text was prepared.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        vectors: Float32Array,
        provenance: Provenance,
        parts: LazyParts | None = None,
    ) -> None:
        self.tokenizer, self.words, self.preparation = tokenizer, tokenizer.vocabulary, tokenizer.preparation
        self.vectors, self.provenance, self._parts = vectors, provenance, parts or LazyParts()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} words in {self.dim} dimensions>"

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words.words)

    def __contains__(self, query: object) -> bool:
        """Return whether `query` is one word or phrase of the model, in any inflection."""
        return isinstance(query, str) and self.tokenizer.find_word(query) is not None

    def __getitem__(self, query: str | Sequence[str]) -> Float32Array:
        """Return the vector of a word, or a matrix with a row for each of several."""
        rows = self.get_row(query) if isinstance(query, str) else list(map(self.get_row, query))
        return np.asarray(self.vectors[rows])

    @property
    def dim(self) -> int:
        return int(self.vectors.shape[1])

    @property
    def vocabulary(self) -> "pl.DataFrame":
        """`word` and `count`, in the order of the rows of `vectors`."""
        return self.words.to_frame()

    @property
    def has_corpus(self) -> bool:
        return self._parts.load_corpus is not None

    @property
    def resample_count(self) -> int:
        return self.provenance.resample_count

    @cached_property
    def weights(self) -> Word2VecWeights | None:
        """The trained layers, or None if the vectors were imported."""
        return self._parts.load_weights()

    @cached_property
    def resamples(self) -> Float32Array | None:
        """The unit vectors of each bootstrap resample, or None."""
        return self._parts.load_resamples()

    @cached_property
    def corpus(self) -> "Corpus":
        """The source text. Raises `InputError` unless `has_corpus`."""
        if self._parts.load_corpus is not None:
            return self._parts.load_corpus()
        if self.provenance.settings is None:
            raise InputError(
                "These vectors were imported, so they have no corpus", "Train a model on the text."
            )
        if error := self._parts.missing_corpus_error:
            raise InputError(error.cause_message, error.remedy_message)
        raise InputError("This model was saved without its text", "Train it again with {@keep_text}.")

    @cached_property
    def searcher(self) -> "Searcher":
        """Searches `corpus`."""
        from jinlin.corpus.search.searcher import Searcher

        return Searcher(self.corpus, self.vectors, self.tokenizer)

    @cached_property
    def subword_index(self) -> "SubwordIndex":
        from jinlin.vectors.subwords import SubwordIndex

        return SubwordIndex(self.words, self.vectors)

    @cached_property
    def word_weights(self) -> Float32Array:
        """Each word's weight in a text: its smooth inverse frequency (Arora et al. 2017)."""
        frequencies = self.words.counts / max(self.words.counts.sum(), 1)
        return np.asarray(_SIF_SMOOTHING / (_SIF_SMOOTHING + frequencies), np.float32)

    def find_word(self, query: str) -> str:
        """Return the word that `query` denotes: `virus` for `Viruses`, `heart_failure` for `heart failure`.

        Raises:
            UnknownTermError: `query` is not one word of the model.
        """
        if (word := self.tokenizer.find_word(_require_text(query))) is None:
            raise self._explain_unknown(query.strip(), query)
        return word

    def get_row(self, query: str) -> int:
        """Return the row of `vectors` for `find_word(query)`."""
        return self.words.get_index(self.find_word(query))

    def get_unit_vectors(self, rows: Sequence[int] | Int64Array) -> Float32Array:
        """Return the vectors of `rows`, scaled to unit length."""
        return np.asarray(self.vectors[rows] * self._inverse_norms[rows, None])

    def resolve_term(self, query: str) -> Term:
        """Return a term of one or several words as a combination of the model's words.

        A term that is not one word of the model is the mean of its words. If one of them has no vector,
        as a number has none, the sentences that hold the whole term stand in for it.

        Raises:
            UnknownTermError: A part of `query` has no vector, and the corpus cannot supply one.
        """
        word = self.tokenizer.find_word(_require_text(query))
        if (variant := self._find_spelling_variant(query, word)) is not None:
            note = Message("{query!r} is read as {word}.", query=query, word=variant)
            return self._make_word_term(variant)._replace(note=note)
        if word:
            return self._make_word_term(word)
        words = self.tokenizer.tokenize(query)
        parts = {word: self.resolve_word(word) for word in words}
        known = [part for word in words if (part := parts[word])]
        dropped = self.tokenizer.find_dropped_tokens(query)
        missing = [word for word in parts if not parts[word]]
        missing += [token for token in dropped if token not in FUNCTION_WORDS or not known]
        if known and not missing:
            if len(known) == 1 and known[0].note:
                return known[0]
            note = Message("The vector of {query!r} is the mean of: {words}.", query=query, words=words)
            return sum_terms(known)._replace(text=query, note=note)
        if known and (context := self._embed_contexts(query, words)):
            return sum_terms([*known, context])._replace(text=query, note=context.note)
        raise self._explain_unknown(missing[0] if missing else query.strip(), query)

    def resolve_word(self, word: str) -> Term | None:
        """Return the term for a prepared `word` that has a vector or stands inside phrases, or else None."""
        if word in self.words:
            return self._make_word_term(word)
        if not (rows := self._phrase_rows.get(word)):
            return None
        phrases = [self.words.words[row] for row in rows[:5]]
        note = Message(
            "{word!r} has the mean vector of its phrases, such as: {phrases}.", word=word, phrases=phrases
        )
        return self._normalize_term(
            Term(word, np.array(rows), self.words.counts[rows].astype(np.float32), (), note)
        )

    def compute_term_vectors(self, terms: Sequence[Term]) -> Float32Array:
        """Return the unit vector of each of `terms`."""
        sums = [term.weights @ self.get_unit_vectors(term.rows) for term in terms]
        return normalize_rows(np.array(sums, np.float32).reshape(len(terms), self.dim))

    @validate_arguments
    def find_nearest(
        self,
        targets: Float32Array,
        excluded_rows: Int64Array,
        top: PositiveInt,
        allowed: BoolArray | None = None,
    ) -> tuple[Int64Array, Float32Array]:
        """Return the `top` nearest rows to each of `targets`, and their cosines, as `find_nearest_rows`."""
        return find_nearest_rows(self.vectors, self._inverse_norms, targets, excluded_rows, top, allowed)

    @cached_property
    def _inverse_norms(self) -> Float32Array:
        return compute_inverse_norms(self.vectors)

    @cached_property
    def _phrase_rows(self) -> dict[str, list[int]]:
        """The rows of the learnt phrases that contain each word."""
        rows: dict[str, list[int]] = {}
        if self.preparation.phrases:
            for row, phrase in enumerate(self.words.words):
                if PHRASE_SEPARATOR in phrase and self.words.counts[row]:
                    for part in phrase.split(PHRASE_SEPARATOR):
                        rows.setdefault(self.preparation.prepare_token(part) or part, []).append(row)
        return rows

    @cached_property
    def _words_by_key(self) -> dict[str, str]:
        """The most frequent word for each spelling that has `_` in place of hyphens."""
        words = [word for word in self.words.words if "-" in word or PHRASE_SEPARATOR in word]
        return {word.replace("-", PHRASE_SEPARATOR): word for word in reversed(words)}

    def _find_spelling_variant(self, query: str, word: str | None) -> str | None:
        """Return `covid-19` for `covid 19`, unless `query` denotes a `word` that is about as frequent."""
        parts = query.replace("-", " ").split()
        if len(parts) < 2 or (word and len(query.split()) < 2):
            return None
        key = self.preparation.convert_case(PHRASE_SEPARATOR.join(parts))
        variant = self._words_by_key.get(key)
        if word and variant:
            count, variant_count = self.words.counts[self.words.get_indices([word, variant])]
            return variant if variant_count > _VARIANT_COUNT_RATIO * count else None
        return variant

    def _make_word_term(self, word: str) -> Term:
        row = self.words.get_index(word)
        return Term(word, np.array([row]), np.ones(1, np.float32), (row,))

    def _normalize_term(self, term: Term) -> Term:
        norm = np.linalg.norm(term.weights @ self.get_unit_vectors(term.rows))
        return term._replace(weights=term.weights / max(float(norm), 1e-12))

    def _embed_contexts(self, query: str, own_words: list[str]) -> Term | None:
        """Return the mean of the other words in the sentences with `query`, if it has the minimum count."""
        if not self.has_corpus:
            return None
        evidence = self.searcher.find_evidence(query, _MAX_CONTEXT_SENTENCES)
        if evidence.sentence_count < self.corpus.min_count:
            return None
        words = [word for sentence in evidence.sentences for word in self.tokenizer.tokenize(sentence.text)]
        occurrences = Counter(self.words.get_indices(word for word in words if word not in own_words))
        rows = np.array(list(occurrences), np.int64)
        weights = self.word_weights[rows] * np.array(list(occurrences.values()), np.float32)
        note = Message(
            "The vector of {query!r} combines its words with the {count:,} sentences that hold it.",
            query=query,
            count=evidence.sentence_count,
        )
        return self._normalize_term(Term(query, rows, weights, (), note))

    def _explain_unknown(self, word: str, query: str) -> Exception:
        return explain_unknown_word(word, query, self.tokenizer, self.corpus if self.has_corpus else None)


def sum_terms(positive: Sequence[Term], negative: Sequence[Term] = ()) -> Term:
    """Return the sum of the `positive` terms minus the `negative` ones."""
    terms = [*positive, *negative]
    weights = [*(term.weights for term in positive), *(-term.weights for term in negative)]
    return Term(
        " ".join(term.text for term in positive),
        np.concatenate([np.zeros(0, np.int64), *(term.rows for term in terms)]),
        np.concatenate([np.zeros(0, np.float32), *weights]),
        [row for term in terms for row in term.own_rows],
    )


def stack_own_rows(terms: Sequence[Term]) -> Int64Array:
    """Return the `own_rows` of `terms` as a matrix padded with -1, for `find_nearest`."""
    rows = np.full((len(terms), max((len(term.own_rows) for term in terms), default=0)), -1)
    for padded, term in zip(rows, terms, strict=True):
        padded[: len(term.own_rows)] = term.own_rows
    return rows


def _require_text(query: object) -> str:
    if not isinstance(query, str):
        raise InputError(
            "A term must be a string, not {type}", "Give a word or a phrase.", type=type(query).__name__
        )
    return query
