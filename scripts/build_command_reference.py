"""Regenerate docs/commands.md from each command's help: `python scripts/build_command_reference.py`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.main import get_command
from typer.testing import CliRunner

from jinlin.cli.app import app

REFERENCE_PATH = Path(__file__).parents[1] / "docs" / "commands.md"
TERMINAL_WIDTH = 110


def iter_command_paths(group: Any, *group_path: str) -> Iterator[tuple[str, ...]]:
    """Yield the words that invoke each command under `group`, such as `("places", "match")`."""
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from iter_command_paths(command, *group_path, name)
        else:
            yield (*group_path, name)


def build_reference() -> str:
    """Return the reference as Markdown, with a section for each command."""
    sections = ["# Commands\n\nThis page is generated from `jinlin COMMAND --help`.\n"]
    for path in iter_command_paths(get_command(app)):
        result = CliRunner().invoke(app, [*path, "--help"], prog_name="jinlin", terminal_width=TERMINAL_WIDTH)
        sections.append(f"## {' '.join(path)}\n\n```text\n{result.output.rstrip()}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    REFERENCE_PATH.write_text(build_reference(), encoding="utf-8", newline="\n")
