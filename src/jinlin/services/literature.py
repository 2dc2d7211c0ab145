"""Build a search query from seed terms and the candidates that a person ticks."""

import re
from collections.abc import Sequence
from functools import lru_cache

import polars as pl

from jinlin.vectors import WordVectors

CONCEPT_SEPARATOR = "AND"
_TERM_SEPARATOR_PATTERN = re.compile(rf"[;；，\n]|\s({CONCEPT_SEPARATOR})\s|\sOR\s")


def split_seeds(text: str) -> list[str]:
    """Split `text` at semicolons and OR. An AND, which starts another concept, stays as an item."""
    return [term for part in _TERM_SEPARATOR_PATTERN.split(text) if part and (term := part.strip())]


@lru_cache(8)
def list_candidates(space: WordVectors, seeds: tuple[str, ...], top: int) -> pl.DataFrame:
    """Return the `top` candidates of each of `seeds`. A word that several seeds share is listed once.

    Raises:
        InputError: No seed is known to `space`.
    """
    terms = [seed for seed in dict.fromkeys(seeds) if seed != CONCEPT_SEPARATOR]
    return space.expand(terms, top=top).drop_nulls("word").unique("word", keep="first", maintain_order=True)


def arrange_terms(
    seeds: Sequence[str], ticked_terms: Sequence[str], seed_by_word: dict[str, str]
) -> list[str]:
    """Return `seeds` with each of `ticked_terms` in the concept of its seed, or else in the first concept."""
    concepts: list[list[str]] = [[]]
    for seed in seeds:
        if seed == CONCEPT_SEPARATOR:
            concepts.append([])
        else:
            concepts[-1].append(seed)
    for term in ticked_terms:
        next((concept for concept in concepts if seed_by_word.get(term) in concept), concepts[0]).append(term)
    return [term for concept in concepts if concept for term in (CONCEPT_SEPARATOR, *concept)][1:]
