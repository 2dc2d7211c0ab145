"""`jinlin places audit`."""

from pathlib import Path
from typing import Annotated

import typer

from jinlin import places
from jinlin.cli import console
from jinlin.cli.options import Seed
from jinlin.cli.places_output import OutputLanguage


def audit(
    result: Annotated[Path, typer.Argument(help="A directory from `places match`.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The .xlsx workbook or other table to fill in.")
    ],
    size: Annotated[int, typer.Option(help="The number of pairs to label.")] = 200,
    seed: Seed = 0,
    language: OutputLanguage = None,
) -> None:
    """Draw links and near misses to label, from which `places evaluate` estimates precision and recall."""
    sample = places.audit(result, output, size=size, seed=seed, language=language)
    console.print_status(f"Wrote {sample.height:,} pairs to {output}. Fill in their labels, and then run:")
    console.print_status(f"  jinlin places evaluate {result} {output}")
