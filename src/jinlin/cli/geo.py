"""`jinlin geo`: coordinate systems."""

from typing import Annotated

import typer

from jinlin import InputError
from jinlin.cli import console
from jinlin.cli.options import Encoding, TableOutput
from jinlin.geo.systems import SYSTEMS, parse_crs

app = typer.Typer(help="Convert coordinates between WGS-84, GCJ-02, BD-09 and Baidu Mercator.")

_SYSTEM_CHOICES = "|".join(SYSTEMS)


@app.command()
def convert(
    file: Annotated[str, typer.Argument(help="A table with coordinates.")],
    target: Annotated[str, typer.Option("--to", metavar=_SYSTEM_CHOICES, help="The output system.")],
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar=f"{_SYSTEM_CHOICES}|EPSG:CODE",
            help="The table's system. Default: the one it declares.",
        ),
    ] = None,
    output: TableOutput = None,
    lng: Annotated[str | None, typer.Option(help="The longitude or x column. Default: found.")] = None,
    lat: Annotated[str | None, typer.Option(help="The latitude or y column. Default: found.")] = None,
    location: Annotated[str | None, typer.Option(help="One column that holds both.")] = None,
    table: Annotated[str | None, typer.Option(help="A workbook's sheet, or a database's table.")] = None,
    encoding: Encoding = None,
) -> None:
    """Rewrite a table's coordinate columns in another system, and keep the rest as it is."""
    from jinlin.geo.tables import convert_table
    from jinlin.places.readers.sources import load_source

    target = parse_crs(target)
    if (lng is None) != (lat is None) or (lng and location):
        raise InputError(
            "The coordinate columns are unclear", "Give both {@lng} and {@lat}, or only {@location}."
        )
    console.check_result_path(output, [file])
    loaded = load_source(file, table=table, encoding=encoding)
    columns = tuple(column for column in (lng, lat, location) if column) or loaded.coordinate_headers
    converted = convert_table(
        loaded.table, source=source, target=target, columns=columns, name=loaded.name, default_crs=loaded.crs
    )
    console.write_result(converted, output)
