"""The n-grams of tokens: words, compounds, names such as 孙悟空, and mixed-script terms such as 5G基站."""

from pathlib import Path

import numpy as np
import polars as pl

from jinlin.core.arrays import BoolArray
from jinlin.core.executors import WorkerPool
from jinlin.words.alphabet import HAN_WORD_PATTERN
from jinlin.words.counting.blocks import BlockCorpus
from jinlin.words.counting.counter import SAMPLE_MEMORY_BYTES, CountRequest, NgramCounts, count_ngrams
from jinlin.words.discovery.tokens import TokenSequence
from jinlin.words.grammar import AMBIGUOUS_SURNAMES, CHARACTER_CLASSES, SURNAMES
from jinlin.words.strings import StringArray

MAX_TERM_TOKENS = 6
MAX_TERM_LENGTH = 20
_LATIN_WORD_PATTERN = r"^[0-9.]*\p{Latin}[\p{Latin}0-9.+#\-]*$"
_LETTER_SHAPE_PATTERN = "^[a-z][字型形].?$"
"""A字裙 and U型枕 are words, although their tokens are common elsewhere."""
_TOKENS_PER_MIN_COUNT = 2_000_000
_MIN_ENTROPY = 1.0
# Thresholds of the overlap coefficient: a term's count over that of its rarest token.
_MIN_OVERLAP, _MIN_MIXED_OVERLAP, _MIN_SINGLE_WORD_OVERLAP = 0.3, 0.4, 0.9
_MIN_NAME_COHESION = 5
_MIN_COMPOUND_COUNT, _MIN_COMPOUND_LOG_LIKELIHOOD = 5, 10
_FUNCTION_CLASSES = "possessive particle conjunction preposition negation adverb verb pronoun determiner"
_FUNCTION_CHARACTERS = [
    character for name in _FUNCTION_CLASSES.split() for character in CHARACTER_CLASSES[name]
]
_INVALID_LAST_TOKENS = [
    *CHARACTER_CLASSES["locative"],
    *CHARACTER_CLASSES["direction"],
    *CHARACTER_CLASSES["linker"],
    *"等道曰",
]


def list_ngrams(tokens: TokenSequence, min_count: int, directory: Path, pool: WorkerPool) -> pl.DataFrame:
    """Return every token, and the token n-grams that have varied neighbours and `min_count` uses.

    Their measures are the counter's, over tokens instead of characters. `directory` is for scratch files.
    `is_cohesive` flags the names, and the terms whose tokens seldom occur apart; `is_single_word` those
    that the segmenter should join.
    """
    is_latin = tokens.match_vocabulary(_LATIN_WORD_PATTERN)
    counts = _count_token_ngrams(tokens, is_latin, min_count, directory, pool)
    arrays = [StringArray.from_symbols(np.flatnonzero(tokens.counts).astype(np.uint32))]
    for partition in counts.load_partitions():
        arrays.append(partition.decode_nodes(partition.find_branching_nodes(_MIN_ENTROPY)))
    ngrams = StringArray.concatenate_arrays(arrays)

    has_parts = ngrams.lengths > 1
    ngram_counts, entropies = counts.get_measures(ngrams)
    entropies[ngram_counts == 0] = np.nan
    uses = np.where(has_parts, ngram_counts, tokens.counts[ngrams.symbols[ngrams.starts]])
    cohesion = np.full(ngrams.size, np.nan)
    cohesion[has_parts] = counts.compute_cohesion(ngrams.take_rows(has_parts), uses[has_parts])
    contexts = tokens.measure_contexts(ngrams, pool)
    has_latin = np.logical_or.reduceat(is_latin[ngrams.symbols], ngrams.starts)
    has_spellings = has_latin & (uses >= min_count)
    offsets = contexts["offset"].to_numpy(writable=True)
    offsets[has_spellings] = tokens.find_usual_spellings(ngrams.take_rows(has_spellings))
    parts = _decode_parts(ngrams, tokens.vocabulary)
    table = contexts.with_columns(
        word=parts.list.join(""),
        parts=parts,
        part_count=ngrams.lengths,
        offset=offsets,
        uses=uses,
        has_latin=has_latin,
        overlap=uses / np.minimum.reduceat(tokens.counts[ngrams.symbols], ngrams.starts),
        entropy_left=pl.Series(entropies[:, 0], nan_to_null=True),
        entropy_right=pl.Series(entropies[:, 1], nan_to_null=True),
        solid_degree=pl.Series(cohesion, nan_to_null=True),
    )
    table = _classify_ngrams(table)
    # Cohesion is the ratio of the observed count to that of independent parts, so this is Poisson's G².
    ratio = pl.col("solid_degree").clip(1)
    log_likelihood = 2 * pl.col("uses") * (ratio.log() - 1 + 1 / ratio)
    is_compound = (pl.col("uses") >= _MIN_COMPOUND_COUNT) & (log_likelihood >= _MIN_COMPOUND_LOG_LIKELIHOOD)
    is_term = pl.col("is_cohesive") | is_compound
    return table.filter(
        (pl.col("part_count") == 1) | (is_term & (pl.col("word").str.len_chars() <= MAX_TERM_LENGTH))
    )


def _count_token_ngrams(
    tokens: TokenSequence, is_latin: BoolArray, min_count: int, directory: Path, pool: WorkerPool
) -> NgramCounts:
    min_count = max(min_count, 3 + tokens.ids.size // _TOKENS_PER_MIN_COUNT)
    is_counted = is_latin | tokens.match_vocabulary(HAN_WORD_PATTERN)
    is_counted &= ~tokens.vocabulary.is_in(_FUNCTION_CHARACTERS).to_numpy() & (tokens.counts >= min_count)
    request = CountRequest(is_counted, min_count, MAX_TERM_TOKENS)
    return count_ngrams(BlockCorpus.from_symbols(directory, tokens.ids), request, pool, SAMPLE_MEMORY_BYTES)


def _classify_ngrams(ngrams: pl.DataFrame) -> pl.DataFrame:
    """Add the columns `kind`, `is_cohesive` and `is_single_word`."""
    word, parts, overlap, has_latin = map(pl.col, ("word", "parts", "overlap", "has_latin"))
    first, last, has_parts = parts.list.first(), parts.list.last(), pl.col("part_count") > 1
    # The networks' training text separates a surname from its given name, so this rule joins them.
    has_surname = (first.is_in(list(SURNAMES)) & (pl.col("solid_degree") >= _MIN_NAME_COHESION)) | (
        first.is_in(list(AMBIGUOUS_SURNAMES)) & (overlap >= _MIN_MIXED_OVERLAP)
    )
    is_name = (pl.col("part_count") == 2) & ~has_latin & (last.str.len_chars() == 2) & has_surname
    is_mixed_term = (overlap >= _MIN_MIXED_OVERLAP) | word.str.contains(_LETTER_SHAPE_PATTERN)
    is_han_term = (is_name | (overlap >= _MIN_OVERLAP)) & ~last.is_in(_INVALID_LAST_TOKENS)
    is_cohesive = has_parts & pl.when(has_latin).then(is_mixed_term).otherwise(is_han_term)
    # A short term with a single-character token that seldom occurs elsewhere is over-segmented: 固态/电/池.
    has_single_character = parts.list.eval(pl.element().str.len_chars() == 1).list.any()
    is_oversegmented = (
        has_single_character & (word.str.len_chars() <= 4) & (overlap >= _MIN_SINGLE_WORD_OVERLAP)
    )
    kind = pl.when(has_latin).then(pl.lit("mixed")).when(is_name).then(pl.lit("name"))
    return ngrams.with_columns(
        kind=kind.when(has_parts).then(pl.lit("term")).otherwise(pl.lit("word")),
        is_cohesive=is_cohesive,
        is_single_word=is_cohesive & ~has_latin & (is_name | is_oversegmented),
    )


def _decode_parts(ngrams: StringArray, vocabulary: pl.Series) -> pl.Series:
    """Return each n-gram as a list of its tokens."""
    rows = np.repeat(np.arange(ngrams.size), ngrams.lengths)
    tokens = pl.DataFrame({"row": rows, "parts": vocabulary.gather(ngrams.flatten_symbols())})
    return tokens.group_by("row", maintain_order=True).agg("parts")["parts"]
