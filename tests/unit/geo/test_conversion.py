import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jinlin import InputError, geo

DEGREES = ("wgs84", "gcj02", "bd09")


@pytest.mark.parametrize(
    ("source", "point", "target", "expected"),
    [
        ("bd09", (112.9778, 22.915835), "gcj02", (112.97124803, 22.91014091)),
        ("wgs84", (121.18180306, 31.28787444), "bd09", (121.19272702, 31.29222496)),
        ("bd09mc", (13224658.85, 3745948.34), "bd09", (118.797839, 32.042010)),
        ("bd09mc", (13224658.85, 3745948.34), "wgs84", (118.786231, 32.037747)),
    ],
)
def test_convert_matches_published_values_within_one_metre(source, point, target, expected):
    assert geo.distance(*geo.convert(*point, source=source, target=target), *expected) < 1


@given(st.floats(104, 116), st.floats(25, 39), st.permutations(DEGREES))
def test_convert_round_trips_within_one_centimetre(lng, lat, systems):
    converted = geo.convert(lng, lat, source=systems[0], target=systems[1])
    assert geo.distance(*converted, lng, lat) > 50
    assert geo.distance(*geo.convert(*converted, source=systems[1], target=systems[0]), lng, lat) < 0.01


def test_baidu_mercator_round_trips_in_southern_hemisphere():
    converted = geo.convert(151.2, -33.87, source="bd09", target="bd09mc")
    assert geo.distance(*geo.convert(*converted, source="bd09mc", target="bd09"), 151.2, -33.87) < 0.3


@pytest.mark.parametrize("point", [(126.978, 37.566), (105.854, 21.028), (77.209, 28.614), (106.92, 47.92)])
def test_convert_leaves_points_outside_china_unchanged(point):
    assert geo.convert(*point, source="wgs84", target="bd09") == point


def test_convert_keeps_nan_and_rejects_swapped_axes():
    assert np.isnan(geo.convert([np.nan], [np.nan], source="gcj02", target="wgs84")).all()
    with pytest.raises(InputError, match="longitude first"):
        geo.convert(32, 118, source="gcj02", target="wgs84")


def test_convert_command_rewrites_only_coordinates(run, write):
    table = write("in.csv", "编号;经度;纬度;备注\n007;112,9778;22,915835;好\n008;;;无\n", "gb18030")
    output = run("geo", "convert", table, "--from", "bd09", "--to", "gcj02").out
    rows = pl.read_csv(output.encode(), infer_schema=False).rows()
    assert [row[::3] for row in rows] == [("007", "好"), ("008", "无")]
    assert list(map(float, rows[0][1:3])) == pytest.approx([112.971248, 22.910141], abs=1e-5)
