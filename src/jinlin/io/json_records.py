"""Read the records of a JSON or JSON Lines file."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any

from jinlin.core.errors import InputError
from jinlin.io.paths import PathLike
from jinlin.io.text import read_lines

Record = dict[str, Any]


def read_records(path: PathLike, encoding: str | None = None) -> Iterator[tuple[int, Record]]:
    """Yield each object of the JSON Lines file `path`, with its line number.

    Raises:
        InputError: A line is not a JSON object.
    """
    return _parse_lines(_read_numbered_lines(path, encoding), path)


def read_json(path: PathLike, encoding: str | None = None) -> Iterator[Record]:
    """Yield the flattened records of `path`, whatever its suffix.

    It may be JSON Lines, which is streamed, or one document: an array, or an object that wraps an array
    of objects, as an Elasticsearch reply does. A string in an array is a record with the field `text`.

    Raises:
        InputError: It is not valid JSON.
    """
    lines = _read_numbered_lines(path, encoding)
    head = list(islice(lines, 2))
    if len(head) == 2 and _parse_object(head[0][1]) is not None:
        records: Iterable[Record] = (record for _, record in _parse_lines(chain(head, lines), path))
    else:
        records = _parse_document(list(chain(head, lines)), path)
    return map(flatten_record, records)


def starts_with_json(path: PathLike, encoding: str | None = None) -> bool:
    """Return whether the first line of `path` opens a JSON object or array."""
    with closing(_read_numbered_lines(path, encoding)) as lines:  # type: ignore[type-var]
        _, line = next(lines, (0, ""))
    start = "".join(line[:100].split())
    return start in ("{", "[", "[{") or start.startswith(('{"', '[{"', '["'))


def flatten_record(record: Record, prefix: str = "") -> Record:
    """Return `record` with the fields of nested objects under dotted names, such as `_source.review`."""
    if not prefix and dict not in map(type, record.values()):
        return record
    flat: Record = {}
    for name, value in record.items():
        if isinstance(value, dict) and value:
            flat.update(flatten_record(value, f"{prefix}{name}."))
        else:
            flat[prefix + name] = value
    return flat


def _read_numbered_lines(path: PathLike, encoding: str | None) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(read_lines(path, encoding), 1) if line.strip())


def _parse_object(line: str) -> Record | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _parse_lines(lines: Iterable[tuple[int, str]], path: PathLike) -> Iterator[tuple[int, Record]]:
    for line_number, line in lines:
        record = _parse_object(line)
        if record is None:
            raise InputError(
                "{path}, line {line:,}, is not a JSON object",
                "Write one whole object a line.",
                path=path,
                line=line_number,
            )
        yield line_number, record


def _parse_document(lines: list[tuple[int, str]], path: PathLike) -> list[Record]:
    if not lines:
        return []
    try:
        document = json.loads("\n".join(line for _, line in lines))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(
            "{path}, line {line:,}, is not valid JSON",
            "Give an array of objects, or one whole object a line.",
            path=path,
            line=lines[getattr(error, "lineno", 1) - 1][0],
        ) from error
    if isinstance(document, dict):
        arrays = [value for value in flatten_record(document).values() if _is_record_array(value)]
        longest: list[Record] = max(arrays, key=len, default=[])
        # A single record also has arrays, such as its authors, but they are a small part of it.
        is_wrapper = 2 * len(str(longest)) > len(str(document))
        return longest if longest and is_wrapper else [document]
    items = document if isinstance(document, list) else [document]
    return [item if isinstance(item, dict) else {"text": item} for item in items]


def _is_record_array(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
