"""Vectorized records, and the table statistics that weight their tokens."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from jinlin.core.arrays import BoolArray, Float32Array, Float64Array, Int32Array, Int64Array, UInt8Array
from jinlin.core.executors import run_concurrently
from jinlin.geo.sphere import to_cartesian
from jinlin.places.features.qualifiers import extract_qualifiers
from jinlin.places.features.similarity import sum_shared_weights
from jinlin.places.features.spatial import compute_positions
from jinlin.places.features.tokens import (
    CodePoints,
    SparseVectors,
    TokenLists,
    WordSequences,
    build_unweighted_vectors,
    build_vectors,
    compute_idf,
    compute_offsets,
    deduplicate_tokens,
    encode_texts,
    extract_ngrams,
    extract_numeric_tokens,
    extract_words,
    hash_texts,
    look_up_weights,
    sum_rows,
)
from jinlin.places.normalization.sub_places import CONTAINER_ENDING, GENERIC_NAME, PROXY_KINDS, SYNONYM_ENDING
from jinlin.places.normalization.text_column import TextColumn, make_column
from jinlin.text.unicode import BASIC_HAN

_PRIOR_DISTANCES_M = np.geomspace(8, 200, 20)
"""Stands in for the unique-name pairs that small tables lack."""
_MAX_UNIQUE_NAME_DISTANCE_M = 1000
_MIN_PAIRS_FOR_CATEGORY_CHECK = 20
_MAX_SERIAL_ROWS = 2000
_SEPARATORS = dict.fromkeys(" ,-", "")
_WINGS = {
    direction + part: f" {letter} {part}"
    for direction, letter in zip("东西南北", "ewsn", strict=True)
    for part in ("区", "院", "苑", "楼", "馆", "塔", "校区")
}
IDF_FIELDS = tuple(
    "name name_words name_numbers core core_words branch street street_numbers categories".split()
)


@dataclass(frozen=True, eq=False)
class TableStatistics:
    """What is fitted on the records before any pair is scored."""

    idf: Mapping[str, Float32Array]
    """For each token field, the weight of every token id."""
    distance_percentiles: Float64Array
    """Of the metres between places whose name occurs once in each table."""
    category_scale: float
    """The median category containment of those places. 0 if the tables' categories are not comparable."""


class Keys(NamedTuple):
    """Fields that are compared for equality, as hashes. 0 is a missing value."""

    name: Int64Array
    name_template: Int64Array
    """The name with a placeholder for each qualifier."""
    core: Int64Array
    branch_city: Int64Array
    sub_place: Int64Array
    city: Int64Array
    district: Int64Array
    street: Int64Array
    road: Int64Array
    house: Int64Array
    floor: Int64Array
    postcode: Int64Array
    category_group: Int64Array


@dataclass(frozen=True, eq=False)
class Records:
    """The rows of a record frame as arrays. A record's id is its index."""

    statistics: TableStatistics
    side: UInt8Array
    row: Int32Array
    """The record's row in its own table."""
    xyz: Float64Array
    positions: Float64Array
    """See `compute_positions`."""
    keys: Keys
    house_number: Int32Array
    name_words: WordSequences
    core_words: WordSequences
    core_text: CodePoints
    branch_text: CodePoints
    qualifiers: TokenLists
    name: SparseVectors
    core: SparseVectors
    branch: SparseVectors
    name_numbers: SparseVectors
    street: SparseVectors
    street_numbers: SparseVectors
    phones: SparseVectors
    categories: SparseVectors
    """A row for each distinct category, indexed by `category_ids`."""
    category_ids: Int32Array
    is_unlocated: BoolArray
    is_ideographic: BoolArray
    is_proxy: BoolArray
    """Whether the record is a sub-place that may be listed instead of its parent."""
    is_generic: BoolArray
    """Whether the core names only a kind of sub-place, as 停车场 does."""
    is_container: BoolArray
    """Whether the core names an institution or a building, which has other places in it."""
    has_synonym_ending: BoolArray
    """Whether the core ends in a word that a container's name can gain and still mean the same place."""
    toponym_score: Float32Array
    """The fraction of the core that also occurs in addresses, as the names of malls and streets do."""
    is_child: BoolArray
    child_rate: Float32Array
    core_frequency: Float32Array
    """The number of records of the same table with the same core."""
    name_frequency: Float32Array

    def __len__(self) -> int:
        return len(self.row)


class Pairs(NamedTuple):
    """Pair i is record `left_ids[i]` of `left` and record `right_ids[i]` of `right`."""

    left: Records
    left_ids: Int32Array
    right: Records
    right_ids: Int32Array

    def swap_sides(self) -> "Pairs":
        return Pairs(self.right, self.right_ids, self.left, self.left_ids)

    def compute_distances(self) -> Float64Array:
        """Return the metres between the two records of each pair, or NaN."""
        offsets = self.left.xyz.take(self.left_ids, axis=0) - self.right.xyz.take(self.right_ids, axis=0)
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", offsets, offsets)))


def fit_records(frame: pl.DataFrame, threads: int | None = None, *, is_reference: bool = False) -> Records:
    """Fit `TableStatistics` on a record frame, and vectorize the frame with them.

    With `is_reference`, each token is counted once more, for the query that it will be compared with.
    """
    idf: dict[str, Float32Array] = {}
    records = _vectorize_frame(
        frame, TableStatistics(idf, np.empty(0), 1), _FittingWeighter(idf, int(is_reference)), threads
    )
    left_ids, right_ids = find_unique_name_pairs(frame)
    pairs = Pairs(records, left_ids, records, right_ids)
    distances = pairs.compute_distances()
    distances = np.append(distances[distances < _MAX_UNIQUE_NAME_DISTANCE_M], _PRIOR_DISTANCES_M)
    percentiles = np.percentile(distances, np.arange(1, 100))
    return replace(records, statistics=TableStatistics(idf, percentiles, _measure_category_agreement(pairs)))


def transform_records(
    frame: pl.DataFrame, statistics: TableStatistics, threads: int | None = None
) -> Records:
    """Vectorize a record frame with fitted `statistics`. No record depends on another."""
    return _vectorize_frame(frame, statistics, _Weighter(dict(statistics.idf)), threads)


def find_unique_name_pairs(frame: pl.DataFrame) -> tuple[Int32Array, Int32Array]:
    """Return the pairs of records whose name occurs once in each table. Nearly all are true pairs."""
    groups = (
        frame.select("name", "side", record=pl.int_range(pl.len(), dtype=pl.Int32))
        .group_by("name")
        .agg(pl.len(), pl.col("side").sum(), first=pl.first("record"), last=pl.last("record"))
        .filter(len=2, side=1)
    )
    return groups["first"].to_numpy(writable=True), groups["last"].to_numpy(writable=True)


@dataclass(frozen=True)
class _Weighter:
    """Weights the tokens of each field by its IDF."""

    idf: dict[str, Float32Array]

    def get_idf(self, field: str, tokens: TokenLists, copies: Int64Array | None = None) -> Float32Array:
        return self.idf[field]

    def weight_tokens(
        self, field: str, tokens: TokenLists, copies: Int64Array | None = None
    ) -> SparseVectors:
        return build_vectors(tokens, self.get_idf(field, tokens, copies))

    def weight_words(self, field: str, words: WordSequences) -> WordSequences:
        idf = self.get_idf(field, TokenLists(words.offsets, words.ids))
        return words._replace(weights=look_up_weights(words.ids, idf))


@dataclass(frozen=True)
class _FittingWeighter(_Weighter):
    extra_count: int

    def get_idf(self, field: str, tokens: TokenLists, copies: Int64Array | None = None) -> Float32Array:
        """Fit and keep the IDF of `field`. Row i of `tokens` stands for `copies[i]` records."""
        if copies is None:
            counts, row_count = np.bincount(tokens.ids), len(tokens.offsets) - 1
        else:
            counts = np.bincount(tokens.ids, np.repeat(copies, np.diff(tokens.offsets)))
            row_count = int(copies.sum())
        self.idf[field] = compute_idf(counts + self.extra_count * (counts > 0), row_count)
        return self.idf[field]


def _vectorize_frame(
    frame: pl.DataFrame, statistics: TableStatistics, weighter: _Weighter, threads: int | None
) -> Records:
    calls = [partial(vectorize, frame, weighter) for vectorize in _FIELD_VECTORIZERS]
    parts = (
        run_concurrently(threads, *calls) if frame.height > _MAX_SERIAL_ROWS else [call() for call in calls]
    )
    lng, lat = frame["lng"].to_numpy(), frame["lat"].to_numpy()
    fields = {field: value for part in parts for field, value in part.items()}
    sub_places, cores = make_column(frame["sub_place"]), make_column(frame["core"])
    return Records(
        statistics=statistics,
        side=frame["side"].to_numpy().copy(),
        row=frame["row"].to_numpy().astype(np.int32),
        xyz=to_cartesian(lng, lat),
        positions=compute_positions(lng, lat),
        house_number=_parse_integers(make_column(frame["number"]).truncate_texts(6)),
        is_unlocated=frame["is_unlocated"].to_numpy(writable=True),
        is_ideographic=cores.contains(f"[{BASIC_HAN}]"),
        is_proxy=sub_places.contains(f"^(?:{'|'.join(PROXY_KINDS)})"),
        is_generic=~sub_places.is_empty() & cores.contains(GENERIC_NAME),
        is_container=cores.contains(CONTAINER_ENDING),
        has_synonym_ending=cores.contains(SYNONYM_ENDING),
        toponym_score=_compute_toponym_scores(fields["core"], weighter.idf["street"]),
        is_child=~np.isnan(frame["parent_row"].to_numpy()),
        child_rate=frame["child_rate"].to_numpy(),
        core_frequency=frame["core_frequency"].to_numpy().astype(np.float32),
        name_frequency=frame["name_frequency"].to_numpy().astype(np.float32),
        **fields,
    )


def _vectorize_streets(frame: pl.DataFrame, weighter: _Weighter) -> dict[str, Any]:
    text = encode_texts(make_column(frame["street"]))
    numbers = extract_numeric_tokens(extract_words(text))
    return {
        "street": weighter.weight_tokens("street", extract_ngrams(text)),
        "street_numbers": weighter.weight_tokens("street_numbers", numbers),
    }


def _vectorize_names(frame: pl.DataFrame, weighter: _Weighter) -> dict[str, Any]:
    text = encode_texts(_mark_wings(frame["name"]))
    words = extract_words(text)
    return {
        "name": weighter.weight_tokens("name", extract_ngrams(text)),
        "name_words": weighter.weight_words("name_words", words),
        "name_numbers": weighter.weight_tokens("name_numbers", extract_numeric_tokens(words)),
    }


def _vectorize_name_parts(frame: pl.DataFrame, weighter: _Weighter) -> dict[str, Any]:
    cores = _mark_wings(frame["core"])
    core_text, branch_text = encode_texts(cores), encode_texts(_mark_wings(frame["branch"]))
    return {
        "core": weighter.weight_tokens("core", extract_ngrams(core_text)),
        "core_words": weighter.weight_words("core_words", extract_words(core_text)),
        "core_text": encode_texts(cores.replace_literals(_SEPARATORS), phonetic=False),
        "branch": weighter.weight_tokens("branch", extract_ngrams(branch_text)),
        "branch_text": branch_text,
    }


def _vectorize_exact_fields(frame: pl.DataFrame, weighter: _Weighter) -> dict[str, Any]:
    texts = {
        field: make_column(frame[field]) for field in (*Keys._fields, "number", "category") if field in frame
    }
    qualifiers, texts["name_template"] = extract_qualifiers(texts["name"])
    texts["name"] = texts["name"].replace_literals(_SEPARATORS)
    texts["category_group"] = texts["category"].map_distinct(lambda category: category.partition(",")[0])
    texts["house"] = (texts["road"] + texts["number"]).replace_where(texts["number"].is_empty(), "")
    keys = Keys(*(hash_texts(texts[field]) for field in Keys._fields))
    # A phone number has seven digits, so it is its own token id.
    counts, numbers = make_column(frame["phones"]).extract_all("[0-9]{7}")
    phones = build_unweighted_vectors(deduplicate_tokens(compute_offsets(counts), _parse_integers(numbers)))
    return {"keys": keys, "qualifiers": qualifiers, "phones": phones}


def _vectorize_categories(frame: pl.DataFrame, weighter: _Weighter) -> dict[str, Any]:
    categories = make_column(frame["category"])
    _, first_rows, category_ids, copies = np.unique(
        hash_texts(categories), return_index=True, return_inverse=True, return_counts=True
    )
    vectors = weighter.weight_tokens(
        "categories", extract_ngrams(encode_texts(categories.take_rows(first_rows))), copies
    )
    return {"categories": vectors, "category_ids": category_ids.astype(np.int32)}


_FIELD_VECTORIZERS = (
    _vectorize_streets,
    _vectorize_names,
    _vectorize_name_parts,
    _vectorize_exact_fields,
    _vectorize_categories,
)


def _mark_wings(texts: pl.Series) -> TextColumn:
    """Write the direction of a wing as a letter, so that it is one of the numeric tokens."""
    return make_column(texts).replace_literals(_WINGS)


def _parse_integers(digits: TextColumn) -> Int32Array:
    """Return 0 for ""."""
    return ("0" + digits).to_series().cast(pl.Int32).to_numpy(writable=True)


def _compute_toponym_scores(cores: SparseVectors, street_idf: Float32Array) -> Float32Array:
    in_addresses = sum_rows(cores.offsets, cores.weights * (street_idf.take(cores.ids) > 0))
    scores: Float32Array = np.divide(in_addresses, np.maximum(cores.totals, np.float32(1e-6)))
    return scores


def _measure_category_agreement(true_pairs: Pairs) -> float:
    categories, category_ids = true_pairs.left.categories, true_pairs.left.category_ids
    left_ids, right_ids = category_ids[true_pairs.left_ids], category_ids[true_pairs.right_ids]
    lighter = np.minimum(categories.totals[left_ids], categories.totals[right_ids])
    containments = (
        sum_shared_weights(categories, left_ids, categories, right_ids)[lighter > 0] / lighter[lighter > 0]
    )
    return 1.0 if len(containments) < _MIN_PAIRS_FOR_CATEGORY_CHECK else float(np.median(containments))
