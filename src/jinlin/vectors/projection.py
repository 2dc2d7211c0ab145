"""Project a few terms to two or three dimensions."""

from collections.abc import Iterable, Mapping
from typing import Annotated, NamedTuple

import numpy as np
import polars as pl
from msgspec import Meta

from jinlin.core import progress
from jinlin.core.arrays import Float32Array, Float64Array
from jinlin.core.errors import InputError
from jinlin.core.validation import validate_arguments
from jinlin.io.paths import TABLE_SUFFIXES, PathLike, get_format_suffix, is_path
from jinlin.vectors.config import ProjectionMethod
from jinlin.vectors.errors import UnknownTermError
from jinlin.vectors.queries import list_neighbors, resolve_terms
from jinlin.vectors.vector_space import Term, VectorSpace

MAX_POINT_COUNT = 5000
TermGroups = PathLike | Iterable[str] | Mapping[str, Iterable[str]]

_TERM_HEADERS = ("term", "terms", "word", "words", "词", "词语")
_GROUP_HEADERS = ("group", "category", "组", "分组", "类别")


class Projection(NamedTuple):
    """The positions of terms on a map.

    Attributes:
        table: `word`, `count`, `x`, `y` and perhaps `z`. A query adds the `similarity` to it in the full
            space, and the user's terms add their `group`.
        explained: The fraction of the terms' variance along each axis. Empty for t-SNE.
        center: The query's `word`.
        missing: The user's terms that have no vector.
    """

    table: pl.DataFrame
    explained: list[float]
    center: str | None
    missing: tuple[str, ...] = ()


@validate_arguments
def project(
    space: VectorSpace,
    query: str | None = None,
    *,
    terms: TermGroups | None = None,
    top: Annotated[int, Meta(ge=1, le=MAX_POINT_COUNT)] | None = None,
    dimensions: Annotated[int, Meta(ge=2, le=3)] = 2,
    method: ProjectionMethod = "pca",
    encoding: str | None = None,
) -> Projection:
    """Map a term with its neighbors, the user's own terms, or else the most frequent words.

    Args:
        space: The model.
        query: A term.
        terms: A list of terms, a mapping from a group's name to its terms, or a file: a table with the
            columns `term` and optionally `group`, or text with a term, and optionally a tab and a group,
            on each line.
        top: The number of neighbors of `query` (15), or of frequent words (100).
        dimensions: 2 or 3.
        method: `pca` keeps large distances. `tsne` separates clusters, and its distances mean little.
        encoding: The encoding of a file of `terms`. Detected by default.

    Returns:
        The positions. The same arguments always give the same ones.

    Raises:
        InputError: `query` has no vector, none of `terms` has, or `terms` comes with `query` or `top`.
    """
    if terms is not None and (query is not None or top is not None):
        raise InputError("{@terms} gives the whole map", "Leave out the query and {@top}.")
    if encoding and not is_path(terms):
        raise InputError("{@encoding} applies only to a file of {@terms}", "Leave out {@encoding}.")
    center = None
    missing: list[str] = []
    if terms is not None:
        table, points, missing = _resolve_groups(space, _list_grouped_terms(terms, encoding))
    elif query is not None:
        term = space.resolve_term(query)
        neighbors = list_neighbors(space, query, (), top or 15, None).select("word", "similarity", "count")
        own_row = pl.DataFrame([(term.text, 1.0, _get_count(space, term))], neighbors.schema, orient="row")
        center, table = term.text, pl.concat([own_row, neighbors])
        points = space.compute_term_vectors([term, *map(space.resolve_term, neighbors["word"])])
    else:
        table = space.vocabulary.head(top or 100)
        points = space.get_unit_vectors(np.arange(table.height))
    axes, explained = _run_pca(points, dimensions)
    if method == "tsne":
        axes, explained = _run_tsne(points, axes), []
    table = table.hstack(list(map(pl.Series, "xyz", axes.T.round(6))))
    return Projection(table, explained, center, tuple(missing))


def _list_grouped_terms(terms: TermGroups, encoding: str | None) -> list[tuple[str, str | None]]:
    pairs: Iterable[tuple[str, str | None]]
    if is_path(terms):
        pairs = _read_grouped_terms(terms, encoding)
    elif isinstance(terms, Mapping):
        groups = {
            group: [members] if isinstance(members, str) else members for group, members in terms.items()
        }
        pairs = [(term, str(group)) for group, members in groups.items() for term in members]
    else:
        pairs = [(term, None) for term in terms]  # type: ignore[union-attr]
    distinct = list(dict.fromkeys(pairs))
    if len(distinct) > MAX_POINT_COUNT:
        raise InputError(
            "{@terms} has {count:,} terms",
            "Give at most {limit:,}.",
            count=len(distinct),
            limit=MAX_POINT_COUNT,
        )
    return distinct


def _read_grouped_terms(path: PathLike, encoding: str | None) -> list[tuple[str, str | None]]:
    from jinlin.io.tables import read_table
    from jinlin.io.text import read_lines

    if get_format_suffix(path) in TABLE_SUFFIXES:
        table = read_table(path, encoding=encoding)
        columns = {name.strip().lower(): table[name].cast(pl.String).to_list() for name in table.columns}
        texts = next((columns[name] for name in _TERM_HEADERS if name in columns), None)
        if texts is None:
            raise InputError(
                "{path} has no column named term", "Name its columns term and, optionally, group.", path=path
            )
        groups = next((columns[name] for name in _GROUP_HEADERS if name in columns), [None] * len(texts))
        rows = list(zip(texts, groups, strict=True))
    else:
        rows = [line.partition("\t")[::2] for line in read_lines(path, encoding)]
    return [(text.strip(), (group or "").strip() or None) for text, group in rows if text and text.strip()]


def _resolve_groups(
    space: VectorSpace, pairs: list[tuple[str, str | None]]
) -> tuple[pl.DataFrame, Float32Array, list[str]]:
    """Return the table and the vectors of the terms of `pairs`, and the terms that have no vector."""
    rows, terms, missing = [], [], []
    for text, group in pairs:
        try:
            terms += resolve_terms(space, [text])
            rows.append((text, group, _get_count(space, terms[-1])))
        except UnknownTermError as error:
            progress.report_note("{cause}, so it is not on the map.", cause=error.cause_message)
            missing.append(text)
    if not terms:
        raise InputError(
            "None of the {count:,} {@terms} has a vector", "Check their spelling.", count=len(pairs)
        )
    table = pl.DataFrame(rows, {"word": str, "group": str, "count": int}, orient="row")
    return table, space.compute_term_vectors(terms), missing


def _get_count(space: VectorSpace, term: Term) -> int | None:
    return (int(space.words.counts[term.rows[0]]) or None) if term.text in space.words else None


def _run_pca(points: Float32Array, dimensions: int) -> tuple[Float64Array, list[float]]:
    centered = points - points.mean(axis=0, dtype=np.float64)
    left, singular_values, _ = np.linalg.svd(centered, full_matrices=False)
    axes = np.pad(left * singular_values, ((0, 0), (0, dimensions)))[:, :dimensions]
    axes *= np.where(axes[0] < 0, -1, 1)  # The sign of an axis is arbitrary, so fix it.
    variances = singular_values**2
    return axes, np.pad(variances / max(variances.sum(), 1e-30), (0, dimensions))[:dimensions].tolist()


def _run_tsne(points: Float32Array, pca_axes: Float64Array) -> Float64Array:
    from sklearn.manifold import TSNE

    if len(points) < 4:
        raise InputError("t-SNE needs at least 4 terms", "Give more terms, or set {@method} to pca.")
    initial = pca_axes / max(pca_axes[:, 0].std(), 1e-12) * 1e-4
    perplexity = min(30, (len(points) - 1) / 3)
    # scikit-learn's automatic rate is at least 50, at which a map of a few dozen points flies apart.
    rate = max(len(points) / 48, 1)
    tsne = TSNE(pca_axes.shape[1], perplexity=perplexity, learning_rate=rate, init=initial, random_state=0)
    return np.asarray(tsne.fit_transform(points), np.float64)
