"""The table of frequency, entropy and solidity of every repeated string of Han characters."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Annotated
from weakref import finalize

import numpy as np
import polars as pl
from msgspec import Meta

from jinlin.core import progress
from jinlin.core.arrays import Int64Array
from jinlin.core.errors import InputError
from jinlin.core.executors import open_pool
from jinlin.core.validation import PositiveInt, validate_arguments
from jinlin.io.documents import TextSource
from jinlin.words.alphabet import build_han_mask
from jinlin.words.counting.blocks import MAX_LOOKAHEAD, open_scratch_directory, read_corpus, require_chinese
from jinlin.words.counting.counter import CountRequest, NgramCounts, NgramPartition, count_ngrams
from jinlin.words.memory import MemoryBudget

MEASURES = ("length", "frequent", "entropy_left", "entropy_right", "solid_degree")
QUANTILES = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 1)
_BYTES_PER_SORTED_ROW = 600
_MAX_SAMPLED_ROWS = 2_000_000
_ROW_BATCH_SIZE = 1 << 18
_CODE_POINT_BITS = 21


@dataclass(frozen=True)
class _Thresholds:
    min_count: int
    min_entropy: float
    min_solidity: float


class Statistics:
    """The result of `stats`. The rows stay on disk, since a large corpus gives more than memory holds.

    Attributes:
        characters: The number of Han characters.
        pairs: The number of adjacent pairs of Han characters: the N of the solidity.
        distinct_pairs: The number of different pairs.
    """

    def __init__(self, counts: NgramCounts, files: list[Path], row_count: int, budget: MemoryBudget) -> None:
        self.characters = int(counts.unigrams.counts.sum())
        self.pairs = counts.pair_count
        self.distinct_pairs = counts.distinct_pair_count
        self._files, self._row_count, self._budget = files, row_count, budget

    def __len__(self) -> int:
        return self._row_count

    @cached_property
    def table(self) -> pl.DataFrame:
        """Every row, most frequent first, with ties in code point order."""
        return pl.concat(self.iter_batches())

    def iter_batches(self) -> Iterator[pl.DataFrame]:
        """Yield `table` in slices that fit the memory limit."""
        batch_count = self._row_count * _BYTES_PER_SORTED_ROW // self._budget.working_bytes + 1
        keys = self._sample["sort_key"].sort()
        inner_bounds = (keys[len(keys) * index // batch_count] for index in range(1, batch_count))
        for low, high in pairwise(sorted({-(1 << 62), *inner_bounds, 1 << 62})):
            is_in_batch = pl.col("sort_key").is_between(low, high, "left")
            batch = pl.scan_parquet(self._files, glob=False).filter(is_in_batch).collect()
            yield batch.sort("sort_key", "word").drop("sort_key")

    @cached_property
    def quantiles(self) -> pl.DataFrame:
        """The quantiles of each column. Above two million rows, those of an even sample."""
        values = {name: np.quantile(self._sample[name], QUANTILES, method="lower") for name in MEASURES}
        return pl.DataFrame({"quantile": [f"{quantile:.0%}" for quantile in QUANTILES], **values})

    @cached_property
    def _sample(self) -> pl.DataFrame:
        sample_size = min(_MAX_SAMPLED_ROWS, self._budget.working_bytes // _BYTES_PER_SORTED_ROW)
        step = self._row_count // sample_size + 1
        columns = ["sort_key", *MEASURES]
        return pl.concat(
            pl.read_parquet(file, columns=columns, glob=False).gather_every(step) for file in self._files
        )


@validate_arguments
def stats(
    source: TextSource,
    *,
    min_count: PositiveInt = 5,
    max_length: Annotated[int, Meta(ge=2, lt=MAX_LOOKAHEAD)] = 10,
    min_entropy: Annotated[float, Meta(ge=0)] = 0.1,
    min_solidity: Annotated[float, Meta(ge=0)] = 1,
    field: str | None = None,
    encoding: str | None = None,
    memory: str | int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Statistics:
    """Count every repeated string of Han characters exactly.

    Args:
        source: A path, paths, or an iterable of strings.
        min_count: The minimum number of occurrences.
        max_length: The maximum number of characters.
        min_entropy: The minimum entropy of the neighbours on each side, in bits.
        min_solidity: The minimum of f(w) N / (f(a) f(b)) over the splits w = ab.
        field: The column or JSON field that holds the text.
        encoding: The files' encoding. Detected by default.
        memory: A limit such as "2GB", or bytes. Defaults to half of the machine's memory.
        threads: The number of threads. Defaults to every core.
        scheduler: The address of a Dask scheduler to count on.

    Returns:
        The strings that pass the thresholds, with their measures.

    Raises:
        InputError: `source` cannot be read, an argument is out of range, or no string passes.
    """
    budget = MemoryBudget.from_limit(memory, threads)
    thresholds = _Thresholds(min_count, min_entropy, min_solidity)
    with open_pool(budget.thread_count, scheduler) as pool, ExitStack() as cleanup:
        corpus = read_corpus(source, cleanup.enter_context(open_scratch_directory()), pool, field, encoding)
        request = CountRequest(build_han_mask(), min_count, max_length)
        counts = count_ngrams(corpus, request, pool, budget.bytes_per_thread)
        require_chinese(corpus, counts.pair_count)
        corpus.delete_blocks()
        files, pass_counts = [], np.zeros(3, np.int64)
        with progress.track_task("Measuring", len(counts.stems)) as task:
            measure_partition = partial(_measure_partition, counts, thresholds)
            for partition_files, partition_counts in pool.map(measure_partition, counts.stems):
                files += partition_files
                pass_counts += partition_counts
                task.advance()
        _require_rows(pass_counts, thresholds)
        result = Statistics(counts, files, int(pass_counts[-1]), budget)
        finalize(result, cleanup.pop_all().close)
    return result


def _measure_partition(
    counts: NgramCounts, thresholds: _Thresholds, stem: Path
) -> tuple[list[Path], Int64Array]:
    """Write a partition's rows. Return their files, and how many strings pass each threshold in turn."""
    partition = NgramPartition.load_arrays(stem)
    branching_nodes = partition.find_branching_nodes(thresholds.min_entropy)
    files, row_count = [], 0
    for start in range(0, len(branching_nodes), _ROW_BATCH_SIZE):
        nodes = branching_nodes[start : start + _ROW_BATCH_SIZE]
        strings = partition.decode_nodes(nodes)
        cohesion = counts.compute_cohesion(strings, partition.counts[nodes])
        is_cohesive = cohesion >= thresholds.min_solidity
        nodes, strings = nodes[is_cohesive], strings.take_rows(is_cohesive)
        measures = (
            strings.lengths,
            partition.counts[nodes],
            *partition.entropies[nodes].T,
            cohesion[is_cohesive],
        )
        sort_keys = (-partition.counts[nodes] << _CODE_POINT_BITS) + strings.symbols[strings.starts]
        table = pl.DataFrame(
            {"word": strings.to_series(), **dict(zip(MEASURES, measures, strict=True)), "sort_key": sort_keys}
        )
        files.append(stem.with_name(f"{stem.name}-{start}.parquet"))
        table.write_parquet(files[-1], compression="uncompressed", statistics=False)
        row_count += len(nodes)
    return files, np.array([(partition.lengths > 1).sum(), len(branching_nodes), row_count])


def _require_rows(pass_counts: Int64Array, thresholds: _Thresholds) -> None:
    frequent_count, branching_count, cohesive_count = pass_counts
    if not frequent_count:
        raise InputError(
            "There is too little text: no string of Han characters occurs {count} times",
            "Give more text, or lower {@min_count}.",
            count=thresholds.min_count,
        )
    if not branching_count:
        raise InputError(
            "None of the {count:,} frequent strings has both entropies at {entropy:g} or more",
            "Lower {@min_entropy}.",
            count=frequent_count,
            entropy=thresholds.min_entropy,
        )
    if not cohesive_count:
        raise InputError(
            "None of the {count:,} remaining strings has a solidity of {solidity:g} or more",
            "Lower {@min_solidity}.",
            count=branching_count,
            solidity=thresholds.min_solidity,
        )
