"""New words, dictionary exports and search mode, on product titles."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import CaseContext, ResultTable, register_case
from benchmarks.metrics import compute_entity_recall
from jinlin import words

TITLES = "words/titles/titles.jsonl.gz"
QUICK_TITLE_COUNT = 10_000
NEW_WORD_COUNT = 5000
BM25_K1, BM25_B = 1.2, 0.75
RUN_PATTERN = re.compile(r"[\u4e00-\u9fff]+|[a-z0-9]+")


@cache
def _read_titles(path: Path, is_quick: bool) -> pl.DataFrame:
    return pl.read_ndjson(path)[: QUICK_TITLE_COUNT if is_quick else None]


@register_case("words-new")
def measure_new_words(context: CaseContext) -> ResultTable:
    titles = _read_titles(context.get_dataset(TITLES), context.quick)["title"]
    known, entities = str(files("jieba") / "dict.txt"), context.get_dataset("words/titles/entities.txt")
    rows = []
    for name, dictionary in (("Raw text", None), ("With jieba's dictionary", known)):
        new_words = words.discover(titles, dictionary=dictionary).select(known=known, for_export=True)
        row = {
            "`discover`": name,
            "Entities in the top 5,000": f"{compute_entity_recall(new_words, entities, NEW_WORD_COUNT):.3f}",
            "Entities listed": f"{compute_entity_recall(new_words, entities, new_words.height):.3f}",
        }
        if context.with_peers:
            check = words.check_export(words.plan_export(new_words).entries, titles)
            row["Titles in which jieba newly splits a Latin word or number"] = check.latin_split_line_count
        rows.append(row)
    return ResultTable(
        "New words",
        "`titles` (200,000 product titles; a development set), with jieba's dictionary as `--known`. The "
        "entities are 560 brands and products that jieba lacks; some are fragments, so 1 is out of reach. "
        "The last column loads the export of all the new words into jieba 0.42.1.",
        rows,
    )


@register_case("words-search")
def measure_search(context: CaseContext) -> ResultTable:
    titles = _read_titles(context.get_dataset(TITLES), context.quick)
    queries = pl.read_csv(context.get_dataset("words/titles/queries.csv"))
    queries = queries.join(titles.with_row_index("row"), left_on="relevant_id", right_on="id")
    lexicon = words.discover(titles["title"])
    tokenizers: dict[str, Callable[[str], Iterable[str]]] = {
        "jinlin, search mode": lexicon.cut_for_search,
        "jinlin": lexicon.cut,
        "Characters and bigrams": _split_characters_and_bigrams,
        "Bigrams": lambda text: _split_characters_and_bigrams(text, with_characters=False),
    }
    if context.with_peers:
        import rjieba

        tokenizers |= {"jieba, search mode": rjieba.cut_for_search, "jieba": rjieba.cut}
    rows = [
        {"Tokenizer": name, "MRR@10": f"{_compute_reciprocal_rank(tokenize, titles['title'], queries):.3f}"}
        for name, tokenize in tokenizers.items()
    ]
    return ResultTable(
        "Search",
        "BM25 (k1 = 1.2, b = 0.75) over `titles` (a development set), with 1,000 real queries that have one "
        "relevant title each. Titles and queries are lower-cased and tokenized alike, without punctuation. "
        "jieba is its Rust port, rjieba.",
        rows,
    )


def _split_characters_and_bigrams(text: str, with_characters: bool = True) -> list[str]:
    terms = []
    for run in RUN_PATTERN.findall(text):
        if run.isascii() or len(run) == 1:
            terms.append(run)
        else:
            terms += [run[start : start + 2] for start in range(len(run) - 1)]
            terms += run if with_characters else ""
    return terms


def _compute_reciprocal_rank(
    tokenize: Callable[[str], Iterable[str]], titles: pl.Series, queries: pl.DataFrame
) -> float:
    """Return the mean reciprocal rank, within the top 10, of the title in each query's `row`."""
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(
        analyzer=lambda text: [term for term in tokenize(text.lower()) if term[0].isalnum()], dtype=np.float32
    )
    counts = vectorizer.fit_transform(titles).tocoo()
    lengths, document_counts = np.bincount(counts.row, counts.data), np.bincount(counts.col)
    idf = np.log(1 + (len(titles) - document_counts + 0.5) / (document_counts + 0.5))
    saturation = BM25_K1 * (1 - BM25_B + BM25_B * lengths[counts.row] / lengths.mean())
    counts.data = idf[counts.col] * counts.data / (counts.data + saturation)
    weights = counts.T.tocsr()
    total = 0.0
    for query, row in zip(vectorizer.transform(queries["query"]), queries["row"], strict=True):
        scores = (query @ weights).toarray()[0]
        rank = 1 + (scores > scores[row]).sum() + (scores[:row] == scores[row]).sum()
        total += (rank <= 10 and scores[row] > 0) / rank
    return total / queries.height
