"""Apply PubMed's revisions and deletions, on a compact log of the records that were read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jinlin.pubmed.article import Article, Deletion
from jinlin.pubmed.duplicates import hash_match_keys

NO_PMID = -1
NO_YEAR = 0
LOG_ENTRY = np.dtype(
    [
        ("pmid", np.int64),
        ("version", np.int64),
        ("is_deletion", np.bool_),
        ("is_revision", np.bool_),
        ("has_abstract", np.bool_),
        ("year", np.int16),
        ("doi_hash", np.uint32),
        ("title_hash", np.uint32),
    ]
)
"""A row for each article or deletion, in the order read. `is_revision` marks PubMed's own formats."""


class ResolvedRevisions(NamedTuple):
    is_current: NDArray[np.bool_]
    """For each row of the log, whether it is an article that was neither replaced nor deleted."""
    replaced_count: int
    deleted_count: int


def make_log_entry(entry: Article | Deletion, is_revision: bool) -> tuple[int, ...]:
    """Return the `LOG_ENTRY` of `entry`."""
    pmid = int(entry.pmid or NO_PMID)
    if isinstance(entry, Deletion):
        return pmid, entry.version, True, True, False, NO_YEAR, 0, 0
    is_revision = is_revision and pmid != NO_PMID
    has_abstract = bool(entry.sections)
    return (
        pmid,
        entry.version,
        False,
        is_revision,
        has_abstract,
        entry.year or NO_YEAR,
        *hash_match_keys(entry),
    )


def resolve_revisions(log: NDArray[np.void]) -> ResolvedRevisions:
    """Keep each PMID's highest version whose last record is not a deletion."""
    indices = np.flatnonzero(log["is_revision"])
    indices = indices[np.lexsort((log["version"][indices], log["pmid"][indices]))]
    pmids, versions, is_deletion = (log[name][indices] for name in ("pmid", "version", "is_deletion"))
    is_superseded = _compare_with_next(pmids) & _compare_with_next(versions)
    deleted_count = int(np.count_nonzero(is_superseded & ~is_deletion & np.roll(is_deletion, -1)))

    live = np.flatnonzero(~is_superseded & ~is_deletion)
    current = live[~_compare_with_next(pmids[live])]
    replaced_count = int(np.count_nonzero(~is_deletion)) - len(current) - deleted_count

    is_current = ~log["is_revision"]
    if is_current.any():
        is_final = ~is_superseded & is_deletion & ~np.isin(pmids, pmids[current])
        deleted_copies = _find_deleted_copies(log, indices[is_final])
        is_current[deleted_copies] = False
        deleted_count += len(deleted_copies)
    is_current[indices[current]] = True
    return ResolvedRevisions(is_current, replaced_count, deleted_count)


def _find_deleted_copies(log: NDArray[np.void], deletion_indices: NDArray[np.intp]) -> list[int]:
    """Return the indices of the records from other formats that precede a deletion of their PMID."""
    pmids = log["pmid"]
    last_deletions = dict(zip(pmids[deletion_indices].tolist(), deletion_indices.tolist(), strict=True))
    copies = np.flatnonzero(~log["is_revision"] & np.isin(pmids, pmids[deletion_indices]))
    return [index for index in copies.tolist() if index < last_deletions[int(pmids[index])]]


def _compare_with_next(values: NDArray[np.int64]) -> NDArray[np.bool_]:
    is_equal = np.zeros(len(values), np.bool_)
    is_equal[:-1] = values[:-1] == values[1:]
    return is_equal
