"""TF-IDF keywords, with the frequencies of a lexicon's own corpus."""

import math
import re
from collections import Counter
from collections.abc import Iterable

import polars as pl

from jinlin.text.unicode import HAN
from jinlin.words.alphabet import fold_expression, fold_word
from jinlin.words.grammar import FUNCTION_WORDS

_KEYWORD = re.compile(rf"[{HAN}]{{2}}|(?=.*[{HAN}])(?=.*[a-z])|(?!https?:|www\.)[a-z][^@]+$")
_EXCLUDED_KINDS = ("phrase", "fragment", "quantity")


class KeywordExtractor:
    """Weighs a word by its share of a document's candidates, times log(total uses / its uses) in `table`."""

    def __init__(self, table: pl.DataFrame) -> None:
        uses = pl.col("uses").clip(1)
        is_excluded = pl.col("kind").is_in(_EXCLUDED_KINDS)
        rows = table.select(fold_expression(pl.col("word")), idf=(uses.sum() / uses + 1).log() * ~is_excluded)
        self._idf: dict[str, float] = dict(rows.iter_rows()) | dict.fromkeys(FUNCTION_WORDS, 0.0)
        # A token that is not listed may be a wrong cut, so it counts as a common word and not as a rare one.
        self._default_idf = math.log(table.height + 1)

    def rank_tokens(self, tokens: Iterable[str]) -> list[tuple[str, float]]:
        """Return the keywords among `tokens` and their weights, best first, in their commonest spelling."""
        spellings: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for token, count in Counter(tokens).most_common():
            key = fold_word(token)
            if _KEYWORD.match(key) and self._idf.get(key) != 0:
                spellings.setdefault(key, token)
                counts[key] += count
        total = counts.total()
        weights = [
            (spellings[key], count / total * self._idf.get(key, self._default_idf))
            for key, count in counts.items()
        ]
        return sorted(weights, key=lambda item: -item[1])
