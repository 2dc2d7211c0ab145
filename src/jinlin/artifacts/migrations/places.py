"""Migration steps for `places` artifacts, by the format version that each one reads."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any

from msgspec import Meta, Struct

from jinlin.artifacts.artifact import Artifact
from jinlin.artifacts.schemas import TableSchema
from jinlin.artifacts.schemas import places as schemas

# Every model of format 1 reads these features, in this order. They are listed by their names in format 2.
_FORMAT_1_FEATURES = """
    name_cosine name_containment core_cosine core_containment core_substitutions is_ideographic core_ratio
    core_subsequence core_prefix core_suffix name_recall_min name_recall_max name_matched name_first_word
    name_unmatched_min name_unmatched_max name_worst_word_min name_worst_word_max core_recall_min
    core_recall_max core_matched core_first_word core_unmatched_min core_unmatched_max core_worst_word_min
    core_worst_word_max core_frequency numbers_differ numbers_extra core_in_address branch_cosine
    branch_containment branch_in_other_fields street_cosine street_containment street_shared street_numbers
    same_road number_gap same_house same_floor same_area same_postcode same_phone category_containment
    distance distance_percentile margin_min margin_max adjusted_margin_min adjusted_margin_max
    unshared_loss_rate unshared_match_rate token_distance_excess category_association
""".split()
_FORMAT_1_PREFIXES = {"screen": "pair", "judge": "context", "local": "adapted"}


class _Format1Training(Struct):
    classifier: str
    class_weight: float
    yes: int
    no: int
    share: float
    default_mistakes: int
    trained_mistakes: int


class _Format1Model(Struct):
    features: Annotated[
        list[str], Meta(min_length=len(_FORMAT_1_FEATURES), max_length=len(_FORMAT_1_FEATURES))
    ]
    training: _Format1Training | None


def _upgrade_format_1(artifact: Artifact) -> Artifact:
    """Rename the model's arrays, features and keys. A result also gains an empty brand for each row."""
    new_names = {
        name: f"{new}_{name.removeprefix(f'{old}_')}"
        for name in artifact.files
        for old, new in _FORMAT_1_PREFIXES.items()
        if name.startswith(f"{old}_")
    }
    model = _convert_model_metadata(artifact.read_metadata(_Format1Model))
    artifact = artifact.rename_files(new_names)
    if artifact.kind == schemas.MODEL_KIND:
        return replace(artifact, metadata=artifact.metadata | model)
    import polars as pl

    frames = {
        schema: artifact.read_table(TableSchema(schema.name)).with_columns(brand=pl.lit(""))
        for schema in schemas.PLACE_TABLES
    }
    return replace(
        artifact.with_contents(frames), metadata=artifact.metadata | {"model": model, "statistics": None}
    )


def _convert_model_metadata(model: _Format1Model) -> dict[str, Any]:
    metadata = {"features": _FORMAT_1_FEATURES, "adapted_features": _FORMAT_1_FEATURES, "training": None}
    if (training := model.training) is None:
        return metadata
    summary = {
        "classifier": training.classifier,
        "class_weight": training.class_weight,
        "positive_count": training.yes,
        "negative_count": training.no,
        "blend_weight": training.share,
        "default_error_count": training.default_mistakes,
        "trained_error_count": training.trained_mistakes,
    }
    return {**metadata, "training": summary}


MIGRATIONS: dict[int, Callable[[Artifact], Artifact]] = {1: _upgrade_format_1}
