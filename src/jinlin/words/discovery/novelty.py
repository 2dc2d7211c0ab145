"""Tell the entries that a dictionary should gain from phrases, fragments and quantities, and rank them.

Apart from closed classes, the evidence is distributional. A verb or an adjective often follows an adverb.
The head of a noun compound often ends a run of words, and its modifier seldom does.
"""

import polars as pl

from jinlin.text.unicode import HAN
from jinlin.words import grammar
from jinlin.words.alphabet import HAN_WORD_PATTERN
from jinlin.words.table import UNUSED_COUNT

_MIN_ENTROPY, _MAX_EXTENSION_RATE = 0.8, 0.9
_MIN_USE_RATE = 0.1
"""A string is a fragment if the cut gives it in a smaller fraction of its occurrences."""
_MIN_PREDICATE_RATE = 0.15
"""A token is a verb or an adjective if this fraction of its uses follows an adverb."""
_MIN_NUMBER_RATE = 0.3
_MIN_FREE_PART_RATIO = 0.2
"""A part of an entry is a word by itself if it has this many uses for each use of the entry."""
_MAX_PHRASE_LOGIT = 3.5
"""Above this, the ranking network overrules the rules for phrases."""
_MIN_BIGRAM_COHESION = 60
"""Above this, a verb and another character are a word, as in 吐槽, and not a phrase, as in 要买."""
_LENGTH_SCORES = {2: -0.1, 3: 0.2, 4: -0.2}
_SMOOTHING_COUNT = 5
_PHRASE_PATTERN = f".[{grammar.PHRASE_MEDIALS}].|(?:^[这這那]|.一)[{grammar.MEASURE_WORDS}]"
_QUANTITY_PATTERN = (
    f"^第?[{grammar.NUMERALS}0-9.]+[{grammar.MEASURE_WORDS}]?[多半装]?$"
    f"|^(?:[前好]?[一两兩几幾半]大?|第[{grammar.NUMERALS}])[{grammar.MEASURE_WORDS}]|^[{grammar.NUMERALS}]+(?:[个個]|小时|小時|分钟|分鐘)"
    f"|^[0-9.]+[a-z]{{0,2}}[{grammar.MEASURE_WORDS}]?装?$"
)


def add_novelty(entries: pl.DataFrame, tokens: pl.DataFrame) -> pl.DataFrame:
    """Return `entries` with the noise kinds set, and with their `novelty` scores.

    Args:
        entries: Measured entries, with their `logit`, `parts`, `total_uses` and context counts.
        tokens: Every token of the text, with its `uses` and context counts.
    """
    word, parts = pl.col("word"), pl.col("parts")
    tokens = tokens.filter(word.str.contains(HAN_WORD_PATTERN))
    mean_end_rate = tokens.select((pl.sum("run_ends") + 1) / (pl.sum("uses") + 1)).item()
    end_rate = (pl.col("run_ends") + _SMOOTHING_COUNT * mean_end_rate) / (pl.col("uses") + _SMOOTHING_COUNT)
    statistics = {
        "end_rate": end_rate / mean_end_rate,
        "adverb_rate": pl.col("after_adverb") / (pl.col("uses") + 1),
    }
    finals = (
        tokens.group_by(word.str.slice(-1))
        .agg(pl.sum("run_ends", "uses", "after_adverb"))
        .with_columns(**statistics)
    )
    tokens = tokens.with_columns(**statistics)

    def look_up_column(table: pl.DataFrame, key: pl.Expr, column: str, default: float = 0) -> pl.Expr:
        return key.replace_strict(table["word"], table[column], default=default, return_dtype=pl.Float64)

    predicates = tokens.filter(pl.col("adverb_rate") >= _MIN_PREDICATE_RATE)["word"].implode()
    min_part_uses = pl.max_horizontal(2, _MIN_FREE_PART_RATIO * pl.col("total_uses"))
    has_free_tail = look_up_column(tokens, word.str.slice(1), "uses") >= min_part_uses
    has_free_head = look_up_column(tokens, word.str.head(-1), "uses") >= min_part_uses
    entries = entries.with_columns(
        has_free_tail=has_free_tail | (parts.list.first().str.len_chars() == 1),
        has_free_head=has_free_head | (parts.list.last().str.len_chars() == 1),
        own_end_rate=(pl.col("run_ends") / mean_end_rate + _SMOOTHING_COUNT)
        / (pl.col("total_uses") + _SMOOTHING_COUNT),
        final_uses=look_up_column(tokens, word.str.slice(-1), "uses"),
        modifier_adverb_rate=look_up_column(tokens, parts.list.first(), "adverb_rate")
        * (pl.col("part_count") > 1),
        head_end_rate=look_up_column(finals, word.str.slice(-1), "end_rate", 1),
        modifier_end_rate=pl.when(pl.col("part_count") > 1)
        .then(look_up_column(tokens, parts.list.first(), "end_rate", 1))
        .otherwise(1),
    )
    kind = (
        pl.when(pl.col("kind").is_in(["dictionary", "name"])).then("kind")
        .when(word.str.contains(_QUANTITY_PATTERN)).then(pl.lit("quantity"))
        .when(~word.str.contains(f"[{HAN}+#]")).then(pl.lit("latin"))
        .when(_detect_phrases(predicates)).then(pl.lit("phrase"))
        .when(_detect_fragments(entries)).then(pl.lit("fragment"))
        .otherwise("kind")
    )  # fmt: skip
    return entries.with_columns(kind=kind, novelty=_score_novelty().round(3))


def _detect_phrases(predicates: pl.Series) -> pl.Expr:
    word, parts, length = pl.col("word"), pl.col("parts"), pl.col("word").str.len_chars()
    initial, final, has_parts = word.str.head(1), word.str.slice(-1), pl.col("part_count") > 1
    has_free_head, has_free_tail = pl.col("has_free_head"), pl.col("has_free_tail")
    has_function_edge = initial.is_in(list(grammar.PHRASE_INITIALS)) & has_free_tail
    has_function_edge |= final.is_in(list(grammar.PHRASE_FINALS)) & has_free_head
    has_verbal_edge = (
        initial.is_in(list(grammar.VERBAL_INITIALS)) | initial.is_in(predicates)
    ) & has_free_tail
    has_verbal_edge |= (final.is_in(list(grammar.VERBAL_FINALS)) | final.is_in(predicates)) & has_free_head

    is_loose = pl.col("solid_degree").fill_null(0) < _MIN_BIGRAM_COHESION
    is_bigram_phrase = has_free_head & has_free_tail & (has_function_edge | (has_verbal_edge & is_loose))
    is_function_word = pl.element().is_in(grammar.FUNCTION_WORDS)
    is_long_phrase = pl.any_horizontal(
        word.str.head(-1).is_in(predicates) & ~has_parts & (pl.col("final_uses") > pl.col("total_uses")),
        final.is_in(predicates) & (length > 3),
        word.str.contains(_PHRASE_PATTERN),
        word.str.strip_chars(initial) == "",
        word.str.head(length // 2) == word.str.slice(length // 2),
    )
    is_phrase = pl.any_horizontal(
        has_function_edge,
        has_verbal_edge,
        (length > 2) & is_long_phrase,
        has_parts & parts.list.eval(is_function_word | pl.element().is_in(predicates)).list.any(),
    )
    is_phrase = pl.when((length == 2) & ~has_parts).then(is_bigram_phrase).otherwise(is_phrase)
    has_function_word = word.str.head(2).is_in(grammar.FUNCTION_WORDS) | word.str.slice(-2).is_in(
        grammar.FUNCTION_WORDS
    )
    return (is_phrase & (pl.col("logit") < _MAX_PHRASE_LOGIT)) | ((length > 2) & has_function_word)


def _detect_fragments(entries: pl.DataFrame) -> pl.Expr:
    uses = pl.col("total_uses")
    is_counted_unit = pl.col("word").str.head(1).is_in(list(grammar.MEASURE_WORDS)) & (
        pl.col("after_number") >= _MIN_NUMBER_RATE * uses
    )
    has_fixed_neighbor = pl.min_horizontal("entropy_left", "entropy_right") < _MIN_ENTROPY
    # The entropies of a mixed word are over tokens, and miss a fixed character: A酸 in 维A酸.
    mixed = entries.filter("has_latin")
    for shorter in (pl.col("word").str.slice(1), pl.col("word").str.head(-1)):
        extensions = mixed.group_by(shorter).agg(pl.max("frequent"))
        count = pl.col("word").replace_strict(
            extensions["word"], extensions["frequent"], default=0, return_dtype=pl.Int64
        )
        has_fixed_neighbor |= pl.col("has_latin") & (count >= _MAX_EXTENSION_RATE * pl.col("frequent"))
    return (
        is_counted_unit | has_fixed_neighbor.fill_null(False) | (uses < _MIN_USE_RATE * pl.col("occurrences"))
    )


def _score_novelty() -> pl.Expr:
    """Return a log count, adjusted by how much the entry behaves like a noun. The weights are set by hand."""
    uses = pl.col("total_uses") + UNUSED_COUNT
    occurrences = pl.col("occurrences").clip(uses, 4 * uses)

    def clip_log_rate(name: str) -> pl.Expr:
        return pl.col(name).log().clip(-1.5, 0.7)

    return (
        0.5 * (uses * occurrences * pl.col("scale") ** 2).log()
        + 0.25 * pl.col("logit").clip(-3, 2)
        + 0.2 * clip_log_rate("own_end_rate")
        + 0.7 * clip_log_rate("head_end_rate")
        - 0.3 * clip_log_rate("modifier_end_rate")
        - 10.0 * (pl.col("modifier_adverb_rate") - 0.03).clip(0)
        + 0.4 * pl.min_horizontal("entropy_left", "entropy_right").fill_null(0).clip(0, 3)
        + 0.05 * pl.col("solid_degree").fill_null(1).clip(1, 100).log()
        + pl.col("word").str.len_chars().replace_strict(_LENGTH_SCORES, default=-0.4)
        - 1.0 * (pl.col("has_latin") & (pl.col("part_count") > 1) & ~pl.col("is_cohesive"))
        - 5.0 * pl.col("word").is_in(grammar.FUNCTION_WORDS)
    )
