"""Gather the candidates for one seed term from every source, and rank them together."""

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from typing import Literal, NamedTuple, get_args

import numpy as np

from jinlin.core import progress
from jinlin.core.arrays import Float32Array, Int32Array
from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.corpus.search.index import Occurrences, SearchIndex
from jinlin.corpus.vocabulary import Vocabulary
from jinlin.vectors.expansion.appositions import find_appositions
from jinlin.vectors.expansion.headings import find_heading, find_headings
from jinlin.vectors.expansion.lemmas import LemmaKey, LemmaTable
from jinlin.vectors.expansion.ranking import SHORTLIST_SIZE, SynonymRanker, TermVectors
from jinlin.vectors.expansion.spellings import SpellingIndex
from jinlin.vectors.expansion.surface import find_commonest_spelling, find_linked_forms
from jinlin.vectors.expansion.terms import SearchTerm, parse_term

Source = Literal["vectors", "abbreviation", "apposition", "spelling", "mesh", "keyword"]
SOURCES: tuple[Source, ...] = get_args(Source)

SPELLING_BONUS = 12.0
ABBREVIATION_BONUS = 16.0
KEYWORD_BONUS = 1.0
MESH_BONUS = 3.0
APPOSITION_BONUS = 2.5
SHORT_FORM_PENALTY = 0.5
REDUNDANCY_PENALTY = 1.0
"""For a term that contains a better one, and so would add no record to it."""
MIN_KEYWORD_OVERLAP = 0.03
MIN_MESH_SCORE = 0.13
MIN_MESH_SCORE_RATIO = 0.75
MAX_APPOSITIONS = 5
MAX_ABBREVIATED_PHRASES = 8
MIN_DEFINITIONS = 3
MAX_COMPARED_MESH_HEADINGS = 4
MAX_MESH_ROWS = 2
MAX_CACHED_OCCURRENCE_LISTS = 32
MAX_CACHED_TERMS = 1024


@dataclass
class Candidate:
    key: LemmaKey
    score: float
    similarity: float
    sources: list[Source] = field(default_factory=list)
    spelling: str | None = None
    """As a definition writes it."""


class Proposal(NamedTuple):
    """A term from a source other than the vectors, and the bonus to its score."""

    text: str
    source: Source
    bonus: float


class Suggestion(NamedTuple):
    word: str
    similarity: float | None
    records: Int32Array
    sources: list[Source]
    long_form: str | None = None


class Seed(NamedTuple):
    term: SearchTerm
    key: LemmaKey
    occurrences: Occurrences
    records: Int32Array


class Expander:
    """The tables from which one model's candidates come. Building them takes a pass over the corpus."""

    def __init__(self, index: SearchIndex, words: Vocabulary, unit_vectors: Float32Array) -> None:
        self.index = index
        with progress.track_task("Counting terms"):
            self.lemmas = LemmaTable(index, words, unit_vectors)
            self.ranker = SynonymRanker(index, self.lemmas, unit_vectors)
            self._spellings = SpellingIndex(self.lemmas)
        self._find_term = lru_cache(MAX_CACHED_OCCURRENCE_LISTS)(index.find_term)
        self._get_short_form = lru_cache(MAX_CACHED_TERMS)(self._read_short_form)
        self._describe_term = lru_cache(MAX_CACHED_TERMS)(self._read_term)

    def find_seed(self, term: SearchTerm) -> Seed:
        """Return the occurrences and records of `term`. Those of a heading are those of its name too.

        Raises:
            InputError: `term` is truncated, or has a word that no record has.
        """
        if term.is_truncated:
            raise InputError(
                "{term!r} has a wildcard",
                "Give a whole word or phrase to expand.",
                parameter="terms",
                term=term.text,
            )
        key = self.lemmas.find_key(term.text)
        if not key:
            suggestion = self.index.suggest_query(term.text)
            remedy = (
                Message("Did you mean: {term}?", term=suggestion)
                if suggestion
                else Message("Try another term.")
            )
            cause = Message("{term!r} has a word that is in no record", term=term.text)
            raise InputError(cause, remedy, parameter="terms")
        if not self.lemmas.is_content[list(key)].any() and not term.text.isupper():
            raise InputError(
                "{term!r} has only stop words or numbers",
                "Try another term.",
                parameter="terms",
                term=term.text,
            )
        occurrences = self._find_term(term.text)
        if not (len(occurrences.records) or self.lemmas.vector_rows[list(key)].any()):
            raise InputError(
                "{term!r} is in no record", "Try another term.", parameter="terms", term=term.text
            )
        return Seed(
            term,
            key,
            occurrences,
            term.match_records(self.index) if term.is_heading else np.unique(occurrences.records),
        )

    def suggest_terms(self, seed: Seed, top: int, sources: Collection[str]) -> list[Suggestion]:
        """Return the best `top` terms for `seed` from `sources`, with any MeSH headings last."""
        vectors = self.ranker.embed_terms([seed.key], [seed.occurrences])
        candidates = self._score_ngrams(vectors, max(SHORTLIST_SIZE, 4 * top)) if "vectors" in sources else {}
        headings = (
            self._suggest_headings(seed, vectors)[: max(top // 4, len(sources) == 1)]
            if "mesh" in sources
            else []
        )
        proposals = [
            *(self._propose_linked_forms(seed) if "abbreviation" in sources else ()),
            *(self._propose_appositions(seed, candidates) if "apposition" in sources else ()),
            *(self._propose_spellings(seed) if "spelling" in sources else ()),
            *(self._propose_keywords(seed) if "keyword" in sources else ()),
            *(Proposal(parse_term(heading.word).text, "mesh", MESH_BONUS) for heading in headings),
        ]
        for proposal in proposals:
            self._add_proposal(candidates, seed.key, vectors, proposal)
        if "abbreviation" in sources and "vectors" in sources:
            self._add_short_forms(candidates, seed.key, vectors)
        suggestions = filter(None, map(self._make_suggestion, _rank_candidates(candidates.values(), 4 * top)))
        headings = [each for each in headings if each.word.casefold() != str(seed.term).casefold()]
        return [*islice(self._drop_repeats(suggestions, seed.key), top - len(headings)), *headings]

    def _drop_repeats(self, suggestions: Iterable[Suggestion], seed_key: LemmaKey) -> Iterator[Suggestion]:
        """A capitalised plural has a lemma of its own, as it may be a name, but finds its singular too."""
        seen_keys: set[LemmaKey | None] = {seed_key}
        for suggestion in suggestions:
            if (key := self.lemmas.find_key(suggestion.word)) not in seen_keys:
                seen_keys.add(key)
                yield suggestion

    def _score_ngrams(self, seed: TermVectors, count: int) -> dict[LemmaKey, Candidate]:
        ngrams = self.ranker.shortlist_ngrams(seed, count)
        terms = self.ranker.embed_ngrams(ngrams)
        scores, similarities = self.ranker.score_terms(seed, terms), terms.blended @ seed.blended[0]
        rows = zip(self.ranker.ngrams.get_keys(ngrams), scores.tolist(), similarities.tolist(), strict=True)
        return {key: Candidate(key, score, similarity, ["vectors"]) for key, score, similarity in rows}

    def _embed_term(self, key: LemmaKey, text: str) -> TermVectors:
        if len(ngrams := self.ranker.ngrams.find_ngram(key)):
            return self.ranker.embed_ngrams(ngrams)
        return self.ranker.embed_terms([key], [self._find_term(text)])

    def _propose_appositions(self, seed: Seed, shortlist: Collection[LemmaKey]) -> Iterator[Proposal]:
        """Of each apposition, take the longest reading that is a candidate or a frequent n-gram."""
        counts: Counter[LemmaKey] = Counter()
        for readings, record_count in find_appositions(self.index, seed.occurrences):
            keys = list(filter(None, map(self.lemmas.find_key, readings)))
            frequent_keys = (key for key in keys if len(self.ranker.ngrams.find_ngram(key)))
            if key := next(chain((key for key in keys if key in shortlist), frequent_keys), None):
                counts[key] += record_count
        for key, count in counts.most_common(MAX_APPOSITIONS):
            yield Proposal(self.lemmas.format_key(key), "apposition", APPOSITION_BONUS * math.log2(1 + count))

    def _propose_linked_forms(self, seed: Seed) -> Iterator[Proposal]:
        for forms in find_linked_forms(self.index, self.lemmas, seed.key, seed.occurrences):
            yield from (
                Proposal(form.text, "abbreviation", ABBREVIATION_BONUS * form.fraction**0.5) for form in forms
            )

    def _propose_spellings(self, seed: Seed) -> Iterator[Proposal]:
        variants = self._spellings.find_variants(seed.key)
        return (Proposal(self.lemmas.format_key(key), "spelling", SPELLING_BONUS) for key in variants)

    def _propose_keywords(self, seed: Seed) -> Iterator[Proposal]:
        for keyword in find_headings(self.index, seed.records, "keyword"):
            if keyword.overlap >= MIN_KEYWORD_OVERLAP:
                yield Proposal(keyword.name, "keyword", KEYWORD_BONUS)

    def _add_proposal(
        self, candidates: dict[LemmaKey, Candidate], seed_key: LemmaKey, seed: TermVectors, proposal: Proposal
    ) -> None:
        key = self.lemmas.find_key(proposal.text)
        if not key or _contains_key(key, seed_key):
            return
        # Most keywords name a topic that merely accompanies the seed, so the shortlist must have them too.
        if key not in candidates and proposal.source == "keyword" and len(candidates) >= SHORTLIST_SIZE:
            return
        if key not in candidates:
            term = self._embed_term(key, proposal.text)
            if not term.counts[0]:
                return
            score, similarity = self.ranker.score_terms(seed, term)[0], term.blended[0] @ seed.blended[0]
            candidates[key] = Candidate(key, float(score), float(similarity))
        candidate = candidates[key]
        is_repeated = proposal.source == "apposition" and "abbreviation" in candidate.sources
        if proposal.source not in candidate.sources and not is_repeated:
            candidate.score += proposal.bonus
            candidate.sources.append(proposal.source)
            if proposal.source == "abbreviation":
                candidate.spelling = proposal.text

    def _add_short_forms(
        self, candidates: dict[LemmaKey, Candidate], seed_key: LemmaKey, seed: TermVectors
    ) -> None:
        """Rank the usual abbreviation of each of the best phrases just below that phrase."""
        for parent in heapq.nlargest(MAX_ABBREVIATED_PHRASES, candidates.values(), lambda each: each.score):
            if len(parent.key) > 1 and (short_form := self._get_short_form(parent.key)):
                self._add_proposal(candidates, seed_key, seed, Proposal(short_form, "abbreviation", 0))
                if child := candidates.get(self.lemmas.find_key(short_form) or ()):
                    child.score = max(child.score, parent.score - SHORT_FORM_PENALTY)

    def _read_short_form(self, key: LemmaKey) -> str | None:
        occurrences = self._find_term(self.lemmas.format_key(key))
        short_forms, _ = find_linked_forms(self.index, self.lemmas, key, occurrences, 2)
        return (
            short_forms[0].text
            if short_forms and short_forms[0].definition_count >= MIN_DEFINITIONS
            else None
        )

    def _suggest_headings(self, seed: Seed, vectors: TermVectors) -> list[Suggestion]:
        """Rank headings by their overlap with the seed's records, and by the similarity of their names."""
        headings = find_headings(self.index, seed.records, "mesh")[:MAX_COMPARED_MESH_HEADINGS]
        if namesake := find_heading(self.index, seed.term.text, "mesh"):
            headings = [namesake]
        scored = []
        for name, records, overlap in headings:
            key = self.lemmas.find_key(name)
            similarity = float(self._embed_term(key, name).blended[0] @ vectors.blended[0]) if key else None
            suggestion = Suggestion(str(SearchTerm(name, is_heading=True)), similarity, records, ["mesh"])
            # A name that no text has can only be scored by its records.
            scored.append(((overlap if similarity is None else similarity) * math.sqrt(overlap), suggestion))
        scored.sort(key=lambda item: -item[0])
        min_score = max(MIN_MESH_SCORE, scored[0][0] * MIN_MESH_SCORE_RATIO) if scored else 0
        return [suggestion for score, suggestion in scored[:MAX_MESH_ROWS] if score >= min_score]

    def _make_suggestion(self, candidate: Candidate) -> Suggestion | None:
        word, records, long_form = self._describe_term(candidate.key, candidate.spelling)
        return (
            Suggestion(word, candidate.similarity, records, candidate.sources, long_form)
            if len(records)
            else None
        )

    def _read_term(self, key: LemmaKey, spelling: str | None) -> tuple[str, Int32Array, str | None]:
        """Return a term's commonest spelling, its records, and its long form if it is an abbreviation."""
        text = spelling or self.lemmas.format_key(key)
        occurrences = self._find_term(text)
        if not len(occurrences.records):
            return text, occurrences.records, None
        word = find_commonest_spelling(self.index, occurrences)
        if (
            word != text and not word.islower() and len(key) == 1
        ):  # An acronym does not match the word that it spells.
            occurrences = self._find_term(word)
        is_acronym = sum(map(str.isupper, word)) > 1 and " " not in word
        long_forms = find_linked_forms(self.index, self.lemmas, key, occurrences, 2)[1] if is_acronym else []
        return word, np.unique(occurrences.records), long_forms[0].text if long_forms else None


def _rank_candidates(candidates: Iterable[Candidate], count: int) -> list[Candidate]:
    ranked = sorted(candidates, key=lambda candidate: -candidate.score)[:count]
    for rank, candidate in enumerate(ranked):
        if any(_contains_key(candidate.key, better.key) for better in ranked[:rank]):
            candidate.score -= REDUNDANCY_PENALTY
    return sorted(ranked, key=lambda candidate: -candidate.score)


def _contains_key(key: LemmaKey, part: LemmaKey) -> bool:
    return part[0] in key and any(key[start : start + len(part)] == part for start in range(len(key)))
