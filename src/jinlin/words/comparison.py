"""The words that rose, fell or are new between two corpora."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import erfc, xlogy

from jinlin.core.arrays import Float64Array
from jinlin.core.errors import InputError
from jinlin.core.executors import WorkerPool, open_pool
from jinlin.core.validation import PositiveInt, Probability, validate_arguments
from jinlin.io.documents import TextSource
from jinlin.io.paths import METADATA_FILE, is_path
from jinlin.words.alphabet import fold_expression
from jinlin.words.counting.occurrences import OccurrenceCounter
from jinlin.words.discovery.pipeline import discover
from jinlin.words.lexicon import Lexicon
from jinlin.words.strings import StringArray
from jinlin.words.table import NOISE_KINDS

_MIN_USE_FRACTION = 0.2
"""A change counts only if the word's uses explain this fraction of it."""


@validate_arguments
def compare(
    old: Lexicon | TextSource,
    new: Lexicon | TextSource,
    *,
    min_count: PositiveInt = 5,
    max_q: Probability = 0.05,
    field: str | None = None,
    encoding: str | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """List the words whose frequency differs between two corpora.

    Every word of either corpus is counted as a string in both, so that a different cut is not a change.

    Args:
        old: A lexicon or its directory, or text as `discover` takes it.
        new: The same for the later corpus.
        min_count: The number of occurrences that a word needs in at least one corpus.
        max_q: The maximum false discovery rate. 1 lists every word.
        field: The column or JSON field that holds the text.
        encoding: The text's encoding. Detected by default.
        threads: The number of threads. Defaults to every core.

    Returns:
        The most significant first: `word`; `change`, which is new, rose, fell or gone; `old_count` and
        `new_count`; `old_per_million` and `new_per_million` characters; `log_ratio`, their binary
        logarithm; `log_likelihood`, Dunning's G²; `p_value`; `q_value`, by Benjamini-Hochberg; and `kind`.

    Raises:
        InputError: An input cannot be read, a lexicon lacks its NAME.corpus, or an argument is invalid.
    """
    if all(map(_is_lexicon, (old, new))) and (field or encoding):
        raise InputError(
            "Both inputs are lexicons, which have no fields or encoding",
            "Leave out {@field} and {@encoding}.",
        )
    lexicons = [_open_lexicon(source, field, encoding, threads) for source in (old, new)]
    tables = [
        lexicon.parts.get_entries().with_columns(key=fold_expression(pl.col("word"))) for lexicon in lexicons
    ]
    words = pl.concat(table.filter(pl.col("uses") > 0) for table in tables).sort(
        "uses", descending=True, maintain_order=True
    )
    is_word = ~pl.col("kind").is_in([kind for kind in NOISE_KINDS if kind != "latin"]) & (
        pl.col("key").str.len_chars() > 1
    )
    words = (
        words.unique("key", keep="first", maintain_order=True).filter(is_word).select("word", "key", "kind")
    )
    counter = OccurrenceCounter(StringArray.from_list(words["key"].to_list()))
    with open_pool(threads) as pool:
        for side, lexicon, table in zip(("old", "new"), lexicons, tables, strict=True):
            counts = _count_words(words, lexicon, table, counter, pool)
            words = words.hstack(counts.select(pl.all().name.prefix(f"{side}_")))
    words = words.filter(pl.max_horizontal("old_count", "new_count") >= min_count)
    old_size, new_size = (lexicon.metadata.deduplicated_characters for lexicon in lexicons)
    return _test_changes(words, old_size, new_size).filter(pl.col("q_value") <= max_q)


def _is_lexicon(source: object) -> bool:
    return isinstance(source, Lexicon) or (is_path(source) and Path(source, METADATA_FILE).is_file())


def _open_lexicon(
    source: Lexicon | TextSource, field: str | None, encoding: str | None, threads: int | None
) -> Lexicon:
    if isinstance(source, Lexicon):
        return source
    if is_path(source) and _is_lexicon(source):
        return Lexicon.load(source)
    return discover(source, field=field, encoding=encoding, threads=threads)


def _count_words(
    words: pl.DataFrame, lexicon: Lexicon, entries: pl.DataFrame, counter: OccurrenceCounter, pool: WorkerPool
) -> pl.DataFrame:
    """Return the `count` and `uses` of `words`. In a sampled corpus, an unlisted word's count is scaled."""
    metadata = lexicon.metadata
    scale = metadata.deduplicated_characters / metadata.sampled if metadata.sampled else 1
    counts = (counter.count_in_text(lexicon.text[: metadata.sampled], pool) * scale).round().astype(np.int64)
    listed = words.select("key").join(
        entries.unique("key", keep="first"), on="key", how="left", maintain_order="left"
    )
    return listed.select(
        count=pl.col("deduplicated_count").fill_null(pl.Series(counts)), uses=pl.col("uses").fill_null(0)
    )


def _test_changes(words: pl.DataFrame, old_size: int, new_size: int) -> pl.DataFrame:
    old_count, new_count = pl.col("old_count"), pl.col("new_count")
    has_risen = new_count * old_size > old_count * new_size
    excess = (
        pl.when(has_risen)
        .then(new_count - old_count * (new_size / old_size))
        .otherwise(old_count - new_count * (old_size / new_size))
    )
    # A substring of a rising word rises with it, but the cut does not give it there.
    words = words.filter(
        pl.when(has_risen).then("new_uses").otherwise("old_uses") >= _MIN_USE_FRACTION * excess
    )
    counts, sizes = words.select("old_count", "new_count").to_numpy(), np.array([old_size, new_size])
    expected = counts.sum(axis=1, keepdims=True) * sizes / sizes.sum()
    log_likelihood = (2 * xlogy(counts, counts / expected).sum(axis=1)).clip(min=0)
    p_values = erfc(np.sqrt(log_likelihood / 2))  # The chi-squared tail, with one degree of freedom.
    change = pl.when(old_count == 0).then(pl.lit("new")).when(new_count == 0).then(pl.lit("gone"))
    return words.select(
        "word",
        change.when(has_risen).then(pl.lit("rose")).otherwise(pl.lit("fell")).alias("change"),
        "old_count",
        "new_count",
        old_per_million=(old_count * 1e6 / old_size).round(2),
        new_per_million=(new_count * 1e6 / new_size).round(2),
        log_ratio=((new_count + 0.5) / (old_count + 0.5) * (old_size / new_size)).log(2).round(3),
        log_likelihood=log_likelihood.round(3),
        p_value=p_values,
        q_value=_adjust_p_values(p_values),
        kind="kind",
    ).sort("log_likelihood", "word", descending=[True, False])


def _adjust_p_values(p_values: Float64Array) -> Float64Array:
    """Return the Benjamini-Hochberg q-values, without the second that importing scipy.stats takes."""
    order = np.argsort(p_values)[::-1]
    q_values = np.empty_like(p_values)
    q_values[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return q_values
