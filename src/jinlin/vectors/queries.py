"""Neighbor and context lists, as tables."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from jinlin.core import progress
from jinlin.core.arrays import BoolArray, Float32Array, Int64Array
from jinlin.core.errors import InputError
from jinlin.vectors.errors import UnknownTermError
from jinlin.vectors.neighbors import normalize_rows
from jinlin.vectors.stability import compute_stability
from jinlin.vectors.vector_space import Operands, Term, VectorSpace, stack_own_rows, sum_terms


def resolve_terms(space: VectorSpace, queries: Iterable[str]) -> list[Term]:
    """Return `resolve_term` of each of `queries`, and report how any was composed."""
    terms = list(map(space.resolve_term, queries))
    for note in filter(None, (term.note for term in terms)):
        progress.report_note(note)
    return terms


def split_operands(space: VectorSpace, operands: Operands) -> tuple[list[Term], Float32Array]:
    """Return the terms among `operands`, and the raw vectors as the rows of a matrix.

    Raises:
        InputError: An operand is neither a term with a vector nor a finite vector of the model's size.
    """
    is_collection = isinstance(operands, Iterable) and not isinstance(operands, str)
    items: list[Any] = list(operands) if is_collection else [operands]  # type: ignore[arg-type]
    if items and all(isinstance(item, float | int | np.number) for item in items):
        items = [np.array(items)]
    vectors = [np.asarray(item) for item in items if not isinstance(item, str)]
    for vector in vectors:
        if vector.shape != (space.dim,) or vector.dtype.kind not in "fiu" or not np.isfinite(vector).all():
            raise InputError(
                "An operand of shape ({shape}) is neither a term nor a vector of this model",
                "Give a string, or {dim} finite numbers.",
                shape=vector.shape,
                dim=space.dim,
            )
    terms = resolve_terms(space, [item for item in items if isinstance(item, str)])
    return terms, np.array(vectors, np.float32).reshape(-1, space.dim)


def list_neighbors(
    space: VectorSpace, positive: Operands, negative: Operands, top: int, min_count: int | None
) -> pl.DataFrame:
    """Implement `WordVectors.similar`."""
    added_terms, added_vectors = split_operands(space, positive)
    subtracted_terms, subtracted_vectors = split_operands(space, negative)
    term = sum_terms(added_terms, subtracted_terms)
    target = term.weights @ space.get_unit_vectors(term.rows)
    target += added_vectors.sum(axis=0) - subtracted_vectors.sum(axis=0)
    if np.allclose(target, 0, atol=1e-7):
        raise InputError("The query is empty, or its terms cancel out", "Give at least one other term.")
    allowed = _select_frequent(space, min_count)
    rows, cosines = space.find_nearest(normalize_rows(target[None]), stack_own_rows([term]), top, allowed)
    table = build_word_table(space, rows[0], "similarity", cosines[0])
    if len(added_vectors) or len(subtracted_vectors):
        return table  # Each resample has its own axes, in which a raw vector has no meaning.
    return _add_stability(space, table, [term] * table.height, top, allowed)


def list_batch_neighbors(
    space: VectorSpace, queries: Iterable[str], top: int, min_count: int | None
) -> pl.DataFrame:
    """Implement `WordVectors.similar_many`."""
    texts = [queries] if isinstance(queries, str) else list(queries)
    terms: list[Term] = []
    term_positions, unknown_positions = [], []
    for position, text in enumerate(texts):
        try:
            terms += resolve_terms(space, [text])
            term_positions.append(position)
        except UnknownTermError as error:
            progress.report_note("{cause}. {remedy}", cause=error.cause_message, remedy=error.remedy_message)
            unknown_positions.append(position)
    allowed = _select_frequent(space, min_count)
    rows, cosines = space.find_nearest(space.compute_term_vectors(terms), stack_own_rows(terms), top, allowed)
    is_found = np.isfinite(cosines)
    term_indices = is_found.nonzero()[0]
    table = build_word_table(space, rows[is_found], "similarity", cosines[is_found])
    table = _add_stability(space, table, [terms[index] for index in term_indices.tolist()], top, allowed)
    positions = np.append(np.array(term_positions)[term_indices], unknown_positions).astype(np.int64)
    table = pl.concat([table, table.clear(len(unknown_positions))])
    table.insert_column(0, pl.Series("query", texts, pl.String).gather(positions))
    return table[np.argsort(positions, kind="stable")]


def list_contexts(space: VectorSpace, query: str, top: int) -> pl.DataFrame:
    """Implement `WordVectors.contexts`."""
    if (weights := space.weights) is None:
        raise InputError(
            "These vectors were imported, so they predict no contexts", "Train a model on the text."
        )
    [term] = resolve_terms(space, [query])
    logits = weights.outputs @ (term.weights @ weights.inputs[term.rows] / term.weights.sum()) + weights.bias
    odds = np.exp(logits - logits.max())
    rows = np.argsort(-odds, kind="stable")[:top]
    return build_word_table(space, rows, "probability", odds[rows] / odds.sum())


def build_word_table(space: VectorSpace, rows: Int64Array, name: str, values: Float32Array) -> pl.DataFrame:
    """Return the `word` of each of `rows`, its `values` in the column `name`, and its `count` if known."""
    words = pl.Series([space.words.words[row] for row in rows.tolist()], dtype=pl.String)
    counts = pl.Series(space.words.counts[rows]).replace(0, None)
    return pl.DataFrame({"word": words, name: values.astype(np.float64).round(6), "count": counts})


def _select_frequent(space: VectorSpace, min_count: int | None) -> BoolArray | None:
    if min_count is None:
        return None
    if not space.words.counts.any():
        raise InputError("These vectors were imported without counts", "Leave out {@min_count}.")
    return space.words.counts >= min_count


def _add_stability(
    space: VectorSpace, table: pl.DataFrame, queries: Sequence[Term], top: int, allowed: BoolArray | None
) -> pl.DataFrame:
    if not space.resample_count:
        return table
    columns = compute_stability(space, queries, list(map(space.resolve_term, table["word"])), top, allowed)
    return table if columns is None else table.hstack(columns)
