"""Read raw text from files, directories, a field, a column or Python strings."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from statistics import median

from jinlin.core.errors import InputError
from jinlin.io.chunking import batch_by_size, chunk_text
from jinlin.io.headers import SAMPLE_ROWS, find_column, normalize_header
from jinlin.io.json_records import read_json, starts_with_json
from jinlin.io.paths import JSON_SUFFIXES, STDIN, TABLE_SUFFIXES, PathLike, find_files, get_format_suffix
from jinlin.io.text import BLOCK_BYTES, read_blocks

TextSource = PathLike | Iterable[PathLike]

TEXT_HEADERS = ("text", "content", "body", "abstract", "review", "comment", "正文", "内容", "文本", "评论")
TEXT_FILE_SUFFIXES = (".txt", ".md", ".xml", ".nxml", ".nbib", ".ris", ".bib", *TABLE_SUFFIXES)
MAX_PATH_LENGTH = 1000
MAX_LABEL_LENGTH = 20


def split_source(source: TextSource) -> tuple[list[Path], Iterable[str]]:
    """Return `source` as (files, strings), one of which is empty.

    A lone string is a path. So are the items of an iterable of `Path`s, and of a list of strings whose
    first item exists or which all have a file's suffix. Other strings are the text itself.

    Raises:
        InputError: A path does not exist, or `source` is a whole data frame.
    """
    if isinstance(source, str | os.PathLike):
        return find_files(source), ()
    if hasattr(source, "columns"):
        raise InputError("A whole data frame is not text", "Give one of its columns.")
    items = iter(source)
    first = next(items, "")
    if isinstance(first, os.PathLike) or (isinstance(source, list | tuple) and _is_path_list(source)):
        return find_files(chain([first], items)), ()
    return [], (text for text in chain([first], items) if _is_text(text))  # type: ignore[misc]


def _is_path_list(items: Sequence[object]) -> bool:
    if not items or not isinstance(items[0], str):
        return False
    if os.path.exists(items[0]):  # noqa: PTH110
        return True
    sample = items[:SAMPLE_ROWS]
    file_names = [item for item in sample if _is_file_name(item)]
    return len(file_names) == len(sample) or any(map(os.path.isfile, file_names))  # type: ignore[arg-type]


def _is_file_name(item: object) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    return len(item) < MAX_PATH_LENGTH and "\n" not in item and get_format_suffix(item) in TEXT_FILE_SUFFIXES


def _is_text(item: object) -> bool:
    is_missing = item is None or isinstance(item, float)
    if not is_missing and not isinstance(item, str):
        raise InputError(
            "A {type} is not text", "Give strings, or the paths of files.", type=type(item).__name__
        )
    return not is_missing


def read_texts(
    source: TextSource, *, field: str | None = None, encoding: str | None = None, join_lines: bool = False
) -> Iterator[str]:
    """Yield text in blocks of bounded size, which may end mid-line. Each string, cell or file ends a line.

    Args:
        source: Paths or strings, as `split_source` distinguishes them.
        field: The column or JSON field that holds the text. With it, any file is read as records, except
            prose that is given together with tables.
        encoding: The encoding of the files. By default it is detected.
        join_lines: Replace the line breaks inside a record with spaces, so that each record is one line.

    Raises:
        InputError: A file cannot be read or has no such `field`, or `field` is given with strings.
    """
    files, strings = split_source(source)
    if field and not files:
        raise InputError("Strings have no field {name!r}", "Leave out {@field}, or give files.", name=field)
    yield from _join_records(strings, join_lines)
    has_tables = any(get_format_suffix(path) in TABLE_SUFFIXES for path in files)
    for path in files:
        is_table = get_format_suffix(path) in TABLE_SUFFIXES
        if is_table or (field and (not has_tables or _mentions_field(path, field, encoding))):
            yield from _join_records(read_field(path, field, encoding), join_lines)
            continue
        block = "\n"
        for block in read_blocks(path, encoding):
            yield block
        if not block.endswith("\n"):
            yield "\n"


def _mentions_field(path: Path, field: str, encoding: str | None) -> bool:
    """Return whether `field` is a delimited cell or a JSON key in the first line of `path`."""
    if not path.is_file():
        return False
    with closing(read_blocks(path, encoding)) as blocks:  # type: ignore[type-var]
        first_line = next(blocks, "").partition("\n")[0]
    cells = map(normalize_header, re.split(r'[\t,;|"]', first_line))
    return not {normalize_header(field), normalize_header(field.rpartition(".")[2])}.isdisjoint(cells)


def read_field(path: Path, field: str | None, encoding: str | None = None) -> Iterator[str]:
    """Yield one string for each record of the table or JSON file `path`.

    Args:
        path: The file.
        field: The column, or the dotted name of a nested field. Defaults to the evident text column.
        encoding: The encoding. By default it is detected.

    Raises:
        InputError: There is no such `field`, or no evident one.
    """
    suffix = get_format_suffix(path)
    can_peek = suffix not in TABLE_SUFFIXES and path != STDIN and path.is_file()
    if suffix in JSON_SUFFIXES or (can_peek and starts_with_json(path, encoding)):
        return _read_json_field(path, field, encoding)
    return _read_table_field(path, field, encoding)


def _read_table_field(path: Path, field: str | None, encoding: str | None) -> Iterator[str]:
    from jinlin.io.tables import read_table  # Plain text does not wait for polars to load.

    expected = {normalize_header(field)} if field else TEXT_HEADERS
    table = read_table(
        path, encoding=encoding, is_known_header=lambda cell: normalize_header(cell) in expected
    )
    column = table[_select_text_column(table.columns, field, path)].fill_null("")
    has_header_row = get_format_suffix(path) != ".parquet"
    if (
        has_header_row
        and table.width == 1
        and not field
        and _is_record(column.name, column.head(SAMPLE_ROWS).to_list())
    ):
        yield column.name
    yield from column


def _is_record(first_cell: str, other_cells: list[str]) -> bool:
    """Return whether the first cell of a one-column table is text like the rest, rather than a header."""
    if normalize_header(first_cell) in TEXT_HEADERS:
        return False
    is_label = len(first_cell) <= MAX_LABEL_LENGTH and re.fullmatch(r"[\w ]+", first_cell) is not None
    return not (is_label and other_cells and 2 * len(first_cell) < median(map(len, other_cells)))


def _read_json_field(path: Path, field: str | None, encoding: str | None) -> Iterator[str]:
    column = None
    names: dict[str, None] = {}
    for record in read_json(path, encoding):
        if column is None:
            names.update(dict.fromkeys(record))
            if not field or normalize_header(field) in map(normalize_header, record):
                column = _select_text_column(list(record), field, path)
        yield _format_text(record.get(column)) if column else ""
    if column is None and field:
        find_column(names, field, path, "field")


def _format_text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_format_text, value))
    if isinstance(value, dict):
        return _format_text(list(value.values()))
    return "" if value is None else str(value)


def _select_text_column(columns: list[str], field: str | None, path: Path) -> str:
    if field:
        return find_column(columns, field, path, "field")
    candidates = [
        name for name in columns if normalize_header(name.rpartition(".")[2]) in TEXT_HEADERS
    ] or columns
    if len(candidates) != 1:
        raise InputError(
            "Cannot tell which column of {path} holds the text",
            "Set {@field} to one of: {columns}.",
            path=path,
            columns=columns,
        )
    return candidates[0]


def _join_records(records: Iterable[str], join_lines: bool) -> Iterator[str]:
    if join_lines:
        records = (" ".join(record.splitlines()) for record in records)
    for batch in batch_by_size(records, lambda record: len(record) + 1, BLOCK_BYTES):
        yield from chunk_text(["\n".join(batch) + "\n"], BLOCK_BYTES)
