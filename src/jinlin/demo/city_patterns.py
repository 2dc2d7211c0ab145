"""Sampling from the patterns of city.toml, vectorized over whole columns."""

import tomllib
from dataclasses import dataclass
from importlib import resources
from string import Formatter

import numpy as np
import polars as pl
from numpy.typing import NDArray


@dataclass(frozen=True)
class PlaceKind:
    """A kind of place. city.toml explains the fields."""

    weight: float
    brand: str
    forms: str
    baidu: str
    amap: str
    trade: str = "{none}"
    parts: str = "{none}"
    parts_each: float = 0
    extent: float = 8
    chain: bool = False
    whole_building: bool = False


@dataclass(frozen=True)
class ProviderStyle:
    """How one provider writes addresses and phone numbers."""

    address: str
    inside: str
    landline: str
    separator: str


class PatternSampler:
    """The city's vocabulary, and the source of all its randomness."""

    def __init__(self, seed: int) -> None:
        tables = tomllib.loads(resources.files(__package__).joinpath("city.toml").read_text("utf-8"))
        self.rng = np.random.default_rng(seed)
        self.kinds = [PlaceKind(**kind) for kind in tables["kind"]]
        self.styles = {provider: ProviderStyle(**tables[provider]) for provider in ("baidu", "amap")}
        self._words: dict[str, str | list[str]] = tables["words"]

    def sample_mask(self, probability: float, count: int) -> pl.Series:
        return pl.Series(self.rng.random(count) < probability)

    def get_substitutions(self, slot: str) -> dict[str, str]:
        """Return the character pairs in `slot` as a mapping from the first of each to the second."""
        return {pair[0]: pair[1] for pair in _split_choices(self._words[slot])}

    def sample_texts(self, choices: str, count: int) -> pl.Series:
        """Return `count` texts from the patterns `choices`, whose slots are all word lists."""
        return self._sample_patterns(choices, pl.DataFrame(), np.arange(count))

    def fill_patterns(self, choices: str, attributes: pl.DataFrame) -> pl.Series:
        """Return a text for each row of `attributes`, whose columns fill the slots of the same name."""
        return self._sample_patterns(choices, attributes, np.arange(attributes.height))

    def _sample_patterns(
        self, choices: str | list[str], attributes: pl.DataFrame, rows: NDArray[np.intp]
    ) -> pl.Series:
        patterns = _split_choices(choices)
        selected = self.rng.integers(len(patterns), size=len(rows), dtype=np.uint8)
        if not any("{" in pattern for pattern in patterns):
            return pl.Series(patterns).gather(selected)
        texts = [self._expand_pattern(p, attributes, rows[selected == i]) for i, p in enumerate(patterns)]
        position = np.empty_like(rows)
        position[np.argsort(selected, kind="stable")] = np.arange(len(rows))
        return pl.concat(texts, rechunk=True).gather(position)

    def _expand_pattern(self, pattern: str, attributes: pl.DataFrame, rows: NDArray[np.intp]) -> pl.Series:
        parts = [pl.repeat("", len(rows))]
        for literal, slot, _, _ in Formatter().parse(pattern):
            parts.append(pl.lit(literal))
            if slot in attributes.columns:
                parts.append(pl.lit(attributes[slot].gather(rows)))
            elif slot:
                parts.append(pl.lit(self._sample_patterns(self._words[slot], attributes, rows)))
        return pl.select(pl.concat_str(parts)).to_series()


def _split_choices(choices: str | list[str]) -> list[str]:
    return choices.split() if isinstance(choices, str) else choices
