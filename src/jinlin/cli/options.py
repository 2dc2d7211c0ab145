"""Options that mean the same in every command."""

import os
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer


def _limit_library_threads(threads: int | None) -> int | None:
    # These libraries size their own pools on import, which comes after the options are read.
    if threads:
        os.environ.update(dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"], str(threads)))
    return threads


TableOutput = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="A .csv, .tsv, .xlsx, .parquet or .jsonl file. Default: stdout."),
]
TextOutput = Annotated[
    Path | None, typer.Option("--output", "-o", help="The file to write. Default: stdout.")
]
DirectoryOutput = Annotated[Path, typer.Option("--output", "-o", help="The directory to write.")]
Threads = Annotated[
    int | None, typer.Option(min=1, callback=_limit_library_threads, help="Cores to use. Default: all.")
]
Encoding = Annotated[str | None, typer.Option(help="The input's encoding. Default: detected.")]
Field = Annotated[str | None, typer.Option(help="The column or JSON Lines field that holds the text.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Seed = Annotated[int, typer.Option(min=0, help="The random seed.")]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="Replace the service's scheme and host.")]


def expand_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate `command` so that each dataclass parameter appears as one option per field."""
    parameters = signature(command).parameters
    groups: dict[str, Any] = {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if is_dataclass(parameter.annotation)
    }

    @wraps(command)
    def call_with_groups(**values: object) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    expanded = [parameter for name, parameter in parameters.items() if name not in groups]
    expanded += [parameter for group in groups.values() for parameter in signature(group).parameters.values()]
    keyword_only = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in expanded]
    call_with_groups.__dict__["__signature__"] = Signature(keyword_only)
    call_with_groups.__annotations__ = {parameter.name: parameter.annotation for parameter in expanded}
    return call_with_groups
