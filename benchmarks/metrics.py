"""Quality metrics. They import nothing from jinlin, so they score its peers and any checkout alike.

A `TableSource` is a CSV file, optionally gzipped, or a polars frame. F1 is a percentage, and the other
metrics are fractions.
"""

import gzip
import re
from collections import Counter
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import spearmanr

TableSource = Path | pl.DataFrame

_HAN_WORD = re.compile("[\u4e00-\u9fa5]{2,}")
_MIN_GOLD_COUNT = 5
_STEM_LENGTH = 6
_PAIR_COLUMNS = ["left_id", "right_id"]


def compute_f1(predicted: set, expected: set) -> float:
    """Return the harmonic mean of precision and recall, as a percentage."""
    true_positive_count = len(predicted & expected)
    error_count = len(predicted ^ expected)
    return 100 * true_positive_count / (true_positive_count + error_count / 2)


def compute_link_f1(links: TableSource, truth: TableSource) -> float:
    """Return the F1 of the rows of `links` whose `status`, if it has that column, is `match`.

    If `truth` has a `split` column, only its `test` rows count. If it has negative pairs (`label` 0), links
    that it does not list are ignored. Otherwise it lists every true pair, and such links are false.
    """
    predicted = _read_pairs(links)
    labels = _filter_optional(_read_table(truth), "split", "test")
    labelled, expected = _read_pairs(labels), _read_pairs(_filter_optional(labels, "label", "1", "true"))
    return compute_f1(predicted if labelled == expected else predicted & labelled, expected)


def compute_keyed_link_f1(links: TableSource, truth: TableSource) -> float:
    """Return the F1 of the links that include a record of `truth`, which covers only part of each table."""
    expected = _read_pairs(truth)
    left_ids, right_ids = {pair[0] for pair in expected}, {pair[1] for pair in expected}
    predicted = {pair for pair in _read_pairs(links) if pair[0] in left_ids or pair[1] in right_ids}
    return compute_f1(predicted, expected)


def compute_segmentation_f1(segmented: Path, gold: Path) -> float:
    """Return the F1 of the token spans in two whitespace-separated files, punctuation included.

    Raises:
        ValueError: If the files differ in anything but whitespace.
    """
    predicted_tokens, gold_tokens = _read_text(segmented).split(), _read_text(gold).split()
    if "".join(predicted_tokens) != "".join(gold_tokens):
        raise ValueError(f"{segmented} and {gold} differ in more than whitespace")
    return compute_f1(_compute_spans(predicted_tokens), _compute_spans(gold_tokens))


def compute_average_precision(ranking: TableSource, *gold: Path) -> float:
    """Return the average precision of the `word` column of `ranking`, best first.

    Only words of two or more Han characters count. A word is relevant if the segmented `gold` files use it at
    least 5 times, and is left out of the ranking if they use it 1 to 4 times.
    """
    gold_counts = Counter(token for path in gold for token in _read_text(path).split())
    relevant = {
        word for word, count in gold_counts.items() if count >= _MIN_GOLD_COUNT and _HAN_WORD.fullmatch(word)
    }
    ranked_words = [
        word
        for word in _read_table(ranking)["word"].unique(maintain_order=True)
        if word in relevant or (word not in gold_counts and _HAN_WORD.fullmatch(word))
    ]
    hit_ranks = [rank for rank, word in enumerate(ranked_words, 1) if word in relevant]
    return sum(hit_count / rank for hit_count, rank in enumerate(hit_ranks, 1)) / len(relevant)


def compute_entity_recall(ranking: TableSource, entities: Path, top: int = 5000) -> float:
    """Return the fraction of the whitespace-separated `entities` in the first `top` rows' `word` column."""
    expected = set(_read_text(entities).split())
    return len(expected.intersection(_read_table(ranking)["word"].head(top))) / len(expected)


def compute_similarity_correlation(vectors: Path, ratings: Path) -> float:
    """Return the Spearman correlation between cosine similarities and human ratings.

    Args:
        vectors: A file in word2vec's text format.
        ratings: Tab-separated lines of two words and a rating. Pairs with an unknown word are left out.
    """
    rated_pairs = _read_tab_separated(ratings)
    rated_words = {word for pair in rated_pairs for word in pair[:2]}
    unit_vectors = {}
    for line in _read_text(vectors).split("\n")[1:]:
        word, _, values = line.partition(" ")
        if word in rated_words:
            vector = np.array(values.split(), dtype=np.float64)
            unit_vectors[word] = vector / np.linalg.norm(vector)
    observations = [
        (unit_vectors[first] @ unit_vectors[second], float(rating))
        for first, second, rating in rated_pairs
        if first in unit_vectors and second in unit_vectors
    ]
    return float(spearmanr(*zip(*observations, strict=True)).statistic)


def compute_synonym_recall(neighbors: TableSource, synonyms: Path, top: int = 15) -> float:
    """Return the fraction of tab-separated (query, synonym) lines whose synonym is in the query's `top` rows.

    `neighbors` has the columns `query` and `word`, best first. Terms are compared by their stems.
    """
    stems_by_query: dict[str, list[str]] = {}
    for query, word in _read_table(neighbors).select("query", "word").iter_rows():
        stems_by_query.setdefault(_stem_term(query), []).append(_stem_term(word))
    hits = [
        _stem_term(synonym) in stems_by_query.get(_stem_term(query), [])[:top]
        for query, synonym in _read_tab_separated(synonyms)
    ]
    return sum(hits) / len(hits)


def compute_ndcg(hits: TableSource, judgments: TableSource, top: int = 10) -> float:
    """Return the mean nDCG at rank `top`, with linear gains. A judged query with no hits scores 0.

    Args:
        hits: The columns `query` and `id`, best first. Only the first row of a repeated hit counts.
        judgments: The columns `query`, `id` and `relevance`.
        top: The number of ranks that count.
    """
    key, query = ["query", "id"], pl.col("query").str.strip_chars()
    judged = _read_table(judgments).select(query, "id", gain=pl.col("relevance").cast(int))
    judged = judged.unique(key, keep="last")
    retrieved = _read_table(hits).select(query, "id").unique(maintain_order=True)
    retrieved = retrieved.join(judged, on=key, how="left", maintain_order="left")

    gains = pl.col("gain").head(top)
    dcg = (gains / (pl.int_range(gains.len()) + 2).log(2)).sum()
    ideal = judged.sort("gain", descending=True).group_by("query").agg(ideal_dcg=dcg)
    scores = ideal.join(retrieved.group_by("query").agg(dcg=dcg), on="query", how="left")
    return scores.select((pl.col("dcg").fill_null(0) / pl.col("ideal_dcg")).mean()).item()


def compute_abbreviation_f1(found: TableSource, gold: TableSource) -> float:
    """Return the F1 of the (`pmid`, `short_form`, `long_form`) rows, ignoring case and outer whitespace."""
    forms = pl.col("short_form", "long_form").str.strip_chars().str.to_lowercase()
    predicted, expected = (
        set(_read_table(table).select("pmid", forms).iter_rows()) for table in (found, gold)
    )
    return compute_f1(predicted, expected)


def _read_text(path: Path) -> str:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        return file.read()


def _read_tab_separated(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in _read_text(path).split("\n") if line]


def _read_table(source: TableSource) -> pl.DataFrame:
    """Return every column that is not nested as text, with an empty string for a missing value."""
    table = source if isinstance(source, pl.DataFrame) else pl.read_csv(source, infer_schema=False)
    flat_columns = [name for name, dtype in table.schema.items() if not dtype.is_nested()]
    return table.select(flat_columns).cast(pl.String).fill_null("")


def _filter_optional(table: pl.DataFrame, column: str, *values: str) -> pl.DataFrame:
    return table.filter(pl.col(column).is_in(values)) if column in table.columns else table


def _read_pairs(source: TableSource) -> set[tuple[str, str]]:
    return set(_filter_optional(_read_table(source), "status", "match").select(_PAIR_COLUMNS).iter_rows())


def _compute_spans(tokens: list[str]) -> set[tuple[int, int]]:
    return set(pairwise(accumulate(map(len, tokens), initial=0)))


def _stem_term(term: str) -> str:
    """Drop case, separators and word endings, so that a lemma equals its surface forms."""
    return "|".join(word.rstrip("s")[:_STEM_LENGTH] for word in re.findall("[a-z0-9]+", term.lower()))
