"""Brands of lists that name only branches: 明天广场店 for 星巴克(明天广场店)."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from jinlin.core.arrays import BoolArray
from jinlin.core.messages import Message
from jinlin.geo.sphere import to_cartesian
from jinlin.places.normalization.cities import split_city_prefixes
from jinlin.places.normalization.names import BRANCH_ENDING, NameParts, remove_shop_endings
from jinlin.places.normalization.numerals import convert_numerals
from jinlin.places.normalization.text_column import TextColumn, make_column

UNKNOWN_BRAND = "门店"
"""The core of every row when all the tables name only branches."""
_CHAIN_ENDING = "(?:店|支行|分理处|营业[厅部所])$"
_TRADE_ENDING = (
    "(?:[书酒饭药花商面鞋粮茶]|便利|专卖|蛋糕|水果|理发|小吃|眼镜|五金|服装|咖啡|烧烤|火锅|奶茶|宠物)店$"
)
_MAX_NAME_OVERLAP = 0.2
"""A table does not lack its brand if more of its names than this are whole names in the other tables."""
_MAX_BRANCH_DISTANCE_M = 1000
_NEAR_DISTANCE_M = 100
_MAX_ROWS_PER_BRANCH = 20
_CONVINCING_COUNT = 5


class BrandEvidence(NamedTuple):
    brand: str
    row_count: int
    """The brand's rows in the other tables."""
    equal_branch_count: int
    near_count: int

    def describe(self, source: str) -> Message:
        return Message(
            "{source} names branches without a brand, so it is taken as {brand}: of that brand's "
            "{row_count:,} rows elsewhere, {equal_count:,} have the same branch "
            "and {near_count:,} lie within 100 m.",
            source=source,
            brand=self.brand,
            row_count=self.row_count,
            equal_count=self.equal_branch_count,
            near_count=self.near_count,
        )


def is_branch_name(cores: TextColumn, branches: TextColumn) -> BoolArray:
    """Whether each parsed name is only a core, which reads as a branch."""
    return branches.is_empty() & cores.contains(_CHAIN_ENDING) & ~cores.contains(_TRADE_ENDING)


def is_branch_list(rows: pl.DataFrame) -> bool:
    """Whether most of the parsed `rows` have a name that reads as a branch."""
    return bool(
        2 * is_branch_name(make_column(rows["core"]), make_column(rows["branch"])).sum() > rows.height
    )


def infer_brand(rows: pl.DataFrame, others: pl.DataFrame) -> BrandEvidence | None:
    """Find the brand in `others` whose branches and coordinates the names of `rows` explain best.

    Both frames have `core`, `branch`, `sub_place`, `city`, `lng` and `lat`.
    """
    unbranded = rows.filter(branch="", sub_place="")
    whole_name_count = int(unbranded["core"].is_in(others["core"].implode()).sum())
    if (
        2 * unbranded.height <= rows.height
        or whole_name_count > _MAX_NAME_OVERLAP * unbranded.height
        or others.is_empty()
    ):
        return None
    unbranded = unbranded.unique(["core", "lng", "lat"])
    others = others.filter(sub_place="").unique(["core", "branch", "lng", "lat"])
    counts = (
        others.select(
            "core",
            is_equal=_find_equal_branches(unbranded, others),
            is_near=_find_near_rows(unbranded, others),
        )
        .group_by("core")
        .agg(row_count=pl.len(), equal=pl.col("is_equal").sum(), near=pl.col("is_near").sum())
    )

    equal, near, comparable = (
        pl.col("equal"),
        pl.col("near"),
        pl.min_horizontal("row_count", unbranded.height),
    )
    if is_branch_list(rows):
        min_count = min(_CONVINCING_COUNT, math.ceil(min(unbranded.height, others.height) / 3))
        is_supported = (equal >= min_count) & (equal >= comparable / 4)
        is_supported |= (
            (near >= _CONVINCING_COUNT) & (near >= 0.7 * comparable) & (near >= unbranded.height / 10)
        )
    else:  # The names may be those of malls or streets, so they need more evidence.
        is_supported = (equal >= max(_CONVINCING_COUNT, unbranded.height / 10)) & (equal >= comparable / 4)
    best = counts.filter(is_supported).sort(equal + near * near / pl.col("row_count"), "core").tail(1)
    return BrandEvidence(*best.row(0)) if best.height else None


def apply_brands(parts: NameParts, brands: TextColumn) -> NameParts:
    """Make each row's brand its core, and its name the branch, unless the name has a brand of its own."""
    cores, branches, ending = parts.core, parts.branch, f"{BRANCH_ENDING}$"
    has_brand = cores.count_occurrences(brands.replace_where(brands.is_empty(), "*")) > 0
    has_other_brand = branches.contains(ending) & ~cores.contains(ending)
    lacks_brand = ~(brands.is_empty() | cores.is_empty() | has_brand | has_other_brand)
    names = (cores.replace_pattern("店$") + branches).replace_where(branches.is_empty(), cores)
    return parts._replace(
        core=cores.replace_where(lacks_brand, brands), branch=branches.replace_where(lacks_brand, names)
    )


def _extract_stems(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    _, stems = split_city_prefixes(
        remove_shop_endings(convert_numerals(make_column(rows[column]))), make_column(rows["city"])
    )
    xyz = to_cartesian(rows["lng"].to_numpy(), rows["lat"].to_numpy())
    return pl.DataFrame({"stem": stems.to_series(), "x": xyz[:, 0], "y": xyz[:, 1], "z": xyz[:, 2]})


def _find_equal_branches(unbranded: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    """Return whether each of `others` has a branch that is the name of a row of `unbranded` near it."""
    names = _extract_stems(unbranded, "core").filter(
        pl.col("stem") != "", pl.len().over("stem") <= _MAX_ROWS_PER_BRANCH
    )
    distance = pl.sum_horizontal((pl.col(axis) - pl.col(f"{axis}_right")) ** 2 for axis in "xyz").sqrt()
    pairs = _extract_stems(others, "branch").with_row_index().join(names, on="stem")
    found = pairs.filter(distance.fill_nan(0) <= _MAX_BRANCH_DISTANCE_M)["index"]
    return pl.int_range(others.height, dtype=pl.UInt32, eager=True).is_in(found.implode())


def _find_near_rows(unbranded: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    located, is_located = unbranded.drop_nulls("lng"), others["lng"].is_not_null().to_numpy()
    is_near = np.zeros(others.height, np.bool_)
    if located.height and is_located.any():
        from scipy.spatial import KDTree

        tree = KDTree(np.unique(to_cartesian(located["lng"], located["lat"]), axis=0), balanced_tree=False)
        points = to_cartesian(others["lng"].to_numpy(), others["lat"].to_numpy())[is_located]
        is_near[is_located] = np.isfinite(tree.query(points, distance_upper_bound=_NEAR_DISTANCE_M)[0])
    return pl.Series(is_near)
