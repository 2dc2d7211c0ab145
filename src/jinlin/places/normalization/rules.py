"""User-defined normalization rules. This module does not import polars, because the config uses it."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.io.paths import PathLike

_EXAMPLE = Message('Write exclude = ["仓库"], then [aliases], then lines such as "肯德基" = ["KFC"].')
_ALIASES_EXAMPLE = Message("Give a dictionary from each standard name to a list of its other spellings.")


@dataclass(frozen=True)
class Rules:
    """Aliases and exclusions that apply to the names of places.

    Attributes:
        aliases: For each standard name, its other spellings, or the only one.
        exclude: A row whose name contains any of these, or this one string, is set aside.

    Raises:
        InputError: A name is blank or is not a string.
    """

    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    exclude: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.aliases, Mapping) or not all(
            isinstance(name, str) and name.strip() for name in self.aliases
        ):
            raise InputError("{@aliases} is not a mapping from names to their spellings", _ALIASES_EXAMPLE)
        aliases = {
            name: _validate_names(spellings, "Rules", name) for name, spellings in self.aliases.items()
        }
        object.__setattr__(self, "aliases", aliases)
        object.__setattr__(self, "exclude", _validate_names(self.exclude, "Rules", "exclude"))

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Read a rules file.

        Args:
            path: A TOML file with an `exclude` list and an `[aliases]` table.

        Returns:
            The rules in the file.

        Raises:
            InputError: If the file is not TOML, or has an unknown key or a value that is not a name.
        """
        from jinlin.io.text import read_text

        try:
            content = tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise InputError(
                "{path} is not a rules file: {error}.", _EXAMPLE, path=path, error=error
            ) from error
        aliases, exclude = content.pop("aliases", {}), content.pop("exclude", [])
        if content or not isinstance(aliases, dict):
            key = min(content or ["aliases"])
            raise InputError("{path} has an unknown rule, {key}.", _EXAMPLE, path=path, key=key)
        if "exclude" in aliases:  # TOML assigns a key to the table header above it.
            exclude = aliases.pop("exclude")
        return cls(
            {name: _validate_names(spellings, path, name) for name, spellings in aliases.items()},
            _validate_names(exclude, path, "exclude"),
        )


def load_rules(rules: Rules | PathLike | None) -> Rules:
    """Return `rules` itself, the rules in the file that it names, or no rules for None."""
    if rules is None:
        return Rules()
    return rules if isinstance(rules, Rules) else Rules.read(rules)


def _validate_names(value: object, source: PathLike, key: str) -> list[str]:
    names = list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]
    if not all(isinstance(name, str) and name.strip() for name in names):
        raise InputError(
            "{source}: {key} must be a list of names in quotes.", _EXAMPLE, source=source, key=key
        )
    return list(map(str, names))
