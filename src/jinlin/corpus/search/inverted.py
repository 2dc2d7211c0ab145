"""An inverted list for each written form, and the stream of forms that verifies phrases."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jinlin.artifacts.schemas import ArraySchema
from jinlin.artifacts.schemas import vectors_corpus as schema
from jinlin.core.arrays import BoolArray, Int32Array, Int64Array
from jinlin.core.errors import InputError
from jinlin.core.executors import open_pool
from jinlin.corpus.preparation import Preparation
from jinlin.corpus.records import RecordStore
from jinlin.corpus.search.analysis import (
    KEY_SEPARATOR,
    POSSESSIVE,
    FormLocator,
    compute_stems,
)
from jinlin.corpus.search.postings import ABSTRACT_MASK, TITLE_MASK, Postings
from jinlin.corpus.search.query import (
    WILDCARD,
    Field,
)
from jinlin.corpus.search.strings import StringTable
from jinlin.corpus.sentinels import GAP, LINE_END
from jinlin.corpus.storage import ArrayStore

MAX_PHRASE_LENGTH = 63
_SCAN_BATCH_SIZE = 20_000
_MAX_INTERSECTED_RATIO = 50
"""A word with this many postings for each candidate record of its phrase is only checked in the stream."""


class Occurrences(NamedTuple):
    """Matches in stream order: the record of each, and its span in the stream."""

    records: Int32Array
    starts: Int64Array
    stops: Int64Array


class InvertedIndex:
    """Finds forms and phrases. Each array is read when it is first needed."""

    def __init__(self, arrays: ArrayStore, records: RecordStore, preparation: Preparation) -> None:
        self.arrays, self.records, self.preparation = arrays, records, preparation

    @cached_property
    def forms(self) -> StringTable:
        """The key of each form: its term, a tab, and its written spelling."""
        return self._read_strings(schema.FORM_KEYS, schema.FORM_KEY_OFFSETS)

    @cached_property
    def stream(self) -> Int32Array:
        """The form ids of all records, with sentinels at punctuation, sentence ends and line ends."""
        stream = self.arrays.read_ids(schema.STREAM, GAP, self.forms.size)
        self.arrays.require_consistency(stream[-1] == LINE_END, schema.STREAM)
        return stream

    @cached_property
    def record_offsets(self) -> Int64Array:
        """The start of each record in `stream`, and the end of the last."""
        return self.arrays.read_offsets(schema.STREAM_OFFSETS, len(self.records))

    @cached_property
    def title_lengths(self) -> Int32Array:
        lengths = self.arrays.read_array(schema.TITLE_LENGTHS)
        is_valid = (
            len(lengths) == len(self.records)
            and ((lengths >= 0) & (lengths <= np.diff(self.record_offsets))).all()
        )
        self.arrays.require_consistency(is_valid, schema.TITLE_LENGTHS)
        return lengths

    @cached_property
    def postings(self) -> Postings:
        records, counts = (
            self.arrays.read_ids(schema.POSTING_RECORDS, 0, len(self.records)),
            self.arrays.read_array(schema.POSTING_COUNTS),
        )
        offsets = self.arrays.read_offsets(schema.POSTING_OFFSETS, self.forms.size)
        self.arrays.require_consistency(offsets[-1] == len(records) == len(counts), schema.POSTING_OFFSETS)
        return Postings(offsets, records, counts)

    @cached_property
    def stems(self) -> StringTable:
        return self._read_strings(schema.STEMS, schema.STEM_OFFSETS)

    def locate_forms(self, record_index: int) -> FormLocator:
        start, stop = self.record_offsets[record_index : record_index + 2].tolist()
        return FormLocator(self.records.read_text(record_index), self.stream[start:stop], start)

    def get_terms(self) -> tuple[list[str], Int32Array]:
        """Return the distinct terms, sorted, and the index of each form's term."""
        term_ids: dict[str, int] = {}
        keys = self.forms.get_strings(range(self.forms.size))
        ids = [term_ids.setdefault(key.partition(KEY_SEPARATOR)[0], len(term_ids)) for key in keys]
        return list(term_ids), np.array(ids, np.int32)

    def get_form(self, form_id: int) -> str:
        return self.forms.get_string(form_id).partition(KEY_SEPARATOR)[2]

    def find_forms(self, pattern: str) -> Int32Array:
        """Return the ascending ids of the forms whose term matches `pattern`, which may have wildcards."""
        prefix, wildcard, rest = pattern.partition(WILDCARD)
        if not prefix and wildcard:
            raise InputError(
                "{pattern!r} starts with a wildcard", "Put at least one letter before the *.", pattern=pattern
            )
        entries = self.forms.find_prefix(prefix if wildcard else prefix + KEY_SEPARATOR)
        ids = np.arange(entries.start, entries.stop, dtype=np.int32)
        if not rest:
            return ids
        terms = (key.partition(KEY_SEPARATOR)[0] for key in self.forms.get_strings(entries))
        return ids[np.fromiter((matches_pattern(term, pattern) for term in terms), np.bool_)]

    def find_stem(self, term: str) -> int | None:
        """Return the id of the stem of `term`, if any form has it."""
        if len(forms := self.find_forms(term)):
            return int(self.arrays.read_array(schema.FORM_STEMS)[forms[0]])
        return self.stems.find_string(compute_stems([term], self.preparation)[0])

    def get_stem_forms(self, stem: int | None) -> Int32Array:
        if stem is None:
            return np.empty(0, np.int32)
        start, stop = self.arrays.read_array(schema.STEM_FORM_OFFSETS)[stem : stem + 2]
        return np.array(self._stem_forms[start:stop])

    def find_candidates(
        self, words: Sequence[Int32Array], field: Field = Field.TEXT, scope: BoolArray | None = None
    ) -> BoolArray:
        """Return a superset of the records of `scope` that have a form of each word, exact for one word."""
        rarest, *others = sorted(words, key=self.postings.count_postings)
        candidates = self._mark_records(rarest, field)
        if scope is not None:
            candidates &= scope
        for forms in others:
            size = self.postings.count_postings(forms)
            if size > len(candidates) // 2 or size > _MAX_INTERSECTED_RATIO * np.count_nonzero(candidates):
                break
            candidates &= self._mark_records(forms, field)
        return candidates

    def find_occurrences(
        self,
        words: Sequence[Int32Array],
        candidates: BoolArray,
        *,
        field: Field = Field.TEXT,
        barriers: Sequence[int] = (LINE_END,),
        skip_possessives: bool = False,
        first_only: bool = False,
    ) -> Occurrences:
        """Find consecutive forms, one from each of `words`, that cross no sentinel of `barriers`."""
        from jinlin.corpus.search import kernels

        if len(words) > MAX_PHRASE_LENGTH:
            raise InputError(
                "A phrase has {count} words, and the limit is {limit}",
                "Split it, and join the parts with AND.",
                count=len(words),
                limit=MAX_PHRASE_LENGTH,
            )
        masks = np.zeros(self.forms.size, np.int64)
        for index, forms in enumerate(words):
            masks[forms] |= 1 << index
        if (
            skip_possessives
            and (possessive := self.forms.find_string(f"s{KEY_SEPARATOR}{POSSESSIVE}")) is not None
        ):
            masks[possessive] = kernels.TRANSPARENT
        records = np.flatnonzero(candidates).astype(np.int32)
        starts, stops = self.record_offsets[records], self.record_offsets[records + 1]
        self.arrays.require_consistency(self.record_offsets[-1] == len(self.stream), schema.STREAM_OFFSETS)
        if field is Field.TITLE:
            stops = starts + self.title_lengths[records]
        elif field is Field.ABSTRACT:
            starts += self.title_lengths[records]
        barrier_bits = sum(1 << -sentinel for sentinel in barriers)
        anchor = int(np.argmin([self.postings.count_postings(forms) for forms in words]))
        low, high = (int(words[anchor].min()), int(words[anchor].max()) + 1) if len(words[anchor]) else (0, 0)
        pattern = kernels.PhrasePattern(masks, len(words), anchor, low, high, barrier_bits)
        stream = self.stream

        def scan_batch(first: int) -> Int64Array:
            batch = slice(first, first + _SCAN_BATCH_SIZE)
            matches = kernels.find_phrase(stream, starts[batch], stops[batch], pattern, first_only)
            matches[:, 0] += first
            return matches

        if len(records) <= _SCAN_BATCH_SIZE:
            matches = scan_batch(0)
        else:
            with open_pool() as pool:
                matches = np.concatenate(list(pool.map(scan_batch, range(0, len(records), _SCAN_BATCH_SIZE))))
        return Occurrences(records[matches[:, 0]], matches[:, 1].copy(), matches[:, 2].copy())

    @cached_property
    def _stem_forms(self) -> Int32Array:
        return self.arrays.read_ids(schema.STEM_FORMS, 0, self.forms.size)

    def _read_strings(self, data: ArraySchema, offsets: ArraySchema) -> StringTable:
        return StringTable(self.arrays.read_array(data), self.arrays.read_array(offsets))

    def _mark_records(self, forms: Int32Array, field: Field) -> BoolArray:
        mask = np.zeros(len(self.records), np.bool_)
        for run in np.split(forms, np.flatnonzero(np.diff(forms) != 1) + 1) if len(forms) else ():
            slots = self.postings.get_slots(range(run[0], run[-1] + 1))
            records = self.postings.records[slots]
            if field is not Field.TEXT:
                records = records[
                    self.postings.counts[slots] & (TITLE_MASK if field is Field.TITLE else ABSTRACT_MASK) != 0
                ]
            mask[records] = True
        return mask


def matches_pattern(term: str, pattern: str) -> bool:
    """Return whether `term` matches `pattern`, in which `*` stands for any characters."""
    return fnmatchcase(term, pattern) if WILDCARD in pattern else term == pattern
