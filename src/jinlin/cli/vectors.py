"""`jinlin vectors`."""

from pathlib import Path
from typing import Annotated

import typer

from jinlin import InputError, vectors
from jinlin.cli import console
from jinlin.cli.literature import build_query, expand_terms
from jinlin.cli.options import DirectoryOutput, Encoding, TableOutput
from jinlin.cli.search import search_records, show_evidence
from jinlin.cli.vectors_corpus import prepare_corpus
from jinlin.cli.vectors_training import train_model
from jinlin.core.messages import Message
from jinlin.vectors.config import ExportFormat, ProjectionMethod

app = typer.Typer(help="Train word2vec on PubMed or any text, and explore it.")

ModelDirectory = Annotated[
    Path, typer.Argument(metavar="DIR", help="A directory from `vectors train` or `vectors import`.")
]
Word = Annotated[str, typer.Argument(help='A word, or a "phrase in quotes".')]
Top = Annotated[int, typer.Option(min=1, help="How many to list.")]

app.command("train")(train_model)
app.command("prepare")(prepare_corpus)


@app.command("similar")
def list_neighbors(
    directory: ModelDirectory,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[TERM]...", help='A word or a "phrase". Several are added.')
    ] = None,
    negative: Annotated[
        list[str] | None, typer.Option(metavar="TERM", help="A term to subtract. Repeatable.")
    ] = None,
    batch: Annotated[
        Path | None, typer.Option(help="A file of queries, one a line, in place of TERM.")
    ] = None,
    top: Top = 15,
    min_count: Annotated[
        int | None, typer.Option(min=1, help="List only words that occur this often.")
    ] = None,
    output: TableOutput = None,
    encoding: Encoding = None,
) -> None:
    """List a term's nearest neighbours by cosine, with their stability if the model has resamples."""
    from jinlin.io.text import read_lines

    console.check_result_path(output, [directory, batch])
    if batch is not None and not words and not negative:
        queries = filter(None, map(str.strip, read_lines(batch, encoding)))
        table = vectors.load(directory).similar_many(queries, top, min_count=min_count)
    elif batch is not None or not words:
        raise InputError(
            "This needs either terms or {@batch}", "Give one of the two. {@negative} needs terms."
        )
    elif encoding:
        raise InputError("{@encoding} applies only to {@batch}", "Leave out {@encoding}.")
    else:
        if len(words) > 1:
            console.print_status(Message("These are the neighbours of the sum of {terms!r}.", terms=words))
        table = vectors.load(directory).similar(words, top, negative=negative or (), min_count=min_count)
    console.write_result(table, output)


@app.command("similarity")
def print_similarity(directory: ModelDirectory, first: Word, second: Word) -> None:
    """Give the cosine of two words."""
    console.stdout.print(f"{vectors.load(directory).similarity(first, second):.4f}")


@app.command("analogy")
def complete_analogy(
    directory: ModelDirectory, a: Word, b: Word, c: Word, top: Top = 15, output: TableOutput = None
) -> None:
    """A is to B as C is to what?"""
    console.check_result_path(output, [directory])
    console.write_result(vectors.load(directory).analogy(a, b, c, top), output)


@app.command("contexts")
def list_contexts(directory: ModelDirectory, word: Word, top: Top = 15, output: TableOutput = None) -> None:
    """List the words that the model most expects beside a word."""
    console.check_result_path(output, [directory])
    console.write_result(vectors.load(directory).contexts(word, top), output)


app.command("evidence")(show_evidence)
app.command("search")(search_records)
app.command("expand")(expand_terms)
app.command("query")(build_query)


@app.command("plot")
def plot_words(
    directory: ModelDirectory,
    word: Annotated[str | None, typer.Argument(help="Default: the commonest words.")] = None,
    terms: Annotated[
        Path | None,
        typer.Option(help="Map your own terms: a table with the columns term and group, or a term a line."),
    ] = None,
    top: Annotated[
        int | None, typer.Option(min=1, max=5000, help="Default: 15 neighbours, or 100 words.")
    ] = None,
    dimensions: Annotated[int, typer.Option(min=2, max=3, help="Of the map.")] = 2,
    method: Annotated[
        ProjectionMethod, typer.Option(help="pca keeps distances; tsne separates clusters.")
    ] = "pca",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="An .html page, an .svg, .png or .pdf image, or a table."),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Map a term's neighbourhood, or your own terms."""
    from jinlin.io.atomic import check_output

    suffix = output.suffix.lower() if output else ""
    is_page, is_image = suffix in (".html", ".htm"), suffix in (".svg", ".png", ".pdf")
    (check_output if is_page or is_image else console.check_result_path)(output, [directory, terms])
    projection = vectors.project(
        vectors.load(directory),
        word,
        terms=terms,
        top=top,
        dimensions=dimensions,
        method=method,
        encoding=encoding,
    )
    if fractions := [f"{fraction:.0%}" for fraction in projection.explained]:
        console.print_status(f"Variance explained: {' + '.join(fractions)}")
    if output and is_image:
        from jinlin.plots.images import write_map_image

        write_map_image(projection, output)
    elif output and is_page:
        from jinlin.plots import write_figures
        from jinlin.plots.vectors import plot_word_map

        title = projection.center or (terms.stem if terms else "The commonest words")
        write_figures(output, title, [plot_word_map(projection)])
    else:
        console.write_result(projection.table, output)
        return
    console.print_status(f"Wrote {output}")


@app.command("compare")
def compare_models(
    old: Annotated[Path, typer.Argument(help="The earlier model.")],
    new: Annotated[Path, typer.Argument(help="The later model.")],
    top: Top = 50,
    min_count: Annotated[
        int | None, typer.Option(min=1, help="Compare words that occur this often in both. Default: 20.")
    ] = None,
    output: TableOutput = None,
) -> None:
    """List the terms whose neighbours differ most between two models."""
    console.check_result_path(output, [old, new])
    table = vectors.compare(vectors.load(old), vectors.load(new), top=top, min_count=min_count)
    is_terminal = output is None and console.stdout.is_terminal
    console.write_result(table.select("word", "change", "lost", "gained") if is_terminal else table, output)


@app.command("export")
def export_vectors(
    directory: ModelDirectory,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .txt, .vec, .bin, .glove or .tsv file.")],
    format: Annotated[ExportFormat | None, typer.Option(help="Default: by the suffix.")] = None,
) -> None:
    """Write the vectors for word2vec, gensim, GloVe's readers or the Embedding Projector."""
    from jinlin.io.atomic import check_output
    from jinlin.vectors.formats.writers import get_labels_path, resolve_export_format

    check_output(output, [directory])
    format = resolve_export_format(output, format)
    vectors.export(vectors.load(directory), output, format)
    console.print_status(f"Wrote {output}" + f" and {get_labels_path(output)}" * (format == "projector"))


@app.command("import")
def import_vectors(
    file: Annotated[Path, typer.Argument(help="A word2vec, GloVe or Embedding Projector file.")],
    output: DirectoryOutput,
    labels: Annotated[Path | None, typer.Option(help="The Embedding Projector's metadata file.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Read only the first this many words.")] = None,
    encoding: Encoding = None,
) -> None:
    """Make a model of vectors from another tool."""
    from jinlin.artifacts import store

    store.check_target(output, "vectors")
    space = vectors.import_vectors(file, labels=labels, limit=limit, encoding=encoding)
    space.save(output)
    console.print_status(f"Wrote {len(space):,} words in {space.dim} dimensions to {output}")


@app.command("evaluate")
def evaluate_vectors(
    directory: ModelDirectory,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Rated word pairs, or analogies.")],
    output: TableOutput = None,
    encoding: Encoding = None,
) -> None:
    """Score the vectors on similarity and analogy files, and say how much of each they cover."""
    import polars as pl

    console.check_result_path(output, [directory, *files])
    space = vectors.load(directory)
    console.write_result(
        pl.DataFrame([vectors.evaluate(space, file, encoding=encoding) for file in files]), output
    )
