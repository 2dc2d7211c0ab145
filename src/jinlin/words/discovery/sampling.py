"""The text from which the segmentation of a very large corpus is learnt.

It is an even sample, plus passages around the frequent strings of the whole corpus that the sample lacks.
"""

import string
from pathlib import Path

import numpy as np

from jinlin.core.arrays import Int64Array, UInt32Array
from jinlin.core.executors import WorkerPool
from jinlin.words.alphabet import HAN, LETTER, build_han_mask, get_character_types
from jinlin.words.counting.blocks import BlockCorpus, SymbolBlock
from jinlin.words.counting.counter import CountRequest, NgramCounts, count_ngrams
from jinlin.words.counting.occurrences import OccurrenceCounter, keep_passages
from jinlin.words.discovery.lattice import MAX_CANDIDATE_LENGTH
from jinlin.words.segmentation.kernels import fold_symbols
from jinlin.words.strings import LINE_FEED, StringArray

MAX_SAMPLE_SIZE = 12_000_000
_EVEN_FRACTION = 0.85
_MIN_ENTROPY, _MIN_COHESION = 1.0, 10
_MIN_SAMPLED_OCCURRENCES = 10
_MAX_CHECKED_STRINGS = 500_000
_PASSAGES_PER_STRING, _PASSAGE_MARGIN = 20, 6
_LINE_END = np.full(1, LINE_FEED, np.uint32)


def read_whole_text(corpus: BlockCorpus) -> UInt32Array:
    """Return all of `corpus`, ending with a line feed."""
    return np.concatenate([*(block.read_symbols() for block in corpus.blocks), _LINE_END])


def draw_sample(
    corpus: BlockCorpus, size: int, corpus_pool: WorkerPool, pool: WorkerPool, memory_bytes: int
) -> tuple[UInt32Array, int, NgramCounts]:
    """Return a sample of about `size` characters, the length of its even part, and the corpus's counts.

    The corpus is counted on `corpus_pool`, in `memory_bytes` for each worker. `pool` is local.
    """
    fraction = _EVEN_FRACTION * size / corpus.size
    even_sample = np.concatenate(
        [
            part
            for block in corpus.blocks
            for part in (block.read_symbols(round(block.size * fraction)), _LINE_END)
        ]
    )
    min_count = 5 + corpus.size // size
    han_request = CountRequest(build_han_mask(), min_count, MAX_CANDIDATE_LENGTH)
    counts = count_ngrams(corpus, han_request, corpus_pool, memory_bytes)
    mixed_corpus = _extract_mixed_script(corpus, corpus.directory / "mixed", pool)
    mixed_request = han_request._replace(is_counted=build_han_mask(string.ascii_lowercase + string.digits))
    mixed_counts = count_ngrams(mixed_corpus, mixed_request, corpus_pool, memory_bytes)

    found = [*_list_cohesive_strings(counts, False), *_list_cohesive_strings(mixed_counts, True)]
    strings = StringArray.concatenate_arrays([strings for strings, _ in found])
    by_frequency = np.argsort(-np.concatenate([frequencies for _, frequencies in found]), kind="stable")
    strings = strings.take_rows(by_frequency[:_MAX_CHECKED_STRINGS])
    is_missing = OccurrenceCounter(strings).count_in_text(even_sample, pool) < _MIN_SAMPLED_OCCURRENCES
    passage_length = 2 * _PASSAGE_MARGIN + MAX_CANDIDATE_LENGTH
    max_strings = int((1 - _EVEN_FRACTION) * size) // (_PASSAGES_PER_STRING * passage_length)
    missing = OccurrenceCounter(strings.take_rows(np.flatnonzero(is_missing)[:max_strings]))
    passages = missing.extract_contexts(corpus, _PASSAGES_PER_STRING, _PASSAGE_MARGIN)
    return np.concatenate([even_sample, *passages, _LINE_END]), len(even_sample), counts


def _extract_mixed_script(corpus: BlockCorpus, directory: Path, pool: WorkerPool) -> BlockCorpus:
    """Return the folded passages of `corpus` in which a letter is adjacent to a Han character."""
    directory.mkdir()

    def extract_block(index: int) -> SymbolBlock:
        text = corpus.blocks[index].read_symbols()
        types = get_character_types()[text]
        is_han, is_letter = types == HAN, types == LETTER
        offsets = np.flatnonzero((is_han[:-1] & is_letter[1:]) | (is_letter[:-1] & is_han[1:]))
        is_kept = np.zeros(len(text), np.bool_)
        for shift in range(1 - MAX_CANDIDATE_LENGTH, MAX_CANDIDATE_LENGTH + 1):
            is_kept[(offsets + shift).clip(0, len(text) - 1)] = True
        passages = np.append(fold_symbols(keep_passages(text, is_kept)), _LINE_END)
        return SymbolBlock.write_symbols(directory / str(index), passages)

    return BlockCorpus.from_blocks(directory, list(pool.map(extract_block, range(len(corpus.blocks)))))


def _list_cohesive_strings(counts: NgramCounts, is_mixed: bool) -> list[tuple[StringArray, Int64Array]]:
    """Return for each partition its possible words and their counts: all Han, or else all mixed-script."""
    results = []
    for partition in counts.load_partitions():
        nodes = partition.find_branching_nodes(_MIN_ENTROPY)
        strings, frequencies = partition.decode_nodes(nodes), partition.counts[nodes]
        han_counts = np.add.reduceat(strings.symbols > ord("z"), strings.starts)
        is_word = (han_counts > 0) & ((han_counts < strings.lengths) == is_mixed)
        if not is_mixed:  # Cohesion means nothing in passages that were selected for their letters.
            is_word &= counts.compute_cohesion(strings, frequencies) >= _MIN_COHESION
        results.append((StringArray.concatenate_arrays([strings.take_rows(is_word)]), frequencies[is_word]))
    return results
