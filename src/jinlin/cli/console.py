"""Everything that the commands print. Results go to stdout; progress and summaries to stderr.

Users' text is never parsed as markup, and its control characters never reach the terminal.
"""

import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from jinlin.cli.parsing import format_option
from jinlin.core.errors import JinlinError
from jinlin.core.messages import Message

if TYPE_CHECKING:
    import polars as pl

    from jinlin.io.export import Batches

MAX_SCREEN_ROWS = 200
_CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

stdout = Console(markup=False, highlight=False, emoji=False)
stderr = Console(stderr=True, markup=False, highlight=False, emoji=False)


def format_value(value: object, style: str = "") -> Text:
    """Return `value` as terminal text in `style`. A message or an error names its parameters as options."""
    if isinstance(value, Message | JinlinError):
        value = value.render(format_parameter=format_option)
    elif isinstance(value, float):
        value = f"{value:,.3f}" if abs(value) < 1000 else f"{value:,.0f}"
    elif isinstance(value, int) and not isinstance(value, bool):
        value = f"{value:,}"
    return Text(_CONTROL_CHARACTER_PATTERN.sub("\ufffd", "" if value is None else str(value)), style)


def print_status(text: str | Message, style: str = "") -> None:
    """Print one line of `text` in `style` to stderr."""
    stderr.print(format_value(text, style), soft_wrap=True)


def print_summary(title: str, values: Mapping[str, object], console: Console = stderr) -> None:
    """Print `title`, unless it is empty, and a line for each label and value of `values` to `console`."""
    if title:
        console.print(format_value(title, "bold"), soft_wrap=True)
    width = max(map(len, values), default=0)
    for label, value in values.items():
        console.print(format_value(f"  {label:{width}}  ", "dim") + format_value(value), soft_wrap=True)


def print_table(table: "pl.DataFrame", title: str = "", console: Console = stderr) -> None:
    """Print `title`, unless it is empty, and the first `MAX_SCREEN_ROWS` rows of `table` to `console`."""
    from rich import box
    from rich.table import Table

    rich_table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name, dtype in table.schema.items():
        rich_table.add_column(
            format_value(name), justify="right" if dtype.is_numeric() else "left", overflow="fold"
        )
    for row in table.head(MAX_SCREEN_ROWS).iter_rows():
        rich_table.add_row(*map(format_value, row))
    if title:
        console.print(format_value(title, "bold"))
    console.print(rich_table)
    if table.height > MAX_SCREEN_ROWS:
        print_status(f"These are the first {MAX_SCREEN_ROWS} rows. Give -o to keep them all.", "dim")


def check_result_path(output: Path | None, inputs: Iterable[object] = ()) -> None:
    """Check, before any long work, that `write_result` can write to `output`.

    Raises:
        InputError: `output` has an unknown format, is not writable, or is one of `inputs`.
    """
    if output is not None:
        from jinlin.io.atomic import check_output
        from jinlin.io.export import get_output_format

        get_output_format(output)
        check_output(output, inputs)


def write_result(table: "Batches", output: Path | None) -> None:
    """Write `table` to `output`, or if that is None to stdout: formatted on a terminal, as CSV in a pipe."""
    from jinlin.io.export import iter_batches, write_csv, write_table

    if output is not None:
        print_status(f"Wrote {write_table(table, output):,} rows to {output}")
    elif sys.stdout.isatty():
        print_table(next(iter_batches(table)), console=stdout)
    else:
        sys.stdout.flush()
        write_csv(table, sys.stdout.buffer, bom=False)


def write_result_bytes(blocks: Iterable[bytes], output: Path | None) -> None:
    """Stream `blocks` to `output`, compressed as its suffix says, or if that is None to stdout."""
    from jinlin.io.atomic import write_bytes

    if output is None:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(blocks)
        sys.stdout.buffer.flush()
    else:
        write_bytes(blocks, output)
        print_status(f"Wrote {output}")
