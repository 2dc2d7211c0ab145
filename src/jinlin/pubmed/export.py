"""Write articles as JSON Lines, RIS or a table."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from jinlin.io.atomic import check_output, write_bytes
from jinlin.io.paths import JSON_LINES_SUFFIXES, PathLike, get_format_suffix
from jinlin.pubmed.article import RETRACTED_TYPE, Article

if TYPE_CHECKING:
    import polars as pl

RIS_SUFFIX = ".ris"
MESH_NOTE_PREFIX = "MeSH: "
"""RIS has only `KW`, so a note says which keywords are MeSH headings."""
TABLE_BATCH_SIZE = 20_000


def check_article_output(path: PathLike, inputs: Iterable[object] = ()) -> None:
    """Check, before any long work, that `write_articles` can write to `path`.

    Raises:
        InputError: `path` has an unknown suffix, is not writable, or is one of `inputs`.
    """
    if get_format_suffix(path) not in (*JSON_LINES_SUFFIXES, RIS_SUFFIX):
        from jinlin.io.export import get_output_format

        get_output_format(path)
    check_output(path, inputs)


def write_articles(articles: Iterable[Article], path: PathLike) -> None:
    """Write `articles` to `path` atomically, as JSON Lines, RIS or a table, by its suffix.

    Raises:
        InputError: The suffix is unknown.
    """
    suffix = get_format_suffix(path)
    if suffix == RIS_SUFFIX:
        write_ris(articles, path)
    elif suffix in JSON_LINES_SUFFIXES:
        write_bytes(encode_json_lines(articles), path)
    else:
        from jinlin.io.export import write_table

        write_table(_build_tables(iter(articles)), path)


def write_ris(articles: Iterable[Article], path: PathLike) -> None:
    """Write `articles` to `path` atomically as RIS, for a reference manager or a screening tool."""
    write_bytes(map(encode_ris, articles), path)


def encode_json_lines(articles: Iterable[Article]) -> Iterator[bytes]:
    """Yield a line of UTF-8 for each of `articles`."""
    encode_json = json.JSONEncoder(ensure_ascii=False).encode
    return ((encode_json(article.to_json()) + "\n").encode(errors="replace") for article in articles)


def encode_ris(article: Article) -> bytes:
    """Return `article` as one RIS record in UTF-8."""
    first_page, _, last_page = (article.pages or "").partition("-")
    fields = [
        ("TY", "JOUR"),
        ("ID", article.id),
        ("TI", article.title),
        *(("AU", author) for author in article.authors),
        ("PY", article.year),
        ("T2", article.journal),
        ("VL", article.volume),
        ("IS", article.issue),
        ("SP", first_page),
        ("EP", last_page),
        ("AB", " ".join(f"{label}: {text}" if label else text for label, text in article.sections)),
        *(("KW", term) for term in dict.fromkeys(article.mesh_headings + article.keywords)),
        ("DO", article.doi),
        ("AN", article.pmid),
        ("UR", article.pmid and f"https://pubmed.ncbi.nlm.nih.gov/{article.pmid}/"),
        ("N1", article.mesh_headings and MESH_NOTE_PREFIX + "; ".join(article.mesh_headings)),
        ("N1", article.retracted and RETRACTED_TYPE),
    ]
    lines = [f"{tag}  - {' '.join(str(value).splitlines())}\r\n" for tag, value in fields if value]
    return "".join([*lines, "ER  - \r\n\r\n"]).encode(errors="replace")


def _build_tables(articles: Iterator[Article]) -> Iterator["pl.DataFrame"]:
    """Yield at least one table, so that an empty collection still has a header."""
    import polars as pl

    schema = dict.fromkeys(Article(None, "", []).to_json(), pl.String) | {"year": pl.Int64}
    while True:
        rows = list(map(_format_row, islice(articles, TABLE_BATCH_SIZE)))
        yield pl.DataFrame(rows, schema, orient="row")
        if len(rows) < TABLE_BATCH_SIZE:
            return


def _format_row(article: Article) -> list[Any]:
    cells = article.to_json()
    for name in ("sections", "retracted"):
        cells[name] = json.dumps(cells[name], ensure_ascii=False)
    return [("; ".join(cell) if isinstance(cell, list) else cell) or None for cell in cells.values()]
