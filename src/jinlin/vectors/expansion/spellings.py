"""Spelling variants: British and American, and written as one word or two."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, product

from jinlin.vectors.expansion.lemmas import LemmaKey, LemmaTable

MIN_WORD_LENGTH = 5
MIN_PART_LENGTH = 3
MAX_COMBINATIONS = 16

# Each rule maps both spellings to one. Its result need not be a word.
_RULES = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in [
        (r"[ao]e(?=[a-z]{2}|a$)", "e"),  # anaemia, oedema, dyspnoea
        (r"our(?<=[a-z]{2}our)", "or"),  # tumour, behavioural
        (r"s(?<=[a-z]{3}[iy]s)(?=(?:e[drs]?|ing|ation\w*)$)", "z"),  # randomised, analyse
        (r"re$(?<=[a-z]{2}[bt]re)", "er"),  # fibre, goitre
        (r"ll(?=(?:ing|ed|or|ment)$)", "l"),  # counselling
        (r"leuc", "leuk"),
        (r"sulph", "sulf"),
        (r"ageing", "aging"),
        (r"grey", "gray"),
        (r"gramme$", "gram"),
    ]
]


class SpellingIndex:
    """Finds the other spellings of a term among the lemmas of a corpus."""

    def __init__(self, lemmas: LemmaTable) -> None:
        self._lemmas = lemmas
        self._groups: dict[str, list[int]] = defaultdict(list)
        for lemma, spelling in enumerate(_normalize_spelling("\n".join(lemmas.names)).split("\n")):
            self._groups[spelling].append(lemma)

    def find_variants(self, key: LemmaKey) -> list[LemmaKey]:
        """Return the keys that may spell the same term as `key`. They need not occur in the corpus."""
        names = [self._lemmas.names[lemma] for lemma in key]
        alternatives = [
            self._find_lemmas(name) if len(name) >= MIN_WORD_LENGTH else [lemma]
            for lemma, name in zip(key, names, strict=True)
        ]
        variants = [*islice(product(*alternatives), MAX_COMBINATIONS), *self._iter_respacings(key, names)]
        return [variant for variant in dict.fromkeys(variants) if variant != key]

    def _iter_respacings(self, key: LemmaKey, names: list[str]) -> Iterator[LemmaKey]:
        for index, name in enumerate(names):
            if index:
                joined = self._find_lemmas(names[index - 1] + name)
                yield from ((*key[: index - 1], lemma, *key[index + 1 :]) for lemma in joined)
            for offset in range(1, len(name)):
                is_before_number = name[offset - 1].isalpha() and name[offset].isdigit()
                if is_before_number or MIN_PART_LENGTH - 1 <= offset <= len(name) - MIN_PART_LENGTH:
                    pairs = product(self._find_lemmas(name[:offset]), self._find_lemmas(name[offset:]))
                    yield from ((*key[:index], *pair, *key[index + 1 :]) for pair in pairs)

    def _find_lemmas(self, name: str) -> list[int]:
        return self._groups.get(_normalize_spelling(name), [])


def _normalize_spelling(names: str) -> str:
    for pattern, replacement in _RULES:
        names = pattern.sub(replacement, names)
    return names
