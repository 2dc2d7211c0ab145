import polars as pl
import pytest

from jinlin import InputError
from jinlin.io.sql import describe_source, read_sql, write_sql

SHOPS = pl.DataFrame({"id": ["007", "8"], '店名"; --%': ["a'); drop table x", None], "n": [1.5, 2.0]})


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def database(request, tmp_path):
    return tmp_path / "a.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")


def test_tables_and_queries_read_back_as_text_and_nothing_is_overwritten(database):
    write_sql(SHOPS, database, "round trip")
    assert read_sql(database, "round trip").rows() == [("007", "a'); drop table x", "1.5"), ("8", None, "2")]
    assert read_sql(database, """SELECT id FROM "round trip" WHERE id LIKE '0%'""").item() == "007"
    with pytest.raises(InputError, match="already has a table"):
        write_sql(SHOPS, database, "round trip")


def test_a_query_cannot_change_the_database(database):
    write_sql(SHOPS, database, "guarded")
    with pytest.raises(InputError, match=r"read-?only"):
        read_sql(database, "WITH x AS (SELECT 1) DELETE FROM guarded RETURNING id")
    assert read_sql(database, "guarded").height == 2


@pytest.mark.parametrize("password", ["wrong-hush", "x@hush", "hush/x?y"])
def test_passwords_are_never_shown(postgres_url, password):
    url = postgres_url.replace("s3cret-word", password)
    with pytest.raises(InputError) as refused:
        read_sql(url, "shops")
    assert "hush" not in str(refused.value) + describe_source(url) + describe_source(f"{url}?password=hush")


def test_a_missing_sqlite_file_is_not_created(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_sql(tmp_path / "typo.db", "shops")
    assert not list(tmp_path.iterdir())
