"""Baidu's place search. Requests give latitude first, and all coordinates are BD-09."""

import math

import msgspec

from jinlin import geo
from jinlin.core.http import Service
from jinlin.core.messages import Message
from jinlin.geo.box import Box
from jinlin.places.providers.provider import (
    ErrorCodes,
    JsonText,
    Page,
    Place,
    Provider,
    SearchRequest,
    format_text,
)

PAGE_SIZE = 20
COMMON_PARAMETERS = {"output": "json", "scope": "2"}
# Covers the difference between spherical distances and Baidu's own.
RADIUS_MARGIN = 1.02
OTHER_RESULT_TYPES = ("city_type", "region_type", "address_type")


def _build_city_search(keyword: str, city: str) -> SearchRequest:
    query = {"query": keyword, "region": city, "region_limit": "true", **COMMON_PARAMETERS}
    return SearchRequest("/place/v3/region", query)


def _build_rectangle_search(keyword: str, box: Box) -> SearchRequest:
    bounds = f"{box.south:.6f},{box.west:.6f},{box.north:.6f},{box.east:.6f}"
    return SearchRequest("/place/v2/search", {"query": keyword, "bounds": bounds, **COMMON_PARAMETERS})


def _build_circle_search(keyword: str, box: Box) -> SearchRequest:
    lng, lat = (box.west + box.east) / 2, (box.south + box.north) / 2
    radius = math.ceil(RADIUS_MARGIN * geo.distance(lng, lat, box.west, [box.south, box.north]).max())
    circle = {"location": f"{lat:.6f},{lng:.6f}", "radius": str(radius), "radius_limit": "true"}
    return SearchRequest(
        "/place/v3/around", {"query": keyword, **circle, **COMMON_PARAMETERS}, is_circle=True
    )


class _Status(msgspec.Struct):
    status: int


class _Details(msgspec.Struct):
    tag: JsonText = None


class _Location(msgspec.Struct):
    lng: float | None = None
    lat: float | None = None


class _Result(msgspec.Struct):
    uid: JsonText = None
    name: JsonText = None
    address: JsonText = None
    province: JsonText = None
    city: JsonText = None
    area: JsonText = None
    telephone: JsonText = None
    status: JsonText = None
    location: _Location | None = None
    detail_info: _Details | None = None


class _Response(msgspec.Struct):
    results: list[_Result]
    result_type: str | None = None
    total: int | None = None


def _parse_error_code(body: bytes) -> int | None:
    return msgspec.json.decode(body, type=_Status, strict=False).status or None


def _parse_page(body: bytes) -> Page:
    response = msgspec.json.decode(body, type=_Response, strict=False)
    if response.results and response.result_type in OTHER_RESULT_TYPES:
        return Page([], 0, response.result_type)
    return Page([_parse_place(result) for result in response.results], response.total or 0)


def _parse_place(result: _Result) -> Place:
    location = result.location or _Location()
    return Place(
        id=format_text(result.uid),
        name=format_text(result.name),
        address=format_text(result.address),
        province=format_text(result.province),
        city=format_text(result.city),
        district=format_text(result.area),
        tags=format_text(result.detail_info.tag) if result.detail_info else "",
        phone=format_text(result.telephone),
        lng=location.lng,
        lat=location.lat,
        closure=format_text(result.status),
    )


BAIDU = Provider(
    service=Service("Baidu", "https://api.map.baidu.com", key_parameter="ak", calls_per_second=3),
    key_variable="BAIDU_AK",
    terms_url="https://lbsyun.baidu.com/index.php?title=open/law",
    crs="bd09",
    max_results=150,
    page_size=PAGE_SIZE,
    build_city_search=_build_city_search,
    build_rectangle_search=_build_rectangle_search,
    build_circle_search=_build_circle_search,
    build_page_parameters=lambda page_index: {"page_size": PAGE_SIZE, "page_num": page_index},
    parse_error_code=_parse_error_code,
    error_codes=ErrorCodes(
        transient={1, 401, 402},
        minute_limit=(),
        quota={4, 301, 302},
        invalid_key={
            5: Message("it is wrong"),
            101: Message("it is missing"),
            200: Message("it is wrong"),
            201: Message("its owner disabled it"),
            202: Message("it was deleted"),
            203: Message("it is for another type of application"),
            210: Message("this IP address is not on its list"),
            211: Message("it demands signed requests, which jinlin does not make"),
            220: Message("it is a key for browsers, not for servers"),
        },
        rejected={
            2: Message("a parameter is invalid"),
            3: Message("the key lacks permission"),
            8: Message("a parameter cannot be parsed"),
            9: Message("the key lacks an advanced permission"),
            240: Message("place search is switched off for this key"),
        },
    ),
    parse_page=_parse_page,
)
