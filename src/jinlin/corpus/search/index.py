"""Find records by Boolean queries, terms, headings, years and ids."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import groupby
from statistics import mode
from typing import Literal

import numpy as np

from jinlin.artifacts.schemas import vectors_corpus as schema
from jinlin.core.arrays import BoolArray, Int32Array
from jinlin.core.errors import InputError
from jinlin.corpus.preparation import PHRASE_SEPARATOR
from jinlin.corpus.search.analysis import (
    FORM,
    KEY_SEPARATOR,
    POSSESSIVE,
    format_value_key,
    normalize_form,
    select_inflections,
    split_forms,
)
from jinlin.corpus.search.inverted import InvertedIndex, Occurrences
from jinlin.corpus.search.query import (
    TEXT_FIELDS,
    WILDCARD,
    Field,
    Group,
    Phrase,
    iterate_phrases,
    parse_query,
)
from jinlin.corpus.search.strings import StringTable
from jinlin.corpus.sentinels import GAP, LINE_END, SENTENCE_END

__all__ = ["Occurrences", "SearchIndex"]

MIN_SUGGESTION_SIMILARITY = 0.7
_SPELLING_SAMPLE_SIZE = 5
_YEAR_RANGE = re.compile(r"(\d{4})(?:/0?1/0?1(?=\s*:))?(?:\s*[:-]\s*(\d{4})(?:/12/31)?)?")


class SearchIndex(InvertedIndex):
    """The queries that need no vectors."""

    @cached_property
    def has_ids(self) -> bool:
        return bool(self._values.find_prefix(f"{Field.ID}:"))

    def match(self, query: str | Group | Phrase) -> Int32Array:
        """Return the ascending indices of the records that satisfy a Boolean query.

        Raises:
            InputError: The syntax is invalid.
        """
        return np.flatnonzero(
            self._evaluate_node(parse_query(query) if isinstance(query, str) else query)
        ).astype(np.int32)

    def match_phrase(self, phrase: str) -> Int32Array:
        """Return the records whose title or abstract has the words of `phrase`, which has no syntax."""
        node = Phrase(phrase.replace(WILDCARD, " "))
        return np.flatnonzero(self._evaluate_node(node) if node.patterns else []).astype(np.int32)

    def find_records(self, ids: Iterable[str]) -> dict[str, int]:
        """Map each of `ids` that exists (a PMID, own id, DOI or line number) to its record index."""
        indices = {}
        for identifier in ids:
            value = str(identifier).strip()
            number = value.removeprefix("#") if value.startswith("#") == self.has_ids else ""
            if len(records := self._find_value_records(format_value_key(Field.ID, value) + KEY_SEPARATOR)):
                indices[identifier] = int(records[0])
            elif number.isdecimal() and len(number) < 12 and 1 <= int(number) <= len(self.records):
                indices[identifier] = int(number) - 1
        return indices

    def format_id(self, record_index: int, identifier: str | None) -> str:
        """Return `identifier`, or else the record's number from 1, after `#` if other records have ids."""
        return identifier or f"{'#' * self.has_ids}{record_index + 1}"

    def has_field(self, field: Field) -> bool:
        """Return whether any record has a value in `field`."""
        if field in (Field.MESH, Field.KEYWORD):
            return bool(self._values.find_prefix(f"{field}:"))
        if field in (Field.TITLE, Field.YEAR):
            return bool(
                self.arrays.read_array(schema.YEARS if field is Field.YEAR else schema.TITLE_LENGTHS).any()
            )
        return True

    def count_headings(
        self, record_indices: Int32Array, field: Literal["mesh", "keyword"] = "mesh"
    ) -> list[tuple[str, int]]:
        """Return the MeSH headings or keywords of these records, with their record counts, descending."""
        entries = self._values.find_prefix(f"{Field.MESH if field == 'mesh' else Field.KEYWORD}:")
        if not entries:
            return []
        offsets = self.arrays.read_array(schema.VALUE_RECORD_OFFSETS)[entries.start : entries.stop + 1]
        is_selected = self._create_mask(record_indices)[
            self.arrays.read_array(schema.VALUE_RECORDS)[offsets[0] : offsets[-1]]
        ]
        counts = np.add.reduceat(is_selected, offsets[:-1] - offsets[0], dtype=np.int64)
        totals: dict[str, tuple[str, int]] = {}
        for index in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
            key, _, written = self._values.get_string(entries.start + index).partition(KEY_SEPARATOR)
            name, total = totals.get(key, (written, 0))
            totals[key] = name, total + int(counts[index])
        return sorted(totals.values(), key=lambda item: -item[1])

    def find_spellings(self, term: str) -> list[tuple[str, int]]:
        """Return the written inflections and letter cases of `term`, by descending occurrence count."""
        occurrences = self.find_term(term)
        groups: dict[bytes, list[int]] = {}
        for row, (start, stop) in enumerate(
            zip(occurrences.starts.tolist(), occurrences.stops.tolist(), strict=True)
        ):
            groups.setdefault(self.stream[start:stop].tobytes(), []).append(row)
        counts: Counter[str] = Counter()
        for rows in groups.values():
            # The stream does not record hyphens, so a sample of the text decides between `x y` and `x-y`.
            spellings = []
            for row in rows[:: -(-len(rows) // _SPELLING_SAMPLE_SIZE)]:
                locator = self.locate_forms(int(occurrences.records[row]))
                spellings.append(
                    locator.text[slice(*locator.get_span(occurrences.starts[row], occurrences.stops[row]))]
                )
            counts[mode(spellings)] += len(rows)
        return counts.most_common()

    def find_term(self, term: str, candidates: BoolArray | None = None) -> Occurrences:
        """Find `term` in any inflection, inside one clause, among `candidates` or all records."""
        forms = split_forms(term.replace(PHRASE_SEPARATOR, " "))
        written = [form for form in forms if form and form != POSSESSIVE]
        if not written:
            raise InputError(
                "{text!r} has no letter or digit to search for", "Give a word or a phrase.", text=term
            )
        words = [self._find_inflections(form, is_alone=len(written) == 1) for form in written]
        mask = self.find_candidates(words, scope=candidates)
        barriers = (LINE_END, SENTENCE_END) if None in forms else (LINE_END, SENTENCE_END, GAP)
        return self.find_occurrences(words, mask, barriers=barriers, skip_possessives=True)

    def suggest_query(self, query: str) -> str | None:
        """Return `query` with each word that no record has replaced by its nearest spelling, or None."""
        try:
            phrases = list(iterate_phrases(parse_query(query), include_negated=True))
        except InputError:
            phrases = [Phrase(query)]
        terms = {term for phrase in phrases for term in phrase.patterns if term.isalpha() and len(term) > 3}
        corrections = {
            term: self._find_nearest_term(term) for term in terms if not len(self.find_forms(term))
        }
        suggestion = FORM.sub(lambda match: corrections.get(normalize_form(match[0])) or match[0], query)
        return suggestion if suggestion != query else None

    @cached_property
    def _values(self) -> StringTable:
        return self._read_strings(schema.VALUE_KEYS, schema.VALUE_KEY_OFFSETS)

    def _find_inflections(self, form: str, is_alone: bool) -> Int32Array:
        term = normalize_form(form)
        ids = self.get_stem_forms(self.find_stem(term))
        is_selected = select_inflections(
            form, list(map(self.get_form, ids.tolist())), self.preparation, is_alone
        )
        return ids[np.array(is_selected, np.bool_)]

    def _find_nearest_term(self, term: str) -> str | None:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        entries = self.forms.find_prefix(term[0])
        terms = [key.partition(KEY_SEPARATOR)[0] for key in self.forms.get_strings(entries)]
        sizes = np.diff(self.postings.offsets[entries.start : entries.stop + 1])
        matches = process.extract(
            term, terms, scorer=OSA.normalized_similarity, limit=20, score_cutoff=MIN_SUGGESTION_SIMILARITY
        )
        return max(matches, key=lambda match: (match[1], sizes[match[2]]))[0] if matches else None

    def _evaluate_node(self, node: Phrase | Group, scope: BoolArray | None = None) -> BoolArray:
        """Return which records match. The result is valid only inside `scope`, which saves phrase checks."""
        if isinstance(node, Phrase):
            field = node.field or Field.TEXT
            return (
                self._match_words(node, field, scope)
                if field in TEXT_FIELDS
                else self._match_value(node, field)
            )
        result = np.ones(len(self.records), np.bool_) if scope is None else scope.copy()
        for is_union, run in groupby(node.clauses, lambda clause: clause.operator == "OR"):
            # The clauses of a run commute, so those that need no phrase check go first.
            for operator, operand in sorted(run, key=lambda clause: _has_phrase(clause.operand)):
                if is_union:
                    result |= self._evaluate_node(operand, ~result if scope is None else scope & ~result)
                else:
                    mask = self._evaluate_node(operand, result)
                    result &= mask if operator == "AND" else ~mask
        return result

    def _match_words(self, phrase: Phrase, field: Field, scope: BoolArray | None) -> BoolArray:
        words = [self.find_forms(pattern) for pattern in phrase.patterns]
        if not words:
            raise InputError(
                "{text!r} has no letter or digit to search for", "Remove it from the query.", text=phrase.text
            )
        candidates = self.find_candidates(words, field, scope)
        if len(words) == 1:
            return candidates
        return self._create_mask(
            self.find_occurrences(words, candidates, field=field, first_only=True).records
        )

    def _match_value(self, phrase: Phrase, field: Field) -> BoolArray:
        value = phrase.text.strip()
        if field is Field.YEAR:
            match = _YEAR_RANGE.fullmatch(value)
            if not match or match[1] > (match[2] or match[1]):
                raise InputError(
                    "{text!r} is not a year or a range of years",
                    "Write 2021[dp] or 2020:2023[dp].",
                    text=value,
                )
            years = self.arrays.read_array(schema.YEARS)
            return np.asarray((years >= max(int(match[1]), 1)) & (years <= int(match[2] or match[1])))
        if WILDCARD in value[:-1]:
            raise InputError(
                "{text!r} has a wildcard before its end",
                "In [{field}], use * only at the end.",
                text=value,
                field=field,
            )
        key = format_value_key(field, value.removesuffix(WILDCARD))
        mask = self._create_mask(
            self._find_value_records(key if value.endswith(WILDCARD) else key + KEY_SEPARATOR)
        )
        if field is Field.ID:
            mask[list(self.find_records([value, *re.split(r"[\s,;]+", value)]).values())] = True
        return mask

    def _find_value_records(self, prefix: str) -> Int32Array:
        entries, offsets = (
            self._values.find_prefix(prefix),
            self.arrays.read_array(schema.VALUE_RECORD_OFFSETS),
        )
        return self.arrays.read_array(schema.VALUE_RECORDS)[offsets[entries.start] : offsets[entries.stop]]

    def _create_mask(self, record_indices: Int32Array) -> BoolArray:
        mask = np.zeros(len(self.records), np.bool_)
        mask[record_indices] = True
        return mask


def _has_phrase(node: Phrase | Group) -> bool:
    return isinstance(node, Group) or len(node.patterns) > 1
