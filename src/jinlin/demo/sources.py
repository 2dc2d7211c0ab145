"""Sample tables: the synthetic city from two or three sources, and one of them a month later."""

import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from jinlin.core.errors import InputError
from jinlin.demo.city import CityListings, build_listings, convert_positions, format_as_amap, make_listings
from jinlin.io.atomic import write_bytes
from jinlin.io.export import write_table
from jinlin.io.paths import PathLike

_CHECKSUM_FILE = ".jinlin-sample"
_HEAD_OFFICE_FRACTION = 0.6
_CHANGE_RATES = {"removed": 0.03, "replaced": 0.005, "renamed": 0.01, "moved": 0.01, "modified": 0.02}
_ADDED_RATE, _REFORMATTED_RATE = 0.03, 0.1
_JITTER_DEGREES, _MOVE_DEGREES = 5e-5, (0.004, 0.012)


def make_sample(
    size: int = 2000, seed: int = 0, *, has_third_source: bool = False, has_later_snapshot: bool = False
) -> dict[str, pl.DataFrame]:
    """Generate sample tables.

    Args:
        size: The rows of Baidu's table and of Amap's.
        seed: The same size and seed give the same tables.
        has_third_source: Adds `head_office.csv`, and `truth_entities.csv` with each row's true place.
        has_later_snapshot: Adds `amap_later.csv`, and `truth_changes.csv` with each row's true change.

    Returns:
        The tables by file name, beginning with `baidu.csv`, `amap.csv` and `truth.csv`.
    """
    listings = make_listings(size, seed)
    city = listings.to_city()
    tables = {"baidu.csv": city.baidu, "amap.csv": city.amap, "truth.csv": city.truth}
    if has_third_source:
        listings.sampler.rng = np.random.default_rng([seed, 1])
        office = _make_head_office_sheet(listings)
        sources = {
            "baidu": (listings.baidu, "uid"),
            "amap": (listings.amap, "id"),
            "head_office": (office, "编号"),
        }
        tables["head_office.csv"] = office.drop("place")
        tables["truth_entities.csv"] = pl.concat(
            table.select(source=pl.lit(name), id=id_header, place="place")
            for name, (table, id_header) in sources.items()
        )
    if has_later_snapshot:
        listings.sampler.rng = np.random.default_rng([seed, 2])
        tables["amap_later.csv"], tables["truth_changes.csv"] = _make_later_snapshot(listings)
    return tables


def save_sample(tables: Mapping[str, pl.DataFrame], directory: PathLike) -> None:
    """Write `tables` by file name into `directory`. Only the unedited files of a sample are overwritten.

    Raises:
        InputError: `directory` holds another file with one of the names.
    """
    checksum_path = Path(directory, _CHECKSUM_FILE)
    checksums = set(checksum_path.read_bytes().split()) if checksum_path.is_file() else set()
    paths = [Path(directory, name) for name in tables]
    for path in paths:
        if path.exists() and _compute_checksum(path) not in checksums:
            raise InputError(
                "The sample would overwrite {path}", "Set {@output} to a new directory.", path=path
            )
    Path(directory).mkdir(parents=True, exist_ok=True)
    for path, table in zip(paths, tables.values(), strict=True):
        write_table(table, path)
        checksums.add(_compute_checksum(path))
        write_bytes([b"\n".join(sorted(checksums))], checksum_path)


def _compute_checksum(path: Path) -> bytes:
    return b"%08x" % zlib.crc32(path.read_bytes())


def _make_head_office_sheet(listings: CityListings) -> pl.DataFrame:
    """Return a part of the places of both providers, with Chinese headers and in WGS-84."""
    sampler = listings.sampler
    listed = np.union1d(listings.baidu["place"], listings.amap["place"])
    chosen = sampler.rng.choice(listed, max(1, round(len(listed) * _HEAD_OFFICE_FRACTION)), replace=False)
    rows = build_listings(listings.kinds, chosen, "amap", sampler)
    lng, lat = convert_positions(rows, "wgs84")
    return rows.select(
        ("S" + pl.int_range(1, pl.len() + 1).cast(str).str.zfill(5)).alias("编号"),
        pl.col("name").alias("门店名称"),
        pl.col("address").alias("地址"),
        pl.col("phone").alias("电话"),
        lng.round(6).alias("经度"),
        lat.round(6).alias("纬度"),
        "place",
    )


def _make_later_snapshot(listings: CityListings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return Amap's table with changes and with noise, and `old_id`, `new_id` and `change` of each row."""
    sampler, old = listings.sampler, listings.amap
    rng, count, change = sampler.rng, old.height, pl.col("change")
    rates = {**_CHANGE_RATES, "unchanged": 1 - sum(_CHANGE_RATES.values())}
    is_eligible = pl.col("location").is_not_null() & pl.col("place").is_unique()
    drawn = pl.Series(rng.choice(list(rates), count, p=list(rates.values())))
    old = old.with_columns(change=pl.when(is_eligible).then(drawn).otherwise(pl.lit("unchanged")))

    is_moved = (old["change"] == "moved").to_numpy()
    angles, lengths = rng.uniform(0, 2 * np.pi, count), rng.uniform(*_MOVE_DEGREES, count) * is_moved
    shifts = rng.normal(0, _JITTER_DEGREES, (2, count)) + lengths * np.array([np.cos(angles), np.sin(angles)])
    axes = old["location"].str.split_exact(",", 1).struct.unnest().cast(pl.Float64)
    lng, lat = (
        (axis + pl.Series(shift)).round(6).cast(str) for axis, shift in zip(axes, shifts, strict=True)
    )
    address = pl.col("address")
    is_reformatted = sampler.sample_mask(_REFORMATTED_RATE, count) & address.str.contains("^[^区]+路[0-9]+号")
    kept = old.with_columns(
        name=pl.when(change == "renamed").then(pl.col("name") + "(旗舰店)").otherwise("name"),
        address=pl.when(is_reformatted).then(pl.col("adname") + " " + address).otherwise(address),
        tel=pl.when(change == "modified")
        .then("154" + pl.Series(rng.integers(10**7, 10**8, count)).cast(str))
        .otherwise("tel"),
        location=lng + "," + lat,
    ).filter(~change.is_in(["removed", "replaced"]))

    # Some of the new places take over the site of one that closed.
    vacated = old.filter(change == "replaced").select("address", "adname", "location")
    unlisted = np.setdiff1d(listings.baidu["place"], old["place"])
    chosen = rng.permutation(unlisted)[: round(count * _ADDED_RATE) + vacated.height]
    added = format_as_amap(build_listings(listings.kinds, chosen, "amap", sampler), sampler).update(vacated)

    truth = pl.concat(
        [
            kept.select("change", old_id="id", new_id="id"),
            old.join(kept, on="id", how="anti", maintain_order="left").select(
                old_id="id", change=pl.lit("removed")
            ),
            added.select(new_id="id", change=pl.lit("added")),
        ],
        how="diagonal",
    )
    later = pl.concat([kept.drop("change"), added]).drop("place")
    return later[rng.permutation(later.height)], truth.select("old_id", "new_id", "change")
