"""`places.clean`: the normalization of one table, shown row by row."""

import polars as pl

from jinlin.io.paths import PathLike
from jinlin.places.normalization.rules import Rules, load_rules
from jinlin.places.normalization.tables import normalize_tables
from jinlin.places.readers.reader import read
from jinlin.places.readers.sources import TableSource


def clean(
    source: TableSource, *, rules: Rules | PathLike | None = None, where: str | None = None
) -> pl.DataFrame:
    """Show how each row of a table is normalized.

    Args:
        source: Anything that `read` accepts.
        rules: Aliases and exclusions, or a TOML file of them.
        where: A SQL condition. Rows that fail it are set aside.

    Returns:
        A row for each input row: `id`, `status` (`place`, `sub_place` or `set_aside`), `reason`, the
        parts of the name and address, and then the table's own columns.

    Raises:
        InputError: If the table, the rules or the condition is invalid.
    """
    table = read(source)
    status = (
        pl.when(pl.col("exclusion_reason").is_not_null())
        .then(pl.lit("set_aside"))
        .when(pl.col("sub_place") != "")
        .then(pl.lit("sub_place"))
        .otherwise(pl.lit("place"))
    )
    parts = normalize_tables([table], load_rules(rules), [where]).rows.select(
        "id",
        status.alias("status"),
        pl.coalesce("exclusion_reason", "sub_place").alias("reason"),
        pl.col("name").alias("clean_name"),
        "core",
        "branch",
        pl.col("street").alias("clean_address"),
    )
    source_columns = [
        column.alias(f"{column.name}_own") if column.name in parts.columns else column
        for column in table.source_columns
        if not (column.name == "id" and column.equals(parts["id"]))
    ]
    return parts.hstack(source_columns)
