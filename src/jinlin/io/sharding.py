"""Divide input files into shards that workers read independently."""

import codecs
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from jinlin.io.paths import COMPRESSION_SUFFIXES, TABLE_SUFFIXES, get_format_suffix
from jinlin.io.text import BLOCK_BYTES, FIRST_BLOCK_BYTES, detect_encoding, open_binary, read_blocks

File = TypeVar("File")

MAX_CONTINUATION_BYTES = 3
CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


@dataclass(frozen=True)
class Shard(Generic[File]):
    """Whole files, or the `byte_range` of one large file."""

    files: tuple[File, ...]
    byte_count: int
    byte_range: range | None = None


def shard_files(
    files: Iterable[File],
    get_path: Callable[[File], Path],
    max_bytes: int,
    can_split: Callable[[File], bool] | None = None,
) -> Iterator[Shard[File]]:
    """Yield shards of `files` in order.

    Args:
        files: Paths, or objects that have one.
        get_path: Returns the path of one of `files`.
        max_bytes: The size on disk up to which small files are grouped.
        can_split: Whether a larger file may be divided into byte ranges. Otherwise it is one shard.
    """
    batch: list[File] = []
    batch_bytes = 0
    for file in files:
        size = get_path(file).stat().st_size
        if batch and batch_bytes + size > max_bytes:
            yield Shard(tuple(batch), batch_bytes)
            batch, batch_bytes = [], 0
        if size > max_bytes and can_split and can_split(file):
            for start in range(0, size, max_bytes):
                byte_range = range(start, min(start + max_bytes, size))
                yield Shard((file,), len(byte_range), byte_range)
        else:
            batch.append(file)
            batch_bytes += size
    if batch:
        yield Shard(tuple(batch), batch_bytes)


def is_plain_utf8(path: Path, encoding: str | None) -> bool:
    """Return whether `path` is uncompressed UTF-8 text, by `encoding` if given or else by detection."""
    if path.suffix.lower() in COMPRESSION_SUFFIXES or get_format_suffix(path) in TABLE_SUFFIXES:
        return False
    with open_binary(path) as stream:
        encoding = encoding or detect_encoding(stream.read(FIRST_BLOCK_BYTES), path)
    return encoding.lower().replace("_", "-") in ("utf8", "utf-8", "utf-8-sig")


def read_utf8_range(path: Path, byte_range: range) -> Iterator[str]:
    """Yield the characters of `path` whose first byte is in `byte_range`, and a line end after the file.

    Raises:
        InputError: The range is not valid UTF-8.
    """
    with path.open("rb") as file:
        file.seek(byte_range.start)
        data = file.read(len(byte_range) + MAX_CONTINUATION_BYTES)

    def find_character_start(offset: int) -> int:
        following = data[offset : offset + MAX_CONTINUATION_BYTES]
        return offset + len(following) - len(following.lstrip(CONTINUATION_BYTES))

    start = find_character_start(0) if byte_range.start else 0
    stop = find_character_start(len(byte_range))
    blocks = (data[offset : min(offset + BLOCK_BYTES, stop)] for offset in range(start, stop, BLOCK_BYTES))
    try:
        yield from codecs.iterdecode(blocks, "utf-8")
    except UnicodeError:
        deque(read_blocks(path, "utf-8"), maxlen=0)  # Reading from the start raises with the line number.
        raise
    if len(data) == len(byte_range):
        yield "\n"
