"""A synthetic Chinese city as Baidu Maps and Amap would list it, with the true pairs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from jinlin import geo
from jinlin.core.errors import InputError
from jinlin.demo.city_patterns import PatternSampler, PlaceKind, ProviderStyle
from jinlin.demo.city_places import make_places
from jinlin.geo.sphere import METRES_PER_DEGREE
from jinlin.io.export import write_table

_CORNER_LNG, _CORNER_LAT = 114.6, 32.9
_SHARED_FRACTION = 0.58  # Of each list's rows.
_DUPLICATE_FRACTION = 0.01
# The mixture of coordinate errors: standard deviations in metres, and their weights.
_COORDINATE_ERRORS = {6: 0.62, 20: 0.27, 60: 0.08, 170: 0.02, 450: 0.01}
_MISSING_COORDINATE_RATE = 0.005
_PART_FORMS = "{name}{part} {name}({part}) {name}-{part} {name}{part_alias} {name}({part_alias})"


@dataclass(frozen=True, eq=False)
class City:
    """Two lists of one city's places. `truth` pairs Baidu's `left_id` with Amap's `right_id`."""

    baidu: pl.DataFrame
    amap: pl.DataFrame
    truth: pl.DataFrame

    def save(self, directory: str | Path) -> None:
        """Write baidu.csv, amap.csv and truth.csv."""
        Path(directory).mkdir(parents=True, exist_ok=True)
        for name, table in {"baidu": self.baidu, "amap": self.amap, "truth": self.truth}.items():
            write_table(table, Path(directory, f"{name}.csv"))


@dataclass(frozen=True, eq=False)
class CityListings:
    """The true places by kind, and two lists of them, in which the column `place` numbers each row's."""

    sampler: PatternSampler
    kinds: list[pl.DataFrame]
    baidu: pl.DataFrame
    amap: pl.DataFrame

    def to_city(self) -> City:
        truth = self.baidu.select("place", left_id="uid").join(
            self.amap.select("place", right_id="id"), on="place", maintain_order="left_right"
        )
        return City(self.baidu.drop("place"), self.amap.drop("place"), truth.drop("place"))


def make_city(size: int = 2000, seed: int = 0) -> City:
    """Generate two lists of `size` rows each. The same size and seed give the same city."""
    return make_listings(size, seed).to_city()


def make_listings(size: int, seed: int) -> CityListings:
    """Generate the lists of `make_city`, with the places behind them."""
    if size < 1 or seed < 0:
        raise InputError(
            "Cannot generate a city of size {size} from seed {seed}.",
            "Set {@size} to 1 or more, and {@seed} to 0 or more.",
            size=size,
            seed=seed,
        )
    sampler = PatternSampler(seed)
    rng = sampler.rng
    shared, duplicate_count = round(size * _SHARED_FRACTION), int(size * _DUPLICATE_FRACTION)
    exclusive_count = size - shared - duplicate_count
    kinds = make_places(shared + 2 * exclusive_count, sampler)

    order = rng.permutation(sum(places.height for places in kinds))
    baidu, amap = (
        np.concatenate(
            [order[:shared], exclusive, rng.choice(order[:shared], duplicate_count, replace=False)]
        )
        for exclusive in np.split(order[shared : shared + 2 * exclusive_count], 2)
    )
    left = format_as_baidu(build_listings(kinds, baidu, "baidu", sampler), sampler)
    right = format_as_amap(build_listings(kinds, amap, "amap", sampler), sampler)
    return CityListings(sampler, kinds, left, right)


def build_listings(
    kinds: list[pl.DataFrame], chosen: np.ndarray, provider: str, sampler: PatternSampler
) -> pl.DataFrame:
    """Return a provider's rows, in random order, for the places whose overall indices are `chosen`."""
    rows, first = [], 0
    for kind, places in zip(sampler.kinds, kinds, strict=True):
        numbers = np.sort(chosen[(chosen >= first) & (chosen < first + places.height)])
        listed = _build_kind_listings(places[numbers - first], kind, provider, sampler)
        rows.append(listed.with_columns(place=numbers))
        first += places.height
    return pl.concat(rows, rechunk=True)[sampler.rng.permutation(len(chosen))]


def _build_kind_listings(
    places: pl.DataFrame, kind: PlaceKind, provider: str, sampler: PatternSampler
) -> pl.DataFrame:
    rng, count, style = sampler.rng, places.height, sampler.styles[provider]
    inside = sampler.fill_patterns(style.inside, places).zip_with(places["indoor"], pl.Series([""]))
    address = sampler.fill_patterns(style.address, places.with_columns(inside=inside))
    error = rng.choice(list(_COORDINATE_ERRORS), count, p=list(_COORDINATE_ERRORS.values())) + kind.extent / 2
    east, north = rng.normal(0, error, (2, count))
    return places.select(
        name=_add_traditional_spellings(_sample_names(places, kind, sampler), sampler),
        address=_add_traditional_spellings(address, sampler),
        district="district",
        phone=_sample_phones(places, kind, style, sampler),
        category=sampler.sample_texts(kind.baidu if provider == "baidu" else kind.amap, count),
        x=pl.when(~sampler.sample_mask(_MISSING_COORDINATE_RATE, count)).then(places["x"] + east),
        y=places["y"] + north,
    )


def _sample_names(places: pl.DataFrame, kind: PlaceKind, sampler: PatternSampler) -> pl.Series:
    brand = places["brand"]
    homophone = brand.str.head(-1) + brand.str.tail(1).replace(sampler.get_substitutions("homophones"))
    has_typo = sampler.sample_mask(0 if kind.chain else 0.06, places.height)
    name = sampler.fill_patterns(kind.forms, places.with_columns(brand=homophone.zip_with(has_typo, brand)))
    with_part = sampler.fill_patterns(_PART_FORMS, places.with_columns(name=name))
    return name.zip_with(places["part"] == "", with_part)


def _add_traditional_spellings(texts: pl.Series, sampler: PatternSampler) -> pl.Series:
    """Rewrite a few of the texts in traditional characters."""
    rows = sampler.sample_mask(0.005, len(texts)).arg_true()
    return texts.scatter(rows, texts.gather(rows).str.replace_many(sampler.get_substitutions("traditional")))


def _sample_phones(
    places: pl.DataFrame, kind: PlaceKind, style: ProviderStyle, sampler: PatternSampler
) -> pl.Series:
    count = places.height
    # No network uses the area code 0500 or the mobile prefix 154.
    own = ("154" + places["line"]).zip_with(
        places["has_mobile"], sampler.fill_patterns(style.landline, places)
    )
    if kind.chain:
        digits = places["brand"].str.encode("hex").str.replace_all("[a-f]", "")
        other = "400" + digits.str.pad_end(7, "8").str.head(7)  # One hotline for the whole chain.
    else:
        other = "154" + pl.Series(sampler.rng.integers(10**7, 10**8, count)).cast(str)
    both = own + style.separator + other
    phones = sampler.fill_patterns(
        "{own} {own} {own} {both} {other} {none} {none} {none} {none}",
        pl.DataFrame({"own": own, "other": other, "both": both}),
    )
    return phones.zip_with(places["part"] == "", pl.Series([""]))


def convert_positions(rows: pl.DataFrame, system: geo.Crs) -> tuple[pl.Series, pl.Series]:
    lat = _CORNER_LAT + rows["y"].to_numpy() / METRES_PER_DEGREE
    lng = _CORNER_LNG + rows["x"].to_numpy() / METRES_PER_DEGREE / np.cos(np.radians(lat))
    x, y = geo.convert(lng, np.where(np.isnan(lng), np.nan, lat), source="wgs84", target=system)
    return pl.Series(x, nan_to_null=True), pl.Series(y, nan_to_null=True)


def _sample_ids(count: int, alphabet: str, length: int, sampler: PatternSampler) -> pl.Series:
    letters = np.frombuffer(alphabet.encode("ascii"), dtype=np.uint8)
    codes = letters[sampler.rng.integers(len(letters), size=(count, length), dtype=np.uint8)]
    return pl.Series(codes.view(f"S{length}").ravel()).cast(str)


def format_as_baidu(rows: pl.DataFrame, sampler: PatternSampler) -> pl.DataFrame:
    """Return the listings `rows` with the columns of a Baidu Maps export, and `place`."""
    x, y = convert_positions(rows, "bd09mc")
    return rows.select(
        uid=_sample_ids(rows.height, "0123456789abcdef", 24, sampler),
        name="name",
        addr="address",
        area_name="district",
        tel="phone",
        std_tag="category",
        diPointX=(x * 100).cast(int),
        diPointY=(y * 100).cast(int),
        place="place",
    )


def format_as_amap(rows: pl.DataFrame, sampler: PatternSampler) -> pl.DataFrame:
    """Return the listings `rows` with the columns of an Amap export, and `place`."""
    lng, lat = (degrees.cast(pl.Decimal(9, 6)).cast(str) for degrees in convert_positions(rows, "gcj02"))
    return rows.select(
        id="B0" + _sample_ids(rows.height, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", 10, sampler),
        name="name",
        type="category",
        address="address",
        adname="district",
        tel=pl.col("phone").replace("", "[]"),
        location=lng + "," + lat,
        place="place",
    )
