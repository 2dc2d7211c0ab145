"""Match two tables of places."""

from collections.abc import Sequence
from dataclasses import replace

from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.core.messages import Parameter
from jinlin.core.validation import validate_arguments
from jinlin.io.paths import PathLike
from jinlin.places.baseline import score_baseline
from jinlin.places.config import ClassicClassifier, ClassWeight, LinkMode, MatchConfig, Method
from jinlin.places.duplicates import find_duplicates
from jinlin.places.labels import EMPTY_LABELS, LabelSource, remove_conflicts, resolve_labels_with_notes
from jinlin.places.lookup import PlaceIndex, is_index
from jinlin.places.models.model import Model, load_model
from jinlin.places.normalization.rules import Rules, load_rules
from jinlin.places.normalization.tables import normalize_tables
from jinlin.places.pipeline import expand_copies, score_between
from jinlin.places.readers.crs_inference import infer_crs
from jinlin.places.readers.reader import read
from jinlin.places.readers.sources import TableSource
from jinlin.places.result import MatchResult
from jinlin.places.scores import ROW_STATUS_COLUMNS, MatchScores
from jinlin.places.table import PlaceTable

_CLASSIC_CLASS_WEIGHT = 5


@validate_arguments
def match(
    left: TableSource,
    right: TableSource,
    *,
    links: LinkMode | None = None,
    labels: LabelSource | None = None,
    model: Model | PathLike | None = None,
    method: Method = "default",
    classifier: ClassicClassifier | None = None,
    class_weight: ClassWeight = _CLASSIC_CLASS_WEIGHT,
    left_brand: str | None = None,
    right_brand: str | None = None,
    rules: Rules | PathLike | None = None,
    where: str | tuple[str | None, str | None] | None = None,
    threshold: float = 0.5,
    threads: int | None = None,
    scheduler: str | None = None,
) -> MatchResult:
    """Find the rows of two tables that are the same place.

    Args:
        left: Anything that `read` accepts. Call `read` first to name columns or a coordinate system.
        right: The other table, likewise; or an index from `build_index`, or its directory.
        links: How many partners a row may have. The default is one-to-one, or many-to-one for an index.
        labels: Yes and no decisions about pairs, which override the model.
        model: A model from `train`, or its directory. Defaults to the shipped model.
        method: `classic` is the baseline of two similarities.
        classifier: The classic method's decision rule.
        class_weight: The weight of a yes label against a no, for the classic method.
        left_brand: The brand of the left rows whose names lack one, such as 明天广场店. By default it is
            taken from a brand column, or inferred from the other table.
        right_brand: The same for the right table.
        rules: Aliases and exclusions, or a TOML file of them.
        where: A SQL condition that rows must meet, for both tables or one for each.
        threshold: The minimum probability of a link.
        threads: The number of threads. Defaults to every core.
        scheduler: The address of a Dask scheduler that runs blocking and pair scoring.

    Returns:
        The links, and the reason for every row that has none.

    Raises:
        InputError: A table or an argument is invalid, or an argument does not apply to `method`.
    """
    is_lookup = is_index(right)
    links = links or ("many-to-one" if is_lookup else "one-to-one")
    config = MatchConfig(
        links, method, threshold, load_rules(rules), split_conditions(where), (left_brand, right_brand)
    )
    is_weighted = class_weight != _CLASSIC_CLASS_WEIGHT
    if is_lookup:
        _refuse_index_arguments(
            model=model,
            method=None if method == "default" else method,
            classifier=classifier,
            class_weight=class_weight if is_weighted else None,
            right_brand=right_brand,
            rules=rules,
            right_where=None if config.conditions[1] == config.conditions[0] else config.conditions[1],
            scheduler=scheduler,
        )
        index = right if isinstance(right, PlaceIndex) else PlaceIndex.load(str(right))
        result = index.match_rows(read(left), config, threads)
        return result if labels is None else result.with_labels(labels)
    if method == "classic":
        _refuse_arguments(
            method, model=model, scheduler=scheduler, left_brand=left_brand, right_brand=right_brand
        )
        if is_weighted and labels is None:
            raise InputError(
                "{@class_weight} weights labels, and there are none", "Give {@labels}, or leave it out."
            )
    else:
        _refuse_arguments(method, classifier=classifier, class_weight=class_weight if is_weighted else None)
    model = load_model(model)
    aligned = infer_crs(read(left), read(right))
    tables = aligned.left, aligned.right
    located, label_notes = resolve_labels_with_notes(EMPTY_LABELS if labels is None else labels, *tables)
    located = located.drop_nulls("label")
    decisions, conflict_notes = remove_conflicts(located.select(EMPTY_LABELS.columns), links)
    notes = (*aligned.evidence, *map(str, label_notes + conflict_notes))
    if method == "classic":
        scores = score_baseline(tables, config, located, classifier or "rule", class_weight, threads)
        return MatchResult(*tables, config, model, scores, decisions, notes)
    result = link_tables(*tables, config, model, threads, scheduler)
    return replace(result, labels=decisions, notes=(*result.notes, *notes))


def link_tables(
    left: PlaceTable,
    right: PlaceTable,
    config: MatchConfig,
    model: Model,
    threads: int | None,
    scheduler: str | None = None,
) -> MatchResult:
    """Match two tables that share a coordinate system. The notes are the evidence for any inferred brand."""
    tables = left, right
    with progress.track_task("Cleaning"):
        rows, _, _, notes = normalize_tables(tables, config.rules, config.conditions, config.brands, threads)
    scorer, edges, fit = score_between(rows, model, threads=threads, scheduler=scheduler)
    duplicates = find_duplicates(scorer, fit.frame, edges, config.threshold)
    edges = expand_copies(edges, fit.copies, config.links)
    scores = MatchScores(rows.select(ROW_STATUS_COLUMNS), edges, duplicates, fit=fit)
    return MatchResult(*tables, config, model, scores, notes=notes)


def split_conditions(where: str | Sequence[str | None] | None) -> tuple[str | None, ...]:
    """Return a SQL condition for each of two tables, from the argument `where`."""
    if where is None or isinstance(where, str):
        return where, where
    if len(where) != 2:
        raise InputError(
            "{@where} has {count} conditions", "Give one for both tables, or one for each.", count=len(where)
        )
    return tuple(where)


def _refuse_arguments(method: Method, **arguments: object) -> None:
    """Raise `InputError` if any of `arguments`, which `method` would ignore, is not None."""
    for name, value in arguments.items():
        if value is not None:
            raise InputError(
                "{name} does not apply to the {method} method",
                "Leave out {name}, or change {@method}.",
                name=Parameter(name),
                method=method,
            )


def _refuse_index_arguments(**arguments: object) -> None:
    """Raise `InputError` if any of `arguments`, which an index would ignore, is not None."""
    if names := [name for name, value in arguments.items() if value is not None]:
        raise InputError(
            "{name} does not apply to an index, which keeps the settings that it was built with",
            "Leave out {name}, or build the index again.",
            name=Parameter(names[0]),
        )
