"""Download every record of a PubMed query into a directory."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from jinlin.artifacts import store
from jinlin.artifacts.schemas import pubmed as schema
from jinlin.core import http, progress
from jinlin.core.errors import InputError, JinlinError
from jinlin.core.validation import PositiveInt, validate_arguments
from jinlin.io.checkpoints import open_checkpoints
from jinlin.io.paths import PathLike
from jinlin.pubmed.eutils import KEY_VARIABLE, EutilsClient, make_service
from jinlin.pubmed.listing import MAX_SEARCH_HITS, SortOrder, list_pmids

BATCH_SIZE = 500
MAX_EMPTY_REPLIES = 3


@dataclass(frozen=True)
class FetchResult:
    """What `fetch` saved.

    Attributes:
        hits: The number of records that PubMed counts for the query.
        records: The number saved.
        translation: How PubMed interpreted the query.
        warnings: The terms that PubMed ignored, and any difference between its count and its list.
        missing: PMIDs that PubMed listed but did not send. Empty unless `allow_missing` was set.
        unlisted: How many more records PubMed counted than it listed, after two attempts.
    """

    directory: Path
    hits: int
    records: int
    translation: str
    warnings: list[str]
    missing: list[int]
    unlisted: int


@validate_arguments
def fetch(
    query: str,
    output: PathLike,
    *,
    limit: PositiveInt | None = None,
    sort: SortOrder | None = None,
    allow_missing: bool = False,
    email: str | None = None,
    base_url: str | None = None,
) -> FetchResult:
    """Save the records of a PubMed query as gzipped XML. After an interruption, the same call resumes.

    Args:
        query: The query, as typed into PubMed.
        output: The directory, which is created only when the download is complete.
        limit: The maximum number of records.
        sort: Which records `limit` takes: the `"newest"` (the default), or the first by `"relevance"`.
        allow_missing: Whether to save the rest if PubMed withholds some records.
        email: An address at which NCBI can contact the user.
        base_url: Replaces the scheme and host of the service.

    Returns:
        The counts, and how PubMed interpreted the query.

    Raises:
        InputError: The query is empty or matches nothing, or `output` holds something else.
        JinlinError: The service failed, or the download is incomplete.
    """
    if not query.strip():
        raise InputError("The query is empty", "Give it as you would type it into PubMed.", parameter="query")
    _check_sort(sort, limit)
    output = Path(output)
    store.check_target(output, schema.KIND)
    key = os.environ.get(KEY_VARIABLE, "").strip()
    with (
        http.open_client(make_service(bool(key)), key, base_url) as client,
        open_checkpoints(output) as checkpoints,
    ):
        eutils = EutilsClient(client, checkpoints, email)
        limit = limit and int(limit)
        reply, pmids, unlisted_count, warnings = list_pmids(
            eutils, query, limit, sort or "newest", allow_missing
        )
        batches, missing = _download_batches(eutils, pmids)
        if missing and not allow_missing:
            raise JinlinError(
                "The fetch is incomplete: PubMed did not send {count:,} of {total:,} records, "
                "such as PMID {pmid}",
                "Run the same command again to request only those, or set {@allow_missing}.",
                count=len(missing),
                total=len(pmids),
                pmid=missing[0],
            )
        result = FetchResult(
            output,
            reply.total,
            len(pmids) - len(missing),
            reply.translation,
            list(map(str, warnings)),
            missing,
            unlisted_count,
        )
        metadata = schema.FetchMetadata(
            query=query,
            limit=limit,
            sort=(sort or "newest") if limit else None,
            finished=datetime.now(UTC).isoformat(timespec="seconds"),
            hits=result.hits,
            records=result.records,
            translation=result.translation,
            warnings=result.warnings,
            missing=result.missing,
            unlisted=result.unlisted,
        )
        with store.stage_artifact(output, schema.KIND, metadata) as directory:
            for number, batch in enumerate(batches, 1):
                (directory / schema.RECORDS_FILE.format(number=number)).write_bytes(eutils.get_records(batch))
    return result


def _check_sort(sort: SortOrder | None, limit: int | None) -> None:
    if sort and not limit:
        raise InputError("{@sort} chooses the records that {@limit} takes", "Set {@limit}, or omit {@sort}.")
    if sort == "relevance" and limit and limit > MAX_SEARCH_HITS:
        raise InputError(
            "PubMed ranks at most {maximum:,} records by relevance",
            "Lower {@limit}, or omit {@sort}.",
            maximum=MAX_SEARCH_HITS,
        )


def _download_batches(eutils: EutilsClient, pmids: list[int]) -> tuple[list[list[int]], list[int]]:
    """Return the batches of PMIDs whose reply had records, and the PMIDs that were never sent."""
    batches: list[list[int]] = []
    missing: list[int] = []
    with progress.track_task("Downloading", len(pmids)) as task:
        for start in range(0, len(pmids), BATCH_SIZE):
            batch = pmids[start : start + BATCH_SIZE]
            empty_reply_count = 0
            while batch and empty_reply_count < MAX_EMPTY_REPLIES:
                if received := eutils.download_records(batch):
                    batches.append(batch)
                    batch = [pmid for pmid in batch if pmid not in received]
                    task.advance(len(received))
                else:
                    empty_reply_count += 1
            missing += batch
    return batches, missing
