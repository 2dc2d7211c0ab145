"""Exceed a provider's result limit by splitting truncated tiles, and record the incomplete areas."""

from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from jinlin.core import progress
from jinlin.core.messages import Message
from jinlin.geo.box import Box
from jinlin.places.providers.paging import Paginator, SearchResult, describe_shortfall
from jinlin.places.providers.provider import Place
from jinlin.places.providers.region import Region

MIN_TILE_DEGREES = 0.0005
# Limits the requests spent on circles along a boundary between cities.
MIN_BOUNDARY_TILE_DEGREES = 0.04
# A city is searched on a grid of whole degrees, which are the descendants of this quadtree root.
ROOT_TILE = Box(-256, -256, 256, 256)
CITY_TILE_DEGREES = 1


class IncompleteArea(NamedTuple):
    """An area in which places may be missing."""

    area: Box | str
    """A box in the provider's coordinates, or the city's name."""
    reason: str


@dataclass
class QuadtreeCrawler:
    """Collects places, deduplicated by `Place.key`."""

    paginator: Paginator
    task: progress.Task
    bounds: Box | None = None
    """Restricts `crawl_city` to the tiles that intersect it."""
    places: dict[str, Place] = field(default_factory=dict)
    incomplete_areas: list[IncompleteArea] = field(default_factory=list)

    def crawl_box(self, box: Box) -> None:
        """Collect the places in `box`."""
        cities = set()
        pending = [box]
        while pending:
            places, children = self._search_tile(pending.pop())
            self._add_places([place for place in places if not place.is_outside(box)])
            cities |= {place.city for place in places}
            pending += children
        if self.paginator.provider.build_circle_search and self.paginator.uses_circles is not False:
            self._crawl_cities(box, cities)

    def _crawl_cities(self, box: Box, cities: set[str]) -> None:
        """Recover places that circles omit: a circle across a boundary returns only its centre's city."""
        for x, y in product((-0.5, 0, 0.5), repeat=2):
            east, north = x * (box.east - box.west), y * (box.north - box.south)
            probe = Box(box.west + east, box.south + north, box.east + east, box.north + north)
            places = self.paginator.sample_circle(probe)
            self._add_places([place for place in places if not place.is_outside(box)])
            cities |= {place.city for place in places}
        cities.discard("")
        for city in sorted(cities) if len(cities) > 1 else ():
            crawler = QuadtreeCrawler(self.paginator, self.task, bounds=box)
            crawler.crawl_city(city)
            self._add_places([place for place in crawler.places.values() if not place.is_outside(box)])
        reason = Message(
            "{provider} was searched in circles, which can omit places beyond a city's boundary",
            provider=self.paginator.provider.service.name,
        )
        self._mark_incomplete(box, reason)

    def crawl_city(self, city: str) -> None:
        """Collect the places in `city`, which may also be a district or a province."""
        result = self.paginator.search_city(city)
        region = Region(city, result.places)
        self._add_places(region.add_places(result.places))
        if not result.is_truncated:
            self._mark_incomplete(city, result.incomplete_reason)
            return
        self._crawl_region(region)
        provider = self.paginator.provider
        if result.total > provider.max_results and len(self.places) < result.total:
            self._mark_incomplete(
                city, describe_shortfall(provider.service.name, result.total, len(self.places))
            )
        elif result.total == provider.max_results or len(self.places) != result.total:
            reason = Message(
                "{provider} gives no full count, and parts over {radius} km from every place found "
                "may not have been searched",
                provider=provider.service.name,
                radius=region.search_radius_km,
            )
            self._mark_incomplete(city, reason)

    def _crawl_region(self, region: Region) -> None:
        """Search outward while the region's places appear, because providers do not give its boundary."""
        pending = [ROOT_TILE]
        while nearby := [tile for tile in pending if region.is_near_tile(tile)]:
            pending = sorted(set(pending).difference(nearby))
            for tile in nearby:
                if self.bounds is not None and not self.bounds.intersects_box(tile):
                    continue
                if tile.size > CITY_TILE_DEGREES:
                    pending += tile.split_tiles()
                    continue
                places, children = self._search_tile(tile)
                self._add_places(region.add_places(places))
                pending += children

    def _search_tile(self, tile: Box) -> tuple[list[Place], list[Box]]:
        """Return the places of `tile`, and the child tiles that still need a search."""
        can_split = tile.size > MIN_TILE_DEGREES
        result = self.paginator.search_box(tile, stop_if_truncated=can_split)
        is_unbounded = result.is_truncated and _is_outside_tile(result, tile)
        # Smaller circles may stay inside one city.
        can_shrink_circle = self.paginator.uses_circles and tile.size > MIN_BOUNDARY_TILE_DEGREES
        if can_shrink_circle and (is_unbounded or self._omits_known_places(result, tile)):
            return result.places, tile.split_tiles()
        if is_unbounded:
            name = self.paginator.provider.service.name
            self._mark_incomplete(tile, Message("{provider} did not keep to the area", provider=name))
        elif result.is_truncated and can_split:
            return result.places, tile.split_tiles()
        else:
            self._mark_incomplete(tile, result.incomplete_reason)
        return result.places, []

    def _omits_known_places(self, result: SearchResult, tile: Box) -> bool:
        returned = {place.key for place in result.places}
        return any(
            key not in returned and place.lng is not None and not place.is_outside(tile)
            for key, place in self.places.items()
        )

    def _add_places(self, places: list[Place]) -> None:
        self.places |= {place.key: place for place in places}
        self.task.advance(detail=Message("areas, {count:,} places", count=len(self.places)))

    def _mark_incomplete(self, area: Box | str, reason: Message | None) -> None:
        if reason is not None:
            self.incomplete_areas.append(IncompleteArea(area, str(reason)))


def _is_outside_tile(result: SearchResult, tile: Box) -> bool:
    """Return whether most places are not known to be near `tile`. Splitting it might then not terminate."""
    padded = tile.add_margin(tile.size)
    nearby_count = sum(place.lng is not None and not place.is_outside(padded) for place in result.places)
    return nearby_count < len(result.places) / 2
