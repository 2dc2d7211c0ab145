"""Hooks into command-line parsing that apply to every command."""

import glob
import inspect
import os
from collections import Counter
from contextvars import ContextVar
from pathlib import Path
from typing import Any, get_args

from typer.core import TyperCommand, TyperGroup, TyperOption

from jinlin.core.errors import InputError

# These arguments are strings because they can also be database URLs.
_TABLE_ARGUMENTS = ("table", "tables", "left", "right", "old", "new")
_active_command = ContextVar[TyperCommand | None]("command", default=None)


class CommandGroup(TyperGroup):
    """A group that records which of its commands runs, and preprocesses that command's arguments."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, arguments = super().resolve_command(ctx, args)
        if isinstance(command, TyperCommand):
            _active_command.set(command)
            context = command.context_class(command, info_name=name, parent=ctx)
            values, _, occurrences = command.make_parser(context).parse_args(list(arguments))
            _reject_repeated_options(occurrences)
            arguments = _expand_paths(command, values, arguments)
        return name, command, arguments


def _reject_repeated_options(occurrences: list[Any]) -> None:
    """Refuse a repeated single-value option, whose earlier values the parser would ignore."""
    for option, count in Counter(occurrences).items():
        if count > 1 and isinstance(option, TyperOption) and not option.multiple:
            raise InputError(
                "{option} was given {count} times, but takes one value",
                "Give it once.",
                option=option.opts[0],
                count=count,
            )


def _expand_paths(command: TyperCommand, values: dict[str, Any], arguments: list[str]) -> list[str]:
    """Expand `~` in paths and wildcards in positional paths, which Windows shells leave to the program.

    Other arguments, such as the query `cancer*`, are never expanded.
    """
    annotations = inspect.get_annotations(command.callback) if command.callback else {}
    expansions = {}
    for parameter in command.params:
        name = parameter.name or ""
        value = values.get(name)
        is_positional = not isinstance(parameter, TyperOption)
        if _holds_paths(annotations.get(name)) or (is_positional and name in _TABLE_ARGUMENTS):
            for path in filter(None, value if isinstance(value, list | tuple) else [value]):
                if not os.path.lexists(path):
                    pattern = os.path.expanduser(path)  # noqa: PTH111 - Path would normalize a URL.
                    matches = sorted(glob.glob(pattern, recursive=True)) if is_positional else []  # noqa: PTH207
                    expansions[path] = matches or [pattern]
    return [expanded for argument in arguments for expanded in expansions.get(argument, [argument])]


def _holds_paths(annotation: object) -> bool:
    return annotation is Path or any(map(_holds_paths, get_args(annotation)))


def format_option(parameter: str) -> str:
    """Return the library `parameter` as the running command spells it.

    That is its option, its argument's metavar, or its per-table options: `--left-crs or --right-crs`.
    """
    command = _active_command.get()
    default_option = "--" + parameter.replace("_", "-")
    spellings: dict[str, str] = {}
    for declared in command.params if command else ():
        if isinstance(declared, TyperOption):
            spellings[default_option if declared.name == parameter else declared.opts[0]] = declared.opts[0]
        elif declared.name == parameter:
            spellings.setdefault(default_option, declared.metavar or parameter.upper())
    # A repeatable option is singular where its parameter is plural.
    for option in (default_option, default_option.removesuffix("s")):
        if option in spellings:
            return spellings[option]
        if per_table_options := [name for name in spellings if name.endswith(option[1:])]:
            return " or ".join(per_table_options)
    return default_option
