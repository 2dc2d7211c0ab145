"""Sites, vocabulary and listings that every scenario shares."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from jinlin.demo.city_patterns import PatternSampler
from jinlin.geo.sphere import METRES_PER_DEGREE

COLUMNS = ("address", "district", "phone", "lng", "lat")
_CORNER_LNG, _CORNER_LAT = 114.6, 32.9
_CITIES = "云州 南昌 成都 苏州 西安 长沙".split()
_MALLS = "万达广场 宝龙广场 吾悦广场 大润发 银泰城 万象城 印象城 天街 百货 生活广场 购物中心".split()


class Site(NamedTuple):
    x: float
    y: float
    district: str
    area: str
    road: str
    number: int
    building: str


class Listing(NamedTuple):
    entity: int
    """Equal for the listings of one place."""
    name: str
    address: str
    district: str
    phone: str
    lng: float
    lat: float


class Scenario(NamedTuple):
    """Two tables, each with an `entity` column that holds the truth."""

    left: pl.DataFrame
    right: pl.DataFrame


class World(random.Random):
    """A square city for `site_count` sites that lie about `spacing_m` apart."""

    def __init__(self, seed: int, site_count: int, spacing_m: float) -> None:
        super().__init__(seed)
        self._sampler = PatternSampler(seed)
        self._homophones = self._sampler.get_substitutions("homophones")
        self._buffers: dict[str, list[str]] = {}
        self._names: dict[tuple[str, float, float], str] = {}
        self._spacing_m, self._side_m = spacing_m, spacing_m * math.sqrt(site_count)
        self.city = self.choice(_CITIES)

    def sample_word(self, slot: str) -> str:
        """Return a text from the word list `slot` of city.toml."""
        if not self._buffers.get(slot):
            self._buffers[slot] = self._sampler.sample_texts(f"{{{slot}}}", 500).to_list()
        return self._buffers[slot].pop()

    def sample_brand(self) -> str:
        return "".join(self.sample_word("lucky") for _ in range(self.choice([2, 2, 2, 3])))

    def replace_by_homophone(self, text: str) -> str:
        """Return `text` with its last character that has a homophone replaced by it."""
        for index in reversed(range(len(text))):
            if text[index] in self._homophones:
                return text[:index] + self._homophones[text[index]] + text[index + 1 :]
        return text

    def sample_site(self, near: Site | None = None, radius_m: float = 0) -> Site:
        if near is None:
            x, y = self.uniform(0, self._side_m), self.uniform(0, self._side_m)
        else:
            x, y = self.gauss(near.x, radius_m), self.gauss(near.y, radius_m)
        area = self._name_cell("area_name", x, y, 1.6 * self._spacing_m, 1.6 * self._spacing_m)
        road = self._name_cell("road_name", x, y, 4 * self._spacing_m, 0.4 * self._spacing_m)
        district_m = max(self._side_m / 3, 4000)
        district = self._name_cell("district_name", x, y, district_m, district_m)
        building = area + self.choice(_MALLS) if self.is_drawn(0.4) else self.sample_word("building_name")
        return Site(x, y, district, area, road, self.randint(1, self.choice([30, 200, 2000])), building)

    def is_drawn(self, probability: float) -> bool:
        return self.random() < probability

    def write_address(self, site: Site, inside: str = "", vague_rate: float = 0.2) -> str:
        """Return one of the ways in which providers write the address of `site`."""
        prefix = self.choice(["", "", "", site.district, f"{self.city}市{site.district}", site.area])
        if not self.is_drawn(vague_rate):
            return f"{prefix}{site.road}{site.number}号{inside if self.is_drawn(0.7) else ''}"
        crossing, direction = self.sample_word("road_name"), self.sample_word("direction")
        return self.choice(
            [
                f"{site.road}与{crossing}交叉口{direction}{self.sample_word('metres')}米",
                f"{prefix}{site.road}",
                f"{site.road}{site.number + self.randint(1, 30)}号附近",
                f"{prefix}{site.road[:-1]}大街甲{site.number}号",
                f"{site.area}{inside or site.building}",
                "",
            ]
        )

    def make_listing(
        self, entity: int, name: str, address: str, site: Site, error_m: float, phone: str = ""
    ) -> Listing:
        """Return a listing whose coordinate has a heavy-tailed error of about `error_m`."""
        sigma = error_m * self.choices([0.4, 1, 3, 10, 60, 400], [50, 33, 12, 4, 1, 0.6])[0]
        lat = _CORNER_LAT + self.gauss(site.y, sigma) / METRES_PER_DEGREE
        lng = _CORNER_LNG + self.gauss(site.x, sigma) / METRES_PER_DEGREE / math.cos(
            math.radians(_CORNER_LAT)
        )
        return Listing(entity, name, address, site.district, phone, lng, lat)

    def _name_cell(self, slot: str, x: float, y: float, width_m: float, height_m: float) -> str:
        key = slot, x // width_m, y // height_m
        if key not in self._names:
            self._names[key] = self.sample_word(slot)
        return self._names[key]


def build_table(listings: Sequence[Listing], columns: Sequence[str]) -> pl.DataFrame:
    """Return `entity`, `name` and the chosen `columns` of `listings`."""
    return pl.DataFrame(listings, Listing._fields, orient="row").select("entity", "name", *columns)
