"""The articles that remain after revisions, deletions, merging and the selection of years."""

import os
import weakref
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import mkstemp
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from jinlin.core import progress
from jinlin.io.atomic import check_output
from jinlin.io.paths import PathLike
from jinlin.pubmed import duplicates
from jinlin.pubmed.abbreviations import find_abbreviations
from jinlin.pubmed.article import Article, unpack_articles
from jinlin.pubmed.export import write_articles
from jinlin.pubmed.parsing import Batch
from jinlin.pubmed.revisions import LOG_ENTRY, NO_YEAR, resolve_revisions
from jinlin.pubmed.summary import ReadSummary

if TYPE_CHECKING:
    import polars as pl

MAX_REPORTED_INVALID_RECORDS = 5


class ArticleCollection:
    """Articles in file order. They are spooled to disk, and can be iterated many times.

    `pubmed.read` returns one.

    Attributes:
        account: What became of every record.
        record_counts: The number of records in each input file.
    """

    def __init__(
        self, batches: Iterable[Batch], years: tuple[int, int] | None = None, keep_duplicates: bool = False
    ) -> None:
        self.record_counts: Counter[Path] = Counter()
        self._batch_paths: list[Path] = []
        self._batch_offsets = [0]
        log, invalid_count = self._spool_batches(batches)
        revisions = resolve_revisions(log)
        is_article = ~log["is_deletion"]
        log, self._is_kept = log[is_article], revisions.is_current[is_article]
        self._merge = duplicates.MergeResult({}, [])
        if not keep_duplicates:
            self._merge_duplicates(log)
        outside_years = self._select_years(log["year"], *years) if years else 0
        self.account = ReadSummary(
            kept=int(self._is_kept.sum()),
            without_abstract=int((self._is_kept & ~log["has_abstract"]).sum()),
            replaced=revisions.replaced_count,
            deleted=revisions.deleted_count,
            unreadable=invalid_count,
            duplicates=len(self._merge.duplicates),
            outside_years=outside_years,
        )

    def __len__(self) -> int:
        return self.account.kept

    def __iter__(self) -> Iterator[Article]:
        merged = self._merge.merged_articles
        return (merged.get(index, article) for index, article in self._load_articles(self._is_kept))

    def save(self, path: PathLike) -> None:
        """Write the articles as JSON Lines, RIS or a table, by the suffix of `path`.

        Raises:
            InputError: The suffix is unknown, or `path` is one of the files that were read.
        """
        check_output(path, self._input_paths)
        write_articles(self, path)

    def list_duplicates(self) -> "pl.DataFrame":
        """Return a row for each record that was merged into another.

        Returns:
            `kept_id`, `kept_title`, `kept_file`, `matched_by` (pmid, doi or title), and the merged record's
            `id`, `title`, `year` and `file`.
        """
        import polars as pl

        rows = []
        for index, kept_index, matched_by, article in self._merge.duplicates:
            kept = self._merge.merged_articles[kept_index]
            kept_cells = kept.identifier, kept.title, self._get_path(kept_index), matched_by
            rows.append((*kept_cells, article.identifier, article.title, article.year, self._get_path(index)))
        names = "kept_id", "kept_title", "kept_file", "matched_by", "id", "title", "year", "file"
        return pl.DataFrame(rows, {name: int if name == "year" else str for name in names}, orient="row")

    def find_abbreviations(self) -> "pl.DataFrame":
        """Return the abbreviations that each title and abstract defines.

        Returns:
            `pmid` (the record's other identifier if it has no PMID), `short_form` and `long_form`.
        """
        import polars as pl

        rows = [
            (article.identifier, *abbreviation)
            for article in self
            for abbreviation in find_abbreviations(f"{article.title}; {article.abstract}")
        ]
        return pl.DataFrame(rows, dict.fromkeys(("pmid", "short_form", "long_form"), str), orient="row")

    def _spool_batches(self, batches: Iterable[Batch]) -> tuple[NDArray[np.void], int]:
        """Write each batch as a line of the spool. Return the log and the number of invalid records."""
        descriptor, name = mkstemp(prefix="jinlin-", suffix=".articles")
        self._spool_path = Path(name)
        weakref.finalize(self, self._spool_path.unlink, missing_ok=True)
        logs, invalid_count = [np.empty(0, LOG_ENTRY)], 0
        with os.fdopen(descriptor, "wb") as spool:
            for batch in batches:
                spool.writelines([batch.packed_articles, b"\n"])
                logs.append(batch.log)
                article_count = int((~batch.log["is_deletion"]).sum())
                self._batch_paths.append(batch.path)
                self._batch_offsets.append(self._batch_offsets[-1] + article_count)
                self.record_counts[batch.path] += article_count + len(batch.invalid_reasons)
                reasons = batch.invalid_reasons[: max(0, MAX_REPORTED_INVALID_RECORDS - invalid_count)]
                for message in batch.warnings + reasons:
                    progress.report_note(message)
                invalid_count += len(batch.invalid_reasons)
        self._input_paths = [path.absolute() for path in self.record_counts]
        return np.concatenate(logs), invalid_count

    def _load_articles(self, is_selected: NDArray[np.bool_]) -> Iterator[tuple[int, Article]]:
        with self._spool_path.open("rb") as spool:
            for line, start, stop in zip(spool, self._batch_offsets, self._batch_offsets[1:], strict=False):
                if offsets := np.flatnonzero(is_selected[start:stop]).tolist():
                    articles = unpack_articles(line)
                    yield from ((start + offset, articles[offset]) for offset in offsets)

    def _merge_duplicates(self, log: NDArray[np.void]) -> None:
        is_candidate = duplicates.find_candidates(log, self._is_kept)
        if not is_candidate.any():
            return
        pubmed_indices = set(np.flatnonzero(is_candidate & log["is_revision"]).tolist())
        self._merge = duplicates.merge_duplicates(dict(self._load_articles(is_candidate)), pubmed_indices)
        self._is_kept[[duplicate.index for duplicate in self._merge.duplicates]] = False
        for index, article in self._merge.merged_articles.items():
            log["year"][index], log["has_abstract"][index] = article.year or NO_YEAR, bool(article.sections)

    def _select_years(self, years: NDArray[np.int16], first: int, last: int) -> int:
        is_excluded = self._is_kept & ((years < first) | (years > last))
        if undated_count := int((is_excluded & (years == NO_YEAR)).sum()):
            progress.report_note(
                "{@years} excluded {count:,} records that have no year.", count=undated_count
            )
        self._is_kept &= ~is_excluded
        return int(is_excluded.sum())

    def _get_path(self, index: int) -> str:
        return str(self._batch_paths[bisect_right(self._batch_offsets, index) - 1])
