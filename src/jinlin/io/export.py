"""Write a table in the format of its file's suffix."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import polars as pl

from jinlin.core.errors import InputError
from jinlin.io import formulas
from jinlin.io.atomic import write_atomically
from jinlin.io.excel_writer import write_workbook
from jinlin.io.paths import PathLike
from jinlin.io.tables import format_column

Batches = pl.DataFrame | Iterable[pl.DataFrame]
"""A table, or the slices of a table that is too large for memory."""

FORMATS = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")


def get_output_format(path: PathLike) -> str:
    """Return the lower-case suffix of the output table `path`. Call it before any long work.

    Raises:
        InputError: It is not the suffix of a supported format.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(
            "Cannot tell which format to give {path}",
            "End its name in {suffixes}.",
            parameter="output",
            path=path,
            suffixes=FORMATS,
        )
    return suffix


def write_table(table: Batches, path: PathLike) -> int:
    """Write `table` to `path` atomically, and return its row count.

    Raises:
        InputError: The suffix is unsupported, or the table exceeds Excel's limits.
    """
    suffix = get_output_format(path)
    if suffix == ".xlsx":
        whole = pl.concat(iter_batches(table))
        write_workbook({"Sheet1": _flatten_columns(whole)}, path)
        return whole.height
    with write_atomically(path) as temporary, temporary.open("wb") as file:
        if suffix == ".parquet":
            return _write_parquet(table, file)
        if suffix == ".jsonl":
            return _write_json_lines(table, file)
        return write_csv(table, file, separator="\t" if suffix == ".tsv" else ",")


def iter_batches(table: Batches) -> Iterator[pl.DataFrame]:
    """Yield the slices of `table`: at least one."""
    batches = iter([table] if isinstance(table, pl.DataFrame) else table)
    yield next(batches, pl.DataFrame())
    yield from batches


def write_csv(table: Batches, file: IO[bytes], *, separator: str = ",", bom: bool = True) -> int:
    """Write `table` to `file` as CSV with formulas escaped, and return its row count.

    Args:
        table: The rows.
        file: A binary stream.
        separator: The field separator.
        bom: Start with a byte-order mark, which Excel needs for Chinese.
    """
    row_count = 0
    for index, batch in enumerate(iter_batches(table)):
        is_first = index == 0
        escaped = formulas.escape_formulas(_flatten_columns(batch))
        escaped.write_csv(file, separator=separator, include_header=is_first, include_bom=bom and is_first)
        row_count += batch.height
    return row_count


def _write_json_lines(table: Batches, file: IO[bytes]) -> int:
    row_count = 0
    for batch in iter_batches(table):
        batch.write_ndjson(file)
        row_count += batch.height
    return row_count


def _write_parquet(table: Batches, file: IO[bytes]) -> int:
    # polars cannot append to Parquet, but it can stream many files into one.
    with TemporaryDirectory(prefix="jinlin-") as directory:
        spooled, row_count = [], 0
        for index, batch in enumerate(iter_batches(table)):
            spooled.append(Path(directory, str(index)))
            batch.write_ipc(spooled[-1])
            row_count += batch.height
        try:
            pl.scan_ipc(spooled, glob=False).sink_parquet(file)
        except pl.exceptions.ComputeError as error:  # How polars reports a full disk.
            raise OSError(str(error)) from error
        return row_count


def _flatten_columns(table: pl.DataFrame) -> pl.DataFrame:
    """Convert every column to strings, except numbers and Booleans."""
    return table.with_columns(
        format_column(column)
        for column in table
        if not (column.dtype.is_numeric() or column.dtype in (pl.String, pl.Boolean))
    )
