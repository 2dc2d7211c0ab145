"""The word list: the tokens and the terms, merged, measured and ranked."""

from collections.abc import Collection

import numpy as np
import polars as pl

from jinlin.core.arrays import Float32Array, UInt32Array
from jinlin.words.alphabet import HAN_WORD_PATTERN, fold_expression
from jinlin.words.counting.counter import NgramCounts
from jinlin.words.discovery.tokens import CONTEXT_COLUMNS
from jinlin.words.strings import StringArray
from jinlin.words.table import COLUMNS, INTERNAL_COLUMNS, MEASURE_COLUMNS, NOISE_KINDS, UNUSED_COUNT
from jinlin.words.trie import ROOT, Trie, find_nodes

_EXAMPLE_CONTEXT = 12
_PROBABILITY_WEIGHT = 5
"""The weight in the score of a word's log probability, relative to its log count."""
_MIN_BOUND_TOKEN_COUNT = 10
_FUNCTION_EDGE_PATTERN = "^[而之于於的了].$|^.[的了罢罷]$"
"""In classical prose, 而去 and 之事 are as cohesive as words. They stay whole, but rank lower."""
_FUNCTION_EDGE_FACTOR = 0.7
_NAME_PROBABILITY, _MIXED_PROBABILITY, _DICTIONARY_PROBABILITY, _COMPOUND_PROBABILITY = 0.97, 0.85, 0.9, 0.15
_MIN_TERM_PROBABILITY, _MAX_TERM_PROBABILITY = 0.3, 0.75
_UNSCORED_COMPOUND_LOGIT = -2.0


def add_probabilities(ngrams: pl.DataFrame, candidate_trie: Trie, word_logits: Float32Array) -> pl.DataFrame:
    """Add the ranking network's `logit` for each of `ngrams`, and its `probability` of being a word."""
    nodes = find_nodes(candidate_trie, StringArray.from_list(ngrams["word"].to_list()))
    is_compound = (pl.col("part_count") > 1) & ~(pl.col("is_cohesive") & pl.col("has_latin"))
    default_logit = pl.when(is_compound).then(_UNSCORED_COMPOUND_LOGIT).otherwise(0.0)
    logits = pl.Series(
        np.where((nodes == ROOT) | (word_logits[nodes] == 0), np.nan, word_logits[nodes]), nan_to_null=True
    )
    ngrams = ngrams.with_columns(logit=pl.lit(logits).cast(pl.Float64).fill_null(default_logit))
    factor = (
        pl.when(pl.col("word").str.contains(_FUNCTION_EDGE_PATTERN)).then(_FUNCTION_EDGE_FACTOR).otherwise(1)
    )
    probability_range = _MAX_TERM_PROBABILITY - _MIN_TERM_PROBABILITY
    kind = pl.col("kind")
    probability = (
        pl.when(kind == "word").then(factor / (1 + (-pl.col("logit").clip(-30, 30)).exp()))
        .when((pl.col("part_count") > 1) & ~pl.col("is_cohesive")).then(_COMPOUND_PROBABILITY)
        .when(kind == "name").then(_NAME_PROBABILITY)
        .when(kind == "mixed").then(_MIXED_PROBABILITY)
        .otherwise(_MIN_TERM_PROBABILITY + probability_range * pl.col("overlap") ** 2)
    )  # fmt: skip
    return ngrams.with_columns(probability=probability)


def merge_entries(ngrams: pl.DataFrame, dictionary: Collection[str], min_count: int) -> pl.DataFrame:
    """Return one row for each word of `ngrams` with `min_count` uses, and for each word of `dictionary`.

    `word` is folded, and `spelling` is the dictionary's. `total_uses` and the context counts are summed
    over the word's segmentations.
    """
    word, uses, is_token = pl.col("word"), pl.col("uses"), pl.col("part_count") == 1
    given = pl.DataFrame({"spelling": list(dictionary)}, {"spelling": pl.String})
    given = given.with_columns(word=fold_expression(pl.col("spelling"))).unique("word", keep="first")
    is_given = word.is_in(given["word"].implode())
    ngrams = ngrams.filter(word.str.len_chars() > 1)
    ngrams = ngrams.with_columns(pl.sum(*CONTEXT_COLUMNS).over("word"), total_uses=uses.sum().over("word"))
    terms = ngrams.filter("is_cohesive")
    # Names and mixed terms become single tokens, so their uses are no longer uses of their parts.
    joined_uses = _aggregate_term_uses(terms.filter(pl.col("kind") != "term"), pl.sum("uses"))
    tokens = ngrams.filter(is_token).with_columns((uses - joined_uses).clip(0))
    # A token that occurs only inside one term is represented by that term.
    is_free = (uses > _aggregate_term_uses(terms, pl.max("uses"))) | (uses < _MIN_BOUND_TOKEN_COUNT)
    is_word = (word.str.contains(HAN_WORD_PATTERN) | pl.col("has_latin")) & (uses >= min_count) & is_free
    rows = pl.concat(
        [
            tokens.filter(is_given | is_word),
            ngrams.filter(~is_token).sort("is_cohesive", "uses", "parts", descending=True),
            given.select("word", uses=pl.lit(0, pl.Int64), total_uses=pl.lit(0, pl.Int64)),
        ],
        how="diagonal_relaxed",
    )
    rows = rows.unique("word", keep="first").join(given, on="word", how="left")
    return rows.with_columns(
        kind=pl.when(is_given).then(pl.lit("dictionary")).otherwise("kind"),
        probability=pl.max_horizontal("probability", is_given * _DICTIONARY_PROBABILITY),
    )


def _aggregate_term_uses(terms: pl.DataFrame, aggregation: pl.Expr) -> pl.Expr:
    """Return for each word the `aggregation` of the uses of the `terms` that contain it as a token."""
    parts = terms.select("parts", "uses").explode("parts").drop_nulls().group_by("parts").agg(aggregation)
    return pl.col("word").replace_strict(parts["parts"], parts["uses"], default=0, return_dtype=pl.Int64)


def add_measures(entries: pl.DataFrame, strings: StringArray, counts: NgramCounts) -> pl.DataFrame:
    """Replace the token-level measures of `entries`, whose words are `strings`, by any in `counts`."""
    frequencies, entropies = counts.get_measures(strings)
    has_count = (frequencies > 0) & entries["word"].str.contains(HAN_WORD_PATTERN).to_numpy()
    cohesion = np.full(len(frequencies), np.nan)
    has_splits = has_count & (strings.lengths > 1)
    cohesion[has_splits] = counts.compute_cohesion(strings.take_rows(has_splits), frequencies[has_splits])
    return entries.with_columns(
        pl.when(pl.Series(has_count)).then(pl.Series(name, values, nan_to_null=True)).otherwise(name)
        for name, values in zip(MEASURE_COLUMNS, (*entropies.T, cohesion), strict=True)
    )


def build_table(entries: pl.DataFrame, text: UInt32Array) -> pl.DataFrame:
    """Return the lexicon's table, best first, with each word's spelling and an example from `text`."""
    # A compound that is not cohesive is listed only as a possible new word.
    is_compound = (pl.col("part_count") > 1) & ~pl.col("is_cohesive")
    entries = entries.filter(~(is_compound & pl.col("kind").is_in(NOISE_KINDS)).fill_null(False))
    starts = entries["offset"].fill_null(0).to_numpy()
    stops = starts + entries["word"].str.len_chars().to_numpy()
    before, spelling, after = (
        StringArray(text, low.clip(0, len(text)), high.clip(0, len(text))).to_series()
        for low, high in (
            (starts - _EXAMPLE_CONTEXT, starts),
            (starts, stops),
            (stops, stops + _EXAMPLE_CONTEXT),
        )
    )
    example = before.str.replace(r"(?s).*\n", "") + spelling + after.str.replace(r"(?s)\n.*", "")
    uses = pl.min_horizontal((pl.col("uses") * pl.col("scale")).round().cast(pl.Int64), "frequent")
    score = ((uses + UNUSED_COUNT).log() + _PROBABILITY_WEIGHT * pl.col("probability").log()).round(3)
    entries = entries.with_columns(
        word=pl.col("spelling").fill_null(spelling),
        example=pl.when(pl.col("offset").is_not_null()).then(example.str.strip_chars()),
        uses=uses,
        score=score,
        novelty=pl.col("novelty").fill_null(score),
    )
    return entries.select(*COLUMNS, *INTERNAL_COLUMNS).sort("score", "word", descending=[True, False])
