"""Find and count every sentence that has a set of terms, and list the most informative first."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jinlin.core.arrays import BoolArray, Float64Array, Int32Array, Int64Array
from jinlin.corpus.search.index import SearchIndex
from jinlin.corpus.search.inverted import Occurrences
from jinlin.corpus.sentinels import GAP
from jinlin.pubmed import Article

if TYPE_CHECKING:
    import polars as pl

_DEFINITION_CUES = "called characteri*ed defined definition known named referred refers termed".split()
_CUE_DISTANCE = 5
_COPULAS = ("is", "are")
_IDEAL_SENTENCE_LENGTH = 25


class EvidenceSentence(NamedTuple):
    article: Article
    text: str
    spans: list[tuple[int, int]]
    """The character offsets of the terms in `text`."""
    id: str


class Evidence(NamedTuple):
    """The totals over the corpus, and the requested part of the sentences."""

    record_count: int
    sentence_count: int
    sentences: list[EvidenceSentence]

    def to_frame(self) -> "pl.DataFrame":
        """Return `pmid`, `year`, `retracted`, `sentence`, `id`, and the two totals in every row."""
        import polars as pl

        rows = [
            (
                article.pmid,
                article.year,
                article.retracted,
                text,
                identifier,
                self.record_count,
                self.sentence_count,
            )
            for article, text, _, identifier in self.sentences
        ]
        columns = {"pmid": str, "year": int, "retracted": bool, "sentence": str, "id": str}
        return pl.DataFrame(rows, columns | {"record_count": int, "sentence_count": int}, orient="row")


def find_evidence(index: SearchIndex, terms: Sequence[str], selection: slice) -> Evidence:
    """Return the sentences that have all of `terms`: the best one of each record, then the second best."""
    from jinlin.corpus.search import kernels

    matches: list[Occurrences] = []
    candidates: BoolArray | None = None
    for term in terms:
        matches.append(index.find_term(term, candidates))
        candidates = np.bincount(matches[-1].records, minlength=len(index.records)) > 0
    bounds = [kernels.find_sentence_bounds(index.stream, each.starts) for each in matches]
    starts, rows = np.unique(bounds[0][:, 0], return_index=True)
    for others in bounds[1:]:
        is_shared = np.isin(starts, others[:, 0])
        starts, rows = starts[is_shared], rows[is_shared]
    first = Occurrences(matches[0].records[rows], matches[0].starts[rows], matches[0].stops[rows])
    stops = bounds[0][rows, 1]
    order = _order_sentences(first.records, _score_sentences(index, first, starts, stops))

    locate_forms, read_article = lru_cache(16)(index.locate_forms), lru_cache(16)(index.records.__getitem__)
    sentences = []
    for row in order[selection].tolist():
        record = int(first.records[row])
        locator, article = locate_forms(record), read_article(record)
        left, right = locator.get_sentence_span(starts[row], stops[row])
        spans = sorted(
            locator.get_span(each.starts[match], each.stops[match])
            for each in matches
            for match in range(*np.searchsorted(each.starts, (starts[row], stops[row])))
        )
        spans = [(start - left, stop - left) for start, stop in merge_spans(spans)]
        sentences.append(
            EvidenceSentence(
                article, locator.text[left:right], spans, index.format_id(record, article.identifier)
            )
        )
    return Evidence(len(np.unique(first.records)), len(starts), sentences)


def merge_spans(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Merge those of the sorted `spans` that touch or overlap."""
    merged: list[tuple[int, int]] = []
    for start, stop in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], stop)
        else:
            merged.append((start, stop))
    return merged


def _score_sentences(
    index: SearchIndex, matches: Occurrences, starts: Int64Array, stops: Int64Array
) -> Float64Array:
    """Prefer a definition, of moderate length, from a record that is about the term, to an item of a list."""

    def has_form(positions: Int64Array, forms: Int32Array) -> BoolArray:
        is_inside = (positions >= starts) & (positions < stops)
        return is_inside & np.isin(index.stream.take(positions, mode="clip"), forms)

    cues, copulas = (
        np.concatenate(list(map(index.find_forms, words))) for words in (_DEFINITION_CUES, _COPULAS)
    )
    has_cue = np.zeros(len(starts), np.bool_)
    for distance in range(_CUE_DISTANCE):
        has_cue |= has_form(matches.stops + distance, cues) | has_form(matches.starts - 1 - distance, cues)
    is_subject = (matches.starts - starts <= 2) & has_form(matches.stops, copulas)
    gap = np.array([GAP], np.int32)
    is_list_item = has_form(matches.starts - 1, gap) & has_form(matches.stops, gap)
    is_title = starts < index.record_offsets[matches.records] + index.title_lengths[matches.records]
    _, owners, sentence_counts = np.unique(matches.records, return_inverse=True, return_counts=True)
    topicality = np.log(sentence_counts) + np.bincount(owners, is_title, len(sentence_counts))
    length_penalty = np.abs(np.log((stops - starts) / _IDEAL_SENTENCE_LENGTH))
    return np.asarray(
        topicality[owners] + 1.0 * has_cue + 1.5 * is_subject - 1.0 * is_list_item - length_penalty
    )


def _order_sentences(records: Int32Array, scores: Float64Array) -> Int64Array:
    by_record = np.lexsort((-scores, records))
    ranks = np.empty(len(records), np.int64)
    ranks[by_record] = np.arange(len(records)) - np.searchsorted(records, records)
    return np.lexsort((-scores, ranks))
