"""Several tables as one sequence of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

import numpy as np
import polars as pl

from jinlin.core.arrays import Int32Array
from jinlin.core.errors import InputError
from jinlin.places.labels.references import build_references
from jinlin.places.readers.sources import FRAME_NAME
from jinlin.places.table import TEXT_FIELDS, PlaceTable

SOURCE_SEPARATOR = ":"
"""Between the source and the id in the id of a merged record."""
_RESERVED_CHARACTERS = ":;"


@dataclass(frozen=True, eq=False)
class SourceSet:
    """Tables in one coordinate system. A row index counts through them in order."""

    tables: tuple[PlaceTable, ...]
    names: tuple[str, ...]

    @property
    def is_merge(self) -> bool:
        return len(self.tables) > 1

    @cached_property
    def offsets(self) -> Int32Array:
        """The first row of each table, and then the row count."""
        return np.cumsum([0, *map(len, self.tables)], dtype=np.int32)

    @cached_property
    def row_sources(self) -> Int32Array:
        """The index of each row's table."""
        return np.repeat(np.arange(len(self.tables), dtype=np.int32), np.diff(self.offsets))

    @cached_property
    def row_names(self) -> pl.Series:
        """The name of each row's table."""
        return pl.Series("source", self.names).gather(self.row_sources)

    @cached_property
    def ids(self) -> pl.Series:
        """Each row's id in its own table."""
        return pl.concat(table.frame["id"] for table in self.tables)

    @cached_property
    def records(self) -> PlaceTable:
        """All rows as one table. With several sources, its ids are `source:id`."""
        if not self.is_merge:
            return self.tables[0]
        frame = pl.concat(table.frame for table in self.tables)
        frame = frame.with_columns(id=self.row_names + SOURCE_SEPARATOR + self.ids)
        fields = [field for field in TEXT_FIELDS if field in ("id", "name") or (frame[field] != "").any()]
        cells = frame.select(self.row_names, pl.col(fields).replace("", None))
        columns = {field: (field,) for field in fields}
        if any(table.has_points for table in self.tables):
            cells = cells.with_columns(
                pl.concat(build_references(table)["coordinates"] for table in self.tables)
            )
            columns["location"] = ("coordinates",)
        systems = {table.crs for table in self.tables if table.has_points}
        is_shifted = any(table.declared_points is not None for table in self.tables)
        return PlaceTable(
            ", ".join(self.names),
            cells,
            frame,
            columns,
            systems.pop() if len(systems) == 1 else None,
            declared_points=pl.concat(table.output_points for table in self.tables) if is_shifted else None,
        )

    def build_own_columns(self) -> pl.DataFrame:
        """Return the source columns of every row. Tables share a column if they have the same header."""
        parts = []
        for table in self.tables:
            cells = table.source_columns
            repeats_id = "id" in cells.columns and cells["id"].equals(table.frame["id"])
            parts.append(cells.drop("id") if repeats_id else cells)
        return pl.concat(parts, how="diagonal_relaxed")


def append_own_columns(frame: pl.DataFrame, own_columns: pl.DataFrame) -> pl.DataFrame:
    """Return `frame` and then `own_columns`, with `_own` after a header that is taken in any case."""
    taken, columns = {name.lower() for name in frame.columns}, []
    for column in own_columns:
        name = column.name
        while name.lower() in taken or (name != column.name and name in own_columns.columns):
            name += "_own"
        columns.append(column.alias(name))
    return frame.hstack(columns)


def name_sources(sources: Sequence[str], names: Sequence[str] | None = None) -> tuple[str, ...]:
    """Return a distinct name for each of `sources`: `names`, or by default its file's stem.

    Raises:
        InputError: `names` does not give one valid, distinct name for each table.
    """
    if names is None:
        paths = [PurePath(source) for source in sources]
        stems = [PurePath(path.name.removesuffix(".gz")).stem for path in paths]
        qualified = [f"{path.parent.name}/{stem}" for path, stem in zip(paths, stems, strict=True)]
        stems = [f"table{index + 1}" if stem == FRAME_NAME else stem for index, stem in enumerate(stems)]
        for candidates in (stems, qualified, [path.name for path in paths]):
            if _are_names_valid(candidates):
                return tuple(candidates)
        return tuple(f"table{number}" for number in range(1, len(sources) + 1))
    if len(names) != len(sources) or not _are_names_valid(names):
        raise InputError(
            "{names!r} cannot name {count} tables",
            "Give {@name} one distinct value for each table, without a colon or a semicolon.",
            names=names,
            count=len(sources),
        )
    return tuple(names)


def _are_names_valid(names: Sequence[str]) -> bool:
    is_distinct = len({name.lower() for name in names}) == len(names)
    return is_distinct and all(name.strip() and not set(name) & set(_RESERVED_CHARACTERS) for name in names)
