"""The input, decoded once into blocks of code points in a scratch directory that all workers can read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import numpy as np

from jinlin.core import progress
from jinlin.core.arrays import UInt32Array
from jinlin.core.errors import InputError
from jinlin.core.executors import WorkerPool
from jinlin.core.messages import Message
from jinlin.io.chunking import chunk_text
from jinlin.io.documents import TextSource, read_texts, split_source
from jinlin.io.sharding import Shard, is_plain_utf8, read_utf8_range, shard_files
from jinlin.words.strings import encode_text

TextTransform = Callable[[Iterable[str]], Iterable[str]]

BLOCK_SIZE = 1 << 18
SHARD_BYTES = 1 << 24
MAX_LOOKAHEAD = 64
"""The number of symbols past the end of a block that the counter may read."""


@dataclass(frozen=True)
class SymbolBlock:
    """A part of the corpus on disk, with the symbols adjacent to it."""

    path: Path
    size: int
    first_symbols: tuple[int, ...]
    last_symbol: int
    preceding_symbol: int = 0
    following_symbols: tuple[int, ...] = ()

    @staticmethod
    def write_symbols(path: Path, symbols: UInt32Array) -> "SymbolBlock":
        path.write_bytes(symbols.data)
        return SymbolBlock(path, len(symbols), tuple(symbols[:MAX_LOOKAHEAD].tolist()), int(symbols[-1]))

    def read_symbols(self, count: int = -1) -> UInt32Array:
        """Return the first `count` symbols, or by default all."""
        return np.fromfile(self.path, np.uint32, count)

    def read_with_context(self, lookahead: int) -> UInt32Array:
        """Return the symbols, with one before them and `lookahead` after."""
        symbols = np.empty(1 + self.size + lookahead, np.uint32)
        with self.path.open("rb", buffering=0) as file:
            file.readinto(symbols[1 : 1 + self.size].data)
        symbols[0], symbols[1 + self.size :] = self.preceding_symbol, self.following_symbols[:lookahead]
        return symbols


@dataclass(frozen=True)
class BlockCorpus:
    """Consecutive blocks in `directory`, and the files that they were read from."""

    directory: Path
    blocks: tuple[SymbolBlock, ...]
    input_paths: tuple[Path, ...] = ()

    @staticmethod
    def from_blocks(
        directory: Path, blocks: Sequence[SymbolBlock], input_paths: Sequence[Path] = ()
    ) -> "BlockCorpus":
        linked: list[SymbolBlock] = []
        following = (0,) * MAX_LOOKAHEAD
        for index in reversed(range(len(blocks))):
            preceding = blocks[index - 1].last_symbol if index else 0
            linked.append(replace(blocks[index], preceding_symbol=preceding, following_symbols=following))
            following = (blocks[index].first_symbols + following)[:MAX_LOOKAHEAD]
        return BlockCorpus(directory, tuple(reversed(linked)), tuple(input_paths))

    @staticmethod
    def from_symbols(directory: Path, symbols: UInt32Array) -> "BlockCorpus":
        directory.mkdir()
        blocks = [
            SymbolBlock.write_symbols(directory / str(start), symbols[start : start + BLOCK_SIZE])
            for start in range(0, len(symbols), BLOCK_SIZE)
        ]
        return BlockCorpus.from_blocks(directory, blocks)

    @property
    def size(self) -> int:
        return sum(block.size for block in self.blocks)

    def delete_blocks(self) -> None:
        for block in self.blocks:
            block.path.unlink()


@contextmanager
def open_scratch_directory() -> Iterator[Path]:
    """Yield a temporary directory. Open it inside the pool: its removal stops unfinished workers."""
    with TemporaryDirectory(prefix="jinlin-", ignore_cleanup_errors=True) as parent:
        directory = Path(parent, "open")
        directory.mkdir()
        try:
            yield directory
        finally:  # An atomic rename, so that no worker can add a file during the deletion.
            directory.rename(directory.with_name("closed"))


def read_corpus(
    source: TextSource,
    directory: Path,
    pool: WorkerPool,
    field: str | None = None,
    encoding: str | None = None,
    transform: TextTransform = iter,
) -> BlockCorpus:
    """Decode `source` into blocks in `directory`, through `transform`.

    `field` and `encoding` are those of `read_texts`.

    Raises:
        InputError: `source` cannot be read, or the workers of `pool` cannot access `directory`.
    """
    files, strings = split_source(source)
    if not pool.shares_memory and not all(pool.map(Path.exists, [directory] * pool.worker_count)):
        raise InputError(
            "The cluster's workers cannot see {directory}",
            "Set TMPDIR to a directory that this machine shares with them.",
            directory=gettempdir(),
        )
    blocks: list[SymbolBlock] = []
    if files and all(file.is_file() for file in files):
        paths = files if pool.shares_memory else [file.absolute() for file in files]
        can_split = None if field else partial(is_plain_utf8, encoding=encoding)
        shards = list(shard_files(paths, Path, SHARD_BYTES, can_split))
        read_shard = partial(_read_shard, directory, field, encoding, transform)
        with progress.track_task("Reading", len(shards)) as task:
            for shard_blocks in pool.map(read_shard, enumerate(shards)):
                blocks += shard_blocks
                task.advance()
    else:  # Only this process can read its strings and pipes.
        with progress.track_task("Reading"):
            texts = read_texts(files or iter(strings), field=field, encoding=encoding)
            blocks = _write_blocks(transform(texts), directory / "text")
    return BlockCorpus.from_blocks(directory, blocks, files)


def require_chinese(corpus: BlockCorpus, pair_count: int) -> None:
    """Raise `InputError` if `pair_count`, the number of adjacent Han characters in `corpus`, is zero."""
    if pair_count:
        return
    name = corpus.input_paths[0] if len(corpus.input_paths) == 1 else Message("The input")
    if not corpus.size:
        raise InputError("{name} is empty", "Give some Chinese text.", name=name)
    raise InputError(
        "{name} holds no Chinese text", "If it should, name its encoding with {@encoding}.", name=name
    )


def _read_shard(
    directory: Path,
    field: str | None,
    encoding: str | None,
    transform: TextTransform,
    numbered_shard: tuple[int, Shard[Path]],
) -> list[SymbolBlock]:
    number, shard = numbered_shard
    if shard.byte_range is None:
        texts = read_texts(shard.files, field=field, encoding=encoding)
    else:
        texts = read_utf8_range(shard.files[0], shard.byte_range)
    return _write_blocks(transform(texts), directory / f"text-{number}")


def _write_blocks(texts: Iterable[str], stem: Path) -> list[SymbolBlock]:
    return [
        SymbolBlock.write_symbols(stem.with_name(f"{stem.name}-{index}"), encode_text(chunk))
        for index, chunk in enumerate(chunk_text(texts, BLOCK_SIZE))
    ]
