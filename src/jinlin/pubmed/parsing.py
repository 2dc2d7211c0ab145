"""Parse files into batches of articles, in this process, in local processes or on a cluster."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, compress, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jinlin.core import progress
from jinlin.core.executors import WorkerPool, open_pool, resolve_thread_count
from jinlin.core.messages import Message
from jinlin.io.paths import COMPRESSION_SUFFIXES
from jinlin.io.sharding import Shard, shard_files
from jinlin.pubmed.article import Article, Deletion, Entry, FileWarning, InvalidRecord, pack_articles
from jinlin.pubmed.cleaning import clean_article
from jinlin.pubmed.inputs import FileFormat, InputFile
from jinlin.pubmed.readers import read_entries
from jinlin.pubmed.readers.xml_documents import XmlFragment, is_splittable, read_fragment, split_xml
from jinlin.pubmed.revisions import LOG_ENTRY, make_log_entry

BATCH_SIZE = 1000
SHARD_BYTES = 4 << 20
"""Small files are grouped into shards of up to this size on disk."""
MAX_WORKER_SHARD_BYTES = 128 << 20
"""A worker returns all of its shard at once, so a larger file is split or streamed."""
MIN_SPLIT_BYTES = 40 << 20
"""Less XML than this is parsed before worker processes would have started."""
XML_COMPRESSION_RATIO = 5
REVISION_FORMATS = (FileFormat.PUBMED_XML, FileFormat.MEDLINE)


class Batch(NamedTuple):
    """Consecutive entries of one file."""

    path: Path
    packed_articles: bytes
    log: NDArray[np.void]
    invalid_reasons: list[Message]
    warnings: list[Message]


def parse_files(
    files: list[InputFile],
    field: str | None,
    encoding: str | None,
    threads: int | None,
    scheduler: str | None,
) -> Iterator[Batch]:
    """Yield the batches of `files` in order, wherever they are parsed."""
    shards = list(shard_files(files, lambda file: file.path, SHARD_BYTES))
    is_divisible = len(shards) > 1 or any(map(_can_split, shards))
    is_serial = not scheduler and (not is_divisible or resolve_thread_count(threads) == 1)
    total_bytes = sum(shard.byte_count for shard in shards)
    with (
        open_pool(1 if is_serial else threads, scheduler, processes=True) as pool,
        progress.track_task("Reading records", total_bytes if len(shards) > 1 else None) as task,
    ):
        record_count = 0
        results = (
            (_stream_shard(shard, field, encoding) for shard in shards)
            if is_serial
            else _distribute_shards(pool, shards, field, encoding)
        )
        for shard, batches in zip(shards, results, strict=True):
            for batch in batches:
                record_count += len(batch.log)
                task.advance(0, Message("{count:,} records", count=record_count))
                yield batch
            task.advance(shard.byte_count)


def _distribute_shards(
    pool: WorkerPool, shards: list[Shard[InputFile]], field: str | None, encoding: str | None
) -> Iterator[Iterable[Batch]]:
    """Yield the batches of each of `shards`. A file is split if there are too few to occupy the workers."""
    has_idle_workers = len(shards) < 2 * pool.worker_count
    is_whole = [
        shard.byte_count <= MAX_WORKER_SHARD_BYTES and not (has_idle_workers and _can_split(shard))
        for shard in shards
    ]
    whole_results = pool.map(
        _parse_shard, map(_make_paths_absolute, compress(shards, is_whole)), field, encoding
    )
    for shard, is_shard_whole in zip(shards, is_whole, strict=True):
        if is_shard_whole:
            yield next(whole_results)
        elif _can_split(shard):
            yield chain.from_iterable(pool.map(_parse_fragment, split_xml(shard.files[0].path), encoding))
        else:
            yield _stream_shard(shard, field, encoding)


def _can_split(shard: Shard[InputFile]) -> bool:
    path, file_format = shard.files[0]
    ratio = XML_COMPRESSION_RATIO if path.suffix.lower() in COMPRESSION_SUFFIXES else 1
    is_large = len(shard.files) == 1 and ratio * shard.byte_count >= MIN_SPLIT_BYTES
    return is_large and file_format is FileFormat.PUBMED_XML and is_splittable(path)


def _make_paths_absolute(shard: Shard[InputFile]) -> Shard[InputFile]:
    """A cluster's workers have their own working directories."""
    return replace(shard, files=tuple(file._replace(path=file.path.absolute()) for file in shard.files))


def _parse_shard(field: str | None, encoding: str | None, shard: Shard[InputFile]) -> list[Batch]:
    return list(_stream_shard(shard, field, encoding))


def _parse_fragment(encoding: str | None, fragment: XmlFragment) -> list[Batch]:
    return list(_batch_entries(read_fragment(fragment, encoding), fragment.path, is_revision=True))


def _stream_shard(shard: Shard[InputFile], field: str | None, encoding: str | None) -> Iterator[Batch]:
    for file in shard.files:
        yield from _batch_entries(
            read_entries(file, field, encoding), file.path, file.format in REVISION_FORMATS
        )


def _batch_entries(entries: Iterator[Entry], path: Path, is_revision: bool) -> Iterator[Batch]:
    cleaned = (clean_article(entry) if isinstance(entry, Article) else entry for entry in entries)
    while batch := list(islice(cleaned, BATCH_SIZE)):
        log = [make_log_entry(entry, is_revision) for entry in batch if isinstance(entry, Article | Deletion)]
        yield Batch(
            path,
            pack_articles(entry for entry in batch if isinstance(entry, Article)),
            np.array(log, LOG_ENTRY),
            [entry.reason for entry in batch if isinstance(entry, InvalidRecord)],
            [entry.message for entry in batch if isinstance(entry, FileWarning)],
        )
