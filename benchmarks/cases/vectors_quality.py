"""Quality of unseen words, continued training, bootstrap stability, and training on many threads."""

import statistics
import zlib
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl
from scipy.stats import spearmanr

from benchmarks.cases.vectors import RATING_FILES, compute_correlations
from benchmarks.datasets import BIOMEDICAL_CORPUS, LONG_COVID_RECORDS
from benchmarks.harness import CaseContext, ResultTable, Row, register_case
from benchmarks.processes import ALL_CORES, build_jinlin_command, build_peer_command
from jinlin import pubmed, vectors

RatedPairs = dict[str, list[tuple[str, str, float]]]

MIN_COUNT = 5
MIN_QUERY_COUNT = 20
RESAMPLE_COUNT = 10


def read_rated_pairs(context: CaseContext) -> RatedPairs:
    """Return the pairs of each rating set."""
    pairs = {}
    for name, stem in RATING_FILES.items():
        lines = context.get_dataset(f"vectors/eval/{stem}.tsv").read_text(encoding="utf-8").splitlines()
        pairs[name] = [
            (first, second, float(rating)) for first, second, rating in (line.split("\t") for line in lines)
        ]
    return pairs


def score_unseen_words(pairs: RatedPairs, words: Sequence[str], matrix: np.ndarray) -> dict[str, str]:
    """Return the correlation on each set of `pairs`, where `matrix` has a row for each of `words`."""
    units = dict(
        zip(words, matrix / np.linalg.norm(matrix, axis=1, keepdims=True).clip(min=1e-12), strict=True)
    )
    cells = {}
    for name, rows in pairs.items():
        cosines = [units[first] @ units[second] for first, second, _ in rows]
        cells[f"{name} ({len(rows)})"] = (
            f"{spearmanr(cosines, [rating for *_, rating in rows]).statistic:.3f}"
        )
    return cells


def select_unseen_pairs(pairs: RatedPairs, held_out: Collection[str], counts: Counter[str]) -> RatedPairs:
    """Return the pairs with a `held_out` word, both of whose words reach the minimum in `counts`."""
    return {
        name: [
            (first, second, rating)
            for first, second, rating in rows
            if min(counts[first], counts[second]) >= MIN_COUNT and (first in held_out or second in held_out)
        ]
        for name, rows in pairs.items()
    }


@register_case("vectors-unseen")
def measure_unseen_words(context: CaseContext) -> ResultTable:
    pairs = read_rated_pairs(context)
    words = sorted({word for rows in pairs.values() for pair in rows for word in pair[:2]})
    held_out = {word for word in words if zlib.crc32(word.encode()) % 3 == 0}
    lines = context.decompress_dataset(BIOMEDICAL_CORPUS).read_text(encoding="utf-8").splitlines()
    pairs = select_unseen_pairs(pairs, held_out, Counter(word for line in lines for word in line.split()))
    kept = (" ".join(word for word in line.split() if word not in held_out) + "\n" for line in lines)
    text, model = context.write_text("held-out.txt", "".join(kept)), context.work_directory / "model"
    context.measure(build_jinlin_command("vectors", "train", text, "--tokenized", "-o", model))
    rows: list[Row] = [
        {"": "jinlin", **score_unseen_words(pairs, words, vectors.load(model).embed_texts(words))}
    ]
    if context.with_peers:
        word_list, matrix = context.write_text("words.txt", "\n".join(words)), model.with_suffix(".npy")
        context.measure(build_peer_command("fasttext_unseen", text, word_list, matrix, ALL_CORES))
        rows.append({"": "fastText", **score_unseen_words(pairs, words, np.load(matrix))})
    return ResultTable(
        "Unseen words",
        "A third of the rated words, chosen by a hash, are deleted from `biomedical-16m`, and both tools "
        "train at their defaults. The score is the Spearman correlation over the pairs with a deleted "
        "word, whose number is in brackets. WordSim-353 and MEN are development sets.",
        rows,
    )


def compute_overlap(first: vectors.WordVectors, second: vectors.WordVectors, queries: Sequence[str]) -> str:
    """Return the mean number of words that the two models' top 15 have in common."""
    shared = first.similar_many(queries).join(second.similar_many(queries), on=["query", "word"])
    return f"{shared.height / max(len(queries), 1):.1f}"


@register_case("vectors-continued")
def measure_continued_training(context: CaseContext) -> ResultTable:
    articles = list(pubmed.read(context.get_dataset(LONG_COVID_RECORDS)))[:: 8 if context.quick else 1]
    articles.sort(key=lambda article: article.year or 0)
    earlier, later = articles[: len(articles) // 2], articles[len(articles) // 2 :]
    rows = []
    for objective in ("negative", "softmax"):
        options = {"objective": objective, "dim": 128, "threads": 1}
        old = vectors.train(earlier, **options)
        corpus = vectors.prepare(later, tokenizer=old.tokenizer)
        # The reference is trained on everything at once, with the old model's phrases.
        everything = vectors.prepare(articles, tokenizer=old.tokenizer)
        reference = vectors.train(everything, **options)
        frequent = reference.vocabulary.filter(pl.col("count") >= MIN_QUERY_COUNT // 2)["word"]
        new_words = [word for word in frequent if word not in old.words and word in corpus.words]
        new_words = [word for word in new_words if corpus.words.get_index(word) < corpus.vocabulary_size]
        old_words = old.vocabulary.filter(pl.col("count") >= MIN_QUERY_COUNT)["word"]
        old_words = [word for word in old_words if word in reference.words]
        vectors.export(old, exported := context.work_directory / "old.bin")
        models = {
            "`--init`": vectors.train(corpus, init=old, **options),
            "`--init`, after export and import": vectors.train(
                corpus, init=vectors.import_vectors(exported), **options
            ),
            "Retrained on everything, with another seed": vectors.train(everything, seed=1, **options),
        }
        rows += [
            {
                "Objective": objective,
                "": name,
                "Old words, beside the old model": compute_overlap(model, old, old_words),
                "Old words, beside the reference": compute_overlap(model, reference, old_words),
                "New words, beside the reference": compute_overlap(model, reference, new_words),
            }
            for name, model in models.items()
        ]
    return ResultTable(
        "Continued training",
        "A 128-dimension model of the earlier half of `long-covid` is continued on the later half. The "
        "reference is trained on both at once. Each figure is the mean number of words that two top 15 "
        "have in common. Old words occur 20 times in the earlier half; new words have no vector there, and"
        " occur 10 times in all.",
        rows,
    )


@register_case("vectors-stability")
def measure_stability(context: CaseContext) -> ResultTable:
    articles = list(pubmed.read(context.get_dataset(LONG_COVID_RECORDS)))[:: 9 if context.quick else 1]
    space = vectors.train(articles[::2], bootstrap=RESAMPLE_COUNT, threads=1)
    other = vectors.train(vectors.prepare(articles[1::2], tokenizer=space.tokenizer), threads=1)
    frequent = space.vocabulary.filter(pl.col("count") >= MIN_QUERY_COUNT)["word"]
    queries = [word for word in frequent if word in other.words]
    repeated = other.similar_many(queries).select("query", "word", is_repeated=True)
    neighbors = space.similar_many(queries).join(repeated, on=["query", "word"], how="left")
    rows = []
    for low, high in ((0, 0.2), (0.3, 0.5), (0.6, 0.8), (0.9, 1)):
        band = neighbors.filter(pl.col("stability").is_between(low, high))
        rows.append(
            {
                "`stability`": f"{low} to {high}",
                "Of all neighbours": f"{band.height / neighbors.height:.0%}",
                "Also in the other half's top 15": f"{band['is_repeated'].sum() / max(band.height, 1):.0%}",
            }
        )
    return ResultTable(
        "Stability",
        f"Every other record of `long-covid` is trained with `--bootstrap {RESAMPLE_COUNT}`, and the "
        f"remaining records separately. The queries are the {len(queries):,} shared words that occur "
        f"{MIN_QUERY_COUNT} times.",
        rows,
    )


@register_case("vectors-threads")
def measure_thread_quality(context: CaseContext) -> ResultTable:
    text, model = context.decompress_dataset(BIOMEDICAL_CORPUS), context.work_directory / "model"
    rows = []
    for architecture in ("skipgram", "cbow"):
        for thread_count in (1, 16):
            options = "--tokenized", "--model", architecture, "--threads", thread_count, "-o", model
            runs = []
            for seed in range(1 if context.quick else 3):
                context.measure(build_jinlin_command("vectors", "train", text, *options, "--seed", seed))
                runs.append(compute_correlations(context, model))
            means = {name: f"{statistics.mean(run[name] for run in runs):.3f}" for name in RATING_FILES}
            rows.append({"Model": architecture, "Threads": thread_count, **means})
    return ResultTable(
        "Quality on many threads",
        "Spearman correlation at the defaults on `biomedical-16m`, as the mean of three seeds.",
        rows,
    )
