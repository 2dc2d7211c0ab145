"""Parse coordinate cells: decimal commas, full-width digits, and degrees, minutes and seconds."""

import re

import polars as pl

# Spellings of a missing value in exports. Amap writes [].
NULL_TOKENS = ["", "[]", "-", "--", "/", "无", "暂无", "\\N", "N/A", "n/a", "NA", "#N/A", "NaN"]
NULL_TOKENS += [form for word in ("null", "none", "nan") for form in (word, word.upper(), word.title())]

_DECIMAL = r"\d+(?:\.\d+)?"
_ANGLE = (
    rf"(?P<prefix>[NSEW]|[东西]经|[南北]纬)?\s*(?P<sign>[-+−]?)(?P<degrees>{_DECIMAL}(?:[eE][-+]?\d+)?)"
    rf"""(?:\s*[°度](?:\s*(?P<minutes>{_DECIMAL})\s*['′’分](?:\s*(?P<seconds>{_DECIMAL})\s*["”′'秒]+)?)?)?"""
    r"(?:\s*(?P<suffix>[NSEW]))?"
)
_UNNAMED_ANGLE = re.sub(r"\?P<\w+>", "?:", _ANGLE)
_PAIR = (
    rf"^(?P<start>[^\d\p{{Han}}]*?|[\W经纬度]*?)(?P<first>{_UNNAMED_ANGLE})"
    rf"(?P<middle>[\s,;|/]\D*?)(?P<second>{_UNNAMED_ANGLE})(?P<end>(?:[\s,]+-?[\d.]+){{0,2}}\W*)$"
)
# Spreadsheets group the digits of Baidu Mercator values: 1,276,180,993.
_GROUPED_DIGITS = r"^\d{1,3}([,. ]\d{3}){2,3}$"


def normalize_nulls(cells: pl.Series) -> pl.Series:
    """Return `cells` stripped of surrounding whitespace, with each of `NULL_TOKENS` replaced by null."""
    cells = cells.str.strip_chars()
    return pl.select(pl.when(~cells.is_in(NULL_TOKENS)).then(cells).alias(cells.name)).to_series()


def parse_numbers(cells: pl.Series) -> pl.Series:
    """Return the number or the angle in each of the string `cells` as Float64, or null if there is none."""
    numbers = cells.cast(pl.Float64, strict=False)
    unparsed_rows = (numbers.is_null() & cells.is_not_null()).arg_true()
    if unparsed_rows.is_empty():
        return numbers
    text = cells.gather(unparsed_rows).str.normalize("NFKC").str.replace(r"^([^.,]*\d),(\d[^.,]*)$", "$1.$2")
    text = text.str.replace_all(r"[,. ]", "").zip_with(text.str.contains(_GROUPED_DIGITS), text)
    groups = text.str.extract_groups(f"^'?{_ANGLE}$").struct.unnest()
    degrees, minutes, seconds = (
        pl.col(name).cast(pl.Float64, strict=False) for name in ("degrees", "minutes", "seconds")
    )
    magnitude = degrees + minutes.fill_null(0) / 60 + seconds.fill_null(0) / 3600
    is_negative = pl.concat_str("prefix", "sign", "suffix", ignore_nulls=True).str.contains("[-−SW西南]")
    angles = groups.select(pl.when(is_negative).then(-magnitude).otherwise(magnitude)).to_series()
    return numbers.scatter(unparsed_rows, angles)


def split_pairs(cells: pl.Series) -> pl.DataFrame:
    """Split cells such as `118.8,32.0` or `POINT (118.8 32.0)` into two numbers and the text around them.

    Args:
        cells: Strings that each hold both axes.

    Returns:
        The string columns `start`, `first`, `middle`, `second` and `end`. Both numbers are null where a
        cell holds no pair.
    """
    halves = cells.str.splitn(",", 2).struct.rename_fields(["first", "second"]).struct.unnest()
    if all(half.cast(pl.Float64, strict=False).null_count() == cells.null_count() for half in halves):
        return halves.select(
            pl.lit("").alias("start"), "first", middle=pl.lit(","), second="second", end=pl.lit("")
        )
    text = cells.str.normalize("NFKC").str.replace(r"(?i)^SRID=\d+;\s*", "")
    text = text.str.replace(r"^([^.\d]*\d+),(\d+[^.\d]+\d+),(\d+[^.\d]*)$", "$1.$2.$3")  # Decimal commas.
    return text.str.extract_groups(_PAIR).struct.unnest()
