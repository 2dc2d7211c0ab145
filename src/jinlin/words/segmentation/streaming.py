"""Segment a stream of text on several threads."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from jinlin.core.executors import open_pool
from jinlin.io.chunking import chunk_text

_CHUNK_SIZE = 1 << 19
"""The characters in one task of the pool."""
_CALL_SIZE = 1 << 14
"""The characters in one kernel call, whose arrays then fit the CPU cache."""
_CLAUSE_ENDS = "。！？；，"


def segment_stream(
    insert_spaces: Callable[[str], str], texts: Iterable[str], threads: int | None = None
) -> Iterator[bytes]:
    """Yield the concatenation of `texts` in UTF-8, line for line, as `insert_spaces` segments it."""
    chunks = chunk_text(texts, _CHUNK_SIZE, _find_chunk_end)
    with open_pool(threads) as pool:
        ends_line = True
        for output in pool.map(partial(_segment_chunk, insert_spaces), chunks):
            if output:
                yield output if ends_line or output.startswith(b"\n") else b" " + output
                ends_line = output.endswith(b"\n")


def _find_chunk_end(text: str) -> int:
    """Return the offset after the last line or clause of `text`, which no token crosses."""
    return text.rfind("\n") + 1 or max(map(text.rfind, _CLAUSE_ENDS)) + 1 or len(text)


def _segment_chunk(insert_spaces: Callable[[str], str], text: str) -> bytes:
    outputs, start = [], 0
    while start < len(text):
        end = text.find("\n", start + _CALL_SIZE) + 1 or len(text)
        outputs.append(insert_spaces(text[start:end]).encode(errors="replace"))
        start = end
    return b"".join(outputs)
