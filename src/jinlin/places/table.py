"""A table of places: the source columns beside the same rows in the standard schema."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import polars as pl

from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.geo.headers import CoordinateColumns
from jinlin.geo.sphere import Points
from jinlin.geo.systems import Crs

TEXT_FIELDS = ("id", "name", "address", "district", "phone", "category", "postcode", "brand")
COORDINATE_FIELDS = ("lng", "lat", "location")


@dataclass(frozen=True, eq=False)
class PlaceTable:
    """Places read from one source. Row i of `source_columns` and row i of `frame` are the same record."""

    source: str
    """The table's name in messages. It never contains a password."""
    source_columns: pl.DataFrame
    """The user's columns, unchanged."""
    frame: pl.DataFrame
    """`TEXT_FIELDS` ("" where missing; ids are unique), then `lng` and `lat` in degrees or null."""
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The source headers of each field that was found."""
    crs: Crs | None = None
    """The system of `frame`'s degrees, if it is known."""
    notes: tuple[str, ...] = ()
    """Observations of the reader, one sentence each: swapped axes, missing points, repeated ids."""
    is_crs_explicit: bool = False
    """Whether the user gave `crs`, so that inference must not override it."""
    is_projection_unknown: bool = False
    """Whether the source holds metres of Baidu Mercator, as `frame` assumes, or of Web Mercator."""
    declared_points: pl.DataFrame | None = None
    """`lng` and `lat` in WGS-84 as the source declares them, if `frame` was shifted for the comparison."""

    def __len__(self) -> int:
        return self.frame.height

    @property
    def points(self) -> Points:
        """Longitudes and latitudes, NaN where a row has none."""
        return self.frame["lng"].to_numpy(), self.frame["lat"].to_numpy()

    @property
    def has_points(self) -> bool:
        return self.frame["lng"].null_count() < len(self)

    @property
    def coordinate_columns(self) -> CoordinateColumns | None:
        """The source columns of the points."""
        headers = tuple(header for name in COORDINATE_FIELDS for header in self.columns.get(name, ()))
        return CoordinateColumns(headers) if headers else None

    @property
    def output_points(self) -> pl.DataFrame:
        """`lng` and `lat` for output. A table that declares its system is never shifted there."""
        return self.frame.select("lng", "lat") if self.declared_points is None else self.declared_points

    def get_row_index(self, record_id: object) -> int:
        """Return the row index of `record_id`.

        Raises:
            InputError: No row has that id.
        """
        row_index = self.frame["id"].index_of(str(record_id))
        if row_index is None:
            raise InputError(
                "{source} has no row with the id {record_id}",
                "Its ids look like {example}.",
                source=self.source,
                record_id=str(record_id),
                example=self.frame["id"][0],
            )
        return row_index

    def get_record(self, record_id: object) -> dict[str, Any]:
        """Return the standard fields of `record_id`.

        Raises:
            InputError: No row has that id.
        """
        return self.frame.row(self.get_row_index(record_id), named=True)

    def with_points(self, points: Points) -> Self:
        """Return the table with its coordinates replaced by `points`."""
        lng, lat = (pl.Series(axis, nan_to_null=True) for axis in points)
        return replace(self, frame=self.frame.with_columns(lng=lng, lat=lat))

    def with_notes(self, *notes: Message) -> Self:
        """Return the table with `notes` appended to its own."""
        return replace(self, notes=(*self.notes, *map(str, notes)))

    def describe(self) -> list[str]:
        """Return lines that give the row count, the columns used and the reader's notes."""
        columns = ", ".join(f"{name}={'+'.join(headers)}" for name, headers in self.columns.items())
        summary = Message(
            "{source}: {count:,} rows; {columns}", source=self.source, count=len(self), columns=columns
        )
        return [str(summary), *self.notes]
