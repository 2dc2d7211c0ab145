"""Normalization of whole place tables, with a reason for each row that is set aside."""

from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np
import polars as pl

from jinlin.core.arrays import BoolArray, Int64Array
from jinlin.core.errors import InputError
from jinlin.core.executors import open_pool
from jinlin.core.messages import Message
from jinlin.places.normalization.addresses import parse_addresses
from jinlin.places.normalization.aliases import CompiledRules
from jinlin.places.normalization.brands import (
    UNKNOWN_BRAND,
    apply_brands,
    infer_brand,
    is_branch_list,
    is_branch_name,
)
from jinlin.places.normalization.contacts import parse_phone_numbers, parse_postcodes
from jinlin.places.normalization.names import (
    NameParts,
    collect_brands,
    remove_legal_forms,
    split_after_brands,
    split_at_separators,
)
from jinlin.places.normalization.rules import Rules
from jinlin.places.normalization.text import normalize_characters
from jinlin.places.normalization.text_column import TextColumn, concatenate_columns, make_column
from jinlin.places.table import TEXT_FIELDS, PlaceTable
from jinlin.text.unicode import BASIC_HAN

MAX_TEXT_LENGTH = 200
"""Characters of a field that are compared. The output keeps all of them."""
_BATCH_SIZE = 25_000
"""Rows normalized at a time, which bounds the memory of the intermediate columns."""
_TOTAL_ROW_NAME = "^(?:合计|总计|小计|共计|grand total|subtotal)$"  # Total is also a brand.
_NO_BRAND_NAME = "^(?:其他|其它|无品牌|非连锁|独立|未知|other|independent|unknown)$"
_MIN_CHINESE_FRACTION = 0.01


class NameVocabulary(NamedTuple):
    """What the names of some tables show about how to parse other names."""

    rules: CompiledRules
    brands: Set[str]
    """The cores that occur in front of a branch, and the standard names of the aliases."""
    chain_brands: Set[str]
    """The brands that a brand column, an argument or inference supplied."""


class NormalizedTables(NamedTuple):
    rows: pl.DataFrame
    """Every input row, table after table: `side` (the table's index), `row`, `id`, `lng`, `lat`, `name`,
    `core`, `branch`, `sub_place`, the parts of the address, `phones`, `category`, `postcode` and
    `exclusion_reason` (null unless the row is set aside)."""
    vocabulary: NameVocabulary
    brands: tuple[str | None, ...]
    """For each table, the brand that was given or inferred for the rows that have none."""
    notes: tuple[str, ...]
    """The evidence for the inferred brands."""


def normalize_tables(
    tables: Sequence[PlaceTable],
    rules: Rules,
    conditions: Sequence[str | None] | None = None,
    brands: Sequence[str | None] | None = None,
    threads: int | None = None,
) -> NormalizedTables:
    """Normalize `tables` together, because a name in one shows how to split a name in another.

    Args:
        tables: One or more tables in one coordinate system.
        rules: The user's aliases and exclusions.
        conditions: For each table, a SQL condition that its rows must meet.
        brands: For each table, the brand of the rows whose names lack one. None infers it.
        threads: The number of threads.

    Raises:
        InputError: A condition is invalid.
    """
    brands = list(brands or [None] * len(tables))
    frame = pl.concat(table.frame for table in tables)
    has_han = (make_column(frame[field]).contains(f"[{BASIC_HAN}]") for field in ("name", "address"))
    compiled = CompiledRules(rules, use_built_in=bool(np.logical_or(*has_han).mean() > _MIN_CHINESE_FRACTION))
    parsed = _parse_rows(
        frame, _evaluate_conditions(tables, conditions or [None] * len(tables)), compiled, threads
    )
    parts = NameParts(parsed["core"], parsed["branch"], parsed["sub_place"])
    vocabulary = NameVocabulary(compiled, collect_brands(parts) | set(compiled.standard_names), set())
    split = split_after_brands(parts, vocabulary.brands, set())
    rows = _build_rows(tables, frame, parsed, split)
    notes = _infer_missing_brands(tables, rows.with_columns(brand=parsed["brand"].to_series()), brands)
    if any(brands) or not parsed["brand"].is_empty().all():
        row_brands = _fill_brands(parsed["brand"], tables, brands, compiled)
        vocabulary = vocabulary._replace(chain_brands=row_brands.collect_distinct() - {"", UNKNOWN_BRAND})
        split = split_after_brands(
            apply_brands(parts, row_brands), vocabulary.brands, vocabulary.chain_brands
        )
        rows = _build_rows(tables, frame, parsed, split)
    return NormalizedTables(rows, vocabulary, tuple(brands), notes)


def normalize_queries(
    table: PlaceTable,
    vocabulary: NameVocabulary,
    condition: str | None,
    brand: str | None,
    chain_brand: str | None,
) -> pl.DataFrame:
    """Return `NormalizedTables.rows` for `table` with a fitted `vocabulary`. No row affects another.

    A row that has no brand and whose name reads as a branch takes `chain_brand`.
    """
    parsed = _parse_rows(table.frame, _evaluate_conditions([table], [condition]), vocabulary.rules, None)
    parts = NameParts(parsed["core"], parsed["branch"], parsed["sub_place"])
    if brand or chain_brand or not parsed["brand"].is_empty().all():
        brands = _fill_brands(parsed["brand"], [table], [brand], vocabulary.rules)
        is_branch = is_branch_name(parts.core, parts.branch) | (chain_brand == UNKNOWN_BRAND)
        parts = apply_brands(parts, brands.replace_where(brands.is_empty() & is_branch, chain_brand or ""))
    return _build_rows(
        [table], table.frame, parsed, split_after_brands(parts, vocabulary.brands, vocabulary.chain_brands)
    )


def preview_brands(left: PlaceTable, right: PlaceTable) -> tuple[tuple[str | None, ...], tuple[str, ...]]:
    """Return the brand that matching would infer for each table (or None), and the evidence."""
    normalized = normalize_tables([left, right], Rules())
    return tuple(None if brand == UNKNOWN_BRAND else brand for brand in normalized.brands), normalized.notes


def _parse_rows(
    frame: pl.DataFrame, meets_condition: BoolArray, rules: CompiledRules, threads: int | None
) -> dict[str, TextColumn]:
    """Apply the normalization that does not depend on other rows, in parallel batches."""
    if frame.height <= _BATCH_SIZE:
        parsed = _parse_batch(rules, frame)
    else:
        with open_pool(threads) as pool:
            batches = list(pool.map(_parse_batch, frame.iter_slices(_BATCH_SIZE), rules))
        parsed = {field: concatenate_columns([batch[field] for batch in batches]) for field in batches[0]}
    reasons = parsed["exclusion_reason"].replace_where(
        ~meets_condition, str(Message("does not meet the condition"))
    )
    return parsed | {"exclusion_reason": reasons}


def _parse_batch(rules: CompiledRules, frame: pl.DataFrame) -> dict[str, TextColumn]:
    texts = {
        field: make_column(frame[field]).truncate_texts(MAX_TEXT_LENGTH)
        for field in TEXT_FIELDS
        if field != "id"
    }
    for field in ("postcode", "phone"):  # Spreadsheets write the number 59413 as 59413.0.
        texts[field] = texts[field].replace_pattern(r"\.0\b")
    texts = {field: normalize_characters(column) for field, column in texts.items()}
    names = texts["name"].replace_pattern("  +", " ").strip_characters(" ,-")
    standard_names = rules.replace_aliases(names)
    is_total = names.contains(_TOTAL_ROW_NAME) & np.isnan(frame["lng"].to_numpy())
    reasons = (
        rules.find_exclusions(names)
        .fill_empty(rules.find_exclusions(standard_names))
        .map_distinct(lambda word: word and str(Message("excluded by the rule {word}", word=word)))
        .replace_where(is_total, str(Message("is a row of totals")))
        .replace_where(~names.contains(r"[^ ,()#\-]"), str(Message("has no name")))
    )
    return {
        "name": standard_names,
        **split_at_separators(standard_names)._asdict(),
        **parse_addresses(texts["address"], texts["district"])._asdict(),
        "phones": parse_phone_numbers(texts["phone"]),
        "category": texts["category"],
        "postcode": parse_postcodes(texts["postcode"]),
        "brand": texts["brand"].strip_characters(" ,-").replace_pattern(_NO_BRAND_NAME),
        "exclusion_reason": reasons,
    }


def _build_rows(
    tables: Sequence[PlaceTable], frame: pl.DataFrame, parsed: dict[str, TextColumn], parts: NameParts
) -> pl.DataFrame:
    texts = parsed | {"core": remove_legal_forms(parts.core), "branch": parts.branch}
    columns = {field: column.to_series(field) for field, column in texts.items() if field != "brand"}
    reasons = columns.pop("exclusion_reason")
    return pl.DataFrame(
        [
            pl.Series("side", _list_sides(tables), pl.UInt8),
            pl.Series("row", np.concatenate([np.arange(len(table), dtype=np.uint32) for table in tables])),
            *(frame[name] for name in ("id", "lng", "lat")),
            *columns.values(),
            reasons.zip_with(reasons != "", pl.Series([None], dtype=pl.String)),
        ]
    )


def _list_sides(tables: Sequence[PlaceTable]) -> Int64Array:
    return np.repeat(np.arange(len(tables)), [len(table) for table in tables])


def _infer_missing_brands(
    tables: Sequence[PlaceTable], rows: pl.DataFrame, brands: list[str | None]
) -> tuple[str, ...]:
    """Fill in `brands` for the tables that name only branches, and return the evidence."""
    rows = rows.select("side", "core", "branch", "sub_place", "brand", "city", "lng", "lat").filter(
        rows["exclusion_reason"].is_null()
    )
    sides = [rows.filter(side=side) for side in range(len(tables))]
    unbranded = [side for side, part in enumerate(sides) if not brands[side] and (part["brand"] == "").all()]
    notes = []
    for side in unbranded:
        if evidence := infer_brand(sides[side], rows.filter(pl.col("side") != side)):
            brands[side] = evidence.brand
            notes.append(evidence.describe(tables[side].source))
    branch_lists = [side for side in unbranded if not brands[side] and is_branch_list(sides[side])]
    others = [side for side in range(len(tables)) if side not in branch_lists]
    if branch_lists and (not others or all(is_branch_list(sides[side]) for side in others)):
        # Every table lists branches, so they are of one chain, whose brand one of them may give.
        known = {brands[side] or sides[side]["brand"].mode().sort()[-1] for side in others}
        for side in branch_lists:
            brands[side] = min(known) if len(known) == 1 else UNKNOWN_BRAND
    return tuple(map(str, notes))


def _fill_brands(
    row_brands: TextColumn, tables: Sequence[PlaceTable], brands: Sequence[str | None], rules: CompiledRules
) -> TextColumn:
    """Standardize `row_brands`, and fill its blanks from each table's entry in `brands`."""
    defaults = normalize_characters(make_column([brand or "" for brand in brands])).strip_characters(" ")
    return rules.replace_aliases(row_brands.fill_empty(defaults.take_rows(_list_sides(tables))))


def _evaluate_conditions(tables: Sequence[PlaceTable], conditions: Sequence[str | None]) -> BoolArray:
    return np.concatenate([_evaluate_condition(*pair) for pair in zip(tables, conditions, strict=True)])


def _evaluate_condition(table: PlaceTable, condition: str | None) -> BoolArray:
    """Return whether each row meets a SQL `condition` on the table's source or standard columns."""
    if condition is None:
        return np.ones(len(table), np.bool_)
    source_columns = table.source_columns
    columns = source_columns.with_columns(table.frame.select(pl.exclude(source_columns.columns)))
    try:
        outcome = columns.with_columns(outcome=pl.sql_expr(condition))["outcome"]
    except pl.exceptions.PolarsError as error:
        raise InputError(
            "The condition does not work on {source}: {error}",
            "Columns hold text: write name NOT LIKE '%仓库%', or CAST(rating AS FLOAT) > 4.",
            source=table.source,
            error=str(error).splitlines()[0],
        ) from error
    if outcome.dtype != pl.Boolean:
        raise InputError(
            "The condition {condition} is neither true nor false.",
            "Write a comparison, such as name NOT LIKE '%仓库%'.",
            condition=condition,
        )
    return outcome.fill_null(False).to_numpy()
