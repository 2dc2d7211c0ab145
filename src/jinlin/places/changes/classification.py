"""Classify how each linked place changed between two snapshots."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.geo.points import find_coordinate_columns
from jinlin.places import comparison
from jinlin.places.labels import ROW_COLUMNS
from jinlin.places.reasons import format_reason
from jinlin.places.result import MatchResult
from jinlin.places.table import PlaceTable

MIN_TOLERANCE_M = 100.0
"""A place whose point shifts by less than this has not moved."""
_MAX_TOLERANCE_M = 500.0
"""Shifts that would need a greater tolerance are moves, not jitter."""
_MIN_SHIFTED_FRACTION = 0.2
_JITTER_RATIO = 4
"""With normal errors, 1 distance in 65,000 exceeds four times the median."""
_MIN_PAIR_COUNT = 10
_MAX_CHANGED_FRACTION = 0.5
_PROVENANCE_HEADER = re.compile(
    r".+_source|ids_in_.+|row_ids|row_count|sources|crs|spread_m|outlier_distance_m|disagreements|review|is_new"
)
"""The columns of a master list that describe how it was made, not the place."""
_STANDARD_FIELDS = ("name", "address", "phone", "category", "postcode")


def estimate_tolerance(links: pl.DataFrame) -> float:
    """Return the metres that the points of `links` may shift by jitter alone."""
    distances = links["distance_m"].drop_nulls().to_numpy()
    shifts = distances[distances > 0]
    # A provider may geocode only a part of its list again.
    if len(shifts) < max(_MIN_PAIR_COUNT, _MIN_SHIFTED_FRACTION * len(distances)):
        return MIN_TOLERANCE_M
    tolerance = float(round(_JITTER_RATIO * np.median(shifts)))
    return max(tolerance, MIN_TOLERANCE_M) if tolerance <= _MAX_TOLERANCE_M else MIN_TOLERANCE_M


def list_comparable_columns(old: PlaceTable, new: PlaceTable) -> list[str]:
    """Return the standard fields that both tables have, and then their other shared headers."""
    old_cells, new_cells = (comparison.select_unmapped_columns(table) for table in (old, new))
    points = {header for columns in find_coordinate_columns(old_cells) for header in columns.headers}
    fields = [field for field in _STANDARD_FIELDS if field in old.columns and field in new.columns]
    headers = [header for header in old_cells.columns if header in new_cells.columns]
    headers += [header for header in old.columns.get("brand", ()) if header in new.source_columns.columns]
    if old.columns.get("id") == ("entity_id",):
        headers = [header for header in headers if not _PROVENANCE_HEADER.fullmatch(header)]
    return fields + [header for header in headers if header not in (*points, *_STANDARD_FIELDS)]


def remove_ignored_columns(columns: list[str], ignore: Sequence[str], table: PlaceTable) -> list[str]:
    """Return `columns` without those that `ignore` names, by field or by a header of `table`.

    Raises:
        InputError: `ignore` names a column that is not in `columns`.
    """
    fields = {
        header: field for field, headers in table.columns.items() for header in headers if field in columns
    }
    ignored = [fields.get(name, name) for name in ignore]
    if unknown := [name for name in ignored if name not in columns]:
        raise InputError(
            "{name!r} is not a column that is compared",
            "Set {@ignore} to one of {columns}.",
            name=unknown[0],
            columns=columns,
        )
    return [name for name in columns if name not in ignored]


def remove_volatile_columns(match: MatchResult, columns: list[str]) -> tuple[list[str], tuple[str, ...]]:
    """Return `columns` without the user's columns that differ in most links, such as a date of export."""
    links = match.pairs.filter("linked")
    limit = (
        _MAX_CHANGED_FRACTION * links.height if links.height >= _MIN_PAIR_COUNT else max(links.height - 1, 2)
    )
    volatile = [
        header
        for header in columns
        if header not in _STANDARD_FIELDS and _compare_cells(match, links, header).sum() > limit
    ]
    note = Message("These columns differ in most rows, and are not compared: {columns}.", columns=volatile)
    return [name for name in columns if name not in volatile], (str(note),) if volatile else ()


def classify_links(match: MatchResult, tolerance_m: float, columns: Sequence[str]) -> pl.DataFrame:
    """Compare the two rows of each link.

    Args:
        match: The linked snapshots.
        tolerance_m: The greatest distance that is not a move.
        columns: The standard fields and the other headers to compare.

    Returns:
        `left_row`, `right_row`, `change`, `changed_fields` joined by semicolons, and a `remark` or null.
    """
    links = match.pairs.filter("linked").select(*ROW_COLUMNS, "distance_m")
    differences = _compare_standard_fields(match, links)
    is_changed = {
        name: pl.lit(differences[name] if name in _STANDARD_FIELDS else _compare_cells(match, links, name))
        for name in columns
    }
    is_other_house = pl.lit(differences["house"]) & ("address" in columns)
    distance = pl.col("distance_m")
    # Another road or house number confirms a shorter move, and is the only sign of one without points.
    is_moved = (distance > tolerance_m).fill_null(False) | (
        is_other_house & (distance > MIN_TOLERANCE_M).fill_null(True)
    )
    is_new_name, is_new_point = (_is_from_other_source(match, links, field) for field in ("name", "location"))
    is_renamed = is_changed.get("name", pl.lit(False))
    is_reselected = (is_renamed & is_new_name) | (is_moved & is_new_point)
    is_moved &= ~is_new_point
    is_repinned = is_moved & pl.lit(differences["has_same_address"])
    is_modified = pl.any_horizontal(
        False,
        *(
            changed & ~is_moved if name in ("address", "postcode") else changed
            for name, changed in is_changed.items()
            if name != "name"
        ),
    )
    changes = {"renamed": is_renamed & ~is_new_name, "moved": is_moved, "modified": is_modified}
    return links.select(
        *ROW_COLUMNS,
        change=_join_true_names(changes).fill_null("unchanged"),
        changed_fields=_join_true_names({**is_changed, "location": is_moved & distance.is_not_null()}),
        remark=pl.when(is_repinned)
        .then(format_reason(Message("the address is unchanged, so one pin may be wrong")))
        .when(is_reselected)
        .then(format_reason(Message("its name or point now comes from another source"))),
    )


def _is_from_other_source(match: MatchResult, links: pl.DataFrame, field: str) -> pl.Expr:
    """Whether two master lists take `field` from different sources, because a source came or went."""
    header, tables = f"{field}_source", (match.left, match.right)
    if not all({header, "source_count"} <= set(table.source_columns.columns) for table in tables):
        return pl.lit(False)
    old, new = (
        table.source_columns[header].gather(links[name])
        for table, name in zip(tables, ROW_COLUMNS, strict=True)
    )
    sources = pl.DataFrame({"old": old, "new": new})
    names = [name.removeprefix("ids_in_") for name in match.right.source_columns.columns]
    # A source's name may hold its month. Its successor is then the one that most often takes its place.
    successor = (
        pl.when(pl.col("old").is_in(names)).then("old").otherwise(pl.col("new").mode().min().over("old"))
    )
    is_switched = sources.select(pl.col("new") != successor).to_series()
    return pl.lit(is_switched.fill_null(False) & _compare_cells(match, links, "source_count"))


def _join_true_names(conditions: dict[str, pl.Expr]) -> pl.Expr:
    names = (pl.when(condition).then(pl.lit(name)) for name, condition in conditions.items())
    return pl.concat_str(names, separator=";", ignore_nulls=True).replace("", None)


def _compare_standard_fields(match: MatchResult, links: pl.DataFrame) -> pl.DataFrame:
    """Return whether each of `_STANDARD_FIELDS`, and the `house`, differs in more than format."""
    old, new = match.left.frame[links["left_row"]], match.right.frame[links["right_row"]]
    is_edited = pl.select(
        pl.any_horizontal(old[field] != new[field] for field in _STANDARD_FIELDS)
    ).to_series()
    old_keys, new_keys = (
        comparison.build_comparison_keys(frame.filter(is_edited), match.config.rules) for frame in (old, new)
    )
    is_other_address = ~comparison.is_same_address()
    edited = comparison.pair_keys(old_keys, new_keys).select(
        *(comparison.is_different(field) for field in _STANDARD_FIELDS if field != "address"),
        address=is_other_address,
        house=is_other_address & comparison.is_present_in_both("number") & ~comparison.is_same_house(),
    )
    rows = is_edited.arg_true()
    differences = pl.DataFrame(
        [is_edited.clone().scatter(rows, column).alias(column.name) for column in edited]
    )
    return differences.with_columns(has_same_address=~pl.col("address") & (old["address"] != ""))


def _compare_cells(match: MatchResult, links: pl.DataFrame, header: str) -> pl.Series:
    """Return whether the cells under `header` differ in more than spacing, width, case or number format."""
    old, new = (
        table.source_columns[header].gather(links[name]).fill_null("")
        for table, name in zip((match.left, match.right), ROW_COLUMNS, strict=True)
    )
    rows = (old != new).arg_true()
    old, new = (
        cells.gather(rows).str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s|^\[\]$", "")
        for cells in (old, new)
    )
    is_same_number = (old.cast(pl.Float64, strict=False) == new.cast(pl.Float64, strict=False)).fill_null(
        False
    )
    return pl.repeat(False, links.height, eager=True).scatter(rows, (old != new) & ~is_same_number)
