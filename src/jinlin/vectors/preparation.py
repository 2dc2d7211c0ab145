"""The names of `jinlin.corpus` that are public as part of `jinlin.vectors`."""

from jinlin.corpus.corpus import Corpus
from jinlin.corpus.preparation import Preparation
from jinlin.corpus.preprocessing import prepare

__all__ = ["Corpus", "Preparation", "prepare"]
