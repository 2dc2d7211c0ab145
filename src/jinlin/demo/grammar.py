"""A stochastic grammar: templates whose `{symbol}` placeholders are expanded at random."""

import random
import tomllib
from importlib import resources

Productions = dict[str, list[str]]

# Above 1, earlier alternatives are drawn more often, so that word frequencies are skewed as in real text.
_SKEW_EXPONENT = 1.3


class Grammar:
    """Expands symbols to random text.

    Args:
        productions: The alternatives for each symbol. An alternative may contain further symbols.
        rng: The source of randomness.
    """

    def __init__(self, productions: Productions, rng: random.Random) -> None:
        self._productions = productions
        self._rng = rng
        self._previous_indices: dict[str, int] = {}

    def __getitem__(self, symbol: str) -> str:
        """Return an expansion of `symbol`. Consecutive expansions use different alternatives."""
        alternatives = self._productions[symbol]
        index = int(len(alternatives) * self._rng.random() ** _SKEW_EXPONENT)
        if index == self._previous_indices.get(symbol):
            index = (index + 1) % len(alternatives)
        self._previous_indices[symbol] = index
        return alternatives[index].format_map(self)


def load_topic_grammars(file_name: str, rng: random.Random) -> list[Grammar]:
    """Return a grammar for each `[[topic]]` of a TOML file, extended with its `[common]` table.

    Args:
        file_name: The name of a file in this package. A string in it lists whitespace-separated alternatives.
        rng: The source of randomness that the grammars share.
    """
    tables = tomllib.loads(resources.files(__package__).joinpath(file_name).read_text("utf-8"))
    return [Grammar(_parse_productions(tables["common"] | topic), rng) for topic in tables["topic"]]


def _parse_productions(table: dict[str, str | list[str]]) -> Productions:
    return {symbol: value.split() if isinstance(value, str) else value for symbol, value in table.items()}
