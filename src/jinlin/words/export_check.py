"""Cut held-out text with the real jieba, before and after it loads a user dictionary."""

import io
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, islice, pairwise
from typing import Any, NamedTuple

import polars as pl

from jinlin.core import progress
from jinlin.core.errors import InputError, require_extra
from jinlin.core.executors import open_pool
from jinlin.io.chunking import chunk_text
from jinlin.io.documents import TextSource, read_texts

_CHUNK_SIZE = 1 << 20
"""Each chunk loads jieba's dictionary again, which takes about as long as a tenth of its cut."""
_INSIDE_LATIN = re.compile(r"(?<=[A-Za-z0-9])(?=[A-Za-z0-9])|(?<=[0-9])(?=\.[0-9])|(?<=[0-9]\.)(?=[0-9])")


@dataclass(frozen=True)
class ExportCheck:
    """What a dictionary changes in jieba's cut.

    Attributes:
        line_count: The non-empty lines of the text.
        changed_line_count: The lines whose cut changed.
        latin_split_line_count: The lines in which a Latin word or a number is newly split.
        table: A row for each entry that changed the cut, harmful ones first: `word`, how many passages it
            `changed`, its `latin_splits`, and an example `before` and `after`. A null `word` collects the
            changes in which no entry became a token.
    """

    line_count: int
    changed_line_count: int
    latin_split_line_count: int
    table: pl.DataFrame


class _Change(NamedTuple):
    line: int
    word: str | None
    splits_latin: bool
    before: str
    after: str


def check_export(
    entries: Iterable[str],
    source: TextSource,
    *,
    field: str | None = None,
    encoding: str | None = None,
    threads: int | None = None,
) -> ExportCheck:
    """Show what `entries` change in jieba, entry by entry.

    Args:
        entries: The lines of the user dictionary, such as those of `plan_export`.
        source: The text: a path, paths, or an iterable of strings.
        field: The column or JSON field that holds the text.
        encoding: The files' encoding. Detected by default.
        threads: The number of processes. Defaults to every core.

    Returns:
        The counts and the table of changes.

    Raises:
        InputError: jieba is not installed, or `source` cannot be read or is empty.
    """
    _import_jieba()
    texts = read_texts(source, field=field, encoding=encoding, join_lines=True)
    chunks = chunk_text(texts, _CHUNK_SIZE, lambda text: text.rfind("\n", 0, _CHUNK_SIZE) + 1 or len(text))
    first_chunks = list(islice(chunks, 2))
    schema = {
        "line": pl.Int64,
        "word": pl.String,
        "splits_latin": pl.Boolean,
        "before": pl.String,
        "after": pl.String,
    }
    line_count, frames = 0, []
    with (
        open_pool(threads, processes=len(first_chunks) > 1) as pool,
        progress.track_task("Cutting with jieba") as task,
    ):
        for count, changes in pool.map(_compare_chunk, chain(first_chunks, chunks), list(entries)):
            frames.append(
                pl.DataFrame(changes, schema, orient="row").with_columns(pl.col("line") + line_count)
            )
            line_count += count
            task.advance(count)
    if not line_count:
        raise InputError("The text to check is empty", "Give some lines of held-out text.")
    all_changes = pl.concat(frames).sort("splits_latin", descending=True, maintain_order=True)
    table = all_changes.group_by("word").agg(
        pl.len().alias("changed"), pl.sum("splits_latin").alias("latin_splits"), pl.first("before", "after")
    )
    return ExportCheck(
        line_count,
        changed_line_count=all_changes["line"].n_unique(),
        latin_split_line_count=all_changes.filter("splits_latin")["line"].n_unique(),
        table=table.sort("latin_splits", "changed", "word", descending=[True, True, False]),
    )


def _import_jieba() -> Any:
    with require_extra("jieba"):
        import jieba
    return jieba


def _compare_chunk(entries: Sequence[str], text: str) -> tuple[int, list[_Change]]:
    """Return the number of non-empty lines in `text`, and the changes in them."""
    jieba = _import_jieba()
    tokenizer, log_level = jieba.Tokenizer(), jieba.default_logger.level
    jieba.setLogLevel(logging.WARNING)
    tokenizer.initialize()
    jieba.setLogLevel(log_level)
    lines = [line for line in text.split("\n") if line.strip()]
    cuts_before = list(map(tokenizer.lcut, lines))
    tokenizer.load_userdict(io.BytesIO("\n".join(entries).encode()))
    entry_set = set(entries)
    changes = [
        change
        for number, (line, before) in enumerate(zip(lines, cuts_before, strict=True))
        for change in _find_changes(number, before, tokenizer.lcut(line), entry_set)
    ]
    return len(lines), changes


def _find_changes(number: int, before: list[str], after: list[str], entries: set[str]) -> Iterator[_Change]:
    """Yield the changes between each two neighbouring boundaries that both cuts of line `number` have."""
    if before == after:
        return
    old_indices, new_indices = (
        {offset: index for index, offset in enumerate(accumulate(map(len, tokens), initial=0))}
        for tokens in (before, after)
    )
    latin_offsets = {match.start() for match in _INSIDE_LATIN.finditer("".join(before))}
    new_splits = (new_indices.keys() - old_indices.keys()) & latin_offsets
    for start, end in pairwise(sorted(old_indices.keys() & new_indices.keys())):
        old, new = before[old_indices[start] : old_indices[end]], after[new_indices[start] : new_indices[end]]
        if old != new:
            splits_latin = any(start < offset < end for offset in new_splits)
            causes: list[str | None] = [token for token in dict.fromkeys(new) if token in entries]
            for word in causes or [None]:
                yield _Change(number, word, splits_latin, "/".join(old), "/".join(new))
