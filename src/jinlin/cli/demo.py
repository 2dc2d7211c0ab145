"""`jinlin demo`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from jinlin import places, vectors, words
from jinlin.cli import console

EXAMPLE_SENTENCE = "这家店的服务态度很好，下次还会带朋友再来。"
EXAMPLE_QUERIES = ("covid-19", "insulin", "asthma", "fatigue")
EPOCH_COUNT = 15


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help="The output directory.")] = Path(
        "jinlin-demo"
    ),
) -> None:
    """Run all three parts on synthetic data, with no network."""
    from jinlin.demo.data import write_data

    data_directory = write_data(output)
    _print_line(f"The city, the reviews and the abstracts in {data_directory} are synthetic.")
    _run_places_demo(data_directory, output)
    _run_entities_demo(data_directory, output)
    _run_words_demo(data_directory, output)
    _run_vectors_demo(data_directory, output)
    _print_heading("See it all in your browser")
    _print_line(f"  jinlin serve {_quote_path(output)}")


def _quote_path(path: Path) -> str:
    """Quote `path` for the shell. On Windows, only double quotes work in both cmd and PowerShell."""
    return f'"{path}"' if os.name == "nt" else shlex.quote(str(path))


def _print_line(text: str) -> None:
    console.stdout.print(console.format_value(text), soft_wrap=True)


def _print_heading(text: str) -> None:
    console.stdout.print()
    console.stdout.rule(console.format_value(text, "bold"), align="left")


def _print_fields(fields: dict[str, object]) -> None:
    console.print_summary("", fields, console=console.stdout)


def _print_example_links(result: "places.MatchResult") -> None:
    """Print six confident links whose names differ. Two are of KFC, whose alias makes a clear example."""
    import polars as pl

    links = result.links.filter(pl.col("left_name") != pl.col("right_name"), status="match", review=False)
    is_kfc = pl.any_horizontal(pl.col("left_name", "right_name").str.contains("KFC|肯德基"))
    links = links.sort(~is_kfc, maintain_order=True)
    examples = pl.concat([links.head(2), links.tail(4)])
    metres = pl.col("distance_m").round().cast(int)
    console.print_table(
        examples.select(Baidu="left_name", Amap="right_name", metres=metres), console=console.stdout
    )


def _run_places_demo(data_directory: Path, output_directory: Path) -> None:
    _print_heading("Places: one city, as Baidu and Amap list it")
    result = places.match(data_directory / "baidu.csv", data_directory / "amap.csv")
    result.save(output_directory / "places")
    _print_example_links(result)
    f1 = places.evaluate(result, data_directory / "truth.csv").f1
    _print_fields(
        {
            "coordinates": result.notes[0],
            "links": f"{result.counts.matched:,}, with {result.counts.to_review:,} pairs marked for review",
            "against the truth": f"F1 {f1:.1%}, with no labels",
        }
    )


def _run_entities_demo(data_directory: Path, output_directory: Path) -> None:
    _print_heading("Places: one master list from three sources, and a month's changes")
    merged = places.merge([data_directory / f"{name}.csv" for name in ("head_office", "amap", "baidu")])
    merged.save(output_directory / "places-merged")
    changes = places.diff(data_directory / "amap.csv", data_directory / "amap_later.csv")
    changes.save(output_directory / "places-changes")
    outliers = merged.entities.drop_nulls("outlier_source").select(
        "name", "outlier_source", "outlier_distance_m"
    )
    name, source, distance = outliers.sort("outlier_distance_m").row(-1)
    counts = changes.counts
    _print_fields(
        {
            "master list": f"{merged.counts.entities:,} places from {merged.counts.rows:,} rows",
            "wrongly pinned": f"{outliers.height:,}, such as {name}, {distance:,.0f} m off in {source}",
            "a month later": f"{counts.added} added, {counts.removed} removed, {counts.renamed} renamed, "
            f"{counts.moved} moved, {counts.modified} modified",
        }
    )


def _run_words_demo(data_directory: Path, output_directory: Path) -> None:
    _print_heading("Words: Chinese reviews, with no dictionary")
    lexicon = words.discover(data_directory / "reviews.txt")
    lexicon.save(output_directory / "words")
    _print_fields(
        {
            "top words": " ".join(lexicon.select(top=12)["word"]),
            "long words": " ".join(lexicon.select(min_length=4, top=6)["word"]),
            "mixed scripts": " ".join(lexicon.table.filter(kind="mixed")["word"][:6]),
            "segmentation": " / ".join(lexicon.cut(EXAMPLE_SENTENCE)),
        }
    )


def _run_vectors_demo(data_directory: Path, output_directory: Path) -> None:
    _print_heading("Vectors: PubMed-format abstracts, and each word's neighbours")
    corpus = vectors.prepare(data_directory / "abstracts.xml.gz")
    vectors.train(corpus, model="cbow", epochs=EPOCH_COUNT).save(output_directory / "vectors-cbow")
    word_vectors = vectors.train(corpus, epochs=EPOCH_COUNT)
    word_vectors.save(output_directory / "vectors")
    _print_fields({query: ", ".join(word_vectors.similar(query, top=5)["word"]) for query in EXAMPLE_QUERIES})
