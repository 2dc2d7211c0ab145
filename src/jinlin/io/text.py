"""Read files, compressed or not, and standard input, as bytes or as text."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import chardet
from xopen import xopen

from jinlin.core.errors import InputError
from jinlin.io.paths import STDIN, PathLike, require_file
from jinlin.io.signatures import refuse_binary_format

ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be gb18030 big5hkscs cp1252".split()
_DOUBLE_BYTE_RUN = re.compile(rb"[\xa1-\xfe]{8}")
BLOCK_BYTES = 1 << 20
FIRST_BLOCK_BYTES = 1 << 22
"""The first read is larger, because the encoding is detected from it."""


class _CheckedStream(io.RawIOBase):
    """Reports a failed read as damage to `path`, since each decompressor has its own exception classes."""

    def __init__(self, stream: Any, path: Path) -> None:
        self._stream = stream
        self._path = path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._stream.readinto(buffer))
        except Exception as error:
            if isinstance(error, MemoryError) or getattr(error, "errno", None) is not None:
                raise
            raise InputError(
                "{path} is damaged or cut short ({error})",
                "Copy or download it again.",
                path=self._path,
                error=error,
            ) from error


@contextmanager
def open_binary(path: PathLike) -> Iterator[IO[bytes]]:
    """Yield a stream of the decompressed bytes of `path`. `-` is standard input.

    Raises:
        InputError: The file does not exist, or its compressed data is damaged.
    """
    path = require_file(path)
    with xopen(sys.stdin.buffer if path == STDIN else path, "rb", threads=0) as file:
        yield io.BufferedReader(_CheckedStream(file, path), 1 << 16)


def detect_encoding(head: bytes, path: PathLike) -> str:
    """Return the encoding of the file `path`, which starts with `head`.

    If none fits it is UTF-8, so that decoding reports the position of the invalid byte.

    Raises:
        InputError: The file is in a known binary format.
    """
    refuse_binary_format(head, path)
    result = chardet.detect(
        head,
        max_bytes=len(head) or 1,
        include_encodings=ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )
    encoding = result["encoding"]
    if encoding == "cp1252" and _DOUBLE_BYTE_RUN.search(head):
        return "gb18030"  # Chinese with a corrupt byte, which Windows-1252 would garble in silence.
    return "utf-8" if encoding in (None, "ascii") else str(encoding)


def read_blocks(path: PathLike, encoding: str | None = None) -> Iterator[str]:
    """Yield the text of `path` in blocks of bounded size, which may end mid-line. Line ends become `\\n`.

    Raises:
        InputError: The file is not valid text in `encoding`, which by default is detected.
    """
    with open_binary(path) as file:
        block = file.read(FIRST_BLOCK_BYTES)
        encoding = encoding or detect_encoding(block, path)
        decoder = io.IncrementalNewlineDecoder(_create_decoder(encoding), translate=True)
        offset, line_number = 0, 1
        while True:
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeError as error:
                start = getattr(error, "start", 0)
                raise InputError(
                    "{path}, line {line:,}, is not valid {name} near byte {offset:,}",
                    "Correct that line, or name the file's encoding with {@encoding}.",
                    path=path,
                    line=line_number + block.count(b"\n", 0, start),
                    name=encoding,
                    offset=offset + start,
                ) from error
            if text:
                yield text if offset else text.removeprefix("\ufeff")
            if not block:
                return
            offset += len(block)
            line_number += block.count(b"\n")
            block = file.read(BLOCK_BYTES)


def _create_decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "a".encode(encoding)  # Also refuses codecs that are not text encodings.
    except LookupError:
        raise InputError(
            "There is no encoding called {name!r}",
            "Set {@encoding} to utf-8, gb18030 or big5.",
            name=encoding,
        ) from None
    return codecs.getincrementaldecoder(encoding)()


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """Return the whole text of `path`. The arguments and errors are those of `read_blocks`."""
    return "".join(read_blocks(path, encoding))


def read_lines(path: PathLike, encoding: str | None = None) -> Iterator[str]:
    """Yield each line of `path`, without its line end. Arguments and errors are as for `read_blocks`."""
    partial_line: list[str] = []
    for block in read_blocks(path, encoding):
        *lines, remainder = block.split("\n")
        if lines:
            lines[0] = "".join([*partial_line, lines[0]])
            partial_line = []
            yield from lines
        partial_line.append(remainder)
    if last_line := "".join(partial_line):
        yield last_line
