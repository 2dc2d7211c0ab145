"""The place model: a pair model, a context model, and optionally a model adapted to the user's labels."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from jinlin.artifacts import store
from jinlin.artifacts.artifact import Artifact
from jinlin.artifacts.schemas import ArraySchema
from jinlin.artifacts.schemas import places as schemas
from jinlin.core.arrays import Float32Array
from jinlin.core.errors import InputError
from jinlin.io.paths import PathLike
from jinlin.places.config import Classifier
from jinlin.places.features.catalog import FEATURE_INDEX, PAIR_FEATURES
from jinlin.places.models.kernel_classifier import KernelClassifier
from jinlin.places.models.tree_ensemble import TreeEnsemble

DEFAULT_MODEL_DIRECTORY = Path(__file__).with_name("default")


@dataclass(frozen=True)
class TrainingSummary:
    """The settings of `places.train`, and the outcome of its cross-validation on the labels."""

    classifier: Classifier
    class_weight: float
    positive_count: int
    negative_count: int
    blend_weight: float
    """The fraction of the log odds that comes from the adapted model."""
    default_error_count: int
    trained_error_count: int


@dataclass(frozen=True, eq=False)
class Model:
    """Maps features to log odds. `places.train` returns one, and `places.match` accepts one."""

    pair_model: TreeEnsemble
    context_model: TreeEnsemble
    adapted_model: TreeEnsemble | KernelClassifier | None = None
    """Fitted on the user's labels. Its inputs are `adapted_features` and then the default log odds."""
    training: TrainingSummary | None = None
    adapted_features: tuple[str, ...] = tuple(FEATURE_INDEX)

    def predict_log_odds(self, features: Float32Array, pair_log_odds: Float32Array) -> Float32Array:
        """Return the final log odds, from all of `FEATURES` and the pair model's log odds."""
        log_odds = pair_log_odds + self.context_model.predict_log_odds(features)
        if self.adapted_model is None or self.training is None:
            return log_odds
        inputs = features[[FEATURE_INDEX[name] for name in self.adapted_features]]
        adapted = predict_adapted_log_odds(self.adapted_model, np.vstack([inputs, log_odds]))
        return log_odds + np.float32(self.training.blend_weight) * (adapted - log_odds)

    def save(self, path: PathLike) -> None:
        """Write the model to the directory `path`.

        Raises:
            InputError: `path` holds something other than a place model.
        """
        store.save_artifact(
            path, schemas.MODEL_KIND, store.Contents(self.build_metadata(), self.get_arrays())
        )

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read the model that `save` wrote to the directory `path`.

        Raises:
            InputError: `path` is not a place model, or is damaged.
        """
        artifact = store.load_artifact(path, schemas.MODEL_KIND)
        return cls.from_artifact(artifact, artifact.read_metadata(schemas.ModelMetadata))

    def build_metadata(self) -> schemas.ModelMetadata:
        """Return what `from_artifact` needs besides the arrays."""
        training = None
        if summary := self.training:
            training = schemas.TrainingMetadata(
                classifier=summary.classifier,
                class_weight=summary.class_weight,
                positive_count=summary.positive_count,
                negative_count=summary.negative_count,
                blend_weight=summary.blend_weight,
                default_error_count=summary.default_error_count,
                trained_error_count=summary.trained_error_count,
            )
        return schemas.ModelMetadata(list(FEATURE_INDEX), list(self.adapted_features), training)

    def get_arrays(self) -> dict[ArraySchema, NDArray[Any]]:
        """Return the model's arrays by their stored names."""
        arrays: dict[ArraySchema, NDArray[Any]] = dict(zip(schemas.PAIR_TREES, self.pair_model, strict=True))
        arrays.update(zip(schemas.CONTEXT_TREES, self.context_model, strict=True))
        if self.adapted_model is not None:
            is_trees = isinstance(self.adapted_model, TreeEnsemble)
            names = schemas.ADAPTED_TREES if is_trees else schemas.ADAPTED_KERNEL
            arrays.update(zip(names, self.adapted_model, strict=True))
        return arrays

    @classmethod
    def from_artifact(cls, artifact: Artifact, metadata: schemas.ModelMetadata) -> Self:
        """Read the model in a stored model or result, selecting its features by name.

        Raises:
            InputError: The model reads a feature that this version lacks, or is damaged.
        """
        if unknown := sorted({*metadata.features, *metadata.adapted_features} - FEATURE_INDEX.keys()):
            raise InputError(
                "{path} reads features that this jinlin lacks: {names}",
                "Upgrade jinlin.",
                path=artifact.path,
                names=unknown,
            )
        indices = np.array([FEATURE_INDEX[name] for name in metadata.features], np.int32)
        pair_model = _read_trees(artifact, schemas.PAIR_TREES, len(indices)).reindex_features(indices)
        artifact.require(pair_model.is_valid(len(PAIR_FEATURES)), "its pair model reads context features")
        context_model = _read_trees(artifact, schemas.CONTEXT_TREES, len(indices)).reindex_features(indices)
        if (training := metadata.training) is None:
            return cls(pair_model, context_model)
        summary = TrainingSummary(
            classifier=training.classifier,
            class_weight=training.class_weight,
            positive_count=training.positive_count,
            negative_count=training.negative_count,
            blend_weight=training.blend_weight,
            default_error_count=training.default_error_count,
            trained_error_count=training.trained_error_count,
        )
        adapted_model = _read_adapted_model(artifact, training.classifier, len(metadata.adapted_features) + 1)
        return cls(pair_model, context_model, adapted_model, summary, tuple(metadata.adapted_features))


def predict_adapted_log_odds(model: TreeEnsemble | KernelClassifier, inputs: Float32Array) -> Float32Array:
    """Apply an adapted `model`. Trees predict a correction to the default log odds, the last input."""
    log_odds = model.predict_log_odds(inputs)
    return log_odds + inputs[-1] if isinstance(model, TreeEnsemble) else log_odds


def load_model(model: Model | PathLike | None = None) -> Model:
    """Return `model` itself, the model in the directory that it names, or the shipped model for None."""
    if model is None:
        return _load_default_model()
    return model if isinstance(model, Model) else Model.load(model)


@cache
def _load_default_model() -> Model:
    return Model.load(DEFAULT_MODEL_DIRECTORY)


def _read_trees(artifact: Artifact, names: schemas.TreeSchemas, feature_count: int) -> TreeEnsemble:
    trees = TreeEnsemble(*(np.array(artifact.read_array(name)) for name in names))
    artifact.require(trees.is_valid(feature_count), "{file} is inconsistent", file=names.splits.file_name)
    return trees


def _read_adapted_model(
    artifact: Artifact, classifier: Classifier, input_count: int
) -> TreeEnsemble | KernelClassifier:
    if classifier == "boosted":
        return _read_trees(artifact, schemas.ADAPTED_TREES, input_count)
    model = KernelClassifier(*map(artifact.read_array, schemas.ADAPTED_KERNEL))
    artifact.require(model.is_valid(input_count), "the arrays of its classifier are inconsistent")
    return model
