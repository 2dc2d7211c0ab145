"""The description of a map provider's search API, so that one crawler serves every provider."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from jinlin.core.errors import InputError, JinlinError
from jinlin.core.http import RESUME_ADVICE, Parameters, Service, TransientError
from jinlin.core.messages import Message
from jinlin.geo.box import Box
from jinlin.geo.systems import DegreeCrs

JsonText = str | int | list[str] | None
"""A text field of a response. Amap sends `[]` for an empty one."""

# The back-off between this many attempts totals more than a minute.
MINUTE_LIMIT_ATTEMPTS = 8


class Place(NamedTuple):
    """One search result."""

    id: str
    name: str
    address: str
    province: str
    city: str
    district: str
    tags: str
    phone: str
    lng: float | None
    lat: float | None
    closure: str = ""

    @property
    def key(self) -> str:
        """Identifies the place across searches."""
        return self.id or f"{self.name} {self.address} {self.lng} {self.lat}"

    def is_outside(self, box: Box) -> bool:
        """Return whether the place has a coordinate, and it is outside `box`."""
        return self.lng is not None and self.lat is not None and not box.contains_point(self.lng, self.lat)


class Page(NamedTuple):
    """One page of search results."""

    places: list[Place]
    total: int
    """The provider's count for the whole search, or 0. It can be capped, or too high."""
    other_result_type: str = ""
    """The provider's name for what it returned instead of places, such as `city_type`."""


class SearchRequest(NamedTuple):
    """A search, without its paging parameters."""

    path: str
    parameters: Parameters
    is_circle: bool = False
    """In a circle search a short or empty page need not be the last, and the total is unreliable. A circle
    that crosses a city's boundary may become a search of the whole city at its centre."""


class RejectedSearchError(JinlinError):
    """The provider rejects this search, although it may accept another kind."""


@dataclass(frozen=True)
class ErrorCodes:
    """A provider's error codes, grouped by how they are handled."""

    transient: Collection[int]
    minute_limit: Collection[int]
    quota: Collection[int]
    invalid_key: Mapping[int, Message]
    rejected: Mapping[int, Message]


@dataclass(frozen=True)
class Provider:
    """A provider's endpoints, limits and response format."""

    service: Service
    key_variable: str
    terms_url: str
    crs: DegreeCrs
    max_results: int
    """The most places that one search returns."""
    page_size: int
    build_city_search: Callable[[str, str], SearchRequest]
    build_rectangle_search: Callable[[str, Box], SearchRequest]
    build_circle_search: Callable[[str, Box], SearchRequest] | None
    """Searches the circle around a box, for keys that may not search rectangles."""
    build_page_parameters: Callable[[int], Parameters]
    """Takes a page index, counted from 0."""
    parse_error_code: Callable[[bytes], int | None]
    error_codes: ErrorCodes
    parse_page: Callable[[bytes], Page]
    """Like `parse_error_code`, it takes the response body and raises ValueError if that is malformed."""

    def create_error(self, code: int) -> Exception:
        """Return the exception for the provider's error `code`."""
        name, codes = self.service.name, self.error_codes
        if code in codes.transient:
            return TransientError("is busy or at its rate limit (code {code})", code=code)
        if code in codes.minute_limit:
            return TransientError(
                "is at its limit for the minute (code {code})", attempts=MINUTE_LIMIT_ATTEMPTS, code=code
            )
        if code in codes.quota:
            return JinlinError(
                "The {provider} key's quota is spent or expired (code {code}), so the fetch is incomplete",
                "Wait until it is renewed, which may be daily or monthly. {resume}",
                provider=name,
                code=code,
                resume=RESUME_ADVICE,
            )
        if code in codes.invalid_key:
            return InputError(
                "{provider} does not accept the key in {variable}: {reason} (code {code})",
                "Check the key in {provider}'s console.",
                provider=name,
                variable=self.key_variable,
                reason=codes.invalid_key[code],
                code=code,
            )
        return RejectedSearchError(
            "{provider} refused the search: {reason} (code {code})",
            "Check the keyword, the area, and the key's permissions in {provider}'s console.",
            provider=name,
            reason=codes.rejected.get(code, Message("no known reason")),
            code=code,
        )


def format_text(value: JsonText) -> str:
    """Return the response field `value` as a string. Null and `[]` are empty."""
    return ";".join(value) if isinstance(value, list) else str(value or "")
