"""The columns of a lexicon's table, and the kinds of its entries."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Literal, get_args

from jinlin.words.alphabet import fold_expression, fold_word

if TYPE_CHECKING:
    import polars as pl

Kind = Literal["word", "name", "mixed", "term", "dictionary", "phrase", "fragment", "quantity", "latin"]
KINDS: tuple[str, ...] = get_args(Kind)
NOISE_KINDS = ("phrase", "fragment", "quantity", "latin")
"""The kinds that are not offered as new words, or exported, unless they are requested."""

MEASURE_COLUMNS = ("entropy_left", "entropy_right", "solid_degree")
COLUMNS = ("word", "score", "uses", "frequent", *MEASURE_COLUMNS, "kind", "example")
INTERNAL_COLUMNS = ("novelty", "deduplicated_count")
"""The score among new words; and, if the text was sampled, `frequent` with repeated passages counted once."""
UNUSED_COUNT = 0.01
"""Added to `uses` under the logarithm of a score."""


def build_dictionary_rows(counts: Mapping[str, float]) -> "pl.DataFrame":
    """Return a row of kind `dictionary` for each word of `counts`, most frequent first."""
    import polars as pl

    rows = pl.DataFrame(
        {"word": list(counts), "uses": list(counts.values())}, {"word": pl.String, "uses": pl.Float64}
    )
    score, uses = (pl.col("uses") + UNUSED_COUNT).log().round(3), pl.col("uses").round().cast(pl.Int64)
    rows = rows.with_columns(
        *(pl.lit(None, pl.Float64).alias(name) for name in MEASURE_COLUMNS),
        score=score,
        novelty=score,
        uses=uses,
        frequent=uses,
        deduplicated_count=pl.lit(None, pl.Int64),
        kind=pl.lit("dictionary"),
        example=pl.lit(None, pl.String),
    )
    return rows.select(*COLUMNS, *INTERNAL_COLUMNS).sort("score", descending=True, maintain_order=True)


def add_rows(entries: "pl.DataFrame", words: Collection[str]) -> "pl.DataFrame":
    """Return `entries` with an unused `dictionary` row for each of `words` that it lacks."""
    import polars as pl

    if not words:
        return entries
    keys = entries.select(fold_expression(pl.col("word"))).to_series()
    rows = build_dictionary_rows(dict.fromkeys(words, 0)).filter(
        ~fold_expression(pl.col("word")).is_in(keys.implode())
    )
    return pl.concat([entries, rows], how="diagonal_relaxed").sort(
        "score", descending=True, maintain_order=True
    )


def apply_edits(entries: "pl.DataFrame", edits: Mapping[str, bool]) -> "pl.DataFrame":
    """Return `entries` with each key of `edits` as a `dictionary` row if true, or else deleted."""
    import polars as pl

    added = [word for word, is_added in edits.items() if is_added]
    removed = [word for word, is_added in edits.items() if not is_added]
    key = fold_expression(pl.col("word"))
    kind = pl.when(key.is_in(list(map(fold_word, added)))).then(pl.lit("dictionary")).otherwise("kind")
    return add_rows(entries.filter(~key.is_in(list(map(fold_word, removed)))).with_columns(kind=kind), added)
