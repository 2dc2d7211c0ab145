import polars as pl
import pytest

from jinlin import places

STORES = [
    ("老街坊牛肉面馆", "中山北路12号", "025-83310001"),
    ("青藤书屋", "珠江路88号", "025-83310002"),
    ("晨曦口腔诊所", "汉中路140号", "025-83310003"),
    ("蓝鲸健身俱乐部", "长江路9号", "025-83310004"),
    ("福运来烟酒商行", "太平南路301号", "025-83310005"),
    ("麦穗烘焙坊", "洪武路57号", "025-83310006"),
]


@pytest.fixture(scope="session")
def build_stores():
    """Return the stores with the given indices, 500 m apart, with ids such as `a0`."""

    def build_table(prefix, indices=range(6), east_m=0):
        rows = [
            (f"{prefix}{index}", *STORES[index], 118.78 + (500 * index + east_m) / 94_000, 32.04)
            for index in indices
        ]
        return pl.DataFrame(rows, ["id", "name", "address", "phone", "lng", "lat"], orient="row")

    return build_table


@pytest.fixture(scope="session")
def edit_row():
    def replace_values(table, record_id, **values):
        is_edited = pl.col("id") == record_id
        return table.with_columns(
            pl.when(is_edited).then(pl.lit(value)).otherwise(name).alias(name)
            for name, value in values.items()
        )

    return replace_values


@pytest.fixture(scope="session")
def sources(build_stores):
    return {
        "office": build_stores("o", range(5)),
        "amap": build_stores("a", east_m=8),
        "baidu": build_stores("b", range(1, 5), east_m=-5),
    }


@pytest.fixture(scope="session")
def merged(sources):
    return places.merge(sources)


@pytest.fixture(scope="session")
def get_entity_ids():
    return lambda result: dict(result.rows.select("id", "entity_id").rows())
