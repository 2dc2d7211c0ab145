"""Stop a run whose learning rate is too high."""

from jinlin.artifacts.schemas.vectors import TrainingSettings
from jinlin.core.errors import JinlinError

_MAX_LOSS = 30


def check_loss(loss: float, settings: TrainingSettings) -> None:
    """Raise `JinlinError` if the mean `loss` of one prediction is NaN or implausibly large."""
    if not loss < _MAX_LOSS:
        raise JinlinError(
            "Training diverged, so nothing was saved",
            "Set {@rate} well below {rate:g}.",
            rate=settings.learning_rate,
        )
