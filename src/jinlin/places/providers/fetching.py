"""Fetch the places that match a keyword into a table."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from jinlin import geo
from jinlin.core import http, progress
from jinlin.core.errors import InputError
from jinlin.core.validation import validate_arguments
from jinlin.geo.box import Box, BoxLike, parse_box
from jinlin.geo.systems import DegreeCrs
from jinlin.io.atomic import check_output
from jinlin.io.checkpoints import open_checkpoints
from jinlin.io.export import get_output_format, write_table
from jinlin.io.paths import PathLike
from jinlin.places.providers.amap import AMAP
from jinlin.places.providers.baidu import BAIDU
from jinlin.places.providers.crawler import IncompleteArea, QuadtreeCrawler
from jinlin.places.providers.paging import Paginator
from jinlin.places.providers.provider import Place, Provider

PROVIDERS = {"amap": AMAP, "baidu": BAIDU}
SCHEMA = dict.fromkeys(Place._fields, pl.String) | {"lng": pl.Float64, "lat": pl.Float64}


@dataclass(frozen=True)
class FetchedPlaces:
    """The table that `fetch` wrote."""

    table: pl.DataFrame
    crs: geo.Crs
    incomplete_areas: list[IncompleteArea]


@validate_arguments
def fetch(
    provider: Literal["amap", "baidu"],
    keyword: str,
    output: PathLike,
    *,
    city: str | None = None,
    bbox: BoxLike | None = None,
    bbox_crs: DegreeCrs | None = None,
    base_url: str | None = None,
) -> FetchedPlaces:
    """Download the places that match a keyword. After an interruption, the same call resumes.

    Args:
        provider: The map to search. Its key is read from AMAP_KEY or BAIDU_AK.
        keyword: A name or a category.
        output: The table to write.
        city: The name or adcode of a city, district or province.
        bbox: West, south, east and north in degrees, instead of `city`.
        bbox_crs: The system of `bbox`. By default it is the provider's.
        base_url: Replaces the provider's scheme and host.

    Returns:
        The table, its coordinate system, and the areas that may be incomplete.

    Raises:
        InputError: An argument or the key is invalid, or no place was found.
        JinlinError: The quota is spent, or the service keeps failing.
    """
    api = PROVIDERS[provider]
    if not keyword.strip():
        raise InputError("The keyword is empty", "Give a name or a kind of place, such as 肯德基.")
    area = _resolve_area(city, bbox, bbox_crs, api.crs)
    get_output_format(output)
    check_output(output)
    with (
        http.open_client(api.service, _read_key(api), base_url) as client,
        open_checkpoints(Path(output)) as checkpoints,
        progress.track_task("Searching") as task,
    ):
        progress.report_note(
            "{provider}'s terms govern storing and using these results: {url}",
            provider=api.service.name,
            url=api.terms_url,
        )
        crawler = QuadtreeCrawler(Paginator(api, client, checkpoints, keyword.strip()), task)
        if isinstance(area, Box):
            crawler.crawl_box(area)
        else:
            crawler.crawl_city(area)
        if not crawler.places:
            checkpoints.clear()
            raise InputError(
                "No place was found for {keyword!r} in {area}{reason}",
                "Check the keyword and the area.",
                keyword=keyword,
                area=str(area),
                reason=f": {crawler.incomplete_areas[0].reason}" if crawler.incomplete_areas else "",
            )
        table = _build_table(crawler, api.crs)
        write_table(table, output)
    return FetchedPlaces(table, api.crs, crawler.incomplete_areas)


def _resolve_area(
    city: str | None, bbox: BoxLike | None, bbox_crs: DegreeCrs | None, provider_crs: DegreeCrs
) -> Box | str:
    city = (city or "").strip()
    if bool(city) == (bbox is not None):
        raise InputError("A fetch needs exactly one area", "Give either {@city} or {@bbox}.")
    if bbox is None:
        if bbox_crs is not None:
            raise InputError("{@bbox_crs} does not apply to {@city}", "Leave it out.")
        return city
    box = parse_box(bbox)
    if bbox_crs in (None, provider_crs):
        return box
    corners = [box.west, box.east] * 2, [box.south] * 2 + [box.north] * 2
    lng, lat = geo.convert(*corners, source=bbox_crs, target=provider_crs)
    return Box(float(lng.min()), float(lat.min()), float(lng.max()), float(lat.max()))


def _read_key(provider: Provider) -> str:
    if key := os.environ.get(provider.key_variable, "").strip():
        return key
    raise InputError(
        "{variable} is not set",
        "Put your own key for {provider}'s web service in that environment variable.",
        variable=provider.key_variable,
        provider=provider.service.name,
    )


def _build_table(crawler: QuadtreeCrawler, crs: geo.Crs) -> pl.DataFrame:
    places = sorted(crawler.places.values(), key=lambda place: place.key)
    areas = [incomplete.area for incomplete in crawler.incomplete_areas]
    is_complete = [
        all(isinstance(area, Box) and place.is_outside(area) for area in areas) for place in places
    ]
    table = pl.DataFrame(places, schema=SCHEMA, orient="row")
    return table.with_columns(crs=pl.lit(crs), area_complete=pl.Series(is_complete))
