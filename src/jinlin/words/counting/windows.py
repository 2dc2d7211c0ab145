"""Gather the windows of the counter's partitions, in few scans of the corpus."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from jinlin.core.arrays import BoolArray, UInt32Array
from jinlin.words.counting.blocks import SymbolBlock
from jinlin.words.counting.kernels import WINDOW_HEADER_SIZE, Partition, assign_partitions, collect_windows


class CorpusScan(NamedTuple):
    """One pass over the corpus. It keeps the windows of `shard`: `partition_count` consecutive partitions."""

    shard: Partition
    partition_count: int


def gather_windows(
    blocks: Sequence[SymbolBlock], is_counted: BoolArray, window_length: int, scan: CorpusScan
) -> Iterator[tuple[UInt32Array, UInt32Array]]:
    """Yield the windows and addresses of each partition of `scan`. Several partitions spill to disk."""
    if scan.partition_count == 1:
        yield _collect_shard(blocks, is_counted, window_length, scan.shard)
        return
    with TemporaryDirectory(prefix="jinlin-") as directory:
        stems = [Path(directory, str(number)) for number in range(scan.partition_count)]
        batch_size = max(scan.shard.total // 2, 1)  # A batch gives about half a block of windows.
        for start in range(0, len(blocks), batch_size):
            batch = blocks[start : start + batch_size]
            _spill_windows(*_collect_shard(batch, is_counted, window_length, scan.shard), scan, stems)
        for stem in stems:
            sizes = np.fromfile(stem.with_suffix(".sizes"), np.uint8)
            addresses = np.cumsum(sizes, dtype=np.uint32) - sizes + np.uint32(WINDOW_HEADER_SIZE)
            yield np.fromfile(stem.with_suffix(".windows"), np.uint32), addresses


def _collect_shard(
    blocks: Sequence[SymbolBlock], is_counted: BoolArray, window_length: int, shard: Partition
) -> tuple[UInt32Array, UInt32Array]:
    windows, addresses = bytearray(), bytearray()  # These grow in place, unlike arrays.
    for block in blocks:
        text = block.read_with_context(window_length)
        block_windows, block_addresses = collect_windows(text, is_counted, window_length, shard)
        block_addresses += len(windows) // block_windows.itemsize
        windows += block_windows.data
        addresses += block_addresses.data
    return np.frombuffer(windows, np.uint32), np.frombuffer(addresses, np.uint32)


def _spill_windows(
    windows: UInt32Array, addresses: UInt32Array, scan: CorpusScan, stems: Sequence[Path]
) -> None:
    """Append each window, and its size, to the files of its partition."""
    total = scan.shard.total * scan.partition_count
    numbers = assign_partitions(windows[addresses], windows[addresses + 1], total) % scan.partition_count
    sizes = np.diff(addresses, append=len(windows) + WINDOW_HEADER_SIZE).astype(np.uint8)
    for suffix, values, keys in ((".sizes", sizes, numbers), (".windows", windows, numbers.repeat(sizes))):
        ends = np.cumsum(np.bincount(keys, minlength=scan.partition_count))
        chunks = np.split(values[np.argsort(keys, kind="stable")], ends[:-1])
        for stem, chunk in zip(stems, chunks, strict=True):
            with stem.with_suffix(suffix).open("ab") as file:
                file.write(chunk.data)
