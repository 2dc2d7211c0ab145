"""A scikit-learn transformer from documents to vectors."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from jinlin.core.arrays import Float32Array
from jinlin.core.errors import InputError
from jinlin.io.paths import PathLike
from jinlin.vectors.training.trainer import train
from jinlin.vectors.vector_space import Text
from jinlin.vectors.word_vectors import WordVectors, load


class DocumentVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Maps each document to `WordVectors.embed_text`, or to zeros if it has no word with a vector.

    Args:
        model: A model or its directory. If None, `fit` trains one on the documents.
        train_options: Keyword arguments of `train`, if `model` is None.

    Attributes:
        space_: The fitted model.
    """

    def __init__(
        self, model: WordVectors | PathLike | None = None, train_options: Mapping[str, Any] | None = None
    ) -> None:
        self.model = model
        self.train_options = train_options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def fit(self, documents: Iterable[Text], y: object = None) -> Self:
        """Open `model`, or train on `documents`, and return `self`. scikit-learn passes `y`, the labels.

        Raises:
            InputError: Both `model` and `train_options` are given, or as `load` and `train`.
        """
        if self.model is None:
            texts = (text for text in _list_documents(documents) if isinstance(text, Iterable))
            self.space_ = train(texts, **(self.train_options or {}))
        elif self.train_options:
            raise InputError("{@train_options} does not apply to a given {@model}", "Give one of the two.")
        else:
            self.space_ = self.model if isinstance(self.model, WordVectors) else load(self.model)
        return self

    def transform(self, documents: Iterable[Text]) -> Float32Array:
        """Return a row for each of `documents`, which are strings or lists of tokens."""
        check_is_fitted(self)
        return self.space_.embed_texts(_list_documents(documents))

    def fit_transform(self, documents: Iterable[Text], y: object = None) -> Float32Array:
        """Return `fit(documents, y).transform(documents)`, reading `documents` once."""
        texts = _list_documents(documents)
        return self.fit(texts, y).transform(texts)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the names of the output columns. scikit-learn passes `input_features`."""
        check_is_fitted(self)
        return np.array([f"dimension{index}" for index in range(self.space_.dim)], object)


def _list_documents(documents: Iterable[Text]) -> list[Text]:
    if isinstance(documents, str) or hasattr(documents, "columns"):
        raise InputError(
            "The documents are one {type}", "Give a list or a column of texts.", type=type(documents).__name__
        )
    return list(documents)
