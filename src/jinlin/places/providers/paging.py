"""Page through one search, and decide whether the provider returned all of its results."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from jinlin.core.http import Client
from jinlin.core.messages import Message
from jinlin.geo.box import Box
from jinlin.io.checkpoints import CheckpointStore
from jinlin.places.providers.provider import Page, Place, Provider, RejectedSearchError, SearchRequest

# Requests have six decimals. The overlap keeps a place on an edge from being missed by both tiles.
OVERLAP_DEGREES = 1e-6


class SearchResult(NamedTuple):
    """The places on all pages of one search."""

    places: list[Place]
    total: int
    incomplete_reason: Message | None = None
    is_truncated: bool = False
    """Whether searching smaller areas would return more places."""


@dataclass
class Paginator:
    """Searches for one keyword. Each completed request is checkpointed, and is never repeated."""

    provider: Provider
    client: Client
    checkpoints: CheckpointStore
    keyword: str
    uses_circles: bool | None = None
    """Whether the key needs circles instead of rectangles. None until a search shows it."""

    def search_city(self, city: str) -> SearchResult:
        """Return the places that the provider lists for `city`."""
        return self._fetch_pages(self.provider.build_city_search(self.keyword, city), stop_if_truncated=False)

    def search_box(self, box: Box, *, stop_if_truncated: bool) -> SearchResult:
        """Return the places in `box`. `stop_if_truncated` skips the later pages of a truncated box."""
        padded = box.add_margin(OVERLAP_DEGREES)
        request = self.provider.build_rectangle_search(self.keyword, padded)
        if self.provider.build_circle_search is not None:
            circle = self.provider.build_circle_search(self.keyword, padded)
            if self.uses_circles is None:
                self.uses_circles = self.checkpoints.get_or_compute(
                    [self.provider.service.name, "uses circles"],
                    lambda: self._probe_rectangle(request, circle, box),
                )
            request = circle if self.uses_circles is not False else request
        return self._fetch_pages(request, stop_if_truncated)

    def sample_circle(self, box: Box) -> list[Place]:
        """Return the first page of places in the circle around `box`."""
        build_search = self.provider.build_circle_search
        return self._fetch_page(build_search(self.keyword, box), 0).places if build_search else []

    def _probe_rectangle(self, rectangle: SearchRequest, circle: SearchRequest, box: Box) -> bool | None:
        """Return whether the key needs circles, or None if `box` gives no evidence.

        A key without the permission may get an error for a rectangle, or an empty result.
        """
        try:
            if self._fetch_page(rectangle, 0).places:
                return False
        except RejectedSearchError:
            self._fetch_page(circle, 0)  # Fails too if the cause is not the rectangle.
            return True
        places = self._fetch_page(circle, 0).places
        return any(place.lng is not None and not place.is_outside(box) for place in places) or None

    def _fetch_pages(self, request: SearchRequest, stop_if_truncated: bool) -> SearchResult:
        name, page_size = self.provider.service.name, self.provider.page_size
        last_page_index = math.ceil(self.provider.max_results / page_size) - 1
        places: dict[str, Place] = {}
        total = 0
        for page_index in range(last_page_index + 1):
            page = self._fetch_page(request, page_index)
            if page.other_result_type and not places:
                reason = Message(
                    "{provider} answered with {result_type} instead of places",
                    provider=name,
                    result_type=page.other_result_type,
                )
                return SearchResult([], 0, reason)
            new_places = {place.key: place for place in page.places if place.key not in places}
            places |= new_places
            total = page.total if new_places or not page_index else total
            will_truncate = len(places) >= page_size and total > last_page_index * page_size
            if (stop_if_truncated and will_truncate) or (new_places and page_index == last_page_index):
                reason = Message(
                    "it holds about as many places as {provider} delivers for one search, or more",
                    provider=name,
                )
                return SearchResult(list(places.values()), total, reason, is_truncated=True)
            if not request.is_circle:
                if not new_places or (len(page.places) < page_size and 0 < total <= len(places)):
                    break
            elif not new_places and (page_index + 1) * page_size >= total:
                break
        is_truncated = len(places) >= page_size
        # Totals are slightly too high, so only a shortfall of a whole page counts.
        if total >= len(places) + page_size and (is_truncated or not request.is_circle):
            reason = describe_shortfall(name, total, len(places))
            return SearchResult(list(places.values()), total, reason, is_truncated)
        return SearchResult(list(places.values()), total)

    def _fetch_page(self, request: SearchRequest, page_index: int) -> Page:
        query = {**request.parameters, **self.provider.build_page_parameters(page_index)}
        places, total, other_result_type = self.checkpoints.get_or_compute(
            [request.path, query], lambda: self.client.request(request.path, query, self._parse_response)
        )
        return Page([Place(*place) for place in places], total, other_result_type)

    def _parse_response(self, body: bytes) -> Page:
        if (code := self.provider.parse_error_code(body)) is not None:
            raise self.provider.create_error(code)
        return self.provider.parse_page(body)


def describe_shortfall(provider_name: str, total: int, place_count: int) -> Message:
    """Return the reason for an area in which the provider counts `total` places but sent `place_count`."""
    return Message(
        "{provider} counts {total:,} places but delivered {count:,}",
        provider=provider_name,
        total=total,
        count=place_count,
    )
