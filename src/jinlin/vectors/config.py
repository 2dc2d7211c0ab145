"""The constraints on training hyperparameters, and their defaults. The command line imports this eagerly."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta

from jinlin.core.errors import InputError
from jinlin.core.messages import Parameter

MAX_DIM = 4096

Architecture = Literal["skipgram", "cbow"]
Objective = Literal["negative", "softmax"]
ProjectionMethod = Literal["pca", "tsne"]
ExportFormat = Literal["text", "binary", "glove", "projector"]
Dimensions = Annotated[int, Meta(ge=1, le=MAX_DIM)]
WindowSize = Annotated[int, Meta(ge=1, le=1000)]
NegativeCount = Annotated[int, Meta(ge=1, le=1000)]
EpochCount = Annotated[int, Meta(ge=1, le=10_000)]
LearningRate = Annotated[float, Meta(ge=1e-9, le=1e9)]
MaxNorm = Annotated[float, Meta(ge=0, le=1e9)]
SubwordWeight = Annotated[float, Meta(ge=0, le=10)]
ResampleCount = Annotated[int, Meta(ge=2, le=1000)]
Seed = Annotated[int, Meta(ge=0, le=1 << 62)]

_UNUSED_PARAMETERS = {"softmax": ("negative", "sample", "spelling"), "negative": ("max_norm",)}


def reject_unused_parameters(objective: Objective, overrides: Mapping[str, object]) -> None:
    """Raise `InputError` if `overrides` has a parameter that `objective` would ignore."""
    for name in _UNUSED_PARAMETERS[objective]:
        if name in overrides:
            raise InputError(
                "The {objective} objective does not use {name}",
                "Leave it out.",
                objective=objective,
                name=Parameter(name),
            )


def choose_defaults(
    model: Architecture, objective: Objective, token_count: int, window: int | None
) -> dict[str, Any]:
    """Return the hyperparameters that suit `token_count` tokens and a given `window`, by parameter name."""
    is_skipgram = model == "skipgram"
    if objective == "softmax":
        return {
            "dim": 600,
            "window": 2,
            "negative": 0,
            "sample": 0,
            "epochs": 8 if is_skipgram else round(_clip_value(1e6 / token_count, 1, 20)),
            "rate": 0.06 if is_skipgram else 0.01,
            "max_norm": 1,
            "spelling": 0,
        }
    return {
        "dim": 128 if token_count < 50e6 else 200,
        "window": 10,
        "negative": 5,
        "sample": float(f"{_clip_value(300 / token_count, 1e-5, 1):.1g}"),
        # A small corpus needs many epochs, or all its vectors point in one direction.
        "epochs": round(_clip_value(14 * (16e6 / token_count) ** 0.3, 3, 60)),
        # A step sums the gradients of a whole window, so a wider one diverges at the same rate.
        "rate": round((0.07 if is_skipgram else 0.05) * min(10 / (window or 10), 1), 4),
        "max_norm": 0,
        "spelling": 0.25,
    }


def _clip_value(value: float, minimum: float, maximum: float) -> float:
    return max(minimum, min(value, maximum))
