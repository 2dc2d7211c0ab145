"""Find the column of labels in a table of pairs, and parse its values."""

import re

import polars as pl

from jinlin.core import progress
from jinlin.core.errors import InputError
from jinlin.io.headers import normalize_header

# These values mean the same under any header.
_EXPLICIT_VALUES = {
    **dict.fromkeys("match,matched,same,匹配,相同,同一,同一家,同一个,是同一家,一致,同".split(","), True),
    **dict.fromkeys(
        "different,no match,not match,non-match,mismatch,不匹配,不同,不相同,不一致,不是同一家,非同一家".split(
            ","
        ),
        False,
    ),
}
_VALUES = {
    **_EXPLICIT_VALUES,
    **dict.fromkeys("yes y 1 1.0 true t correct 是 是的 对 對 正确 真 √ ✓ ✔ ☑ ✅".split(), True),
    **dict.fromkeys(
        "no n 0 0.0 false f wrong 否 不是 不 错 錯 不对 错误 假 × x ✗ ✘ ✕ ✖ ☒ ❌ ╳".split(), False
    ),
    **dict.fromkeys(
        ",?,??,-,unsure,not sure,unknown,maybe,skip,n/a,不确定,不確定,待定,存疑,待核实,不知道,未知".split(",")
    ),
}
LABEL_HEADERS = ("label", "decision", "match", "is_match", "same", "标签")
_LABEL_HEADER = re.compile(
    "label|decision|match|same|verdict|correct|truth|answer|result"
    "|匹配|同一|相同|一致|正确|结果|结论|判[断定]|标[签注记]|^(人工)?(核对|审核|复核|确认)$"
)
# Under these headers, yes may mean that the places differ or only that they were looked at.
_AMBIGUOUS_HEADER = re.compile(
    "[不非未已误错]|not|non|mis|^un|incorrect|diff|wrong|checked|predict|预测|模型"
)
_DESCRIPTIVE_HEADER = re.compile(
    r"name|title|addr|dist|city|id$|index|^column\d+$|名|地址|距离|编号|序号|城市"
)


def find_label_column(table: pl.DataFrame, source: str) -> str | None:
    """Find the column that says yes or no.

    Args:
        table: Pairs, as strings.
        source: The table's name in messages.

    Returns:
        The header, or None if the table only describes its pairs, so that every row is a yes.

    Raises:
        InputError: An unrecognised column may hold labels, or two columns of labels disagree.
    """
    candidates = list_label_columns(table)
    filled = [header for header in candidates if _normalize_values(table[header]).ne("").any()]
    if len(filled) > 1 and filled[0] not in LABEL_HEADERS:
        raise InputError(
            "{source} has several columns that could hold the labels: {headers}",
            "Rename the one that counts to label.",
            source=source,
            headers=filled,
        )
    if candidates:
        header = (filled or candidates)[0]
        if header not in LABEL_HEADERS:
            progress.report_note("{source}: the labels are read from {header}.", source=source, header=header)
        return header
    for header in _list_other_columns(table):
        values = set(_normalize_values(table[header]).unique())
        has_marks = values <= _VALUES.keys() and any(_VALUES[value] is False for value in values)
        if has_marks or not _DESCRIPTIVE_HEADER.search(normalize_header(header)):
            raise InputError(
                "{source} has no column called label, and it is unclear what {header} means",
                "Rename the column of yes and no to label, or add a label column of yes.",
                source=source,
                header=header,
            )
    return None


def list_label_columns(table: pl.DataFrame) -> list[str]:
    """Return the headers of `table` that can hold labels, judging by name or by values, the surest first."""
    headers = [header for header in LABEL_HEADERS if header in table.columns]
    for header in _list_other_columns(table):
        if header in headers:
            continue
        key, values = normalize_header(header), set(_normalize_values(table[header]).unique())
        decided = {value for value in values if _VALUES.get(value, True) is not None}
        is_named = _LABEL_HEADER.search(key) and not _AMBIGUOUS_HEADER.search(key)
        is_explicit = decided and decided <= _EXPLICIT_VALUES.keys() and header != "status"
        if is_explicit or (is_named and 2 * len(decided & _VALUES.keys()) >= len(decided)):
            headers.append(header)
    return headers


def parse_labels(cells: pl.Series, source: str) -> pl.Series:
    """Parse the string `cells` of `source` as True, False, or null for undecided.

    Raises:
        InputError: A value is unrecognised or ambiguous.
    """
    values = _normalize_values(cells)
    is_unknown = ~values.is_in(list(_VALUES))
    labels = values.replace_strict(_VALUES, default=None, return_dtype=pl.Boolean)
    if not labels.any():
        is_unknown |= values == "x"  # Without any yes beside it, an x may be a tick.
    if is_unknown.any():
        row_index = is_unknown.arg_true()[0]
        raise InputError(
            "{source} has the label {value!r} in row {row} of {header}",
            "Write yes or no, or leave it blank.",
            source=source,
            value=cells[row_index][:40],
            row=row_index + 1,
            header=cells.name,
        )
    return labels


def _list_other_columns(table: pl.DataFrame) -> list[str]:
    return [
        header for header in table.columns if not header.startswith(("left_", "right_")) and header != "split"
    ]


def _normalize_values(column: pl.Series) -> pl.Series:
    return column.fill_null("").str.normalize("NFKC").str.strip_chars(" \t\r\n。\ufe0f").str.to_lowercase()
