"""Amap's place search, version 3: the version whose count covers the whole search."""

import msgspec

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

PAGE_SIZE = 25
ENGINE_ERROR_CODES = range(30000, 40000)


def _build_city_search(keyword: str, city: str) -> SearchRequest:
    query = {"keywords": keyword, "city": city, "citylimit": "true", "extensions": "all"}
    return SearchRequest("/v3/place/text", query)


def _build_rectangle_search(keyword: str, box: Box) -> SearchRequest:
    corners = f"{box.west:.6f},{box.north:.6f}|{box.east:.6f},{box.south:.6f}"
    return SearchRequest("/v3/place/polygon", {"keywords": keyword, "polygon": corners, "extensions": "all"})


class _Status(msgspec.Struct):
    status: int
    infocode: int = 0


class _Poi(msgspec.Struct):
    id: JsonText = None
    name: JsonText = None
    address: JsonText = None
    pname: JsonText = None
    cityname: JsonText = None
    adname: JsonText = None
    type: JsonText = None
    tel: JsonText = None
    location: JsonText = None


class _Response(msgspec.Struct):
    pois: list[_Poi] | None = None
    count: JsonText = None
    suggestion: dict[str, object] | list[object] | None = None


def _parse_error_code(body: bytes) -> int | None:
    response = msgspec.json.decode(body, type=_Status, strict=False)
    return None if response.status == 1 else response.infocode


def _parse_page(body: bytes) -> Page:
    response = msgspec.json.decode(body, type=_Response, strict=False)
    if not response.pois and isinstance(response.suggestion, dict) and response.suggestion.get("cities"):
        return Page([], 0, "suggestion.cities")
    if response.pois is None:
        raise ValueError("The response has no `pois`")
    return Page([_parse_place(poi) for poi in response.pois], int(format_text(response.count) or 0))


def _parse_place(poi: _Poi) -> Place:
    location = format_text(poi.location)
    lng, lat = map(float, location.split(",")) if location else (None, None)
    return Place(
        id=format_text(poi.id),
        name=format_text(poi.name),
        address=format_text(poi.address),
        province=format_text(poi.pname),
        city=format_text(poi.cityname),
        district=format_text(poi.adname),
        tags=format_text(poi.type),
        phone=format_text(poi.tel),
        lng=lng,
        lat=lat,
    )


AMAP = Provider(
    service=Service("Amap", "https://restapi.amap.com", key_parameter="key", calls_per_second=3),
    key_variable="AMAP_KEY",
    terms_url="https://lbs.amap.com/pages/terms/",
    crs="gcj02",
    max_results=200,
    page_size=PAGE_SIZE,
    build_city_search=_build_city_search,
    build_rectangle_search=_build_rectangle_search,
    build_circle_search=None,
    build_page_parameters=lambda page_index: {"offset": PAGE_SIZE, "page": page_index + 1},
    parse_error_code=_parse_error_code,
    error_codes=ErrorCodes(
        transient={10014, 10015, 10016, 10019, 10020, 10021, 10022, 10023, *ENGINE_ERROR_CODES},
        minute_limit={10004},
        quota={10003, 10029, 10044, 10045, 40000, 40002, 40003},
        invalid_key={
            10001: Message("it is wrong or has expired"),
            10002: Message("it may not use this service"),
            10005: Message("this IP address is not on its list"),
            10007: Message("it demands signed requests, which jinlin does not make"),
            10009: Message("it is not a Web Service key"),
            10010: Message("this IP address is blocked"),
            10012: Message("it lacks permission"),
            10013: Message("it was deleted"),
            10026: Message("its account is blocked"),
            10041: Message("its permission has expired"),
        },
        rejected={
            20000: Message("a parameter is invalid"),
            20001: Message("a parameter is missing"),
            20002: Message("the request is of the wrong kind"),
            20012: Message("the keyword is not allowed"),
        },
    ),
    parse_page=_parse_page,
)
