"""Answer search and evidence requests for a corpus and its vectors."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from jinlin.core import progress
from jinlin.core.arrays import Float32Array, Int32Array, Int64Array
from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.core.validation import NonNegativeInt, PositiveInt, validate_arguments
from jinlin.corpus.search.analysis import FORM, compute_stems, normalize_form
from jinlin.corpus.search.evidence import Evidence, find_evidence, merge_spans
from jinlin.corpus.search.inverted import matches_pattern
from jinlin.corpus.search.query import (
    Clause,
    Field,
    Group,
    Phrase,
    has_lowercase_not,
    iterate_leaves,
    iterate_phrases,
    parse_query,
    uses_syntax,
)
from jinlin.corpus.search.ranking import (
    LexicalScorer,
    RecordEmbedder,
    rank_by_examples,
    rank_by_text,
    select_query_forms,
    select_top,
)
from jinlin.corpus.tokenizer import Tokenizer
from jinlin.pubmed import Article

if TYPE_CHECKING:
    import polars as pl

    from jinlin.corpus.search.protocols import SearchableCorpus

Mode = Literal["boolean", "ranked"]
Ids = str | int | Iterable[str | int]

DEFAULT_RANKED_COUNT = 20
_VALUE_FIELDS = (Field.MESH, Field.KEYWORD, Field.ID)


class Hit(NamedTuple):
    record_index: int
    id: str
    score: float
    article: Article


class SearchResult(NamedTuple):
    """One query's result.

    Attributes:
        total: The number of records that match, or in ranked mode that have a positive score.
        hits: The requested part of them, best first.
        suggestion: The query with unknown words corrected. It is never searched in place of the query.
        notes: What the user should know about how the query was read.
    """

    total: int
    hits: list[Hit]
    suggestion: str | None
    notes: list[Message]


class Searcher:
    """Searches the records of `corpus`.

    Args:
        corpus: The records and their index.
        vectors: One row for each word of `tokenizer.vocabulary`.
        tokenizer: The model's tokenizer. Defaults to that of `corpus`.
    """

    def __init__(
        self, corpus: "SearchableCorpus", vectors: Float32Array, tokenizer: Tokenizer | None = None
    ) -> None:
        self._corpus, self._vectors, self._tokenizer = corpus, vectors, tokenizer
        self.index = corpus.index

    @validate_arguments
    def search(
        self,
        query: str = "",
        *,
        mode: Mode = "boolean",
        like: Ids = (),
        top: PositiveInt | None = None,
        offset: NonNegativeInt = 0,
    ) -> SearchResult:
        """Find records.

        Args:
            query: PubMed's syntax in Boolean mode, or plain text in ranked mode. Without it and `like`,
                every record matches, in corpus order.
            mode: `boolean` gives exactly the records that match; `ranked` gives the most relevant.
            like: The ids of records. The results are ordered by similarity to them, and exclude them.
            top: The maximum number of hits. Defaults to all for a Boolean query, and otherwise to 20.
            offset: The number of hits to skip.

        Returns:
            The hits with their total.

        Raises:
            InputError: The query's syntax is invalid, or an id of `like` is unknown.
        """
        examples, query = self._find_examples(like), query.strip()
        if not query and not len(examples):
            total = len(self.index.records)
            return SearchResult(total, self._read_hits(range(total)[offset:][:top], None), None, [])
        if query and mode == "boolean":
            matches, scores, notes = self._run_boolean_query(query, examples)
            total = len(matches)
            # A match may have no scored word, and must still be listed.
            order = matches[select_top(scores[matches] + 1, offset + top if top else total)].astype(np.int64)
        else:
            if query:
                scores = rank_by_text(self._scorer, self._embedder, query, examples)
                scores[examples] = 0
            else:
                scores = rank_by_examples(self._scorer, self._embedder, examples, None)
            total, notes = int(np.count_nonzero(scores > 0)), list(self._check_ranked_query(query))
            order = select_top(scores, offset + (top or DEFAULT_RANKED_COUNT))
        suggestion = self.index.suggest_query(query) if notes else None
        return SearchResult(total, self._read_hits(order[offset:].tolist(), scores), suggestion, notes)

    def search_many(
        self, queries: str | Iterable[str], *, mode: Mode = "boolean", like: Ids = (), top: int | None = None
    ) -> "pl.DataFrame":
        """Return the hits of each query as `query`, `id`, `score`, `title` and `year`, and report its notes.

        The arguments and errors are those of `search`. A line of plain text is its own `title`.
        """
        ids = _list_ids(like)
        asked = [queries] if isinstance(queries, str) else queries
        return self.to_frame(
            [(query, self.report_search(query, mode=mode, like=ids, top=top)) for query in asked]
        )

    def report_search(self, query: str, *, mode: Mode, like: Ids, top: int | None) -> SearchResult:
        """Call `search`, and send the result's notes and suggestion to the progress reporter."""
        result = self.search(query, mode=mode, like=like, top=top)
        for note in result.notes:
            progress.report_note(note)
        if result.suggestion:
            progress.report_note("Did you mean: {query}", query=result.suggestion)
        return result

    @staticmethod
    def to_frame(results: Iterable[tuple[str, SearchResult]]) -> "pl.DataFrame":
        """Return the table of `search_many` for pairs of a query and its result."""
        import polars as pl

        rows = [
            (
                query,
                identifier,
                score,
                article.title or article.abstract,
                article.year,
                article.journal,
                article.doi,
                article.retracted,
            )
            for query, result in results
            for _, identifier, score, article in result.hits
        ]
        columns = {"query": str, "id": str, "score": float, "title": str, "year": int}
        return pl.DataFrame(rows, columns | {"journal": str, "doi": str, "retracted": bool}, orient="row")

    @validate_arguments
    def find_evidence(
        self, terms: str | Sequence[str], top: PositiveInt | None = 10, offset: NonNegativeInt = 0
    ) -> Evidence:
        """Find the sentences that have every term, in any inflection.

        Args:
            terms: Words or phrases. They need not be in the vocabulary.
            top: The maximum number of sentences, or None for all.
            offset: The number of sentences to skip.

        Returns:
            The totals, and the most informative sentences, from different records first.

        Raises:
            InputError: There is no term, or a term has no letter or digit.
        """
        if not terms:
            raise InputError("Evidence needs at least one term", "Give a word or a phrase.")
        selection = slice(offset, top and offset + top)
        return find_evidence(self.index, [terms] if isinstance(terms, str) else terms, selection)

    def get_article(self, identifier: str | int) -> Article:
        """Return the record with this PMID, id or DOI.

        Raises:
            InputError: No record has it.
        """
        return self.index.records[int(self._find_examples(identifier)[0])]

    def find_spans(self, text: str, query: str, mode: Mode = "boolean") -> list[tuple[int, int]]:
        """Return the character offsets in `text` of what `query` asks for, in order and without overlap."""
        forms = list(FORM.finditer(text))
        terms = [normalize_form(form[0]) for form in forms]
        if mode == "ranked" or not query.strip():
            query_terms = list(map(normalize_form, select_query_forms(query)))
            expected = set(compute_stems(query_terms, self.index.preparation))
            stems = compute_stems(terms, self.index.preparation)
            return merge_spans(
                [form.span() for form, stem in zip(forms, stems, strict=True) if stem in expected]
            )
        spans = [
            (forms[start].start(), forms[start + len(patterns) - 1].end())
            for patterns in (phrase.patterns for phrase in iterate_phrases(parse_query(query)))
            for start in range(len(terms) - len(patterns) + 1)
            if patterns and all(map(matches_pattern, terms[start : start + len(patterns)], patterns))
        ]
        return merge_spans(sorted(spans))

    @cached_property
    def _scorer(self) -> LexicalScorer:
        return LexicalScorer(self.index)

    @cached_property
    def _embedder(self) -> RecordEmbedder:
        return RecordEmbedder(self._corpus, self._vectors, self._tokenizer or self._corpus.create_tokenizer())

    def _run_boolean_query(
        self, query: str, examples: Int64Array
    ) -> tuple[Int32Array, Float32Array, list[Message]]:
        """Return the matching records, the score of every record, and the notes."""
        tree = parse_query(query)
        matches = self.index.match(tree)
        if not len(matches) and self.index.has_ids and self.index.find_records([query]):
            tree = Group((Clause("AND", Phrase(query, Field.ID)),))
            matches = self.index.match(tree)
        notes = list(self._check_boolean_query(tree))
        if has_lowercase_not(query):
            notes.append(
                Message("The word not was read as the operator NOT. Put it in quotes to search for it.")
            )
        if not len(examples):
            return matches, self._scorer.score_boolean_query(tree), notes
        matches = np.setdiff1d(matches, examples).astype(np.int32)
        return matches, rank_by_examples(self._scorer, self._embedder, examples, matches), notes

    def _find_examples(self, like: Ids) -> Int64Array:
        ids = _list_ids(like)
        indices = self.index.find_records(ids)
        if missing := [identifier for identifier in ids if identifier not in indices]:
            raise InputError(
                "No record has the id {ids!r}",
                "Give a PMID, a DOI, or an id from a search result.",
                parameter="like",
                ids=missing,
            )
        return np.array(sorted(set(indices.values())), np.int64)

    def _read_hits(self, records: Iterable[int], scores: Float32Array | None) -> list[Hit]:
        hits = []
        for record in records:
            article, score = (
                self.index.records[record],
                0.0 if scores is None else round(float(scores[record]), 4),
            )
            hits.append(Hit(record, self.index.format_id(record, article.identifier), score, article))
        return hits

    def _check_boolean_query(self, query: Group) -> Iterator[Message]:
        phrases = list(iterate_phrases(query, include_negated=True))
        patterns = dict.fromkeys(pattern for phrase in phrases for pattern in phrase.patterns)
        if missing := [pattern for pattern in patterns if not len(self.index.find_forms(pattern))]:
            yield Message("No record has the word {words!r}.", words=missing)
        leaves = [leaf for leaf in iterate_leaves(query) if leaf.field]
        empty_fields = [
            field
            for field in Field
            if any(leaf.field is field for leaf in leaves) and not self.index.has_field(field)
        ]
        for field in empty_fields:
            yield Message("No record has a value in the field [{field}].", field=field)
        values = (leaf for leaf in leaves if leaf.field in _VALUE_FIELDS and leaf.field not in empty_fields)
        if missing := [f"{leaf.text}[{leaf.field}]" for leaf in values if not len(self.index.match(leaf))]:
            yield Message(
                "No record has {values}. A heading must be whole, and without its qualifier.", values=missing
            )

    def _check_ranked_query(self, query: str) -> Iterator[Message]:
        if missing := [
            form for form in select_query_forms(query) if self.index.find_stem(normalize_form(form)) is None
        ]:
            yield Message("No record has the word {words!r}.", words=missing)
        if uses_syntax(query):
            yield Message(
                "Ranked search reads operators, * and field tags as plain text. "
                "Set {@mode} to boolean to apply them."
            )


def _list_ids(like: Ids) -> list[str]:
    return [str(identifier) for identifier in ([like] if isinstance(like, str | int) else like)]
