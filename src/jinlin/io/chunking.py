"""Group a stream into chunks of bounded size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def batch_by_size(
    items: Iterable[Item], get_size: Callable[[Item], int], min_size: int
) -> Iterator[list[Item]]:
    """Yield consecutive lists of `items`. Each ends when the sum of `get_size` reaches `min_size`."""
    batch: list[Item] = []
    batch_size = 0
    for item in items:
        batch.append(item)
        batch_size += get_size(item)
        if batch_size >= min_size:
            yield batch
            batch, batch_size = [], 0
    if batch:
        yield batch


def chunk_text(
    texts: Iterable[str], size: int, find_end: Callable[[str], int] | None = None
) -> Iterator[str]:
    """Yield the concatenation of `texts` in chunks.

    Args:
        texts: Strings of any length.
        size: The number of buffered characters at which a chunk is emitted.
        find_end: Returns the positive offset at which to end a chunk of the buffered text, such as its
            last line end. By default each chunk but the last has exactly `size` characters.
    """
    parts: list[str] = []
    length = 0
    for text in texts:
        parts.append(text)
        length += len(text)
        if length < size:
            continue
        buffered, start = "".join(parts), 0
        while len(buffered) - start >= size:
            end = start + (find_end(buffered[start:]) if find_end else size)
            yield buffered[start:end]
            start = end
        parts, length = [buffered[start:]], len(buffered) - start
    if length:
        yield "".join(parts)
