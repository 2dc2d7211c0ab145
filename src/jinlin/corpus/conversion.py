"""The passes from text to word ids. They give the same result on one thread, on many, and on a cluster."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from jinlin import text
from jinlin.core import progress
from jinlin.core.arrays import Int32Array, Int64Array, UInt8Array
from jinlin.core.executors import WorkerPool
from jinlin.corpus import kernels
from jinlin.corpus.encoding import TokenEncoder
from jinlin.corpus.ids import IdMap, LocalIdMap
from jinlin.corpus.phrases import PhraseTable, learn_phrases
from jinlin.corpus.preparation import CONNECTOR, Preparation
from jinlin.corpus.sentinels import GAP, SENTINELS
from jinlin.corpus.surface_forms import find_surface_forms
from jinlin.corpus.vocabulary import Vocabulary
from jinlin.corpus.word_mapping import RuleFunctions, WordMapper, WordStream
from jinlin.io.arrays import ScratchArray, read_slice
from jinlin.io.chunking import batch_by_size

if TYPE_CHECKING:
    from jinlin.words.segmentation.segmenter import Segmenter

MAX_SAMPLE_TOKENS = 10_000_000
THREAD_SHARD_BYTES = 2 << 20
CLUSTER_SHARD_BYTES = 16 << 20
"""The input of one task on a cluster, which bounds a worker's memory whatever the corpus's size."""

_COMPILED_RULES = RuleFunctions(kernels.assign_roles, kernels.match_terms)


class Blocks(NamedTuple):
    """An array, with the start of each block and the end of the last."""

    values: NDArray[Any]
    offsets: list[int]

    @classmethod
    def write_streams(cls, streams: Iterable[Int32Array]) -> Self:
        """Return `streams` as the blocks of a temporary file."""
        scratch = ScratchArray(np.int32)
        offsets = [0, *map(scratch.append, streams)]
        return cls(scratch.map_array(), offsets)

    @classmethod
    def join_arrays(cls, arrays: list[NDArray[Any]]) -> Self:
        return cls(np.concatenate(arrays), [0, *accumulate(map(len, arrays))])

    def read_blocks(self, step: int = 1) -> Iterator[NDArray[Any]]:
        return (read_slice(self.values, *span) for span in list(pairwise(self.offsets))[::step])

    def read_shards(self, pool: WorkerPool) -> Iterator["Blocks"]:
        """Yield consecutive blocks in groups that are worth a task."""
        size = THREAD_SHARD_BYTES if pool.shares_memory else CLUSTER_SHARD_BYTES
        return map(self.join_arrays, batch_by_size(self.read_blocks(), lambda block: block.nbytes, size))


def encode_text(
    source_text: Blocks, preparation: Preparation, segmenter: "Segmenter | None", pool: WorkerPool
) -> tuple[Blocks, IdMap]:
    """Return the stream of token ids, and the id of each token as written."""
    encoder = TokenEncoder(preparation.split_tokens, preparation.split_sentences)

    def encode_on_cluster() -> Iterator[Int32Array]:
        for shard, tokens in pool.map(_encode_shard, source_text.read_shards(pool), preparation, segmenter):
            yield from shard._replace(values=encoder.ids.merge_ids(shard.values, 0, tokens)).read_blocks()

    if pool.shares_memory:
        streams = encoder.encode_blocks(
            source_text.read_blocks(), lambda block: _segment_block(segmenter, block), pool
        )
    else:
        streams = encode_on_cluster()
    return Blocks.write_streams(_track_blocks(streams, len(source_text.offsets) - 1)), encoder.ids


def _track_blocks(streams: Iterable[Int32Array], total: int) -> Iterator[Int32Array]:
    with progress.track_task("Preparing", total) as task:
        for stream in streams:
            task.advance()
            yield stream


def _segment_block(segmenter: "Segmenter | None", block: UInt8Array) -> bytes:
    return segmenter.insert_spaces(str(block.data, "utf-8")).encode() if segmenter else block.tobytes()


def _encode_shard(
    preparation: Preparation, segmenter: "Segmenter | None", shard: Blocks
) -> tuple[Blocks, list[str]]:
    encoder = TokenEncoder(preparation.split_tokens, preparation.split_sentences)
    streams = [encoder.encode_lines(_segment_block(segmenter, block)) for block in shard.read_blocks()]
    return Blocks.join_arrays(streams), list(encoder.ids)


def convert_tokens(
    tokens: Blocks, mapper: WordMapper, pool: WorkerPool
) -> tuple[Blocks, list[str], dict[int, str]]:
    """Return the stream of word ids, each id's lemmatised spelling, and the surface forms that differ."""
    preparation = mapper.preparation
    step = len(tokens.values) // MAX_SAMPLE_TOKENS + 1
    sample = np.concatenate([np.empty(0, np.int32), *tokens.read_blocks(step)])
    mapper.analyze_new_tokens()
    connector = mapper.word_ids[CONNECTOR]
    dropped = connector if preparation.drop_stop_words else GAP
    merged = mapper.map_tokens(sample, _COMPILED_RULES)
    tables: list[PhraseTable] = []
    if preparation.phrases:
        # From version 2, a stop word that survives is part of a term.
        stop_words = (
            {CONNECTOR} if preparation.drop_stop_words and preparation.version > 1 else text.STOP_WORDS
        )
        tables, merged = learn_phrases(merged, mapper.word_ids, {*stop_words, *mapper.term_names})
    surface_forms = find_surface_forms(sample, merged, mapper) if preparation.version > 1 else {}
    if step == 1:
        return (
            Blocks.write_streams(_drop_gaps(merged, tokens.offsets, dropped).read_blocks()),
            list(mapper.word_ids),
            surface_forms,
        )
    del sample, merged
    word_ids = IdMap(mapper.word_ids)

    def convert_shards() -> Iterator[Int32Array]:
        for shard, new_words in pool.map(_convert_shard, tokens.read_shards(pool), mapper, tables, dropped):
            values = word_ids.merge_ids(shard.values, len(mapper.word_ids), new_words)
            yield from shard._replace(values=values).read_blocks()

    words = Blocks.write_streams(_track_blocks(convert_shards(), len(tokens.offsets) - 1))
    return words, list(word_ids), surface_forms


def _convert_shard(
    mapper: WordMapper, tables: list[PhraseTable], dropped: int, shard: Blocks
) -> tuple[Blocks, list[str]]:
    word_ids = LocalIdMap(mapper.word_ids)
    stream = mapper.map_tokens(shard.values, _COMPILED_RULES, word_ids)
    for table in tables:
        stream = table.merge_stream(stream, word_ids[CONNECTOR])
    return _drop_gaps(stream, shard.offsets, dropped), list(word_ids)


def _drop_gaps(stream: WordStream, token_offsets: list[int], dropped: int) -> Blocks:
    is_kept = (stream.words != GAP) & (stream.words != dropped)
    return Blocks(stream.words[is_kept], np.searchsorted(stream.positions[is_kept], token_offsets).tolist())


def sort_vocabulary(
    blocks: Blocks, names: list[str], *, break_ties_by_name: bool
) -> tuple[Vocabulary, Blocks]:
    """Renumber the words that occur by descending count. Ids with equal `names` become one word.

    The order of word ids depends on the shard size, unlike that of token ids, so their ties need the names.
    """
    id_counts = np.zeros(len(names) + len(SENTINELS), np.int64)
    for block in blocks.read_blocks():
        np.add.at(id_counts, block, 1)
    distinct_names = sorted(set(names)) if break_ties_by_name else list(dict.fromkeys(names))
    name_ids = {name: index for index, name in enumerate(distinct_names)}
    merged_ids = np.array([name_ids[name] for name in names], np.int64)
    counts: Int64Array = np.zeros(len(distinct_names), np.int64)
    np.add.at(counts, merged_ids, id_counts[: len(names)])
    order = np.argsort(-counts, kind="stable")
    new_ids = np.append(np.argsort(order)[merged_ids], SENTINELS).astype(np.int32)
    order = order[: np.count_nonzero(counts)]
    vocabulary = Vocabulary([distinct_names[index] for index in order.tolist()], counts[order])
    return vocabulary, Blocks.write_streams(map(new_ids.take, blocks.read_blocks()))
