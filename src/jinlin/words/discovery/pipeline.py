"""From raw text to a lexicon."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from jinlin.artifacts.schemas.words import Metadata
from jinlin.core import progress
from jinlin.core.arrays import UInt32Array
from jinlin.core.errors import InputError
from jinlin.core.executors import WorkerPool, open_pool
from jinlin.core.validation import PositiveInt, validate_arguments
from jinlin.io.documents import TextSource
from jinlin.words.alphabet import get_character_types
from jinlin.words.counting.blocks import BlockCorpus, open_scratch_directory, read_corpus, require_chinese
from jinlin.words.counting.counter import NgramCounts
from jinlin.words.counting.occurrences import OccurrenceCounter
from jinlin.words.dictionary import WordList, read_dictionary, separate_removed_words
from jinlin.words.discovery import ranking
from jinlin.words.discovery.candidates import WordCandidates, count_sample, find_candidates
from jinlin.words.discovery.cleaning import remove_markup, remove_repeats
from jinlin.words.discovery.learning import fit_lattice_model
from jinlin.words.discovery.novelty import add_novelty
from jinlin.words.discovery.pruning import build_segmenter
from jinlin.words.discovery.sampling import MAX_SAMPLE_SIZE, draw_sample, read_whole_text
from jinlin.words.discovery.terms import list_ngrams
from jinlin.words.discovery.tokens import TokenSequence
from jinlin.words.lexicon import Lexicon
from jinlin.words.memory import MemoryBudget
from jinlin.words.segmentation.kernels import parse_atoms
from jinlin.words.segmentation.segmenter import USER_WORD_MARGIN, Segmenter
from jinlin.words.segmentation.unigram import split_dictionary
from jinlin.words.storage import LexiconParts, SourceText
from jinlin.words.strings import LINE_FEED, StringArray, split_symbols

_BYTES_PER_SAMPLED_CHARACTER = 80
_MIN_DEDUPLICATED_SIZE = 1000
_MAX_STORED_INPUTS = 20
# A general dictionary has this many entries, and this fraction of the text's strongest bigrams.
_MIN_GENERAL_SIZE, _MIN_GENERAL_COVERAGE, _COVERAGE_BIGRAM_COUNT = 5000, 0.5, 300
_JOINED_TERM_MARGIN = 0.5


@validate_arguments
def discover(
    source: TextSource,
    *,
    dictionary: WordList | None = None,
    min_count: PositiveInt = 2,
    clean: bool = True,
    field: str | None = None,
    encoding: str | None = None,
    memory: str | int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Lexicon:
    """Learn the words of raw text, and how to cut text into them.

    Args:
        source: A path, paths, or an iterable of strings.
        dictionary: Words to start from, which are always kept: a path, paths, or the words themselves.
            An entry with a count of 0 is split instead, as in jieba.
        min_count: The number of uses that a word needs to be listed.
        clean: Whether to remove markup, and count repeated passages once.
        field: The column or JSON field that holds the text.
        encoding: The files' encoding. Detected by default.
        memory: A limit such as "2GB", or bytes. Defaults to half of the machine's memory.
        threads: The number of threads. Defaults to every core.
        scheduler: The address of a Dask scheduler to read and count on.

    Returns:
        The lexicon.

    Raises:
        InputError: An input cannot be read, an argument is out of range, or there is too little Chinese.
    """
    dictionary_counts, removed_words = separate_removed_words(
        {} if dictionary is None else read_dictionary(dictionary)
    )
    budget = MemoryBudget.from_limit(memory, threads)
    with (
        open_pool(budget.thread_count, scheduler) as corpus_pool,
        open_pool(budget.thread_count) as pool,
        open_scratch_directory() as directory,
    ):
        raw_corpus = read_corpus(
            source, directory, corpus_pool, field, encoding, remove_markup if clean else iter
        )
        corpus = _deduplicate_corpus(raw_corpus) if clean else raw_corpus
        sample_size = min(MAX_SAMPLE_SIZE, budget.working_bytes // _BYTES_PER_SAMPLED_CHARACTER)
        even_size, corpus_counts = None, None
        if corpus.size <= sample_size:
            text = read_whole_text(corpus)
        else:
            memory_bytes = budget.bytes_per_thread // 2
            text, even_size, corpus_counts = draw_sample(corpus, sample_size, corpus_pool, pool, memory_bytes)
            progress.report_note(
                "Learning the cut from a sample: {sampled:,} of {total:,} characters.",
                sampled=len(text),
                total=corpus.size,
            )
        counts = count_sample(_parse_atoms(text, pool), directory / "sample", pool)
        require_chinese(corpus, counts.pair_count)
        segmenter, ngrams = _learn_words(
            text, counts, dictionary_counts, removed_words, min_count, directory, pool
        )
        with progress.track_task("Measuring"):
            entries = ranking.merge_entries(ngrams, dictionary_counts, min_count)
            strings = StringArray.from_list(entries["word"].to_list())
            entries = ranking.add_measures(entries, strings, corpus_counts or counts)
            sample = None if even_size is None else text
            entries = entries.hstack(_count_entries(strings, raw_corpus, corpus, sample, corpus_pool, pool))
            entries = add_novelty(entries, ngrams.filter(part_count=1))
            table = ranking.build_table(entries, text)
    mixed_terms = entries.filter("is_cohesive", "has_latin", pl.col("kind") != "phrase")["word"]
    if table.is_empty():
        raise InputError(
            "There is too little text: the cut uses no word {count} times in {size:,} characters",
            "Give a few thousand characters or more, or lower {@min_count}.",
            count=min_count,
            size=corpus.size,
        )
    metadata = Metadata(
        words=table.height,
        characters=raw_corpus.size,
        deduplicated_characters=corpus.size,
        min_count=min_count,
        sampled=even_size,
    )
    source_text = SourceText(text, list(map(str, corpus.input_paths[:_MAX_STORED_INPUTS])))
    return Lexicon(
        LexiconParts.from_values(metadata, segmenter.with_phrases(mixed_terms), table, source_text)
    )


def _deduplicate_corpus(corpus: BlockCorpus) -> BlockCorpus:
    """Return `corpus` without its repeated passages, unless that leaves too little to learn from."""
    deduplicated = remove_repeats(corpus, corpus.directory / "deduplicated")
    return deduplicated if deduplicated.size >= _MIN_DEDUPLICATED_SIZE else corpus


def _count_entries(
    strings: StringArray,
    raw_corpus: BlockCorpus,
    corpus: BlockCorpus,
    sample: UInt32Array | None,
    corpus_pool: WorkerPool,
    pool: WorkerPool,
) -> pl.DataFrame:
    """Return the counts of `strings`, and the `scale` from their uses in `sample` to those in `corpus`."""
    counter = OccurrenceCounter(strings)
    table = pl.DataFrame({"frequent": counter.count_in_corpus(raw_corpus, corpus_pool)})
    if sample is None:
        occurrences = pl.col("frequent") * (corpus.size / raw_corpus.size)
        return table.with_columns(
            occurrences=occurrences, scale=1.0, deduplicated_count=pl.lit(None, pl.Int64)
        )
    whole, sampled = counter.count_in_corpus(corpus, corpus_pool), counter.count_in_text(sample, pool)
    return table.with_columns(
        occurrences=sampled, scale=whole / sampled.clip(min=1), deduplicated_count=whole
    )


def _parse_atoms(text: UInt32Array, pool: WorkerPool) -> UInt32Array:
    """Return the atom symbols. Callers recompute them, which is fast and halves the memory for the text."""
    types, chunks = get_character_types(), split_symbols(text, LINE_FEED, 1 << 20)
    return np.concatenate(list(pool.map(lambda chunk: parse_atoms(chunk, types)[0], chunks)))


def _learn_words(
    text: UInt32Array,
    counts: NgramCounts,
    dictionary: Mapping[str, float],
    removed_words: list[str],
    min_count: int,
    directory: Path,
    pool: WorkerPool,
) -> tuple[Segmenter, pl.DataFrame]:
    """Return the segmenter of `text`, and the n-grams of its tokens with their probabilities."""
    han_words, han_counts, phrases = split_dictionary(dictionary)
    with progress.track_task("Finding candidates"):
        candidates = find_candidates(_parse_atoms(text, pool), counts, han_words, pool)
    is_general = _is_general_dictionary(candidates)
    model = fit_lattice_model(candidates, han_counts if is_general else None, pool)
    candidates.lattices.clear()  # The largest allocation, and no longer needed.
    segmenter = build_segmenter(candidates, model, min_count)
    # The text may overrule a general dictionary on the words that it contains, but never a user's own list.
    if is_general:
        is_absent = ~np.isin(candidates.dictionary_nodes, candidates.words) & (han_words.lengths > 1)
        segmenter = segmenter.with_preferred_words(han_words.take_rows(is_absent), USER_WORD_MARGIN)
        segmenter = segmenter.with_phrases(phrases)
    elif dictionary:
        segmenter = segmenter.with_user_words(dictionary)
    if removed_words:
        segmenter = segmenter.without_words(removed_words)
    with progress.track_task("Cutting"):
        tokens = TokenSequence.from_text(text, segmenter, pool)
    ngrams = list_ngrams(tokens, min_count, directory / "tokens", pool)
    ngrams = ngrams.filter(~pl.col("word").is_in(segmenter.removed_words))
    single_words = StringArray.from_list(sorted(ngrams.filter("is_single_word")["word"]))
    segmenter = segmenter.with_preferred_words(single_words, _JOINED_TERM_MARGIN)
    return segmenter, ranking.add_probabilities(ngrams, candidates.trie, model.word_logits)


def _is_general_dictionary(candidates: WordCandidates) -> bool:
    bigrams = candidates.words[candidates.lengths[candidates.words] == 2]
    if len(candidates.dictionary_nodes) < _MIN_GENERAL_SIZE or not len(bigrams):
        return False
    counts = candidates.occurrences[:, 0].astype(np.float64)
    symbol_counts = counts[candidates.first_symbols[bigrams]] + counts[candidates.last_symbols[bigrams]]
    strongest = bigrams[
        np.argsort(-(counts[bigrams] ** 2) / symbol_counts, kind="stable")[:_COVERAGE_BIGRAM_COUNT]
    ]
    return bool(np.isin(strongest, candidates.dictionary_nodes).mean() >= _MIN_GENERAL_COVERAGE)
