"""Corpus preprocessing and search."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl

from benchmarks.datasets import BIOMEDICAL_CORPUS, LONG_COVID_RECORDS
from benchmarks.harness import CaseContext, ResultTable, register_case
from benchmarks.metrics import compute_ndcg, compute_similarity_correlation
from benchmarks.processes import CORE_COUNTS, build_jinlin_command, build_peer_command

SENTENCES_PER_ABSTRACT = 10
SCALE_QUERIES = {
    "boolean": [
        "anosmia OR hyposmia",
        '"muscle pain"',
        '"quality of life" AND (depress* OR anxiety) NOT child*[ti]',
        "patients AND treatment AND 2010:2020[dp]",
        '"risk factors"',
        '"of the"',
    ],
    "ranked": ["loss of smell", "does vitamin D reduce the risk of breast cancer"],
}


@register_case("pubmed-speed")
def measure_preprocessing_speed(context: CaseContext) -> ResultTable:
    records, output = context.get_dataset(LONG_COVID_RECORDS), context.work_directory / "tokens.txt"
    prepare = build_jinlin_command("vectors", "prepare", records, "-o", output)
    nltk = build_peer_command("nltk_prepare", records, output)
    return ResultTable(
        "PubMed XML to prepared tokens",
        "`long-covid` (6,488 records), beside NLTK's tokenising, tagging and lemmatising. jinlin also "
        "learns phrases.",
        [context.compare_with_peer(prepare, nltk, core_count) for core_count in CORE_COUNTS],
    )


@register_case("preparation-quality")
def measure_preparation_quality(context: CaseContext) -> ResultTable:
    from jinlin import vectors

    text, exported = context.decompress_dataset(BIOMEDICAL_CORPUS), context.work_directory / "vectors.txt"
    directory = context.get_dataset("vectors/eval")
    ratings = {"UMNSRS": directory / "umnsrs_sim.tsv", "Bio-SimLex": directory / "bio_simlex.tsv"}
    rows = []
    for name, version in (("Current rules", 2), ("The rules of format 1", 1)):
        corpus = vectors.prepare(text, preparation=vectors.Preparation(version=version))
        runs = []
        for seed in range(1 if context.quick else 3):
            vectors.export(vectors.train(corpus, threads=1, seed=seed), exported)
            runs.append([compute_similarity_correlation(exported, path) for path in ratings.values()])
        cells = (
            f"{np.mean(scores):.3f} ({min(scores):.3f} to {max(scores):.3f})"
            for scores in zip(*runs, strict=True)
        )
        rows.append({"": name} | dict(zip(ratings, cells, strict=True)))
    return ResultTable(
        "Preparation and vector quality",
        "Spearman correlation with people's ratings, on `biomedical-16m` with every preparation step, the "
        "default training settings and one thread: the mean and the range of three seeds. "
        "The text is lower case and has no bare numbers, "
        "so it does not exercise the rules for names and numbered terms.",
        rows,
    )


@register_case("search-quality")
def measure_search_quality(context: CaseContext) -> ResultTable:
    records, judgments = map(
        context.get_dataset, ("pubmed/nfcorpus/corpus.jsonl.gz", "pubmed/nfcorpus/dev.csv")
    )
    grades = pl.read_csv(judgments)
    queries = grades["query"].unique(maintain_order=True)
    batch = context.write_text("queries.txt", "\n".join(queries))
    model, hits = context.work_directory / "model", context.work_directory / "hits.csv"
    epochs = ["--epochs", 1] if context.quick else []
    context.measure(build_jinlin_command("vectors", "train", records, "--threads", 1, *epochs, "-o", model))
    commands = {
        "jinlin, `--mode ranked`": build_jinlin_command(
            "vectors", "search", model, "--mode", "ranked", "--batch", batch, "--top", 10, "-o", hits
        )
    }
    if context.with_peers:
        commands["bm25s, with stemming"] = build_peer_command("bm25s_search", records, batch, hits)
    held_out = grades.filter(pl.col("query").is_in(queries[1::2].to_list()))
    rows = []
    for name, command in commands.items():
        context.measure(command)
        scores = {"All queries": compute_ndcg(hits, grades), "Held-out half": compute_ndcg(hits, held_out)}
        rows.append({"": name} | {column: f"{score:.3f}" for column, score in scores.items()})
    return ResultTable(
        "Ranked search",
        f"nDCG@10 on the {len(queries)} `dev` queries of NFCorpus, with vectors trained on its 3,633 "
        "abstracts alone. jinlin's ranking constants were chosen on every second query and on `titles`; "
        "the other queries are the held-out half.",
        rows,
    )


@register_case("search-scale")
def measure_search_latency(context: CaseContext) -> ResultTable:
    from jinlin import vectors
    from jinlin.corpus.search import Searcher

    record_count = 2000 if context.quick else 1_000_000
    sentences = context.decompress_dataset(BIOMEDICAL_CORPUS).read_text(encoding="utf-8").splitlines()
    start = time.perf_counter()
    corpus = vectors.prepare(_generate_articles(sentences, record_count))
    prepared = time.perf_counter()
    matrix = np.random.default_rng(0).standard_normal((corpus.vocabulary_size, 200), np.float32)
    searcher = Searcher(corpus, matrix)
    indexed = time.perf_counter()

    requests: list[tuple[str, str, Callable]] = [
        (mode, query, partial(searcher.search, query, mode=mode, top=20))
        for mode, queries in SCALE_QUERIES.items()
        for query in queries
    ]
    requests.append(("like", "one record", partial(searcher.search, like="1000")))
    requests.append(("evidence", "muscle pain", partial(searcher.find_evidence, "muscle pain")))
    rows = []
    for mode, query, request in requests:
        total = request()[0]
        count = f"{total:,}" if mode in ("boolean", "evidence") else ""
        rows.append(
            {"Mode": mode, "Query": f"`{query}`", "Records": count, "ms": f"{_time_request(request):.1f}"}
        )
    return ResultTable(
        "Search at scale",
        f"{record_count:,} synthetic abstracts, each of {SENTENCES_PER_ABSTRACT} consecutive sentences of "
        "`biomedical-16m`, so the vocabulary is smaller than PubMed's. The vectors are random. Each time "
        "is the median of 5 library calls, after a first call, and includes counting, ranking "
        f"and reading the top 20. Preparing took {prepared - start:.0f} s, "
        f"and indexing {indexed - prepared:.0f} s.",
        rows,
    )


def _generate_articles(sentences: list[str], count: int) -> Iterator:
    from jinlin.pubmed import Article, Section

    starts = np.random.default_rng(0).integers(len(sentences) - SENTENCES_PER_ABSTRACT, size=count)
    for number, start in enumerate(starts.tolist(), 1):
        title, *others = sentences[start : start + SENTENCES_PER_ABSTRACT]
        yield Article(str(number), title, [Section(None, ". ".join(others) + ".")], year=1990 + number % 35)


def _time_request(request: Callable) -> float:
    durations = []
    for _ in range(5):
        start = time.perf_counter()
        request()
        durations.append(1000 * (time.perf_counter() - start))
    return statistics.median(durations)
