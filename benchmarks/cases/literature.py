"""Quality of abbreviations, of query expansion, and of the queries built from it."""

import statistics
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.datasets import BIOMEDICAL_CORPUS, LONG_COVID_RECORDS
from benchmarks.harness import CaseContext, ResultTable, Row, register_case
from benchmarks.metrics import compute_abbreviation_f1, compute_synonym_recall
from benchmarks.processes import build_jinlin_command, build_peer_command
from jinlin import vectors

TEXT_SOURCES = ["vectors", "abbreviation", "apposition", "spelling"]
AUTOMATIC_TERM_COUNT = 5
# Model-labelled: the synonyms among the candidates of the seed and of the terms already chosen.
CHOSEN_TERMS = {
    "dyspnea": "dyspnoea; breathlessness; shortness of breath; breathing difficulties",
    "cognitive dysfunction": "brain fog; cognitive impairment; cognitive deficits; cognitive disturbances; "
    "neurocognitive dysfunction; cognitive decline; cognitive symptoms; cognitive difficulties; "
    "cognitive complaints; cognitive problems; cognitive sequelae; memory impairment",
    "olfaction disorders": "olfactory; olfaction; smell disorders; smell impairment; smell loss; parosmia; "
    "altered smell; loss of smell; anosmia; hyposmia; dysosmia; phantosmia",
}


def train_model(context: CaseContext, corpus: Path) -> Path:
    model = context.work_directory / "model"
    context.measure(
        build_jinlin_command("vectors", "train", corpus, "-o", model, *["--epochs=1"] * context.quick)
    )
    return model


@register_case("abbreviations")
def measure_abbreviations(context: CaseContext) -> ResultTable:
    directory, output = context.get_dataset("pubmed/abbreviations"), context.work_directory / "found.csv"
    context.measure(
        build_jinlin_command("pubmed", "abbreviations", directory / "records.jsonl.gz", "-o", output)
    )
    f1 = compute_abbreviation_f1(output, directory / "gold.csv")
    return ResultTable(
        "Abbreviations",
        "622 records of the Ab3P corpus, labelled by Sohn et al. (2008): a development set. A definition "
        "counts if both forms are exact. Ab3P itself reports an F1 of 89.4 on its whole corpus.",
        [{"Definitions found": pl.read_csv(output).height, "F1": f"{f1:.1f}"}],
    )


@register_case("synonyms")
def measure_synonym_recall(context: CaseContext) -> ResultTable:
    text = context.decompress_dataset(BIOMEDICAL_CORPUS)
    pairs = context.get_dataset("vectors/eval/disease_synonyms.tsv")
    terms = dict.fromkeys(line.split("\t")[0] for line in pairs.read_text(encoding="utf-8").splitlines())
    queries, output = (
        context.write_text("queries.txt", "\n".join(terms)),
        context.work_directory / "found.csv",
    )
    commands = {
        "`vectors expand`": build_jinlin_command(
            "vectors", "expand", train_model(context, text), "--batch", queries, "-o", output
        )
    }
    if context.with_peers:
        commands["gensim with its phrases"] = build_peer_command("gensim_phrases", text, queries, output)
    rows: list[Row] = []
    for name, command in commands.items():
        context.measure(command)
        recalls = {
            f"In the top {top}": f"{compute_synonym_recall(output, pairs, top):.3f}" for top in (5, 15)
        }
        rows.append({"Method": name, **recalls})
    return ResultTable(
        "Disease synonyms",
        "139 pairs from CTD's MEDIC (a development set), on `biomedical-16m`, which has no punctuation, "
        "MeSH or keywords. jinlin has its defaults. gensim runs two passes of `Phrases` and 5 epochs of "
        "skip-gram, and averages the words of a query that is not one of its phrases.",
        rows,
    )


@register_case("queries")
def measure_query_recall(context: CaseContext) -> ResultTable:
    space = vectors.load(train_model(context, context.get_dataset(LONG_COVID_RECORDS)))
    is_indexed = np.array([bool(article.mesh_headings) for article in space.corpus.records])
    rows: list[Row] = []
    for seed, chosen in CHOSEN_TERMS.items():
        relevant = space.build_query(f"{seed}[mh]").records
        row: Row = {"Heading": seed, "Records": len(relevant)}
        term_lists = {
            "Seed term": [],
            f"With the first {AUTOMATIC_TERM_COUNT}": space.expand(
                seed, AUTOMATIC_TERM_COUNT, sources=TEXT_SOURCES
            )["word"],
            "With chosen synonyms": chosen.split("; "),
        }
        for name, terms in term_lists.items():
            records = space.build_query([seed, *terms]).records
            found_count, matched_count = np.isin(records, relevant).sum(), is_indexed[records].sum()
            precision = f"{found_count / matched_count:.2f}" if matched_count else "none found"
            row[name] = f"{found_count / len(relevant):.2f} / {precision}"
        rows.append(row)
    return ResultTable(
        "Queries against MeSH",
        f"Recall / precision of text-word queries on the {is_indexed.sum():,} records of `long-covid` "
        "that have MeSH headings. Candidates come from the text alone. The chosen synonyms are "
        "model-labelled. Many records that mention a symptom do not get its heading, which lowers precision.",
        rows,
    )


@register_case("expansion-speed")
def measure_expansion_speed(context: CaseContext) -> ResultTable:
    terms = [
        "fever",
        "heart failure",
        "quality of life",
        "dyspnea",
        "insulin",
        "blood pressure",
        "MRI",
        "pain",
    ]
    corpora = {
        "long-covid": context.get_dataset(LONG_COVID_RECORDS),
        "biomedical-16m": context.decompress_dataset(BIOMEDICAL_CORPUS),
    }
    rows: list[Row] = []
    for name, corpus in corpora.items():
        model = context.work_directory / name
        context.measure(build_jinlin_command("vectors", "train", corpus, "--epochs=2", "-o", model))
        command = context.measure(build_jinlin_command("vectors", "expand", model, "cough"), repeat_count=2)
        space, milliseconds = vectors.load(model), []
        space.expand("cough")
        for term in terms:
            start = time.perf_counter()
            space.expand(term)
            milliseconds.append(1000 * (time.perf_counter() - start))
        latency = f"{statistics.median(milliseconds):.0f} ms, at most {max(milliseconds):.0f}"
        rows.append({"Corpus": f"`{name}`", "The command": command, "Each further term": latency})
    return ResultTable(
        "Expanding a term",
        "The whole command, which counts the candidate terms; then the median of 8 library calls.",
        rows,
    )
