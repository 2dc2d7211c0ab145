"""Test a query on papers that are known to be relevant."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from jinlin.core.arrays import Int32Array
from jinlin.core.messages import Message
from jinlin.corpus.search.index import SearchIndex
from jinlin.corpus.search.query import Clause, Field, Group, Phrase
from jinlin.pubmed.article import Article
from jinlin.pubmed.duplicates import normalize_title

NOT_MATCHED = str(Message("not matched"))
NOT_IN_CORPUS = str(Message("not in corpus"))
_TITLE_QUERY_WORDS = 12
_MISSED_SCHEMA = {"id": pl.String, "title": pl.String, "year": pl.Int64, "reason": pl.String}


@dataclass(frozen=True)
class KnownPapers:
    """The counts of known papers. One that is not in the corpus cannot be tested, and is outside `recall`.

    Attributes:
        missed: `id`, `title`, `year`, and the `reason`: "not matched" or "not in corpus".
    """

    found_count: int
    tested_count: int
    untested_count: int
    missed: pl.DataFrame

    @property
    def recall(self) -> float | None:
        return self.found_count / self.tested_count if self.tested_count else None

    def to_message(self) -> Message:
        """Return the result in one or two sentences."""
        if self.recall is None:
            return Message("None of the {count:,} known papers is in the corpus.", count=self.untested_count)
        result = Message(
            "It retrieved {found:,} of {tested:,} known relevant papers (recall {recall:.1%}).",
            found=self.found_count,
            tested=self.tested_count,
            recall=self.recall,
        )
        if not self.untested_count:
            return result
        return Message(
            "{result} Known papers that were not in the corpus, and so were not tested: {count:,}.",
            result=result,
            count=self.untested_count,
        )


def check_known_papers(index: SearchIndex, references: list[Article], records: Int32Array) -> KnownPapers:
    """Return which of `references` are among the matched `records`."""
    located: dict[int, None] = {}
    absent: dict[str, Article] = {}
    for reference in references:
        if (record := _locate_reference(index, reference)) is None:
            absent[reference.identifier or reference.title] = reference
        else:
            located[record] = None
    tested = np.array(list(located), np.int32)
    rows: list[tuple[str | None, str | None, int | None, str]] = []
    for record in tested[~np.isin(tested, records)].tolist():
        article = index.records[record]
        rows.append(
            (
                index.format_id(record, article.identifier),
                article.title or article.abstract,
                article.year,
                NOT_MATCHED,
            )
        )
    found_count = len(tested) - len(rows)
    rows += [(each.identifier, each.title or None, each.year, NOT_IN_CORPUS) for each in absent.values()]
    return KnownPapers(
        found_count, len(tested), len(absent), pl.DataFrame(rows, _MISSED_SCHEMA, orient="row")
    )


def _locate_reference(index: SearchIndex, reference: Article) -> int | None:
    """Find a record by PMID or DOI, or else by title. A reference manager's own id is the last resort."""
    if found := index.find_records(filter(None, [reference.pmid, reference.doi])):
        return next(iter(found.values()))
    words = [word for word in reference.title.split() if word.isalpha() and word.isascii()][
        :_TITLE_QUERY_WORDS
    ]
    phrases = [
        Phrase(word, Field.TITLE)
        for word in words or [reference.title[:_TITLE_QUERY_WORDS].replace("*", " ")]
    ]
    if all(phrase.patterns for phrase in phrases):
        for record in index.match(Group(tuple(Clause("AND", phrase) for phrase in phrases))).tolist():
            article = index.records[record]
            has_other_pmid = reference.pmid and article.pmid and reference.pmid != article.pmid
            if normalize_title(article.title) == normalize_title(reference.title) and not has_other_pmid:
                return int(record)
    has_only_id = (
        reference.id and reference.title in ("", reference.id) and not (reference.pmid or reference.doi)
    )
    return index.find_records([reference.id]).get(reference.id) if reference.id and has_only_id else None
