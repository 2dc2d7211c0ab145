"""Speed, quality and scaling of training and querying word vectors."""

import json
import statistics
from collections.abc import Mapping
from itertools import product
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax

from benchmarks.datasets import (
    BIOMEDICAL_CORPUS,
    LONG_COVID_RECORDS,
    write_pubmed_copies,
    write_random_vectors,
)
from benchmarks.harness import CaseContext, ResultTable, Row, register_case
from benchmarks.metrics import compute_similarity_correlation
from benchmarks.processes import ALL_CORES, CORE_COUNTS, Command, build_jinlin_command, build_peer_command
from jinlin import vectors

RATING_FILES = {"UMNSRS": "umnsrs_sim", "Bio-SimLex": "bio_simlex", "WordSim-353": "ws353", "MEN": "men"}
COMMON_HYPERPARAMETERS = {"window": 5, "negative": 5, "sample": 1e-4, "epochs": 5}
SOFTMAX_BATCH_SIZE = 1024


def compute_correlations(context: CaseContext, model: Path) -> dict[str, float]:
    """Return the correlation with each rating set, for a jinlin directory, a gensim .kv or a text file."""
    text_path = model.with_suffix(".txt")
    if model.suffix == ".kv":
        from gensim.models import KeyedVectors

        KeyedVectors.load(str(model)).save_word2vec_format(text_path)
    elif model.is_dir():
        vectors.export(vectors.load(model), text_path)
    return {
        name: compute_similarity_correlation(text_path, context.get_dataset(f"vectors/eval/{stem}.tsv"))
        for name, stem in RATING_FILES.items()
    }


def build_gensim_command(text: Path, model: Path, **hyperparameters: object) -> Command:
    return build_peer_command("gensim_train", text, model, json.dumps(hyperparameters))


@register_case("vectors-speed")
def measure_training_speed(context: CaseContext) -> ResultTable:
    text = context.decompress_dataset(BIOMEDICAL_CORPUS)
    model, peer_model = context.work_directory / "model", context.work_directory / "gensim.kv"
    options = [
        "--tokenized",
        "--dim=100",
        *(f"--{name}={value}" for name, value in COMMON_HYPERPARAMETERS.items()),
    ]
    rows = []
    for architecture, core_count in product(("skipgram", "cbow"), CORE_COUNTS):
        gensim_options = {"sg": int(architecture == "skipgram"), "workers": core_count, "vector_size": 100}
        row = {"Model": architecture} | context.compare_with_peer(
            build_jinlin_command("vectors", "train", text, "--model", architecture, *options, "-o", model),
            build_gensim_command(text, peer_model, **gensim_options, **COMMON_HYPERPARAMETERS),
            core_count,
        )
        models = [model, peer_model] if context.with_peers else [model]
        correlations = [compute_correlations(context, path) for path in models]
        for name in ("UMNSRS", "Bio-SimLex"):
            row[name] = " / ".join(f"{by_name[name]:.3f}" for by_name in correlations)
        rows.append(row)
    return ResultTable(
        "Training speed",
        "`biomedical-16m`, read from plain text, beside gensim's `corpus_file` mode: 100 dimensions, "
        "window 5, 5 negatives, sample 1e-4, 5 epochs. Each keeps its own learning rate. Scores are "
        "jinlin's / gensim's.",
        rows,
    )


@register_case("vectors-quality")
def measure_quality(context: CaseContext) -> ResultTable:
    text = context.decompress_dataset(BIOMEDICAL_CORPUS)

    def measure_row(tool: str, model: Path, *commands: Command) -> Row:
        cpu_seconds, correlations = [], []
        for command in commands:
            cpu_seconds.append(context.measure(command).cpu_seconds)
            correlations.append(compute_correlations(context, model))
        means = {name: f"{statistics.mean(run[name] for run in correlations):.3f}" for name in RATING_FILES}
        return {"": tool, "CPU seconds": f"{statistics.mean(cpu_seconds):.0f}", **means}

    model = context.work_directory / "model"
    train = build_jinlin_command("vectors", "train", text, "--tokenized", "-o", model)
    rows = [measure_row("jinlin, defaults", model, *([*train, "--seed", seed] for seed in range(3)))]
    if context.with_peers:
        gensim_model, fasttext_model = model.with_suffix(".kv"), model.with_suffix(".txt")
        tuned = {"sg": 1, "window": 10, "sample": 2e-5, "epochs": 10, "alpha": 0.05, "centre": True}
        gensim = build_gensim_command(text, gensim_model, workers=ALL_CORES, **tuned)
        fasttext = build_peer_command("fasttext_train", text, fasttext_model, ALL_CORES)
        rows += [
            measure_row("gensim, tuned", gensim_model, gensim),
            measure_row("fastText", fasttext_model, fasttext),
        ]
    return ResultTable(
        "Vector quality",
        "Spearman correlation with people's ratings, trained on `biomedical-16m`. jinlin's row is the "
        "mean of three seeds. Tuned gensim is skip-gram with window 10, sample 2e-5, 10 epochs, rate 0.05 "
        "and the mean vector subtracted. fastText is skip-gram with subwords, at its defaults.",
        rows,
    )


def _compute_softmax_loss(layers: Mapping[str, np.ndarray], pair_counts: csr_array) -> float:
    """Return the mean cross-entropy of the context words. `pair_counts` has a row for each centre word."""
    inputs, outputs, bias = layers["inputs"], layers["outputs"], layers["bias"]
    total_loss = 0.0
    for start in range(0, len(inputs), SOFTMAX_BATCH_SIZE):
        batch = slice(start, start + SOFTMAX_BATCH_SIZE)
        total_loss -= pair_counts[batch].multiply(log_softmax(inputs[batch] @ outputs.T + bias, axis=1)).sum()
    return total_loss / pair_counts.sum()


@register_case("vectors-softmax")
def measure_softmax_training(context: CaseContext) -> ResultTable:
    records = context.get_dataset(LONG_COVID_RECORDS)
    pairs = np.concatenate(list(vectors.prepare(records).pairs(2)))
    word_count = int(pairs.max()) + 1
    pair_counts = csr_array((np.ones(len(pairs)), tuple(pairs.T)), (word_count, word_count))

    def build_row(tool: str, seconds: float, layers: Mapping[str, np.ndarray]) -> Row:
        loss = _compute_softmax_loss(layers, pair_counts)
        return {"": tool, "Seconds": f"{seconds:.1f}", "Loss over all pairs": f"{loss:.3f}"}

    rows = []
    if context.with_peers:
        pairs_path, weights_path = context.work_directory / "pairs.npy", context.work_directory / "torch.npz"
        np.save(pairs_path, pairs[::50] if context.quick else pairs)
        run = context.measure(build_peer_command("torch_softmax", pairs_path, weights_path, word_count))
        rows.append(build_row("PyTorch, 1 epoch", run.seconds, np.load(weights_path)))
    model = context.work_directory / "model"
    train = build_jinlin_command("vectors", "train", records, "--objective=softmax", "-o", model)
    for epoch_count in (1,) if context.quick else (1, 2, 3, 5):
        run = context.measure([*train, "--epochs", epoch_count])
        layers = {name: np.load(model / f"{name}.npy") for name in ("inputs", "outputs", "bias")}
        rows.append(build_row(f"jinlin, `--epochs {epoch_count}`", run.seconds, layers))
    return ResultTable(
        "The textbook model",
        f"Skip-gram with a full softmax on `long-covid`: {word_count:,} words, {len(pairs):,} pairs, 600 "
        "dimensions, window 2, all cores. PyTorch is given the pairs, and runs Adam on batches of 2,048; "
        "jinlin starts from the XML.",
        rows,
    )


@register_case("vectors-queries")
def measure_query_speed(context: CaseContext) -> ResultTable:
    binary_path = write_random_vectors(
        context.work_directory / "random.bin", 5000 if context.quick else 200_000
    )
    model, peer_model = context.work_directory / "model", context.work_directory / "gensim.kv"
    vectors.import_vectors(binary_path).save(model)
    if context.with_peers:
        from gensim.models import KeyedVectors

        KeyedVectors.load_word2vec_format(binary_path, binary=True).save(str(peer_model))
    rows = []
    for query_count, core_count in product((1, 1000), CORE_COUNTS):
        queries = context.write_text(
            f"{query_count}.txt", "\n".join(f"w{index}" for index in range(query_count))
        )
        cells = context.compare_with_peer(
            build_jinlin_command("vectors", "similar", model, "--batch", queries),
            build_peer_command("gensim_query", peer_model, queries),
            core_count,
            repeat_count=3,
        )
        rows.append({"Queries": f"{query_count:,}", **cells})
    return ResultTable(
        "Opening and querying", "200,000 vectors of 100 dimensions, beside gensim's memory-mapped load.", rows
    )


@register_case("scale-vectors")
def measure_scaling(context: CaseContext) -> ResultTable:
    text = context.decompress_dataset(BIOMEDICAL_CORPUS)
    model, records_output = context.work_directory / "model", context.work_directory / "records.jsonl"
    training_row: Row = {"": "`vectors train --tokenized --epochs 1`, 16M tokens"}
    reading_row: Row = {"": "`pubmed read`, 6,488 records"}
    for factor in (1, 10):
        # --min-count grows with the number of copies, so that the vocabulary is constant.
        options = "--tokenized", "--epochs", 1, "--dim", 128, "--sample", 2e-5, "--min-count", 5 * factor
        train = build_jinlin_command("vectors", "train", *[text] * factor, *options, "-o", model)
        training_row[f"{factor}x"] = context.measure(train, repeat_count=2 if factor == 1 else 1)
        records = write_pubmed_copies(context, factor)
        read = build_jinlin_command("pubmed", "read", records, "--threads", 1, "-o", records_output)
        reading_row[f"{factor}x"] = context.measure(read)
    return ResultTable(
        "Vectors and PubMed at ten times the size",
        "Training is on all cores, and reading on one.",
        [training_row, reading_row],
    )
