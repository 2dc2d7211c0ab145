"""Read text that is already segmented."""

import re

from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.io.documents import TextSource, read_texts

_TAGGED_TOKEN = re.compile(r"(?:\[(?=[^/]))?(.+?)/[A-Za-z]\w*(?:\]/?\w*)?")
"""A word with its part of speech, as in People's Daily: `[中央/n` or `电台/n]nt`."""
_UNSEGMENTED = re.compile(r"[^\W\d_a-zA-Z]{4}[，。；！？][^\W\d_a-zA-Z]{4}")
_SAMPLE_SENTENCES = 200


def read_gold_sentences(gold: TextSource, encoding: str | None = None) -> list[list[str]]:
    """Return the words of each line of `gold`, without part-of-speech tags. Unsegmented lines are skipped.

    Raises:
        InputError: `gold` cannot be read, or has no spaces between its words.
    """
    lines = [line for line in "".join(read_texts(gold, encoding=encoding)).split("\n") if line.strip()]
    sentences = [line.split() for line in lines if not _UNSEGMENTED.search(line)]
    if all(len(words) == 1 for words in sentences):
        raise InputError(
            "The gold text has no spaces between its words",
            "Give text that is already cut.",
            parameter="gold",
        )
    if skipped_count := len(lines) - len(sentences):
        progress.report_note("Skipped {count:,} gold lines that are not cut into words.", count=skipped_count)
    sample = [word for words in sentences[:_SAMPLE_SENTENCES] for word in words]
    if 2 * sum(map(bool, map(_TAGGED_TOKEN.fullmatch, sample))) > len(sample):
        return [list(map(_strip_tag, words)) for words in sentences]
    return sentences


def _strip_tag(token: str) -> str:
    match = _TAGGED_TOKEN.fullmatch(token)
    return match[1] if match else token
