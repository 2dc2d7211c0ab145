"""`jinlin places dedupe`, `merge`, `diff`, `index` and `sample`."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jinlin import InputError, places
from jinlin.cli import console
from jinlin.cli import places as shared
from jinlin.cli.options import DirectoryOutput, Encoding, Scheduler, Seed, Threads, expand_option_groups
from jinlin.cli.places_output import OutputLanguage, OutputTable, ResultOutputs
from jinlin.core.messages import Parameter

if TYPE_CHECKING:
    from jinlin.places import DiffResult, EntityResult, PlaceTable

Output = Annotated[
    str | None,
    typer.Option("--output", "-o", help="A table, a map file (.geojson, .gpkg), a database, or a directory."),
]
Report = Annotated[Path | None, typer.Option(help="Also write an offline HTML report.")]
Entities = Annotated[
    str | None, typer.Option(metavar="FILE", help="Also write the master list: one record for each place.")
]
Previous = Annotated[
    str | None,
    typer.Option(metavar="OUT", help="An earlier output, whose entity ids and decisions carry over."),
]
Threshold = Annotated[float, typer.Option(help="The minimum probability of a link.")]
SingleTable = Annotated[
    str, typer.Argument(metavar="TABLE", help="A table, a map file, saved replies or a database.")
]


@dataclass(frozen=True)
class TableOptions:
    crs: shared.Crs = None
    column: shared.Columns = None
    table: shared.SheetOrTable = None
    encoding: Encoding = None

    def read_table(self, source: str) -> "PlaceTable":
        return shared.read_place_table(source, self.crs, self.column, self.table, self.encoding)


@expand_option_groups
def dedupe(
    source: SingleTable,
    table_options: TableOptions,
    output: Output = None,
    entities: Entities = None,
    previous: Previous = None,
    output_table: OutputTable = None,
    language: OutputLanguage = None,
    report: Report = None,
    labels: shared.Labels = None,
    model: shared.Model = None,
    threshold: Threshold = 0.5,
    brand: shared.Brand = None,
    rules: shared.Rules = None,
    where: shared.Where = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Group the rows of one table that are the same place. Every input row appears in the output."""
    outputs = ResultOutputs(output, output_table, report, language)
    _check_entity_outputs(outputs, entities, (source, rules, model), labels, previous)
    result = places.dedupe(
        table_options.read_table(source),
        labels=labels,
        previous=previous,
        model=model,
        brand=brand,
        rules=rules,
        where=where,
        threshold=threshold,
        threads=threads,
        scheduler=scheduler,
    )
    _write_entity_result(result, outputs, entities)


def _declare_per_table(metavar: str, text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar=f"[SOURCE:]{metavar}", help=text)
    return option


def merge(
    sources: Annotated[
        list[str], typer.Argument(metavar="TABLE...", help="Two or more, the most trusted first.")
    ],
    output: Output = None,
    entities: Entities = None,
    previous: Previous = None,
    output_table: OutputTable = None,
    language: OutputLanguage = None,
    report: Report = None,
    labels: shared.Labels = None,
    model: shared.Model = None,
    threshold: Threshold = 0.5,
    rules: shared.Rules = None,
    name: Annotated[
        list[str] | None, typer.Option(help="One for each table. Default: its file's stem.")
    ] = None,
    crs: Annotated[
        list[str] | None, _declare_per_table("SYSTEM", "As in baidu:bd09. Default: worked out.")
    ] = None,
    column: Annotated[
        list[str] | None, _declare_per_table("FIELD=HEADER", "Override a guess: 2:name=门店.")
    ] = None,
    table: Annotated[list[str] | None, _declare_per_table("NAME", "A sheet, or a database's table.")] = None,
    brand: Annotated[list[str] | None, _declare_per_table("BRAND", "For the names that lack one.")] = None,
    where: Annotated[list[str] | None, _declare_per_table("SQL", "Set aside the rows that fail it.")] = None,
    encoding: Annotated[list[str] | None, _declare_per_table("ENCODING", "Default: detected.")] = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Make one master list from several tables. Every input row appears in the output.

    SOURCE is a table's name or its number, from 1. An option without one applies to every table.
    """
    from jinlin.io.sql import describe_source
    from jinlin.places.entities.sources import name_sources

    names = name_sources([describe_source(source) for source in sources], name or None)
    outputs = ResultOutputs(output, output_table, report, language)
    _check_entity_outputs(outputs, entities, (*sources, rules, model), labels, previous)
    encodings = _select_per_table("encoding", encoding, names)
    settings = zip(
        sources,
        _select_per_table("crs", crs, names),
        _group_by_table(column, names),
        _select_per_table("table", table, names),
        encodings if len(set(encodings)) > 1 else shared.share_encoding(encodings[0], sources),
        strict=True,
    )
    result = places.merge(
        {
            source_name: shared.read_place_table(*values)
            for source_name, values in zip(names, settings, strict=True)
        },
        labels=labels,
        previous=previous,
        model=model,
        brand=_select_per_table("brand", brand, names),
        rules=rules,
        where=_select_per_table("where", where, names),
        threshold=threshold,
        threads=threads,
        scheduler=scheduler,
    )
    _write_entity_result(result, outputs, entities)


@expand_option_groups
def diff(
    old: shared.Table,
    new: shared.Table,
    table_options: TableOptions,
    output: Output = None,
    output_table: OutputTable = None,
    language: OutputLanguage = None,
    report: Report = None,
    tolerance: Annotated[
        float | None, typer.Option(metavar="METRES", help="A smaller shift is no move. Default: 100 or more.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Its changes do not count.")
    ] = None,
    labels: shared.Labels = None,
    model: shared.Model = None,
    threshold: Threshold = 0.5,
    brand: shared.Brand = None,
    rules: shared.Rules = None,
    where: shared.Where = None,
    old_crs: shared.Crs = None,
    new_crs: shared.Crs = None,
    old_column: shared.Columns = None,
    new_column: shared.Columns = None,
    old_table: shared.SheetOrTable = None,
    new_table: shared.SheetOrTable = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Report the places added, removed, renamed, moved and modified between two snapshots."""
    from jinlin.artifacts.schemas.places_entities import DIFF_KIND

    outputs = ResultOutputs(output, output_table, report, language)
    outputs.check_destinations((old, new, rules, model), labels, DIFF_KIND, "changes")
    encodings = shared.share_encoding(table_options.encoding, [old, new])
    old_places, new_places = (
        shared.read_place_table(
            source,
            crs or table_options.crs,
            [*(table_options.column or ()), *(columns or ())],
            table or table_options.table,
            encoding,
        )
        for source, crs, columns, table, encoding in (
            (old, old_crs, old_column, old_table, encodings[0]),
            (new, new_crs, new_column, new_table, encodings[1]),
        )
    )
    result = places.diff(
        old_places,
        new_places,
        tolerance=tolerance,
        ignore=ignore or (),
        labels=labels,
        model=model,
        brand=brand,
        rules=rules,
        where=where,
        threshold=threshold,
        threads=threads,
        scheduler=scheduler,
    )
    _print_counts(result, asdict(result.counts))
    if output is None:
        console.write_result(
            result.change_summary[:, :6] if console.stdout.is_terminal else result.changes, None
        )
    outputs.write_result(result, result.change_summary.height)


@expand_option_groups
def index(
    source: SingleTable,
    table_options: TableOptions,
    output: DirectoryOutput,
    model: shared.Model = None,
    brand: shared.Brand = None,
    rules: shared.Rules = None,
    where: shared.Where = None,
    threads: Threads = None,
) -> None:
    """Fit a reference table once, for `places match NEW_ROWS DIRECTORY`."""
    from jinlin.artifacts import store
    from jinlin.artifacts.schemas.places_entities import INDEX_KIND

    store.check_target(output, INDEX_KIND)
    table = table_options.read_table(source)
    places.build_index(table, model=model, brand=brand, rules=rules, where=where, threads=threads).save(
        output
    )
    console.print_status(f"Wrote the index of {len(table):,} rows to {output}")


def sample(
    output: DirectoryOutput,
    size: Annotated[int, typer.Option(min=1, max=5_000_000, help="Rows in each provider's table.")] = 2000,
    seed: Seed = 0,
    sources: Annotated[int, typer.Option(min=2, max=3, help="3 adds a head office's own sheet.")] = 2,
    later: Annotated[bool, typer.Option("--later", help="Add Amap's list of a month later.")] = False,
) -> None:
    """Generate a synthetic city as Baidu and Amap would list it, with the truth."""
    from jinlin.demo.sources import make_sample, save_sample

    tables = make_sample(size, seed, has_third_source=sources == 3, has_later_snapshot=later)
    save_sample(tables, output)
    console.print_status(f"Wrote {', '.join(tables)} to {output}. The data is synthetic.")


def register_commands(app: typer.Typer) -> None:
    """Add this module's commands to the `places` group `app`."""
    for command in (dedupe, merge, diff, index, sample):
        app.command()(command)


def _group_by_table(values: Sequence[str] | None, names: Sequence[str]) -> list[list[str]]:
    """Return the `values` of a repeated option that apply to each table, without their `SOURCE:`."""
    indices = {str(number): number - 1 for number in range(1, len(names) + 1)}
    indices |= {name: number for number, name in enumerate(names)}
    groups: list[list[str]] = [[] for _ in names]
    for value in values or ():
        source, separator, remainder = value.partition(":")
        if separator and source in indices:
            groups[indices[source]].append(remainder)
        elif separator and re.fullmatch(r"[\w./-]+", source) and source.upper() != "EPSG":
            raise InputError(
                "{source!r} is not one of the tables",
                "Use one of {names}, or a number.",
                source=source,
                names=names,
            )
        else:
            for group in groups:
                group.append(value)
    return groups


def _select_per_table(parameter: str, values: Sequence[str] | None, names: Sequence[str]) -> list[str | None]:
    """Return each table's value of an option. As many plain values as tables are taken in order."""
    groups = _group_by_table(values, names)
    if values and len(values) == len(names) and all(group == list(values) for group in groups):
        return list(values)
    for name, group in zip(names, groups, strict=True):
        if len(group) > 1:
            raise InputError(
                "{option} is given {count} times for {name}",
                "Put the table's name in front of each value, as in {name}:{value}.",
                option=Parameter(parameter),
                count=len(group),
                name=name,
                value=group[0],
            )
    return [group[0] if group else None for group in groups]


def _check_entity_outputs(
    outputs: ResultOutputs,
    entities: str | None,
    inputs: tuple[object, ...],
    labels: Path | None,
    previous: str | None,
) -> None:
    """`previous` may also be the output, which it then updates."""
    from jinlin.artifacts.schemas.places_entities import ENTITIES_KIND
    from jinlin.io import sql
    from jinlin.places.export import check_destination

    outputs.check_destinations(inputs, labels, ENTITIES_KIND, "rows")
    if entities is None:
        return
    if not sql.is_database(entities):
        taken = {Path(path).resolve() for path in (outputs.output, outputs.report) if path}
        if not Path(entities).suffix or Path(entities).resolve() in taken:
            raise InputError("{@entities} needs a file of its own", "Give it a name such as master.csv.")
        inputs = (*inputs, labels, previous)
    check_destination(entities, "entities", inputs)


def _write_entity_result(result: "EntityResult", outputs: ResultOutputs, entities: str | None) -> None:
    from jinlin.core.translation import use_language
    from jinlin.io.sql import describe_source

    counts = asdict(result.counts)
    if not result.sources.is_merge:
        del counts["in_several_sources"]
    if result.history is not None:
        kept_count = result.history["entity_id"].n_unique() - result.retired.height
        counts |= {"ids_kept": kept_count, "ids_retired": result.retired.height}
    _print_counts(result, counts)
    if outputs.output is None:
        console.write_result(result.row_summary if console.stdout.is_terminal else result.rows, None)
    outputs.write_result(result, result.counts.rows)
    if entities is not None:
        with use_language(outputs.language or "en"):
            places.write(result, entities, entities=True)
        console.print_status(f"Wrote {result.entities.height:,} places to {describe_source(entities)}")


def _print_counts(result: "EntityResult | DiffResult", counts: dict[str, int]) -> None:
    for note in result.notes:
        console.print_status(note, "dim")
    console.print_summary("Result", {name.replace("_", " "): count for name, count in counts.items()})
