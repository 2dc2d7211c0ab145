import polars as pl
import pytest

from jinlin.core import progress

STORES = [
    ("青禾粥铺", "柳岸路12号"),
    ("栖霞茶舍", "松涛路7号"),
    ("望江画廊", "临江街8号"),
    ("肯德基", "学府路90号"),
    ("肯德基", "长虹路3号"),
    ("墨竹书院", "石门路41号"),
]


@pytest.fixture
def left():
    """A table without ids, in which two rows share a name."""
    rows = [(name, address, 118.7 + index / 100, 32.05) for index, (name, address) in enumerate(STORES)]
    return pl.DataFrame(rows, ["门店名称", "地址", "经度", "纬度"], orient="row")


@pytest.fixture
def right(left):
    table = left.rename({"门店名称": "name", "地址": "addr", "经度": "lng", "纬度": "lat"})
    return table.insert_column(0, pl.Series("uid", ["qa", "qb", "qc", "qd", "qe", "qf"]))


@pytest.fixture
def notes():
    class NoteCollector(progress.Reporter):
        def show_note(self, message):
            collected.append(str(message))

    collected = []
    with progress.reporting(NoteCollector()):
        yield collected
