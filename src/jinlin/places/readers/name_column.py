"""Select the column of place names among several that are headed like one."""

import re
from collections.abc import Mapping

import polars as pl

from jinlin.core.errors import InputError
from jinlin.io.headers import normalize_header

# The hundred or so most common Chinese surnames, and one or two more characters.
_PERSONAL_NAME = (
    "^[王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟"
    "谭陆汪范金石廖贾夏韦付方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔向汤]"
    r"\p{Han}?[\p{Han}--[店馆院厂站村庄路街巷桥堡园苑场厦校所行楼镇屯]]$"
)
_SECONDARY_HEADER = re.compile(
    "英文|外文|拼音|简称|别名|曾用|旧|原|english|en$|^en|alias|short|alt|old|pinyin|^name:"
)
_PLACE_HEADER = re.compile("店|网点|站|院|校|小区|场所|地点|poi|store|shop|place|site|outlet|venue|branch")
_MIN_PERSONAL_FRACTION = 0.75
_MIN_DISTINCT_FRACTION = 0.8


def select_name_column(
    exact: list[str], partial: list[str], samples: Mapping[str, pl.Series], source: str
) -> tuple[str, ...]:
    """Select the name column.

    Args:
        exact: Headers that usually mean a place's name, in priority order.
        partial: Headers that only contain a word for a name.
        samples: Non-null values of each column.
        source: The table's name in messages.

    Returns:
        One header, or none.

    Raises:
        InputError: Two columns are equally plausible, and their values differ.
    """
    partial = [header for header in partial if not _holds_personal_names(samples[header])]
    exact_places = [header for header in exact if not _holds_personal_names(samples[header])]
    if exact_places:
        # A column such as 单位 or 公司 may name the owner of many rows.
        max_count = max(samples[header].n_unique() for header in exact_places + partial)
        is_generic = re.compile("^(单位|机构|企业|公司|小区|business)$").match
        exact_places = [
            header
            for header in exact_places
            if not is_generic(normalize_header(header)) or 2 * samples[header].n_unique() > max_count
        ]
    if exact_places or not partial:
        return tuple((exact_places or exact)[:1])
    candidates = [
        header for header in partial if not _SECONDARY_HEADER.search(normalize_header(header))
    ] or partial
    candidates.sort(key=lambda header: -samples[header].n_unique())
    min_count = _MIN_DISTINCT_FRACTION * samples[candidates[0]].n_unique()
    candidates = [header for header in candidates if samples[header].n_unique() >= min_count]
    candidates = [
        header for header in candidates if _PLACE_HEADER.search(normalize_header(header))
    ] or candidates
    for other in candidates[1:]:
        if not _have_similar_values(samples[candidates[0]], samples[other]):
            raise InputError(
                "{source} has several columns that could hold the names: {headers}",
                "Say which one does in {@columns}, such as name={example}.",
                source=source,
                headers=candidates,
                example=candidates[0],
            )
    return (candidates[0],)


def _holds_personal_names(values: pl.Series) -> bool:
    return values.str.contains(_PERSONAL_NAME).sum() > _MIN_PERSONAL_FRACTION * len(values)


def _have_similar_values(first: pl.Series, second: pl.Series) -> bool:
    """Return whether two columns share at least half of the smaller one's character bigrams."""
    first_bigrams, second_bigrams = (
        {text[start : start + 2] for text in values for start in range(min(len(text), 40) - 1)}
        for values in (first, second)
    )
    return 2 * len(first_bigrams & second_bigrams) >= min(len(first_bigrams), len(second_bigrams))
