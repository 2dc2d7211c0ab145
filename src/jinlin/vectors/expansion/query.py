"""Build a search query from chosen terms, test it on the corpus, and describe the method."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from jinlin.core import progress
from jinlin.core.arrays import Int32Array
from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.core.validation import validate_arguments
from jinlin.corpus.search.index import SearchIndex
from jinlin.pubmed.references import References, read_references
from jinlin.vectors.expansion.known_papers import KnownPapers, check_known_papers
from jinlin.vectors.expansion.methods import describe_methods
from jinlin.vectors.expansion.syntax import Syntax, format_query
from jinlin.vectors.expansion.terms import SearchTerm, list_terms, parse_term, unite_records
from jinlin.vectors.vector_space import VectorSpace

CONCEPT_SEPARATOR = "AND"
TERM_SEPARATOR = "OR"
MAX_ACRONYM_MATCH_RATIO = 1.5

_TERM_SCHEMA = {
    "concept": pl.Int64,
    "term": pl.String,
    "spellings": pl.String,
    "record_count": pl.Int64,
    "unique_record_count": pl.Int64,
}
_HYPHEN = re.compile(r"[-\u2010-\u2015\u2212]")


@dataclass(frozen=True, repr=False)
class SearchQuery:
    """A query, and what it finds in the corpus.

    Attributes:
        text: The query in the requested syntax.
        records: The indices of the records that it matches.
        terms: A row for each term: its `concept` number, `term`, `spellings`, the `record_count` of those,
            and the `unique_record_count` that the query would lose without it.
        known: Its results on the known papers, if any were given.
        methods_message: A paragraph for the methods section of a paper.
    """

    text: str
    records: Int32Array
    terms: pl.DataFrame
    known: KnownPapers | None
    methods_message: Message

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<SearchQuery of {self.terms.height:,} terms that matches {self.record_count:,} records>"

    @property
    def record_count(self) -> int:
        return len(self.records)

    @property
    def recall(self) -> float | None:
        """The fraction that it finds of the known papers in the corpus. None if there are none."""
        return self.known.recall if self.known else None

    @property
    def missed(self) -> pl.DataFrame | None:
        """`id`, `title`, `year` and `reason` of each known paper that it does not find."""
        return self.known.missed if self.known else None

    @property
    def methods(self) -> str:
        return str(self.methods_message)


@validate_arguments
def build_query(
    space: VectorSpace,
    terms: str | Iterable[str],
    *,
    syntax: Syntax = "pubmed",
    known: References | None = None,
    encoding: str | None = None,
) -> SearchQuery:
    """Join `terms` into a query. `WordVectors.build_query` describes the arguments."""
    concepts = _split_concepts(list_terms(terms))
    references = None if known is None else read_references(known, encoding)
    index = space.corpus.index
    spellings = {term: _list_spellings(index, term) for concept in concepts for term in concept}
    text = format_query(
        [[each for term in concept for each in spellings[term]] for concept in concepts], syntax
    )
    if syntax == "embase" and any(term.is_heading for term in spellings):
        progress.report_note("Embase indexes with Emtree, not MeSH: check that each heading exists there.")

    def unite(record_sets: Iterable[Int32Array]) -> Int32Array:
        return unite_records(record_sets, len(index.records))

    matches = {term: unite(each.match_records(index) for each in spellings[term]) for term in spellings}
    records = reduce(np.intersect1d, [unite(matches[term] for term in concept) for concept in concepts])
    rows = []
    for number, concept in enumerate(concepts, 1):
        match_counts = np.bincount(
            np.concatenate([matches[term] for term in concept]), minlength=len(index.records)
        )
        is_matched_once = np.zeros(len(index.records), np.bool_)
        is_matched_once[records] = match_counts[records] == 1
        for term in concept:
            _report_doubtful_term(index, term, len(matches[term]))
            unique_count = int(is_matched_once[matches[term]].sum())
            rows.append(
                (number, str(term), "; ".join(map(str, spellings[term])), len(matches[term]), unique_count)
            )
    known_papers = None if references is None else check_known_papers(index, references, records)
    methods = describe_methods(space, len(spellings), syntax, len(records), known_papers)
    return SearchQuery(text, records, pl.DataFrame(rows, _TERM_SCHEMA, orient="row"), known_papers, methods)


def _split_concepts(values: list[str]) -> list[list[SearchTerm]]:
    concepts: list[list[SearchTerm]] = [[]]
    for value in values:
        if value == CONCEPT_SEPARATOR:
            concepts.append([])
        elif value != TERM_SEPARATOR:
            concepts[-1].append(parse_term(value))
    if not all(concepts):
        raise InputError(
            "AND needs a term on each side", "Write: dyspnea breathlessness AND covid.", parameter="terms"
        )
    return [list(dict.fromkeys(concept)) for concept in concepts]


def _list_spellings(index: SearchIndex, term: SearchTerm) -> list[SearchTerm]:
    """Return the inflections of `term` that the corpus has, commonest first, and the term as given.

    The databases ignore letter case and read a hyphen as a space, so one of each such group is enough.
    """
    if term.is_heading or term.is_truncated:
        return [term]
    spellings: dict[str, str] = {}
    for written in [*(written for written, _ in index.find_spellings(term.text)), term.text]:
        written = " ".join(_HYPHEN.sub("-", written).split())
        key = written.casefold().replace("-", " ").replace("\u2019", "'").replace("+", "")
        if key not in spellings or (written.islower() and spellings[key].istitle()):
            spellings[key] = written
    return list(map(SearchTerm, spellings.values()))


def _report_doubtful_term(index: SearchIndex, term: SearchTerm, record_count: int) -> None:
    if not record_count:
        suggestion = None if term.is_heading else index.suggest_query(term.text)
        progress.report_note(
            Message(
                "No record has {term!r}. Did you mean: {suggestion}?", term=str(term), suggestion=suggestion
            )
            if suggestion
            else Message("No record has {term!r}. It is in the query as given.", term=str(term))
        )
    elif term.text.isupper() and not (term.is_heading or term.is_truncated):
        acronym_count = len(np.unique(index.find_term(term.text).records))
        if record_count > MAX_ACRONYM_MATCH_RATIO * acronym_count:
            progress.report_note(
                "Databases ignore case, so {term} matches {total:,} records, "
                "of which {count:,} have the acronym.",
                term=term.text,
                total=record_count,
                count=acronym_count,
            )
