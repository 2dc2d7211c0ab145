"""The settings of a match. This module is quick to import, because the command line lists its choices."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta

from jinlin.core.validation import validate_fields
from jinlin.places.normalization.rules import Rules

LinkMode = Literal["one-to-one", "many-to-one", "many-to-many"]
Method = Literal["default", "classic"]
Classifier = Literal["boosted", "logistic", "svm", "svm-rbf"]
ClassicClassifier = Literal["rule", "svm", "logistic"]
ClassWeight = Annotated[float, Meta(ge=0.001, le=1000)]
Threshold = Annotated[float, Meta(ge=0.05, lt=1)]


@dataclass(frozen=True)
class MatchConfig:
    """The settings that are stored with a result. See `match` for their meanings."""

    links: LinkMode = "one-to-one"
    method: Method = "default"
    threshold: Threshold = 0.5
    rules: Rules = field(default_factory=Rules)
    conditions: tuple[str | None, ...] = (None, None)
    """A SQL condition for each table."""
    brands: tuple[str | None, ...] = (None, None)
    """For each table, the brand that the user gave for the rows whose names lack one."""
    is_lookup: bool = False
    """Whether the right table is an index, whose rows are listed only where they are linked."""

    def __post_init__(self) -> None:
        validate_fields(self)
