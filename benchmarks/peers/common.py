"""Input and output for the peer scripts, whose timings must not include importing jinlin."""

import csv
import gzip
from pathlib import Path


def read_lines(path: str) -> list[str]:
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
        return file.read().splitlines()


def write_words(words: list[str], path: str) -> None:
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([word] for word in ["word", *words])


def write_vectors(words: list[str], vectors: list, path: str) -> None:
    with Path(path).open("w", encoding="utf-8") as file:
        file.write(f"{len(words)} {len(vectors[0])}\n")
        file.writelines(
            f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, vectors, strict=True)
        )
