"""List the PMIDs of a query, past ESearch's cap and while PubMed's counts drift."""

from collections.abc import Sequence
from itertools import count
from statistics import median_high
from typing import Literal, NamedTuple

from jinlin.core import progress
from jinlin.core.errors import InputError, JinlinError
from jinlin.core.messages import Message
from jinlin.pubmed.eutils import EutilsClient, SearchReply, describe_warning

SortOrder = Literal["newest", "relevance"]

MAX_SEARCH_HITS = 9_999
MAX_UNLISTED_FRACTION = 0.01
"""A larger shortfall is not drift, and fails the fetch."""


class Listing(NamedTuple):
    reply: SearchReply
    pmids: list[int]
    unlisted_count: int
    """How many more records PubMed counted than it listed. Negative if it listed more."""
    warnings: list[Message]


class _PmidRange(NamedTuple):
    first: int
    last: int | None
    """None for the top range."""

    def restrict_query(self, query: str) -> str:
        # ESearch may reduce a range with a very large bound to its first PMID.
        if self.last is None:
            return f"({query}) NOT 1:{self.first - 1}[UID]"
        return f"({query}) AND {self.first}:{self.last}[UID]"

    def select_pmids(self, pmids: Sequence[int]) -> list[int]:
        return [pmid for pmid in pmids if self.first <= pmid <= (self.last or pmid)]


def list_pmids(
    eutils: EutilsClient, query: str, limit: int | None, sort: SortOrder, allow_missing: bool
) -> Listing:
    """List up to `limit` PMIDs of `query` in the order `sort`. If they differ from the count, list again.

    Raises:
        InputError: Nothing matches.
        JinlinError: Both listings fall far short of the count, and `allow_missing` is false.
    """
    # Rejected attempts stay in the checkpoints with the downloads, so a rerun starts after them.
    attempt = next(
        n for n in count(0, 2) if not eutils.checkpoints.get_or_compute(["rejected", n], lambda: None)
    )
    reply = _search_query(eutils, query, limit, sort, attempt)
    warnings = [describe_warning(*warning) for warning in reply.warnings]
    _report_search(reply, query, warnings, limit, sort)
    if not reply.total:
        eutils.checkpoints.clear()
        raise InputError("No record matches the query", "Check its spelling, or widen it.", parameter="query")
    pmids = _complete_listing(eutils, query, reply, limit, attempt)
    if _count_unlisted(reply, pmids, limit):
        progress.report_note(_describe_difference(reply, pmids, limit))
        progress.report_note("Listing again, as PubMed may have been updated meanwhile.")
        reply = _search_query(eutils, query, limit, sort, attempt + 1)
        relisted = _complete_listing(eutils, query, reply, limit, attempt + 1)
        is_short = _count_unlisted(reply, relisted, limit) > 0
        pmids = list(dict.fromkeys(relisted + pmids))[:limit] if is_short else relisted
    if unlisted_count := _count_unlisted(reply, pmids, limit):
        warnings.append(_describe_difference(reply, pmids, limit))
    if unlisted_count > max(1, MAX_UNLISTED_FRACTION * len(pmids)) and not allow_missing:
        eutils.checkpoints.get_or_compute(["rejected", attempt], lambda: True)
        raise JinlinError(
            warnings[-1], "Run the same command again later, or set {@allow_missing} to save those it listed."
        )
    return Listing(reply, pmids, unlisted_count, warnings)


def _search_query(
    eutils: EutilsClient, query: str, limit: int | None, sort: SortOrder, attempt: int
) -> SearchReply:
    max_count = min(limit or MAX_SEARCH_HITS, MAX_SEARCH_HITS)
    return eutils.search_pmids(query, max_count, attempt, by_relevance=sort == "relevance")


def _report_search(
    reply: SearchReply, query: str, warnings: list[Message], limit: int | None, sort: SortOrder
) -> None:
    progress.report_note("PubMed counts {total:,} records.", total=reply.total)
    progress.report_note("It read the query as: {translation}", translation=reply.translation or query)
    for warning in warnings:
        progress.report_note(warning)
    if limit and limit < reply.total:
        progress.report_note(
            Message("Taking the first {limit:,} by Best Match.", limit=limit)
            if sort == "relevance"
            else Message(
                "Taking the newest {limit:,}. For Best Match, set {@sort} to relevance.", limit=limit
            )
        )


def _count_unlisted(reply: SearchReply, pmids: list[int], limit: int | None) -> int:
    return min(limit or reply.total, reply.total) - len(pmids)


def _describe_difference(reply: SearchReply, pmids: list[int], limit: int | None) -> Message:
    expected_count = min(limit or reply.total, reply.total)
    return Message(
        "PubMed counted {total:,} records but listed {count:,}.", total=expected_count, count=len(pmids)
    )


def _complete_listing(
    eutils: EutilsClient, query: str, reply: SearchReply, limit: int | None, attempt: int
) -> list[int]:
    """Split a truncated search into PMID ranges, highest first. Unlike date ranges, those do not overlap."""
    is_truncated = reply.total > MAX_SEARCH_HITS and (limit is None or limit > MAX_SEARCH_HITS)
    ranges = _split_range(_PmidRange(1, None), reply.pmids) if is_truncated else []
    if not ranges:
        return reply.pmids[:limit]
    pmids: list[int] = []
    with progress.track_task("Listing", min(limit or reply.total, reply.total)) as task:
        while ranges and (limit is None or len(pmids) < limit):
            pmid_range = ranges.pop()
            part = eutils.search_pmids(pmid_range.restrict_query(query), MAX_SEARCH_HITS, attempt)
            if part.total > MAX_SEARCH_HITS and (halves := _split_range(pmid_range, part.pmids)):
                ranges += halves
            else:
                pmids += sorted(pmid_range.select_pmids(part.pmids), reverse=True)
                task.advance(len(part.pmids))
    return pmids[:limit]


def _split_range(pmid_range: _PmidRange, sample: Sequence[int]) -> list[_PmidRange]:
    """Split `pmid_range` at the median of a `sample` of its hits, unless the sample cannot split it."""
    if len(sample) < 2 or len(pmid_range.select_pmids(sample)) < len(sample):
        return []
    median = median_high(sample)
    return [_PmidRange(pmid_range.first, median - 1), _PmidRange(median, pmid_range.last)]
