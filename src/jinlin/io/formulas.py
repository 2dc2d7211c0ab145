"""Keep users' text from running as a formula when a spreadsheet opens a CSV file.

Such a cell gets a leading apostrophe, which reading removes. Numbers are left alone.
"""

import polars as pl

_FORMULA = r"^'*[=+\-@\t\r]"
_ESCAPED = r"^'+[=+\-@\t\r]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def escape_formulas(table: pl.DataFrame) -> pl.DataFrame:
    """Return `table` with an apostrophe before each cell or header that could run as a formula."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return _transform_text(table, pl.when(is_formula).then("'" + text).otherwise(text))


def unescape_formulas(table: pl.DataFrame) -> pl.DataFrame:
    """Return `table` without the apostrophes that `escape_formulas` adds."""
    text = pl.col(pl.String)
    return _transform_text(
        table, pl.when(text.str.contains(_ESCAPED)).then(text.str.slice(1)).otherwise(text)
    )


def _transform_text(table: pl.DataFrame, transform: pl.Expr) -> pl.DataFrame:
    headers = pl.DataFrame({"header": table.columns}, {"header": pl.String}).select(transform).to_series()
    return table.with_columns(transform.name.keep()).rename(dict(zip(table.columns, headers, strict=True)))
