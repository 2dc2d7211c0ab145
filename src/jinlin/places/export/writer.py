"""Select the output format from the destination, and write a result in it."""

import re
from contextlib import suppress
from pathlib import Path

from jinlin.artifacts import store
from jinlin.artifacts.schemas.places import RESULT_KIND
from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.core.messages import Parameter
from jinlin.core.translation import Language, get_language, use_language
from jinlin.core.validation import validate_arguments
from jinlin.io import export, sql
from jinlin.io.atomic import check_output
from jinlin.io.excel_package import WorkbookPackage
from jinlin.io.excel_writer import is_unedited
from jinlin.io.paths import PathLike
from jinlin.io.text import read_lines
from jinlin.places.entities.result import EntityResult
from jinlin.places.export import layers
from jinlin.places.export.contents import OutputContents, Result, get_contents, get_master_list_contents
from jinlin.places.export.workbook import write_result_workbook
from jinlin.places.labels.reader import read_pair_sheets, read_pair_table
from jinlin.places.labels.values import list_label_columns
from jinlin.places.links import FIRST_COLUMNS

FORMATS = (*export.FORMATS, *layers.SUFFIXES)


def check_destination(
    output: PathLike,
    table: str = "links",
    inputs: tuple[object, ...] = (),
    *,
    labels: object = None,
    kind: str = RESULT_KIND,
) -> None:
    """Check, before any long computation, that `write` may write to a destination.

    Args:
        output: A file, a directory or a database.
        table: The new table's name, if `output` is a database.
        inputs: The job's inputs, which must not be overwritten.
        labels: The job's labels. A workbook keeps its labels, so only it may also be `output`.
        kind: The kind of artifact, if `output` is a directory.

    Raises:
        InputError: The destination is not writable, is an input, or has an unknown suffix.
    """
    suffix = Path(output).suffix.lower()
    if sql.is_database(output):
        sql.check_new_table(output, table)
    elif not suffix:
        store.check_target(output, kind)
    elif suffix == ".xlsx":
        check_output(output, inputs)
        if not is_unedited(output):
            WorkbookPackage.read_file(output)
    elif suffix in FORMATS:
        check_output(output, (*inputs, labels))
        layers.check_layer_output(output)
        refuse_labelled_file(output)
    else:
        raise InputError(
            "Cannot tell which format to give {output}",
            "End its name in {suffixes}, or leave the suffix out for a directory.",
            parameter="output",
            output=output,
            suffixes=FORMATS,
        )


def has_named_table(output: PathLike) -> bool:
    """Return whether `output` is a database or a GeoPackage, in which the result's table has a name."""
    return sql.is_database(output) or Path(output).suffix.lower() == ".gpkg"


@validate_arguments
def write(
    result: Result,
    output: PathLike,
    *,
    table: str | None = None,
    language: Language | None = None,
    entities: bool = False,
) -> None:
    """Write a result.

    Args:
        result: The result of `match`, `dedupe`, `merge` or `diff`.
        output: A file whose suffix names the format, a directory (no suffix), or a database. An existing
            workbook keeps its labels and its added sheets.
        table: The name of the new table in a database, or of the layer in a GeoPackage. By default it is
            `links`, `rows`, `changes`, or `entities` for a master list.
        language: The language of a workbook.
        entities: Writes the master list of `dedupe` or `merge`, one row for each place, instead of the rows.

    Raises:
        InputError: The destination is refused by `check_destination`, the format cannot hold the result,
            or an argument does not apply to the format.
    """
    suffix = "" if sql.is_database(output) else Path(output).suffix.lower()
    if table is not None and not has_named_table(output):
        raise InputError(
            "{output} is neither a database nor a GeoPackage", "Leave out {@table}.", output=output
        )
    if language == "zh" and suffix != ".xlsx":
        raise InputError("Only a workbook is translated", "Leave out {@language}, or write .xlsx.")
    if not entities:
        contents = get_contents(result)
    elif isinstance(result, EntityResult) and (suffix or sql.is_database(output)):
        contents = get_master_list_contents(result)
    else:
        raise InputError(
            "{@entities} needs a result of dedupe or merge, and a file or a database", "Leave it out."
        )
    table = table or contents.default_table_name
    sources = tuple(places.source for places, _ in contents.inputs)
    check_destination(output, table, sources, kind=contents.artifact_kind)
    if sql.is_database(output):
        sql.write_sql(contents.build_table(), output, table)
    elif not suffix:
        result.save(output)
    elif suffix == ".xlsx":
        with use_language(language or get_language()):
            write_result_workbook(*contents.build_workbook(), output)
    elif suffix in layers.SUFFIXES:
        _write_map(contents, output, table)
    else:
        export.write_table(contents.build_table(), output)


def _write_map(contents: OutputContents, output: PathLike, name: str) -> None:
    for table, parameter in contents.inputs:
        if table.has_points and table.crs != "wgs84":
            raise InputError(
                "Map files are written in WGS-84, but nothing shows which system {source} is in",
                "Give {option}: gcj02 for Amap and Tencent, bd09 for Baidu, wgs84 for GPS.",
                source=table.source,
                option=Parameter(parameter),
            )
    layers.write_layer(contents.build_table(), contents.build_endpoints(), output, name)


def refuse_labelled_file(output: PathLike) -> None:
    """Check that `output` is not a CSV file or a workbook of pairs to which a person has added labels.

    Raises:
        InputError: It is.
    """
    suffix = Path(output).suffix.lower()
    if suffix not in (".csv", ".tsv", ".xlsx") or not Path(output).is_file():
        return
    tables = []
    with suppress(InputError), progress.reporting(progress.Reporter()):
        if suffix != ".xlsx" and not _has_added_column(output):
            return
        tables = (
            list(read_pair_sheets(output).values()) if suffix == ".xlsx" else [read_pair_table(output)[0]]
        )
    if headers := [header for rows in tables for header in list_label_columns(rows) if rows[header].count()]:
        raise InputError(
            "{output} holds labels under {header}, which would be lost",
            "Choose another output path.",
            parameter="output",
            output=output,
            header=headers[0],
        )


def _has_added_column(path: PathLike) -> bool:
    """Return whether the CSV file `path` has pairs and a column that `match` does not write."""
    headers = [header.strip('" ') for header in re.split("[,;\t]", next(read_lines(path), ""))]
    is_generated = (header in FIRST_COLUMNS or header.startswith(("left_", "right_")) for header in headers)
    return "left_id" in headers and not all(is_generated)
