"""`jinlin places`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jinlin import InputError, places
from jinlin.cli import console
from jinlin.cli.options import (
    DirectoryOutput,
    Encoding,
    Scheduler,
    TableOutput,
    Threads,
    expand_option_groups,
)
from jinlin.cli.places_audit import audit
from jinlin.cli.places_fetch import fetch
from jinlin.cli.places_output import OutputLanguage, OutputTable, ResultOutputs
from jinlin.core.messages import Parameter
from jinlin.places.config import ClassicClassifier, Classifier, LinkMode, Method

if TYPE_CHECKING:
    from jinlin.places import MatchResult, PlaceTable

app = typer.Typer(help="Say which rows of two lists of places are the same place.")

Table = Annotated[
    str, typer.Argument(help="A table, GeoJSON, saved replies, an SQLite file or a database URL.")
]
Crs = Annotated[
    str | None, typer.Option(metavar="SYSTEM", help="wgs84, gcj02, bd09 or bd09mc. Default: worked out.")
]
Columns = Annotated[
    list[str] | None, typer.Option(metavar="FIELD=HEADER", help="Override a guess: name=门店.")
]
SheetOrTable = Annotated[
    str | None, typer.Option(help="A workbook's sheet, or a database's table or SELECT.")
]
Rules = Annotated[Path | None, typer.Option(help="A TOML file of aliases and exclusions.")]
Where = Annotated[
    str | None, typer.Option(metavar="SQL", help="Set aside the rows that fail this condition.")
]
Model = Annotated[
    Path | None, typer.Option(help="A directory from `places train`. Default: the shipped model.")
]
Brand = Annotated[
    str | None, typer.Option(help="The brand of names that give only a branch. Default: worked out.")
]
Links = Annotated[LinkMode, typer.Option(help="How many partners a row may have.")]
Labels = Annotated[
    Path | None, typer.Option(help="A table of left_id, right_id and label. These always win.")
]


@dataclass(frozen=True)
class ReadOptions:
    left_crs: Crs = None
    right_crs: Crs = None
    left_column: Columns = None
    right_column: Columns = None
    left_table: SheetOrTable = None
    right_table: SheetOrTable = None
    encoding: Encoding = None

    def read_tables(self, left: str, right: str) -> "tuple[PlaceTable, PlaceTable]":
        left_encoding, right_encoding = share_encoding(self.encoding, [left, right])
        return (
            read_place_table(left, self.left_crs, self.left_column, self.left_table, left_encoding),
            read_place_table(right, self.right_crs, self.right_column, self.right_table, right_encoding),
        )

    def read_table_or_index(self, left: str, right: str) -> "tuple[PlaceTable, PlaceTable | str]":
        from jinlin.places.lookup import is_index

        if not is_index(right):
            return self.read_tables(left, right)
        if self.right_crs or self.right_column or self.right_table:
            raise InputError(
                "{path} is an index, which is already read",
                "Leave out {@right_crs}, {@right_column} and {@right_table}.",
                path=right,
            )
        return read_place_table(left, self.left_crs, self.left_column, self.left_table, self.encoding), right


def share_encoding(encoding: str | None, sources: list[str]) -> list[str | None]:
    """Give `encoding` to each of `sources` that is text, or to all if none is, so that it is refused."""
    from jinlin.places.readers.sources import has_text_encoding

    is_text = [encoding is not None and has_text_encoding(source) for source in sources]
    return [encoding if applies or not any(is_text) else None for applies in is_text]


def read_place_table(
    source: str, crs: str | None, columns: list[str] | None, sheet_or_table: str | None, encoding: str | None
) -> "PlaceTable":
    from jinlin.places.readers.columns import parse_column_overrides

    table = places.read(
        source,
        crs=crs,
        columns=parse_column_overrides(columns or ()),
        table=sheet_or_table,
        encoding=encoding,
    )
    for line in table.describe():
        console.print_status(line, "dim")
    return table


@app.command()
@expand_option_groups
def match(
    left: Table,
    right: Table,
    read_options: ReadOptions,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            help="A table, a map file (.geojson, .gpkg, .geoparquet), a database, or a directory.",
        ),
    ] = None,
    output_table: OutputTable = None,
    language: OutputLanguage = None,
    report: Annotated[Path | None, typer.Option(help="Also write an offline HTML report.")] = None,
    links: Annotated[
        LinkMode | None,
        typer.Option(help="How many partners a row may have. Default: one-to-one; many-to-one for an index."),
    ] = None,
    labels: Labels = None,
    model: Model = None,
    method: Annotated[Method, typer.Option(help="classic is the two-similarity baseline.")] = "default",
    classifier: Annotated[ClassicClassifier | None, typer.Option(help="For the classic method.")] = None,
    class_weight: Annotated[float, typer.Option(help="The weight of a match, for the classic method.")] = 5,
    threshold: Annotated[float, typer.Option(help="The minimum probability of a link.")] = 0.5,
    left_brand: Brand = None,
    right_brand: Brand = None,
    rules: Rules = None,
    where: Where = None,
    left_where: Where = None,
    right_where: Where = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Link two tables of places, with no labels needed. Every input row appears in the output.

    RIGHT may be a directory from `places index`. Its rows then appear only where they are linked.
    """
    outputs = ResultOutputs(output, output_table, report, language)
    outputs.check_destinations((left, right, rules, model), labels)
    result = places.match(
        *read_options.read_table_or_index(left, right),
        links=links,
        labels=labels,
        model=model,
        method=method,
        classifier=classifier,
        class_weight=class_weight,
        left_brand=left_brand,
        right_brand=right_brand,
        rules=rules,
        where=(_combine_conditions(where, left_where), _combine_conditions(where, right_where)),
        threshold=threshold,
        threads=threads,
        scheduler=scheduler,
    )
    print_result_summary(result)
    if output is None:
        console.write_result(result.link_summary[:, :7] if console.stdout.is_terminal else result.links, None)
    outputs.write_result(result, result.link_summary.height)


def _combine_conditions(common: str | None, specific: str | None) -> str | None:
    return f"({common}) AND ({specific})" if common and specific else common or specific


def print_result_summary(result: "MatchResult") -> None:
    for note in result.notes:
        console.print_status(note, "dim")
    console.print_summary(
        "Result", {name.replace("_", " "): count for name, count in asdict(result.counts).items()}
    )


@app.command()
def clean(
    table: Table,
    output: TableOutput = None,
    rules: Rules = None,
    where: Where = None,
    column: Columns = None,
    sheet_or_table: Annotated[
        str | None, typer.Option("--table", help="A workbook's sheet, or a database's table.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Show how each row is normalised and split, and why any is set aside."""
    console.check_result_path(output, [table, rules])
    cleaned = places.clean(
        read_place_table(table, None, column, sheet_or_table, encoding), rules=rules, where=where
    )
    console.print_summary("Rows", dict(cleaned["status"].value_counts(sort=True).iter_rows()))
    console.write_result(cleaned, output)


@app.command()
@expand_option_groups
def train(
    left: Table,
    right: Table,
    labels: Annotated[Path, typer.Argument(help="A table of left_id, right_id and label.")],
    read_options: ReadOptions,
    output: DirectoryOutput,
    classifier: Annotated[Classifier, typer.Option(help="What learns from the labels.")] = "boosted",
    class_weight: Annotated[float, typer.Option(help="The weight of a yes against a no.")] = 1,
    left_brand: Brand = None,
    right_brand: Brand = None,
    rules: Rules = None,
    threads: Threads = None,
) -> None:
    """Learn from yes and no decisions, for `places match --model`."""
    from jinlin.artifacts import store

    store.check_target(output, "places-model")
    tables = read_options.read_tables(left, right)
    model = places.train(
        *tables,
        labels,
        classifier=classifier,
        class_weight=class_weight,
        left_brand=left_brand,
        right_brand=right_brand,
        rules=rules,
        threads=threads,
    )
    model.save(output)
    if training := model.training:
        values = {
            "labels": f"{training.positive_count:,} yes, {training.negative_count:,} no",
            "the default's mistakes": training.default_error_count,
            "mistakes after training, cross-validated": training.trained_error_count,
            f"share of the score given to {classifier}": f"{training.blend_weight:.0%}",
        }
        console.print_summary(f"Wrote {output}", values)


@app.command()
@expand_option_groups
def explain(
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="RESULT|LEFT RIGHT LEFT_ID RIGHT_ID",
            help="A result's directory or two tables, then two ids.",
        ),
    ],
    read_options: ReadOptions,
    links: Annotated[
        LinkMode | None, typer.Option(help="How many partners a row may have. Default: one-to-one.")
    ] = None,
    labels: Labels = None,
    model: Model = None,
    left_brand: Brand = None,
    right_brand: Brand = None,
    rules: Rules = None,
) -> None:
    """Say what spoke for and against any pair, and who the runners-up were."""
    if len(arguments) not in (3, 4):
        raise InputError("This needs a result's directory or two tables, and then two ids", "See --help.")
    *sources, left_id, right_id = arguments
    if len(sources) == 1:
        options = {
            "links": links,
            "model": model,
            "left_brand": left_brand,
            "right_brand": right_brand,
            "rules": rules,
        }
        if given := [Parameter(name) for name, value in (options | asdict(read_options)).items() if value]:
            raise InputError(
                "A stored result keeps the settings of its match, so {options} cannot apply",
                "Leave that out, or give the two tables instead of the result.",
                options=given,
            )
        result = places.MatchResult.load(sources[0])
        result = result if labels is None else result.with_labels(labels)
    else:
        result = places.match(
            *read_options.read_tables(*sources),
            links=links or "one-to-one",
            labels=labels,
            model=model,
            left_brand=left_brand,
            right_brand=right_brand,
            rules=rules,
        )
    console.stdout.print(console.format_value(result.explain(left_id, right_id)), soft_wrap=True)


@app.command()
def evaluate(
    result: Annotated[Path, typer.Argument(help="The output of `places match`.")],
    truth: Annotated[
        Path,
        typer.Argument(help="A table of left_id, right_id and, optionally, label; or a sample from `audit`."),
    ],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file for the mistakes.")] = None,
) -> None:
    """Give precision, recall and F1 against known pairs, and list the mistakes."""
    console.check_result_path(output, [result, truth])
    evaluation = places.evaluate(result, truth)
    measures = {
        "precision": evaluation.precision,
        "recall": evaluation.recall,
        "F1": evaluation.f1,
        "mistakes flagged": evaluation.flagged,
    }
    title = f"Against {evaluation.true_pairs:,} true pairs"
    lines = {name: f"{value:.1%}" for name, value in measures.items()}
    for name, interval in (
        ("precision", evaluation.precision_interval),
        ("recall", evaluation.recall_interval),
    ):
        if interval:
            title = f"Estimated from the sample: about {evaluation.true_pairs:,} true pairs"
            lines[name] += f" (95% interval: {interval[0]:.1%} to {interval[1]:.1%})"
    console.print_summary(title, lines)
    console.write_result(evaluation.mistakes, output)


app.command()(fetch)
app.command()(audit)
