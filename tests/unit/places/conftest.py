import polars as pl
import pytest

from jinlin import places
from jinlin.demo.city import make_city


@pytest.fixture(scope="session")
def city():
    return make_city(1200, seed=3)


@pytest.fixture(scope="session")
def result(city):
    return places.match(city.baidu, city.amap)


@pytest.fixture
def match_rows():
    """Match two lists of (name, address, metres east or None). Ids are row numbers from 1."""

    def build_table(rows):
        located = [
            (name, address, None if east is None else 118.78 + east / 94_000, 32.04)
            for name, address, east in rows
        ]
        return pl.DataFrame(located, {"name": str, "address": str, "lng": float, "lat": float}, orient="row")

    return lambda left, right, **options: places.match(build_table(left), build_table(right), **options)


@pytest.fixture
def link_rows(match_rows):
    """As `match_rows`, but return the sorted pairs of linked row numbers."""

    def link_rows(left, right, **options):
        links = match_rows(left, right, **options).links.filter(status="match")
        return sorted(links.select(pl.col("left_id", "right_id").cast(int)).rows())

    return link_rows
