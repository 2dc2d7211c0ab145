"""List candidate search terms for seed terms, with their sources and record counts."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from jinlin.core import progress
from jinlin.core.arrays import BoolArray
from jinlin.core.errors import InputError
from jinlin.core.validation import PositiveInt, validate_arguments, validate_value
from jinlin.corpus.search.index import SearchIndex
from jinlin.vectors.expansion.candidates import SOURCES, Expander, Seed, Source
from jinlin.vectors.expansion.terms import list_terms, parse_term
from jinlin.vectors.stability import compute_stability
from jinlin.vectors.vector_space import VectorSpace

_SCHEMA = {
    "query": pl.String,
    "word": pl.String,
    "similarity": pl.Float64,
    "record_count": pl.Int64,
    "new_record_count": pl.Int64,
    "source": pl.String,
    "long_form": pl.String,
}
_expanders: WeakKeyDictionary[VectorSpace, Expander] = WeakKeyDictionary()
_lock = Lock()


def get_expander(space: VectorSpace) -> Expander:
    """Return the expander of `space`, which is built on first use."""
    with _lock:
        if space not in _expanders:
            _expanders[space] = Expander(
                space.corpus.index, space.words, space.get_unit_vectors(np.arange(len(space)))
            )
        return _expanders[space]


@validate_arguments
def expand_terms(
    space: VectorSpace,
    terms: str | Iterable[str],
    top: PositiveInt = 15,
    *,
    sources: str | Iterable[str] | None = None,
    independent: bool = False,
) -> pl.DataFrame:
    """List other names for `terms`. `WordVectors.expand` describes the arguments and the result."""
    values = list(dict.fromkeys(list_terms(terms)))
    selected_sources = [sources] if isinstance(sources, str) else list(sources or SOURCES)
    for source in selected_sources:
        validate_value("sources", source, Source)
    expander = get_expander(space)
    seeds = dict(_find_seeds(expander, values))
    is_covered = _mark_records(expander.index, seeds.values())
    rows = []
    with progress.track_task("Expanding", len(seeds)) as task:
        for value, seed in seeds.items():
            if independent:
                is_covered = _mark_records(expander.index, [seed])
            for word, similarity, records, origins, long_form in expander.suggest_terms(
                seed, top, selected_sources
            ):
                new_count = len(records) - int(is_covered[records].sum())
                rows.append((value, word, similarity, len(records), new_count, "; ".join(origins), long_form))
            task.advance()
    table = pl.DataFrame(rows, _SCHEMA, orient="row").with_columns(pl.col("similarity").round(6))
    return _add_stability(space, table, top) if space.resample_count else table


def _find_seeds(expander: Expander, values: list[str]) -> Iterator[tuple[str, Seed]]:
    """An invalid term is reported and skipped, unless every term is invalid."""
    errors = []
    for value in values:
        try:
            seed = expander.find_seed(parse_term(value))
        except InputError as error:
            errors.append(error)
            continue
        if not len(seed.records):
            progress.report_note("No record has {term!r}, so its words were used.", term=value)
        yield value, seed
    if len(errors) == len(values):
        raise errors[0]
    for skipped in errors:
        progress.report_note(
            "Skipped: {cause}. {remedy}", cause=skipped.cause_message, remedy=skipped.remedy_message
        )


def _mark_records(index: SearchIndex, seeds: Iterable[Seed]) -> BoolArray:
    is_marked = np.zeros(len(index.records), np.bool_)
    for seed in seeds:
        is_marked[seed.records] = True
    return is_marked


def _add_stability(space: VectorSpace, table: pl.DataFrame, top: int) -> pl.DataFrame:
    """A row with a word that has no vector gets nulls."""
    rows, queries, candidates = [], [], []
    for row, values in enumerate(table.select("query", "word").iter_rows()):
        with suppress(InputError):
            query, candidate = (space.resolve_term(parse_term(value).text) for value in values)
            rows.append(row)
            queries.append(query)
            candidates.append(candidate)
    columns = compute_stability(space, queries, candidates, top) if rows else None
    if columns is None:
        return table.with_columns(
            pl.lit(None, pl.Float64).alias(name) for name in ("mean", "spread", "stability")
        )
    columns = columns.with_columns(index=pl.Series(rows, dtype=pl.UInt32))
    return table.with_row_index().join(columns, on="index", how="left", maintain_order="left").drop("index")
