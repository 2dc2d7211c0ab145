"""The text of `reason` columns. Each clause is a `Message` template, so that it can be translated."""

from string import Formatter

import polars as pl

from jinlin.core.messages import Message


def format_reason(message: Message) -> pl.Expr:
    """Fill the template of `message`, whose values name columns. The result is null where any of them is."""
    parts: list[pl.Expr] = []
    for literal, field, _, _ in Formatter().parse(message.template):
        parts.append(pl.lit(literal))
        if field:
            parts.append(pl.col(str(message.values[field])).cast(pl.String))
    return pl.concat_str(parts)


def join_clauses(*clauses: pl.Expr | str, separator: str = "; ") -> pl.Expr:
    """Join the `clauses` that are not null."""
    return pl.concat_str(clauses, separator=separator, ignore_nulls=True)
