"""Entity resolution: `dedupe` groups the rows of one table, and `merge` those of several."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from jinlin.core.errors import InputError
from jinlin.core.messages import Parameter
from jinlin.io.paths import PathLike
from jinlin.places.config import MatchConfig
from jinlin.places.entities.labels import combine_labels, resolve_entity_labels
from jinlin.places.entities.previous import PreviousSource, carry_over, read_previous_run
from jinlin.places.entities.result import EntityResult
from jinlin.places.entities.scoring import score_sources
from jinlin.places.entities.sources import SourceSet, name_sources
from jinlin.places.labels import EMPTY_LABELS, LabelSource
from jinlin.places.models.model import Model, load_model
from jinlin.places.normalization.rules import Rules, load_rules
from jinlin.places.readers.alignment import align_tables
from jinlin.places.readers.reader import read
from jinlin.places.readers.sources import TableSource

MAX_TABLE_COUNT = 32
"""Each two tables are compared, so the time grows with the square of their number."""
PerTable = str | Sequence[str | None] | Mapping[str, str] | None


def dedupe(
    table: TableSource,
    *,
    labels: LabelSource | None = None,
    previous: PreviousSource | None = None,
    model: Model | PathLike | None = None,
    brand: str | None = None,
    rules: Rules | PathLike | None = None,
    where: str | None = None,
    threshold: float = 0.5,
    threads: int | None = None,
    scheduler: str | None = None,
) -> EntityResult:
    """Group the rows of one table that are the same place.

    Args:
        table: Anything that `read` accepts. Call `read` first to name columns or a coordinate system.
        labels: Yes and no decisions about pairs of ids, which override the model.
        previous: An earlier result, or its output in any format. Its entity ids and decisions carry over.
        model: A model from `train`, or its directory. Defaults to the shipped model.
        brand: The brand of the rows whose names lack one.
        rules: Aliases and exclusions, or a TOML file of them.
        where: A SQL condition. Rows that fail it are set aside.
        threshold: The minimum probability of a link.
        threads: The number of threads. Defaults to every core.
        scheduler: The address of a Dask scheduler that scores the pairs.

    Returns:
        An entity id for every row, and a record for every entity.

    Raises:
        InputError: The table or an argument is invalid.
    """
    config = MatchConfig(threshold=threshold, rules=load_rules(rules), conditions=(where,), brands=(brand,))
    places = read(table)
    sources = SourceSet((places,), name_sources([places.source]))
    return _resolve_entities(sources, config, labels, previous, load_model(model), threads, scheduler)


def merge(
    tables: Sequence[TableSource] | Mapping[str, TableSource],
    *,
    labels: LabelSource | None = None,
    previous: PreviousSource | None = None,
    model: Model | PathLike | None = None,
    brand: PerTable = None,
    rules: Rules | PathLike | None = None,
    where: PerTable = None,
    threshold: float = 0.5,
    threads: int | None = None,
    scheduler: str | None = None,
) -> EntityResult:
    """Group the rows of two or more tables that are the same place.

    Args:
        tables: Anything that `read` accepts, the most trusted first. A mapping gives the sources' names,
            which are otherwise the stems of their files. Each may have its own coordinate system.
        labels: Yes and no decisions about pairs of `source:id`, which override the model.
        previous: An earlier result, or its output in any format. Its entity ids and decisions carry over.
        model: A model from `train`, or its directory. Defaults to the shipped model.
        brand: The brand of the rows whose names lack one: for all tables, one for each, or by source name.
            By default it is taken from a brand column, or inferred from the other tables.
        rules: Aliases and exclusions, or a TOML file of them.
        where: A SQL condition that rows must meet: for all tables, one for each, or by source name.
        threshold: The minimum probability of a link.
        threads: The number of threads. Defaults to every core.
        scheduler: The address of a Dask scheduler that scores the pairs.

    Returns:
        An entity id for every row, and a record for every entity.

    Raises:
        InputError: A table or an argument is invalid.
    """
    given = list(tables.values()) if isinstance(tables, Mapping) else tables
    if not isinstance(given, list | tuple) or not 2 <= len(given) <= MAX_TABLE_COUNT:
        raise InputError(
            "A merge needs a list of 2 to {limit} tables", "For one table, use dedupe.", limit=MAX_TABLE_COUNT
        )
    config = MatchConfig(threshold=threshold, rules=load_rules(rules))
    places = tuple(map(read, given))
    names = name_sources(
        [table.source for table in places], list(tables) if isinstance(tables, Mapping) else None
    )
    config = replace(
        config,
        conditions=_expand_per_table("where", where, names),
        brands=_expand_per_table("brand", brand, names),
    )
    return _resolve_entities(
        SourceSet(places, names), config, labels, previous, load_model(model), threads, scheduler
    )


def _expand_per_table(parameter: str, value: PerTable, names: tuple[str, ...]) -> tuple[str | None, ...]:
    if value is None or isinstance(value, str):
        return (value,) * len(names)
    if isinstance(value, Mapping) and set(value) <= set(names):
        return tuple(map(value.get, names))
    if isinstance(value, Mapping) or len(value) != len(names):
        raise InputError(
            "{parameter_name} does not fit the tables {names}",
            "Give one value for all tables, one for each, or a mapping from their names.",
            parameter_name=Parameter(parameter),
            names=names,
        )
    return tuple(value)


def _resolve_entities(
    sources: SourceSet,
    config: MatchConfig,
    labels: LabelSource | None,
    previous: PreviousSource | None,
    model: Model,
    threads: int | None,
    scheduler: str | None,
) -> EntityResult:
    previous_run = None if previous is None else read_previous_run(previous, sources.tables)
    tables, notes = align_tables(sources.tables)
    sources = SourceSet(tuple(tables), sources.names)
    decisions, label_notes = resolve_entity_labels(EMPTY_LABELS if labels is None else labels, sources)
    history, earlier_decisions = None, EMPTY_LABELS
    if previous_run is not None:
        history, earlier_decisions, carry_notes = carry_over(previous_run, sources, config, model, threads)
        notes += carry_notes
    decisions, conflict_notes = combine_labels([earlier_decisions, decisions.drop_nulls()])
    scores, brand_notes = score_sources(sources, config, model, threads, scheduler)
    notes = (*brand_notes, *notes, *label_notes, *conflict_notes)
    return EntityResult(sources, scores, config.threshold, config.rules, decisions, history, notes)
