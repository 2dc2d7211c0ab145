"""Synthetic Chinese reviews of shops, products and trips."""

import random
from pathlib import Path

from jinlin.demo.grammar import load_topic_grammars


def write_reviews(path: Path, review_count: int = 5000, seed: int = 0) -> None:
    """Write reviews of about 70 characters, one on each line.

    Args:
        path: The UTF-8 file to write.
        review_count: The number of reviews.
        seed: The random seed. Equal seeds give equal files.
    """
    rng = random.Random(seed)
    grammars = load_topic_grammars("reviews.toml", rng)
    reviews = (rng.choice(grammars)["review"] for _ in range(review_count))
    path.write_text("".join(f"{review}\n" for review in reviews), encoding="utf-8", newline="\n")
