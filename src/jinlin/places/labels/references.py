"""Record references: an id, and the content that finds the record again if its id or row has changed."""

from contextlib import suppress
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from jinlin.core.errors import InputError
from jinlin.geo.headers import CoordinateColumns
from jinlin.geo.points import find_coordinate_columns, parse_axes
from jinlin.geo.sphere import METRES_PER_DEGREE
from jinlin.io.headers import normalize_header
from jinlin.places.readers.columns import infer_columns
from jinlin.places.table import PlaceTable

CONTENT_FIELDS = ("name", "address", "coordinates")

_SAME_POINT_M = 50
_MAX_NAME_FREQUENCY = 100
_MIN_NAME_SIMILARITY = 60
_MAX_CHANGED_ID_FRACTION = 0.1
# The page locates its decisions on every request.
_indexed_records: WeakKeyDictionary[PlaceTable, tuple[pl.DataFrame, bool]] = WeakKeyDictionary()


def build_references(table: PlaceTable, rows: pl.Series | None = None) -> pl.DataFrame:
    """Return `id` and `CONTENT_FIELDS` for the row indices `rows` of `table`, or for every row."""
    frame, cells = table.frame, table.source_columns
    if rows is not None:
        frame, cells = frame[rows], cells[rows]
    return frame.select(
        "id", "name", "address", coordinates=_format_coordinates(cells, table.coordinate_columns)
    )


def extract_references(pairs: pl.DataFrame, side: str, table: PlaceTable) -> pl.DataFrame:
    """Extract one side's references from a table of pairs.

    Args:
        pairs: String columns. Content is under `SIDE_name` and so on, or under `SIDE_` and a source header.
        side: `left` or `right`.
        table: The table that the side refers to.

    Returns:
        `id` and `CONTENT_FIELDS`, null where `pairs` does not give them.
    """
    prefix = f"{side}_"
    cells = pairs.select(pl.selectors.starts_with(prefix)).rename(lambda header: header.removeprefix(prefix))
    headers = {normalize_header(header): header for header in cells.columns}

    def find_headers(expected: tuple[str, ...]) -> tuple[str, ...]:
        found = tuple(headers.get(normalize_header(header), "") for header in expected)
        return found if all(found) else ()

    mapping = {
        field: find_headers(table.columns.get(field, ())) or find_headers((field,))
        for field in ("name", "address")
    }
    coordinates = table.coordinate_columns
    coordinate_headers = find_headers(coordinates.headers if coordinates else ()) or find_headers(
        ("coordinates",)
    )
    if cells.width > 1 and not mapping["name"]:  # The table's headers have changed since.
        with suppress(InputError):
            inferred = infer_columns(cells, {"id": ("id",)}, table.source)
            mapping = {field: inferred.get(field, ()) for field in mapping}
    if cells.width > 1 and not coordinate_headers:
        coordinate_headers = next((columns.headers for columns in find_coordinate_columns(cells)), ())
    return cells.select(
        "id",
        **{
            field: pl.concat_str(found, separator=" ", ignore_nulls=True)
            if found
            else pl.lit(None, pl.String)
            for field, found in mapping.items()
        },
        coordinates=_format_coordinates(
            cells, CoordinateColumns(coordinate_headers) if coordinate_headers else None
        ),
    )


def has_serial_ids(table: PlaceTable) -> bool:
    """Return whether the ids of `table` count its rows, so that sorting or inserting rows changes them."""
    numbers = table.frame["id"].str.extract(r"(\d{1,9})$").cast(pl.Int64).drop_nulls().sort()
    return "id" not in table.columns or 2 * (numbers.diff() == 1).sum() >= len(table) > 1


def locate_references(references: pl.DataFrame, table: PlaceTable) -> pl.Series:
    """Find the rows that references mean.

    A reference without a name is looked up by id. Otherwise the content decides: a row must have the same
    name and nothing that contradicts it, or differ in one respect while its id or other content agrees.

    Args:
        references: `id` and `CONTENT_FIELDS`.
        table: The table to search.

    Returns:
        A row index for each reference, or null if no row fits or several different ones do.
    """
    rows_by_id = table.frame.select("id").with_row_index("row")
    rows_by_id = rows_by_id.filter(
        pl.col("id").is_in(references["id"].implode())
    )  # A join would hash all ids.
    by_id = references.join(rows_by_id, on="id", how="left", maintain_order="left")["row"]
    if not references["name"].count():
        return by_id
    queries = _normalize_content(references)
    if _is_unchanged(queries, _normalize_content(build_references(table, by_id))):
        return by_id
    queries = queries.with_row_index("query").drop_nulls("name")
    if table not in _indexed_records:
        records = _normalize_content(build_references(table)).with_row_index("row")
        _indexed_records[table] = (
            records.with_columns(name_count=pl.len().over("name")),
            has_serial_ids(table),
        )
    records, is_serial = _indexed_records[table]
    records = records.filter(
        pl.any_horizontal(pl.col(key).is_in(queries[key].implode()) for key in ("id", "name"))
    )
    located = _select_rows(_compare_candidates(queries, records), queries.height, is_serial)
    rows = by_id.scatter(queries["query"], None)
    return rows.scatter(located["query"], located["row"])


def _is_unchanged(queries: pl.DataFrame, records: pl.DataFrame) -> bool:
    """Return whether every value in `queries` equals that in the same row of `records`."""
    return all((column.is_null() | column.eq_missing(records[column.name])).all() for column in queries)


def _format_coordinates(cells: pl.DataFrame, columns: CoordinateColumns | None) -> pl.Series:
    """Return the two numbers as the source gives them, which no inference of its system can change."""
    if columns is None or cells.is_empty():
        return pl.repeat(None, cells.height, dtype=pl.String, eager=True)
    first, second, _ = parse_axes(cells, columns)
    first_text, second_text = (pl.Series(axis, nan_to_null=True).cast(pl.String) for axis in (first, second))
    return first_text + " " + second_text


def _normalize_content(references: pl.DataFrame) -> pl.DataFrame:
    keys = pl.col("name", "address").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\W", "")
    axes = references["coordinates"].str.split_exact(" ", 1).struct.unnest().cast(pl.Float64, strict=False)
    x, y = axes.to_numpy().T
    magnitude = np.maximum(abs(x), abs(y))
    # Degrees, metres, or the centimetres of Baidu's site.
    scale = np.select(
        [magnitude == 0, magnitude <= 180, magnitude <= 5e7], [np.nan, METRES_PER_DEGREE, 1], 0.01
    )
    x_m, y_m = (pl.Series(axis * scale, nan_to_null=True) for axis in (x, y))
    return references.select("id", keys.replace("", None), x=x_m, y=y_m)


def _compare_candidates(queries: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """Pair each query with the rows that share its id or name, and compare their content."""
    from rapidfuzz import fuzz

    rare = records.filter(pl.col("name_count") <= _MAX_NAME_FREQUENCY)
    # Of many equal rows, the first two are enough to show a tie.
    blocks = [(records, ["id"]), (rare, ["name"])]
    blocks += [
        (records.filter(pl.int_range(pl.len()).over(keys) < 2), keys)
        for keys in (["name", "address"], ["name", "x", "y"])
    ]
    pairs = pl.concat(queries.join(rows, on=keys).select("query", "row") for rows, keys in blocks).unique()
    pairs = pairs.join(queries, on="query").join(records, on="row", suffix="_row")
    distance = ((pl.col("x") - pl.col("x_row")) ** 2 + (pl.col("y") - pl.col("y_row")) ** 2).sqrt()
    similarities = [
        fuzz.ratio(name, other or "") for name, other in pairs.select("name", "name_row").iter_rows()
    ]
    return pairs.with_columns(
        same_id=pl.col("id").eq_missing(pl.col("id_row")),
        same_name=pl.col("name").eq_missing(pl.col("name_row")),
        similar_name=pl.Series(similarities, dtype=pl.Float64) >= _MIN_NAME_SIMILARITY,
        same_address=pl.col("address") == pl.col("address_row"),
        same_point=distance <= _SAME_POINT_M,
        distance=distance,
    )


def _select_rows(candidates: pl.DataFrame, query_count: int, has_serial_ids: bool) -> pl.DataFrame:
    """Return `query` and `row` for each query that has one best candidate."""
    same_id, same_name, is_unique_name = pl.col("same_id"), pl.col("same_name"), pl.col("name_count") == 1
    comparisons = pl.col("same_address"), pl.col("same_point")
    is_supported = pl.any_horizontal(comparison.fill_null(False) for comparison in comparisons)
    is_contradicted = pl.any_horizontal(~comparison.fill_null(True) for comparison in comparisons)
    is_consistent = same_name & ~is_contradicted

    # Ids are stable if the references that content alone locates nearly all kept theirs.
    kept_ids = (
        candidates.filter(is_consistent & (is_supported | is_unique_name))
        .group_by("query")
        .agg(same_id.any())
    )
    changed_count = (~kept_ids["same_id"]).sum()
    are_ids_stable = changed_count <= (0 if has_serial_ids else _MAX_CHANGED_ID_FRACTION * query_count)
    is_trusted_id = same_id & pl.lit(are_ids_stable)
    is_permanent_id = is_trusted_id & pl.lit(not has_serial_ids)
    is_edited = (same_name & (is_supported | is_unique_name)) | (
        pl.col("similar_name") & (is_supported | ~is_contradicted)
    )
    rank = (
        pl.when(is_permanent_id & is_edited).then(0)
        .when(is_consistent & is_supported).then(1)
        .when(is_consistent & (is_unique_name | is_trusted_id)).then(2)
        .when(same_name & is_supported & (is_unique_name | is_trusted_id)).then(3)
        .when(is_trusted_id & pl.col("similar_name") & is_supported & ~is_contradicted).then(4)
    )  # fmt: skip
    ranked = candidates.with_columns(rank=rank).drop_nulls("rank")
    best = ranked.filter(pl.col("rank") == pl.col("rank").min().over("query"))
    best = best.filter(
        pl.col("distance").fill_null(np.inf) == pl.col("distance").fill_null(np.inf).min().over("query")
    )
    # Remaining ties agree equally with the reference. They are interchangeable only if they equal each other.
    is_resolved = same_id.any() | (pl.struct("address_row", "x_row", "y_row").n_unique() == 1)
    best = best.filter(is_resolved.over("query")).sort(~same_id, "row")
    return best.unique("query", keep="first").select("query", "row")
