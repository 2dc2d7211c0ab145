"""Read a table or a query from a database, and write a new table. Passwords are never shown."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

import polars as pl

from jinlin.core.errors import InputError, require_extra
from jinlin.io.headers import make_column_names
from jinlin.io.paths import PathLike, require_file
from jinlin.io.tables import format_cell

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection

SQLITE_SUFFIXES = (".sqlite", ".sqlite3", ".db")
BATCH_ROWS = 10_000


def is_database(source: object) -> TypeGuard[PathLike]:
    """Return whether `source` is a database URL or the path of an SQLite file."""
    return isinstance(source, str | os.PathLike) and (
        _is_url(source) or Path(source).suffix.lower() in SQLITE_SUFFIXES
    )


def describe_source(source: PathLike) -> str:
    """Return the path or URL `source` without its password and parameters, safe to print or store."""
    text = os.fspath(source)
    return re.sub(r"(://[^:/@]*):.*@", r"\1@", text).partition("?")[0] if _is_url(text) else text


def read_sql(database: PathLike, table_or_query: str | None = None) -> pl.DataFrame:
    """Return a table or the rows of a query, as strings.

    Args:
        database: A PostgreSQL or SQLite URL, or the path of an SQLite file.
        table_or_query: A table name or a SELECT. Defaults to the only table.

    Raises:
        InputError: The database refuses the connection or the query, or has several tables.
    """
    url = _parse_url(database)
    import sqlalchemy

    if url.get_backend_name() == "sqlite":
        require_file(url.database or "")  # Connecting would create it.
    with _open_connection(url, database) as connection:
        connection.exec_driver_sql(
            "PRAGMA query_only = ON" if url.get_backend_name() == "sqlite" else "SET TRANSACTION READ ONLY"
        )
        requested = table_or_query or _find_only_table(connection, database)
        if re.match(r"\s*(select|with)\b\s", requested, re.IGNORECASE):
            result = connection.execution_options(no_parameters=True).exec_driver_sql(requested)
        else:
            schema, name = _split_table_name(requested)
            result = connection.execute(
                sqlalchemy.table(name, sqlalchemy.literal_column("*"), schema=schema).select()
            )
        columns = dict.fromkeys(make_column_names(list(result.keys())), pl.String)
        batches = [
            pl.DataFrame([list(map(format_cell, row)) for row in rows], columns, orient="row")
            for rows in result.partitions(BATCH_ROWS)
        ]
    return pl.concat([pl.DataFrame(schema=columns), *batches])


def check_new_table(database: PathLike, table: str) -> None:
    """Check, before any long work, that `table` can be created in `database`.

    Raises:
        InputError: The database is unreachable, or the table exists.
    """
    url = _parse_url(database)
    import sqlalchemy

    if url.get_backend_name() == "sqlite" and not Path(url.database or "").exists():
        return
    schema, name = _split_table_name(table)
    with _open_connection(url, database) as connection:
        if sqlalchemy.inspect(connection).has_table(name, schema):
            raise InputError(
                "{database} already has a table {table!r}",
                "Choose a new table name.",
                database=describe_source(database),
                table=table,
            )


def write_sql(rows: pl.DataFrame, database: PathLike, table: str) -> None:
    """Create `table` in `database` and insert `rows`, in one transaction.

    Raises:
        InputError: As `check_new_table`.
    """
    check_new_table(database, table)
    import sqlalchemy as sa

    def make_column(name: str, dtype: pl.DataType) -> sa.Column:  # type: ignore[type-arg]
        if dtype.is_numeric():
            return sa.Column(name, sa.BigInteger if dtype.is_integer() else sa.Double)
        return sa.Column(name, sa.Boolean if dtype == pl.Boolean else sa.Text)

    schema, name = _split_table_name(table)
    created = sa.Table(
        name, sa.MetaData(), *(make_column(*item) for item in rows.schema.items()), schema=schema
    )
    with _open_connection(_parse_url(database), database) as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")  # Its driver would commit CREATE TABLE at once.
        created.create(connection)
        for batch in rows.iter_slices(BATCH_ROWS):
            connection.execute(created.insert(), batch.to_dicts())
        connection.commit()


def _is_url(source: PathLike) -> bool:
    return re.match(r"[\w+]{2,}://", os.fspath(source)) is not None


def _split_table_name(table: str) -> tuple[str | None, str]:
    schema, _, name = table.rpartition(".")
    return schema or None, name


def _parse_url(database: PathLike) -> "URL":
    with require_extra("sql"):
        import sqlalchemy

    if not _is_url(database):
        return sqlalchemy.URL.create("sqlite", database=os.fspath(database))
    try:
        url = sqlalchemy.make_url(os.fspath(database))
    except (ValueError, sqlalchemy.exc.ArgumentError):
        url = None
    if url and url.get_backend_name() == "sqlite":
        return url
    # An unescaped @ leaves part of the password in the host, where the driver's errors would repeat it.
    if url and url.get_backend_name() in ("postgres", "postgresql") and "@" not in (url.host or ""):
        return url.set(drivername="postgresql+psycopg")
    raise InputError(
        "{database} is not an SQLite or PostgreSQL address",
        "Write postgresql://user:password@host/database, with any @ in the password as %40.",
        database=describe_source(database),
    )


@contextmanager
def _open_connection(url: "URL", database: PathLike) -> Iterator["Connection"]:
    import sqlalchemy

    with require_extra("sql"):
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    try:
        with engine.connect() as connection:
            yield connection
    except sqlalchemy.exc.DBAPIError as error:
        reason = str(error.orig).partition("\n")[0]
        raise InputError(
            "{database} says: {reason}",
            "Check the address and the table or query.",
            database=describe_source(database),
            reason=reason,
        ) from None


def _find_only_table(connection: "Connection", database: PathLike) -> str:
    import sqlalchemy

    tables = sqlalchemy.inspect(connection).get_table_names()
    if len(tables) != 1:
        raise InputError(
            "{database} has {count} tables ({tables})",
            "Set {@table} to a table or a query.",
            database=describe_source(database),
            count=len(tables),
            tables=tables,
        )
    return tables[0]
