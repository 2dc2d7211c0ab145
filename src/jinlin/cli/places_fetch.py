"""`jinlin places fetch`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from jinlin.cli import console
from jinlin.cli.options import BaseUrl
from jinlin.geo.systems import DISPLAY_NAMES


def fetch(
    provider: Annotated[Literal["amap", "baidu"], typer.Argument(help="Whose map to search.")],
    keyword: Annotated[str, typer.Argument(help="A name or a kind of place, such as 肯德基.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .csv, .tsv, .xlsx, .parquet or .jsonl file.")
    ],
    city: Annotated[str | None, typer.Option(metavar="NAME", help="A city, district or province.")] = None,
    bbox: Annotated[str | None, typer.Option(metavar="W,S,E,N", help="A box, in degrees.")] = None,
    bbox_crs: Annotated[
        Literal["wgs84", "gcj02", "bd09"] | None,
        typer.Option(case_sensitive=False, help="The box's coordinate system. Default: the provider's."),
    ] = None,
    base_url: BaseUrl = None,
) -> None:
    """Download the places that match a keyword from Amap or Baidu.

    Needs your own key in AMAP_KEY or BAIDU_AK. After an interruption, the same command resumes.
    """
    from jinlin import places

    result = places.fetch(
        provider, keyword, output, city=city, bbox=bbox, bbox_crs=bbox_crs, base_url=base_url
    )
    console.print_status(f"Wrote {result.table.height:,} places to {output}, in {DISPLAY_NAMES[result.crs]}")
    for area, reason in result.incomplete_areas:
        console.print_status(f"{area} may be incomplete: {reason}.", "yellow")
