"""Align two models, and find the terms whose neighbors differ between them."""

import numpy as np
import polars as pl

from jinlin.artifacts.schemas.vectors import Provenance
from jinlin.core.arrays import Float32Array, Int64Array
from jinlin.core.errors import InputError
from jinlin.core.validation import PositiveInt, validate_arguments
from jinlin.vectors.neighbors import find_nearest_rows
from jinlin.vectors.vector_space import VectorSpace
from jinlin.vectors.word_vectors import WordVectors, build_model

NEIGHBOR_COUNT = 30
DEFAULT_MIN_COUNT = 20
_MAX_COMPARED_WORDS = 50_000
_MIN_SHARED_WORDS = 3
_LISTED_NEIGHBOR_COUNT = 5
_FREQUENCY_BAND_SIZE = 301


def align(old: VectorSpace, new: VectorSpace) -> WordVectors:
    """Rotate one model into another's axes, by orthogonal Procrustes on their shared words.

    Args:
        old: The model whose axes are kept.
        new: The model to rotate. Its cosines are unchanged, unless it has more dimensions than `old`.

    Returns:
        The words of `new`, with vectors that are comparable to those of `old`. It has no corpus.

    Raises:
        InputError: The models share too few words.
    """
    old_rows, new_rows = _match_rows(old, new, 0)
    rotation = _fit_rotation(new.get_unit_vectors(new_rows), old.get_unit_vectors(old_rows))
    return build_model(new.tokenizer, new.vectors @ rotation, Provenance())


@validate_arguments
def compare(
    old: VectorSpace, new: VectorSpace, *, top: PositiveInt | None = 50, min_count: PositiveInt | None = None
) -> pl.DataFrame:
    """List the shared words whose neighbors changed most.

    Args:
        old: The earlier model.
        new: The later model.
        top: The maximum number of words, or None for all.
        min_count: Compare only the words that occur this often in both. Defaults to 20, or to every word
            of an imported model or a small corpus.

    Returns:
        `word`; `change`, which is 0 if each model finds the other's 30 neighbors as near as its own, and
        about 1 if it finds them unrelated; `excess_change` over the median of words with a similar count,
        by which the rows are sorted; the `similarity` of the aligned vectors; `old_count` and `new_count`;
        and the neighbors that it `lost` and `gained`.

    Raises:
        InputError: The models share too few words, or `min_count` is given for one that has no counts.
    """
    if min_count and not (old.words.counts.any() and new.words.counts.any()):
        raise InputError("These vectors were imported without counts", "Leave out {@min_count}.")
    old_rows, new_rows = _match_rows(old, new, min_count)
    old_units, new_units = old.get_unit_vectors(old_rows), new.get_unit_vectors(new_rows)
    aligned = new_units @ _fit_rotation(new_units, old_units)
    old_cosines, lost = _compare_neighbors(old_units, new_units)
    new_cosines, gained = _compare_neighbors(new_units, old_units)
    old_counts, new_counts = old.words.counts[old_rows], new.words.counts[new_rows]
    words = pl.Series("word", [new.words.words[row] for row in new_rows.tolist()], pl.String)
    table = pl.DataFrame(
        {
            "word": words,
            "change": (1 - (old_cosines[1] + new_cosines[1]) / (old_cosines[0] + new_cosines[0])).astype(
                np.float64
            ),
            "similarity": np.einsum("ij,ij->i", aligned, old_units).astype(np.float64),
            "old_count": pl.Series(old_counts).replace(0, None),
            "new_count": pl.Series(new_counts).replace(0, None),
            "lost": _join_words(words, lost),
            "gained": _join_words(words, gained),
        }
    )
    # The neighbors of a rare word differ between any two samples of the same text.
    table = table[np.argsort(np.minimum(old_counts, new_counts), kind="stable")]
    expected = table["change"].rolling_median(_FREQUENCY_BAND_SIZE, min_samples=1, center=True)
    table.insert_column(2, (table["change"] - expected).alias("excess_change"))
    table = table.with_columns(pl.col(pl.Float64).round(6))
    return table.sort("excess_change", descending=True, maintain_order=True)[:top]


def _match_rows(old: VectorSpace, new: VectorSpace, min_count: int | None) -> tuple[Int64Array, Int64Array]:
    """Return the rows in each model of the most frequent words that both have."""
    # The models may show one lemma in different inflections.
    respelled = {
        word: old.tokenizer.aliases.get(lemma, lemma) for lemma, word in new.tokenizer.aliases.items()
    }
    pairs: dict[int, int] = {}
    for new_row, word in enumerate(new.words.words):
        spellings = [word, old.tokenizer.aliases.get(word, word), respelled.get(word, word)]
        if old_rows := old.words.get_indices(spellings):
            pairs.setdefault(old_rows[0], new_row)
    rows = np.array(list(pairs.items()), np.int64).reshape(-1, 2)
    counts = np.column_stack([old.words.counts[rows[:, 0]], new.words.counts[rows[:, 1]]])
    threshold = DEFAULT_MIN_COUNT if min_count is None else min_count
    is_frequent = ((counts >= threshold) | (counts == 0)).all(axis=1)
    if min_count is not None or is_frequent.sum() > NEIGHBOR_COUNT:
        rows = rows[is_frequent]
    if len(rows) < _MIN_SHARED_WORDS:
        raise InputError(
            "The models share only {count} words that are frequent enough",
            "Train both with the same preparation, or lower {@min_count}.",
            count=len(rows),
        )
    return rows[:_MAX_COMPARED_WORDS, 0], rows[:_MAX_COMPARED_WORDS, 1]


def _fit_rotation(source: Float32Array, target: Float32Array) -> Float32Array:
    left, _, right = np.linalg.svd(source.T @ target, full_matrices=False)
    return np.asarray(left @ right)


def _compare_neighbors(own: Float32Array, other: Float32Array) -> tuple[Float32Array, Int64Array]:
    """Return each word's mean cosine to its `own` neighbors in both models, and those that fall most."""
    size = len(own)
    count = min(NEIGHBOR_COUNT, max(size // 10, 1))
    rows, cosines = find_nearest_rows(own, np.ones(size, np.float32), own, np.arange(size)[:, None], count)
    other_cosines = np.column_stack([np.einsum("ij,ij->i", other, other[column]) for column in rows.T])
    order = np.argsort(other_cosines - cosines, axis=1)[:, :_LISTED_NEIGHBOR_COUNT]
    # Each model's cosines are measured from the word's mean cosine, which is far from 0 in some models.
    means = [
        values.mean(axis=1) - units @ units.mean(axis=0)
        for values, units in ((cosines, own), (other_cosines, other))
    ]
    return np.array([means[0].clip(min=1e-6), means[1]]), np.take_along_axis(rows, order, axis=1)


def _join_words(words: pl.Series, rows: Int64Array) -> pl.Series:
    return words.gather(rows.ravel()).reshape(rows.shape).arr.join(", ")
