"""The record frame: the text fields that are compared, and statistics of each record within its table."""

import numpy as np
import polars as pl

from jinlin.places.features.hierarchy import add_parents
from jinlin.places.features.spatial import NO_POSITION, sort_spatially
from jinlin.places.normalization.addresses import extract_floors
from jinlin.places.normalization.cities import split_city_prefixes
from jinlin.places.normalization.names import remove_shop_endings
from jinlin.places.normalization.numerals import convert_numerals
from jinlin.places.normalization.text_column import make_column

_MAX_RECORDS_PER_POINT = 20
"""A point that more records share is a geocoder's fallback."""
_CONTENT_COLUMNS = "side name core branch street city district phones category postcode lng lat".split()


def build_record_frame(
    rows: pl.DataFrame, is_within_table: bool = False
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the records of normalized `rows` in spatial order, and the rows that are copies of them.

    Rows of one table that are equal in every compared field are one record. The copies have `side`, `row`,
    `original` (the record's row), and `copy_number`, which counts from 1.
    """
    rows = rows.filter(pl.col("exclusion_reason").is_null())
    rows, copies = _split_copies(rows, rows.select(_CONTENT_COLUMNS).hash_rows())
    frame = _derive_fields(sort_spatially(rows))
    position = pl.col("position")
    frame = frame.with_columns(
        # Within one table, the rows that share a phone number are often the duplicates being sought.
        phones=_remove_shared_phones(frame, max_place_count=3 if is_within_table else 1),
        core_frequency=pl.len().over("side", "core"),
        name_frequency=pl.len().over("side", "name", "sub_place"),
        is_unlocated=(position == NO_POSITION) | (pl.len().over(position) > _MAX_RECORDS_PER_POINT),
    )
    return add_parents(frame.drop("position")), copies


def build_query_frame(rows: pl.DataFrame) -> pl.DataFrame:
    """Return a record frame of normalized `rows` in which each has the statistics of a table of one row."""
    is_excluded = rows["exclusion_reason"].null_count() < rows.height
    frame = _derive_fields(rows.filter(pl.col("exclusion_reason").is_null()) if is_excluded else rows)
    ones = np.ones(frame.height, np.uint32)
    return frame.hstack(
        [
            pl.Series("core_frequency", ones),
            pl.Series("name_frequency", ones),
            pl.Series("is_unlocated", np.isnan(frame["lng"].to_numpy())),
            pl.Series("parent_row", [None] * frame.height, pl.UInt32),
            pl.Series("child_rate", np.zeros(frame.height, np.float32)),
        ]
    )


def _split_copies(rows: pl.DataFrame, content_hashes: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    # The shortest id represents its group, so that the row order has no effect and `7` precedes `7#12`.
    groups = rows.select("side", "row", "id", content=content_hashes).with_row_index()
    groups = groups.filter(pl.col("content").is_duplicated()).sort(pl.col("id").str.len_chars(), "id")
    copies = groups.with_columns(
        original=pl.col("row").first().over("content"),
        copy_number=pl.int_range(pl.len(), dtype=pl.UInt32).over("content"),
    ).filter(pl.col("copy_number") > 0)
    if not copies.is_empty():
        rows = rows.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(copies["index"].implode()))
    return rows, copies.select("side", "row", "original", "copy_number")


def _derive_fields(rows: pl.DataFrame) -> pl.DataFrame:
    cores, branches, cities, floors = (
        make_column(rows[field]) for field in ("core", "branch", "city", "floor")
    )
    cores = convert_numerals(cores)
    branch_cities, branches = split_city_prefixes(remove_shop_endings(convert_numerals(branches)), cities)
    derived = {
        "name": (cores + " " + branches).strip_characters(" "),
        "core": cores,
        "branch": branches,
        "branch_city": branch_cities,
        "floor": floors.fill_empty(extract_floors(branches)),
    }
    kept = (column for column in rows if column.name not in (*derived, "id", "exclusion_reason"))
    return pl.DataFrame([*kept, *(texts.to_series(field) for field, texts in derived.items())])


def _remove_shared_phones(frame: pl.DataFrame, max_place_count: int) -> pl.Series:
    """A number that more than `max_place_count` places of one table list is a hotline or a switchboard."""
    place = pl.when(pl.col("sub_place") == "").then(pl.struct("core", "branch", "street").hash())
    listings = frame.select("side", pl.col("phones").str.split(","), place=place).filter(
        frame["phones"] != ""
    )
    listings = listings.explode("phones").drop_nulls().unique()
    shared = listings.filter(pl.len().over("side", "phones") > max_place_count)["phones"].unique()
    # Every number has seven digits, so none is part of another.
    return make_column(frame["phones"]).replace_literals(dict.fromkeys(shared.to_list(), "")).to_series()
