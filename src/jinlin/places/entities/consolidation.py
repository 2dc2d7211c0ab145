"""One record for each entity: the best value of each field, its source, and where sources disagree."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from jinlin import geo
from jinlin.places import comparison
from jinlin.places.entities.sources import SourceSet, append_own_columns
from jinlin.places.normalization.rules import Rules
from jinlin.places.table import TEXT_FIELDS

MIN_DISAGREEMENT_M = 150
"""Points of one place that are nearer than this agree."""
_OUTLIER_RATIO = 3
_VOTED_FIELDS = ("name", "address", "phone", "postcode")


def consolidate_entities(sources: SourceSet, members: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Build the master list.

    Args:
        sources: The tables. An earlier one wins a tie.
        members: `row`, `entity_id`, `is_duplicate`, `review` and, optionally, `is_new`, for each row that
            is not set aside.
        rules: The aliases under which names agree.

    Returns:
        A row for each entity, in the order of their first rows.
    """
    rows = members["row"]
    members = members.hstack(sources.records.frame[rows].drop("id", "lng", "lat")).with_columns(
        *sources.records.output_points[rows],
        id=sources.ids.gather(rows),
        source=pl.Series(sources.row_sources[rows.to_numpy()]),
        source_name=sources.row_names.gather(rows),
        entity=pl.col("row").min().over("entity_id"),
    )
    members = members.sort("entity", "source", "is_duplicate", "name", "address", "row").with_row_index(
        "member"
    )
    shared = members.filter(pl.col("entity").is_duplicated())
    keys = comparison.build_comparison_keys(shared, rules).with_columns(
        shared.select("member", "entity", "source")
    )

    fields = [field for field in TEXT_FIELDS if field != "id" and (members[field] != "").any()]
    parts = [_select_values(members, keys, field) for field in fields]
    if sources.records.has_points:
        parts.append(_select_points(members, sources))
    entities = members.group_by("entity", maintain_order=True).agg(pl.first("entity_id"))
    for part in (*parts, _list_members(members, sources.names)):
        entities = entities.join(part, on="entity", how="left", maintain_order="left")
    entities = _add_disagreements(entities, keys)
    if not sources.is_merge:
        entities = entities.drop(pl.selectors.ends_with("_source"), "sources", "source_count", strict=False)
    own_values = _select_own_values(members, sources)
    return append_own_columns(entities.drop("entity", pl.selectors.ends_with("_member")), own_values)


def _select_values(members: pl.DataFrame, keys: pl.DataFrame, field: str) -> pl.DataFrame:
    """Take the value that most sources give; then an address with a house number; then the first."""
    candidates = members.filter(pl.col(field) != "").select("member", "entity", field, "source_name")
    if field in _VOTED_FIELDS:
        has_house = pl.col("number") != "" if field == "address" else pl.lit(False)
        key = pl.when(has_house).then(pl.col("road") + pl.col("number")).otherwise(field)
        votes = keys.filter(pl.col(field) != "").with_columns(key=key, has_house=has_house)
        votes = votes.select("member", "has_house", votes=pl.col("source").n_unique().over("entity", "key"))
        candidates = candidates.join(votes, on="member", how="left", maintain_order="left").sort(
            "votes", "has_house", descending=True, nulls_last=True, maintain_order=True
        )
    return candidates.unique("entity", keep="first").select(
        "entity",
        field,
        pl.col("source_name").alias(f"{field}_source"),
        pl.col("member").alias(f"{field}_member"),
    )


def _select_points(members: pl.DataFrame, sources: SourceSet) -> pl.DataFrame:
    """Take the point nearest to the other sources' points, and name a source that is far from them all."""
    located = members.drop_nulls("lng")
    if sources.is_merge:
        located = located.unique(["entity", "source"], keep="first", maintain_order=True)
    else:  # An entity of one source may have any number of rows.
        located = located.filter(pl.int_range(pl.len()).over("entity") < 10)
    # Distances are measured in the aligned coordinates, which may differ from those of the output.
    aligned = sources.records.frame.select(x="lng", y="lat")[located["row"]]
    points = located.select("entity", "member", *aligned)
    pairs = points.join(points, on="entity").filter(pl.col("member") != pl.col("member_right"))
    distances = geo.distance(*(pairs[axis].to_numpy() for axis in ("x", "y", "x_right", "y_right")))
    pairs = pairs.with_columns(distance=pl.Series(np.round(distances, 1)))
    distance = pl.col("distance")
    statistics = pairs.group_by("member").agg(
        total=distance.sum().round(1), nearest=distance.min(), farthest=distance.max()
    )
    located = located.join(statistics, on="member", how="left", maintain_order="left")
    best = located.sort("total", maintain_order=True).unique("entity", keep="first")
    best = best.select("entity", "lng", "lat", location_source="source_name")
    if sources.records.crs:
        best = best.insert_column(3, pl.lit(sources.records.crs).alias("crs"))
    spreads = located.group_by("entity").agg(spread_m=pl.col("farthest").max())
    best = best.join(spreads, on="entity")
    return (
        best.join(_find_outliers(located, pairs), on="entity", how="left") if len(sources.names) > 2 else best
    )


def _find_outliers(located: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Return `outlier_source` and `outlier_distance_m` where at least two other sources agree."""
    candidates = located.filter(pl.col("nearest") > MIN_DISAGREEMENT_M).sort("nearest", descending=True)
    candidates = candidates.unique("entity", keep="first").select(
        "entity", "source_name", "nearest", outlier="member"
    )
    others = pairs.join(candidates, on="entity").filter(
        pl.col("member") != pl.col("outlier"), pl.col("member_right") != pl.col("outlier")
    )
    outliers = others.group_by("entity").agg(pl.first("source_name", "nearest"), pl.col("distance").max())
    return outliers.filter(pl.col("nearest") > _OUTLIER_RATIO * pl.col("distance")).select(
        "entity", outlier_source="source_name", outlier_distance_m="nearest"
    )


def _list_members(members: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Return which sources list each entity, and under which ids."""
    groups = members.group_by("entity").agg(
        pl.col("review", "^is_new$").any(),
        sources=pl.col("source_name").unique(maintain_order=True),
        row_count=pl.len(),
    )
    groups = groups.with_columns(pl.col("sources").list.join(";"), source_count=pl.col("sources").list.len())
    for source, name in enumerate(names):
        header = f"ids_in_{name}" if len(names) > 1 else "row_ids"
        ids = members.filter(source=source).group_by("entity").agg(pl.col("id").alias(header))
        groups = groups.join(ids.with_columns(pl.col(header).list.join(";")), on="entity", how="left")
    return groups


def _add_disagreements(entities: pl.DataFrame, keys: pl.DataFrame) -> pl.DataFrame:
    """Add `disagreements`: the fields in which a member contradicts the selected value."""
    contradictions = {
        "name": comparison.is_different("name") & ~comparison.is_contained("name"),
        "address": ~comparison.is_same_address() & ~comparison.is_same_house(),
        "phone": ~comparison.is_phone_shared(),
        "postcode": comparison.is_different("postcode"),
    }
    flags = []
    for field, contradicts in contradictions.items():
        if field in entities.columns:
            selected = keys.join(entities.select(member=f"{field}_member"), on="member", how="semi")
            pairs = keys.join(selected, on="entity", suffix=comparison.OTHER_SUFFIX)
            pairs = pairs.filter(comparison.is_different(field), comparison.is_present_in_both(field))
            conflicting = pairs.filter(contradicts)["entity"].implode()
            flags.append(pl.when(pl.col("entity").is_in(conflicting)).then(pl.lit(field)))
    if "spread_m" in entities.columns:
        flags.append(pl.when(pl.col("spread_m") > MIN_DISAGREEMENT_M).then(pl.lit("location")))
    listed = pl.concat_str(pl.lit(None, pl.String), *flags, separator=";", ignore_nulls=True)
    return entities.with_columns(disagreements=listed.replace("", None))


def _select_own_values(members: pl.DataFrame, sources: SourceSet) -> pl.DataFrame:
    """Return each entity's first value of each column that is not a standard field, and its source."""
    extras = [comparison.select_unmapped_columns(table) for table in sources.tables]
    headers = [header for extra in extras for header in extra.columns]
    columns = []
    for header in dict.fromkeys(headers):
        cells = pl.concat(
            extra[header]
            if header in extra.columns
            else pl.repeat(None, len(table), dtype=pl.String, eager=True)
            for extra, table in zip(extras, sources.tables, strict=True)
        )
        values = members.select("entity", "source_name", value=cells.gather(members["row"]))
        best = values.sort("entity", pl.col("value").is_null(), maintain_order=True)
        best = best.filter(pl.col("entity").is_first_distinct())
        columns.append(best["value"].alias(header))
        if headers.count(header) > 1 and f"{header}_source" not in headers:
            name = pl.when(pl.col("value").is_not_null()).then("source_name").alias(f"{header}_source")
            columns.append(best.select(name).to_series())
    return pl.DataFrame(columns)
