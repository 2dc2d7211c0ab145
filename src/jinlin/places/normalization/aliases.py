"""Application of `Rules` to normalized names."""

import re
import tomllib
from functools import cache
from pathlib import Path

from jinlin.places.normalization.rules import Rules
from jinlin.places.normalization.text import normalize_characters
from jinlin.places.normalization.text_column import TextColumn, make_column

# Standard names are delimited by NUL during replacement, so that `肯德基kfc` collapses to one name.
_REPEATED_NAME = re.compile("\0([^\0]+)\0(?: *(?:\0\\1\0|\\(\0\\1\0\\)))+")


class CompiledRules:
    """`Rules` as patterns over normalized text.

    Args:
        rules: The user's rules.
        use_built_in: Whether the aliases of well-known chains in China also apply.
    """

    def __init__(self, rules: Rules, use_built_in: bool) -> None:
        self.source, self.use_built_in = rules, use_built_in
        aliases = dict(_load_built_in_aliases()) if use_built_in else {}
        for name, spellings in rules.aliases.items():
            aliases[name] = [*aliases.pop(name, ()), *spellings]
        self.standard_names = _normalize_list(list(aliases))
        self._standard_by_spelling = _map_spellings(aliases)
        longest_first = sorted(self._standard_by_spelling, key=len, reverse=True)
        self._spelling_pattern = re.compile("|".join(map(_build_word_pattern, longest_first)))
        self._alias_pattern = "|".join(
            _escape_text(text) for text, name in self._standard_by_spelling.items() if text != name
        )
        exclusions = (_escape_text(word) for word in _normalize_list(list(rules.exclude)) if word.strip())
        self._exclusion_pattern = "|".join(
            re.sub("^(?=[a-z])|(?<=[a-z])$", r"\\b", word) for word in exclusions
        )

    def replace_aliases(self, names: TextColumn) -> TextColumn:
        """Replace every alias in `names`, so that `kfc` and `肯德基kfc` are both `肯德基`."""
        if not self._alias_pattern:
            return names
        return names.transform_rows(
            names.contains(self._alias_pattern), lambda affected: affected.map_distinct(self._replace_in_name)
        )

    def find_exclusions(self, names: TextColumn) -> TextColumn:
        """Return the first exclusion that each of `names` contains, or ""."""
        return (
            names.extract_first(self._exclusion_pattern) if self._exclusion_pattern else names.clear_texts()
        )

    def _replace_in_name(self, name: str) -> str:
        delimited = self._spelling_pattern.sub(
            lambda match: f"\0{self._standard_by_spelling[match[0]]}\0", name
        )
        return _REPEATED_NAME.sub(r"\1", delimited).replace("\0", "")


@cache
def _load_built_in_aliases() -> dict[str, list[str]]:
    return dict(tomllib.loads(Path(__file__).with_name("aliases.toml").read_text("utf-8"))["aliases"])


def _normalize_list(texts: list[str]) -> list[str]:
    return normalize_characters(make_column(texts)).to_list()


def _escape_text(text: str) -> str:
    """Escape the only regex syntax that normalized text can contain."""
    return text.replace("(", r"\(").replace(")", r"\)")


def _map_spellings(aliases: dict[str, list[str]]) -> dict[str, str]:
    """Map each normalized spelling to its standard name. Later entries override built-in ones."""
    pairs = [(spelling, name) for name, spellings in aliases.items() for spelling in (name, *spellings)]
    normalized = _normalize_list([text for pair in pairs for text in pair])
    standard = dict(zip(normalized[::2], normalized[1::2], strict=True))
    return {spelling: standard[name] for spelling, name in standard.items() if spelling.strip()}


def _build_word_pattern(spelling: str) -> str:
    """Return a pattern that matches `kfc` in `kfc鼓楼店` but not in `kfcorp`."""
    before = "(?<![a-z0-9])" if spelling[0].isascii() else ""
    after = "(?![a-z0-9])" if spelling[-1].isascii() else ""
    return before + re.escape(spelling) + after
