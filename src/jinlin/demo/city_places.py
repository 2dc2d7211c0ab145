"""The ground truth of the synthetic city: streets, buildings, and the places in them."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from jinlin.demo.city_patterns import PatternSampler, PlaceKind

_PLACES_PER_SQUARE_KM = 350
_PLACES_PER_SITE = 3
_INDOOR_FRACTION = 0.04  # Of sites. Each holds as many places as `_INDOOR_WEIGHT` street fronts.
_INDOOR_WEIGHT = 9
_ROAD_SPACING_M, _ROAD_LENGTH_M = 250, 3000
_AREA_M, _DISTRICT_M = 700, 4000
_HARD_NEGATIVE_FRACTION = 0.1
_NEAR_MISS_FRACTION = 0.04


def make_places(count: int, sampler: PatternSampler) -> list[pl.DataFrame]:
    """Return slightly more than `count` distinct places, as a frame for each of `sampler.kinds`."""
    sites = _make_sites(count, sampler)
    total = sum(kind.weight for kind in sampler.kinds)
    return [_make_kind(kind, int(count * kind.weight / total) + 1, sites, sampler) for kind in sampler.kinds]


def _make_sites(places: int, sampler: PatternSampler) -> pl.DataFrame:
    """Return street addresses on a grid of roads. `x` and `y` are metres from the city's corner."""
    rng, count = sampler.rng, places // _PLACES_PER_SITE + 1
    side = 1000 * np.sqrt(places / _PLACES_PER_SQUARE_KM)
    along, across = rng.uniform(0, side, (2, count))
    line, crossing = np.round(across / _ROAD_SPACING_M), np.round(along / _ROAD_SPACING_M)
    odd, eastward = rng.integers(2, size=(2, count))
    across = line * _ROAD_SPACING_M + (2 * odd - 1) * rng.uniform(12, 45, count)
    x, y = np.where(eastward, along, across), np.where(eastward, across, along)

    def compute_road_keys(eastward: NDArray[np.int64], line: np.ndarray, along: np.ndarray) -> np.ndarray:
        return np.asarray((line * 1000 + along // _ROAD_LENGTH_M) * 2 + eastward)

    def sample_names(keys: np.ndarray, pattern: str) -> pl.Series:
        distinct, index = np.unique(keys, return_inverse=True)
        return sampler.sample_texts(pattern, len(distinct)).gather(index)

    road_keys, crossing_keys = (
        compute_road_keys(eastward, line, along),
        compute_road_keys(1 - eastward, crossing, abs(across)),
    )
    roads = sample_names(np.concatenate([road_keys, crossing_keys]), "{road_name}")
    district = sample_names(abs(x) // _DISTRICT_M * 1000 + abs(y) // _DISTRICT_M, "{district_name}")
    indoor = rng.random(count) < _INDOOR_FRACTION
    indoor[0] = True
    return pl.DataFrame(
        {
            "x": x,
            "y": y,
            "road": roads[:count],
            "cross": roads[count:],
            "number": pl.Series(along % _ROAD_LENGTH_M // 8 * 2 + 2 - odd).cast(int).cast(str),
            "area": sample_names(abs(x) // _AREA_M * 1000 + abs(y) // _AREA_M, "{area_name}"),
            "district": district,
            "district_stem": district.str.strip_suffix("区"),
            "building": sampler.sample_texts("{building_name}", count),
            "indoor": indoor,
        }
    )


def _make_kind(kind: PlaceKind, count: int, sites: pl.DataFrame, sampler: PatternSampler) -> pl.DataFrame:
    rng = sampler.rng
    # Hard negatives share a site with another place, and its brand or its trade.
    draws, sources = rng.random(count), rng.integers(count, size=count)
    same_brand, same_trade = draws < _HARD_NEGATIVE_FRACTION, draws > 1 - _HARD_NEGATIVE_FRACTION

    def select_sources(copies: NDArray[np.bool_]) -> NDArray[np.int64]:
        return np.where(copies, sources, np.arange(count))

    places = sites[_choose_sites(kind, count, sites, rng)[select_sources(same_brand | same_trade)]]
    brands = sampler.fill_patterns(kind.brand, places)
    # Some of those in the same trade differ by one character only, as 恒信 and 恒达 do.
    near_miss = brands.gather(sources).str.head(-1) + sampler.sample_texts("{lucky}", count)
    is_near_miss = pl.Series((draws > 1 - _NEAR_MISS_FRACTION) & (not kind.chain))
    brand, alias = _split_alternatives(
        near_miss.zip_with(is_near_miss, brands.gather(select_sources(same_brand)))
    )
    trade, synonym = _split_alternatives(
        sampler.fill_patterns(kind.trade, places).gather(select_sources(same_trade))
    )
    branch = places["building"].zip_with(places["indoor"], sampler.fill_patterns("{branch_name}", places))
    wing = sampler.sample_texts("{wing}", count).zip_with(pl.Series(same_brand), pl.Series([""]))
    places = places.with_columns(
        brand=brand,
        alias=alias,
        trade=trade,
        synonym=synonym,
        branch=branch + wing if kind.chain else branch,
        floor=sampler.sample_texts("1 1 1 2 2 3 4 5", count),
        indoor=pl.col("indoor") & (not kind.whole_building),
        part=pl.lit(""),
        part_alias=pl.lit(""),
    )
    places = places.with_columns(full_name=sampler.fill_patterns(kind.forms.split()[0], places))
    places = _jitter_positions(
        places.unique(["full_name", "area"], keep="first", maintain_order=True), 8, rng
    )

    parents = places[rng.integers(places.height, size=round(places.height * kind.parts_each))]
    part, part_alias = _split_alternatives(sampler.fill_patterns(kind.parts, parents))
    parts = parents.with_columns(part=part, part_alias=part_alias)
    parts = parts.unique(["full_name", "area", "part"], keep="first", maintain_order=True)
    places = pl.concat([places, _jitter_positions(parts, kind.extent, rng)])
    return places.with_columns(
        line=pl.Series(rng.integers(20_000_000, 90_000_000, places.height)).cast(str),
        has_mobile=sampler.sample_mask(0 if kind.chain else 0.5, places.height),
    )


def _choose_sites(
    kind: PlaceKind, count: int, sites: pl.DataFrame, rng: np.random.Generator
) -> NDArray[np.int64]:
    indoor = sites["indoor"].to_numpy()
    if kind.whole_building:
        weights = indoor * 1.0
    else:
        weights = np.where(indoor, _INDOOR_WEIGHT if kind.extent < 30 else 0.01, 1.0)
    return rng.choice(sites.height, size=count, p=weights / weights.sum())


def _split_alternatives(names: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Split "a/b" into a and b. A name with no slash is both."""
    both = names.str.split("/")
    return both.list.first(), both.list.last()


def _jitter_positions(places: pl.DataFrame, metres: float, rng: np.random.Generator) -> pl.DataFrame:
    east, north = rng.normal(0, metres, (2, places.height))
    return places.with_columns(x=places["x"] + east, y=places["y"] + north)
