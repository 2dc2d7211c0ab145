"""Decide which places belong to an administrative region, and how far around them to search."""

import re
from typing import Literal

from jinlin.core.errors import InputError
from jinlin.geo.box import Box
from jinlin.places.providers.provider import Place

Level = Literal["city", "district", "province"]

SEARCH_RADIUS_KM: dict[Level, int] = {"city": 30, "district": 8, "province": 100}
# A degree of longitude is at least this long up to 47° north.
KM_PER_DEGREE = 75


class Region:
    """The extent of a named region, estimated from the places that the provider returns for it."""

    def __init__(self, name: str, sample: list[Place]) -> None:
        self._level, self._names = _identify_region(name, sample)
        self.search_radius_km = SEARCH_RADIUS_KM[self._level]
        # Places are stored as cells of a coarse grid, so that queries stay fast for any number of them.
        self._cell_degrees = self.search_radius_km / KM_PER_DEGREE / 8
        self._cells: set[tuple[int, int]] = set()

    def add_places(self, places: list[Place]) -> list[Place]:
        """Extend the region to its own `places`, and return all that are not known to be in another one."""
        for place in places:
            if getattr(place, self._level) in self._names and place.lng is not None and place.lat is not None:
                self._cells.add(
                    (round(place.lng / self._cell_degrees), round(place.lat / self._cell_degrees))
                )
        return [place for place in places if getattr(place, self._level) in {*self._names, ""}]

    def is_near_tile(self, tile: Box) -> bool:
        """Return whether `tile` is within the search radius of any place of the region."""
        padded = tile.add_margin(self.search_radius_km / KM_PER_DEGREE + self._cell_degrees / 2)
        return any(
            padded.contains_point(x * self._cell_degrees, y * self._cell_degrees) for x, y in self._cells
        )


def _identify_region(name: str, sample: list[Place]) -> tuple[Level, set[str]]:
    """Return the field of `Place` that names the region, and the region's values in that field."""
    for level in SEARCH_RADIUS_KM:
        values = _collect_names(sample, level)
        if names := {value for value in values if value.startswith(name) or name.endswith(value)}:
            return level, names
    if len(_collect_names(sample, "province")) > 1:
        raise InputError(
            "The provider does not know the city {name!r}: it sent places from several provinces",
            "Give its name in Chinese, such as 南京市.",
            name=name,
        )
    level = _get_adcode_level(name)
    return level, _collect_names(sample, level) or {""}


def _collect_names(sample: list[Place], level: Level) -> set[str]:
    return {getattr(place, level) for place in sample} - {""}


def _get_adcode_level(name: str) -> Level:
    """An adcode has two digits each for the province, the city and the district."""
    if not re.fullmatch(r"\d{6}", name):
        return "city"
    if name.endswith("0000"):
        return "province"
    return "city" if name.endswith("00") else "district"
