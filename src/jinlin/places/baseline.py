"""The classic method: a spatial similarity, a text similarity, and a rule or a linear classifier on them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit

from jinlin import geo
from jinlin.core import progress
from jinlin.core.arrays import Float64Array, Int64Array
from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.places.config import ClassicClassifier, MatchConfig
from jinlin.places.labels import ROW_COLUMNS, add_implied_negatives
from jinlin.places.normalization.tables import normalize_tables
from jinlin.places.normalization.text import normalize_text
from jinlin.places.reasons import format_reason
from jinlin.places.scores import ROW_STATUS_COLUMNS, DecisionLine, MatchScores
from jinlin.places.table import PlaceTable
from jinlin.text import STOP_WORDS

CUTOFF_M = 1500
_EXCLUDED_SUB_PLACES = ("toilet", "car park", "dessert kiosk", "delivery counter")
_IGNORED_TAGS = frozenset({"x", "c", "u", "d", "p", "t", "uj", "m", "f", "r"})
_MIN_TEXT_SIMILARITY = 0.1
_MAX_CANDIDATES = 10
_BATCH_SIZE = 256
_SIMILARITIES = ("spatial_similarity", "text_similarity")


def score_baseline(
    tables: tuple[PlaceTable, PlaceTable],
    config: MatchConfig,
    labels: pl.DataFrame,
    classifier: ClassicClassifier,
    class_weight: float,
    threads: int | None,
) -> MatchScores:
    """Score two `tables`. With `labels`, also fit decision lines with and without `class_weight`.

    Raises:
        InputError: `classifier` needs labels, and they do not have both classes.
    """
    with progress.track_task("Cleaning"):
        rows = normalize_tables(tables, config.rules, config.conditions, config.brands, threads).rows
    kind = pl.col("sub_place").str.extract("|".join(_EXCLUDED_SUB_PLACES), 0)
    exclusion = format_reason(Message("not the store ({kind})", kind="kind"))
    rows = rows.with_columns(kind=kind).with_columns(pl.col("exclusion_reason").fill_null(exclusion))
    texts = rows["name"] + " " + normalize_text(pl.concat([table.frame["address"] for table in tables]))
    vectors = _TfidfRows(rows, _compute_tfidf(texts), len(tables[0]))
    edges = vectors.compute_similarities(*vectors.find_candidates())
    examples = add_implied_negatives(labels, edges)
    lines: tuple[DecisionLine, ...] = ()
    if examples["label"].n_unique() == 2:
        points = vectors.compute_similarities(*examples.select(ROW_COLUMNS).cast(pl.Int64).to_numpy().T)
        lines = tuple(
            _fit_line(points, examples["label"], classifier, weight) for weight in (class_weight, 1)
        )
    elif classifier != "rule":
        raise InputError(
            "The classic {classifier} learns from labels",
            "Give {@labels} with both yes and no.",
            classifier=classifier,
        )
    spatial, text = map(pl.col, _SIMILARITIES)
    if classifier == "rule":
        probability = pl.min_horizontal(spatial, text)
    else:
        margins = lines[0].spatial * spatial.fill_null(text) + lines[0].text * text + lines[0].intercept
        probability = pl.lit(pl.Series(expit(edges.select(margins).to_series().to_numpy())))
    reason = format_reason(Message("text similarity {value}", value="reason"))
    edges = edges.with_columns(reason=text.round(2))
    return MatchScores(
        rows.select(ROW_STATUS_COLUMNS),
        edges.with_columns(probability=probability, reason=reason).select(pl.exclude("reason"), "reason"),
        _find_equal_rows(rows),
        lines,
    )


def compute_spatial_similarity(distances: Float64Array) -> Float64Array:
    """Map `distances` in metres to 1 at zero, falling linearly to 0 at `CUTOFF_M`."""
    return np.maximum(1 - distances / CUTOFF_M, 0)


class _TfidfRows(NamedTuple):
    """The normalized rows of both tables, left first, and their TF-IDF vectors."""

    rows: pl.DataFrame
    vectors: Any
    left_row_count: int

    def find_candidates(self) -> Int64Array:
        """Return left and right rows: for each left row, the most similar rows within the cutoff."""
        batches = [pl.DataFrame(schema={"left": pl.Int64, "right": pl.Int64})]
        id_rank = pl.lit(self.rows["id"].rank("ordinal"))  # Breaks ties independently of the row order.
        for left_indices, right_indices in self._iter_neighborhoods():
            cosines = (self.vectors[left_indices] @ self.vectors[right_indices].T).tocoo()
            is_similar = cosines.data >= _MIN_TEXT_SIMILARITY
            left, right = left_indices[cosines.row[is_similar]], right_indices[cosines.col[is_similar]]
            spatial = 1 - self._compute_distances(left, right) / CUTOFF_M
            score = np.fmin(spatial, cosines.data[is_similar]).round(9)
            batch = pl.DataFrame({"left": left, "right": right, "score": score}).filter(score > 0)
            batch = batch.with_columns(order=id_rank.gather(pl.col("right")))
            best = pl.col("right").top_k_by(["score", "order"], _MAX_CANDIDATES)
            batches.append(batch.group_by("left").agg(best).explode("right"))
        pairs = pl.concat(batches).sort(id_rank.gather(pl.col("left")), id_rank.gather(pl.col("right")))
        return np.asarray(pairs.to_numpy() - [0, self.left_row_count]).T

    def compute_similarities(self, left_rows: Int64Array, right_rows: Int64Array) -> pl.DataFrame:
        right_indices = right_rows + self.left_row_count
        distances = self._compute_distances(left_rows, right_indices)
        cosines = self.vectors[left_rows].multiply(self.vectors[right_indices]).sum(axis=1)
        columns = {
            "left_row": left_rows.astype(np.uint32),
            "right_row": right_rows.astype(np.uint32),
            "distance_m": distances.round(1),
            "spatial_similarity": compute_spatial_similarity(distances),
            "text_similarity": np.asarray(cosines).ravel(),
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def _compute_distances(self, left: Int64Array, right: Int64Array) -> Float64Array:
        lng, lat = self.rows["lng"].to_numpy(), self.rows["lat"].to_numpy()
        return geo.distance(lng[left], lat[left], lng[right], lat[right])

    def _iter_neighborhoods(self) -> Iterator[tuple[Int64Array, Int64Array]]:
        """Yield a batch of nearby left rows, with every right row that may be within their cutoff."""
        rows = self.rows.with_columns(index=pl.int_range(pl.len())).filter(
            pl.col("exclusion_reason").is_null()
        )
        left, right = rows.filter(side=0).sort((pl.col("lat") * 50).floor(), "lng"), rows.filter(side=1)
        right_points = geo.to_cartesian(right["lng"], right["lat"])
        with progress.track_task("Comparing", left.height) as task:
            for batch in left.iter_slices(_BATCH_SIZE):
                points = geo.to_cartesian(batch["lng"], batch["lat"])
                lower, upper = points.min(axis=0) - CUTOFF_M, points.max(axis=0) + CUTOFF_M
                is_far = ((right_points < lower) | (right_points > upper)).any(axis=1)
                yield batch["index"].to_numpy(), right["index"].to_numpy()[~is_far]
                task.advance(batch.height)


def _compute_tfidf(texts: pl.Series) -> Any:
    import rjieba
    from sklearn.feature_extraction.text import TfidfVectorizer

    def extract_words(text: str) -> list[str]:
        return [word for word, tag in rjieba.tag(text) if tag not in _IGNORED_TAGS and word not in STOP_WORDS]

    # The extra document keeps the vocabulary from being empty.
    return TfidfVectorizer(analyzer=extract_words).fit_transform([*texts, "place"])


def _fit_line(points: pl.DataFrame, labels: pl.Series, classifier: str, class_weight: float) -> DecisionLine:
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    is_logistic = classifier == "logistic"
    estimator = (LogisticRegression if is_logistic else LinearSVC)(
        class_weight={True: class_weight}, random_state=0
    )
    features = points.select(pl.coalesce(_SIMILARITIES), "text_similarity").to_numpy()
    estimator.fit(features, labels.to_numpy())
    name = Message("Logistic regression") if is_logistic else Message("SVM")
    weighting = (
        Message("unweighted")
        if class_weight == 1
        else Message("matches weighted {weight:g}", weight=class_weight)
    )
    spatial, text = map(float, estimator.coef_[0])
    return DecisionLine(f"{name}, {weighting}", spatial, text, float(estimator.intercept_[0]))


def _find_equal_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the duplicates: rows with the name, street and point of an earlier row of their table."""
    original = pl.col("row").first().over("side", "name", "street", "lng", "lat")
    return (
        rows.filter(pl.col("exclusion_reason").is_null())
        .select("side", "row", original=original, distance_m=pl.col("lng") * 0)
        .filter(pl.col("row") != pl.col("original"))
    )
