"""The output options that the place commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from jinlin import InputError, places
from jinlin.cli import console

if TYPE_CHECKING:
    from jinlin.places.export.contents import Result

OutputTable = Annotated[
    str | None,
    typer.Option(help="The table or layer, if -o is a database or a GeoPackage."),
]
OutputLanguage = Annotated[
    Literal["en", "zh"] | None, typer.Option(help="The language of a workbook or a report. Default: en.")
]


@dataclass(frozen=True)
class ResultOutputs:
    """Where a command writes its result: the values of -o, --output-table, --report and --language."""

    output: str | None
    table: str | None
    report: Path | None
    language: Literal["en", "zh"] | None

    @property
    def is_workbook(self) -> bool:
        return Path(self.output or "").suffix.lower() == ".xlsx"

    def check_destinations(
        self,
        inputs: tuple[object, ...],
        labels: Path | None,
        kind: str = "places",
        default_table: str = "links",
    ) -> None:
        """Check the destinations before any long work.

        Args:
            inputs: The command's inputs, which must not be overwritten.
            labels: The command's labels.
            kind: The kind of artifact that a directory would hold.
            default_table: The table's name in a database, unless `table` is set.

        Raises:
            InputError: A destination cannot be written, or an option does not apply to it.
        """
        from jinlin.io.atomic import check_output
        from jinlin.places.export import check_destination, has_named_table

        check_output(self.report, (*inputs, labels))
        if self.table is not None and not (self.output and has_named_table(self.output)):
            raise InputError("{@output_table} applies only to a database or a GeoPackage", "Leave it out.")
        if self.language == "zh" and not (self.report or self.is_workbook):
            raise InputError("{@language} applies only to a workbook or a report", "Leave it out.")
        if self.output is None:
            return
        check_destination(self.output, self.table or default_table, inputs, labels=labels, kind=kind)
        if self.report and self.report.resolve() == Path(self.output).resolve():
            raise InputError(
                "{@report} and {@output} name the same file", "Give the report a name that ends in .html."
            )

    def write_result(self, result: "Result", row_count: int) -> None:
        """Write `result`, which has `row_count` rows, to each destination that is set."""
        from jinlin.core.translation import use_language
        from jinlin.io import sql

        with use_language(self.language or "en"):
            if self.output is not None:
                places.write(result, self.output, table=self.table)
            if self.report:
                from jinlin.plots.places import write_report

                write_report(result, self.report)
        if self.output is not None:
            console.print_status(f"Wrote {row_count:,} rows to {sql.describe_source(self.output)}")
        if self.report:
            console.print_status(f"Wrote the report to {self.report}")
