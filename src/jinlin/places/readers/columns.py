"""Infer which columns of a table hold the id, the name, the address and the other fields."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import polars as pl

from jinlin.core.errors import InputError
from jinlin.geo.headers import is_coordinate_header
from jinlin.geo.parsing import normalize_nulls
from jinlin.io.headers import find_column, normalize_header
from jinlin.places.readers.name_column import select_name_column
from jinlin.places.table import COORDINATE_FIELDS, TEXT_FIELDS

FIELDS = (*TEXT_FIELDS, *COORDINATE_FIELDS)
ColumnMapping = dict[str, tuple[str, ...]]

_SAMPLE_ROWS = 2000
_CITY_HEADERS = "city cityname 城市 市 所在城市 所属城市 城市名称 城市名 地市 地级市".split()


class _HeaderRule(NamedTuple):
    """The headers of one field, in the form that `_simplify_header` returns."""

    exact: str
    """Whole headers separated by spaces, in priority order."""
    pattern: str = "$^"
    """Matches less common headers, such as 医院名称."""
    excluded_pattern: str = "$^"
    requires_letters: bool = True
    """Whether a column of numbers must be something else, such as a code."""


_OTHER_SUBJECT = (
    "省|城市|^市|区县|^区|县|行政|街道|乡镇|商圈|类|行业|品牌|管理|线路|联系|法人|负责|用户|文件|上级|父|邮"
    "|province|city|district|county|country|state|area|street|type|categor|brand|chain|contact|owner|user"
    "|file|parent|^pname|^ad|post|zip"
)
# In priority order: a column is assigned to the first field that accepts it.
_HEADER_RULES = {
    "brand": _HeaderRule(
        "brand brandname chain 品牌 品牌名称 品牌名 所属品牌 连锁品牌", requires_letters=False
    ),
    "postcode": _HeaderRule("postcode postalcode zip zipcode 邮编 邮政编码 郵遞區號", requires_letters=False),
    "phone": _HeaderRule(
        "phone tel telephone 电话 联系电话 门店电话 联系方式 手机 手机号 mobile",
        "电话|電話|手机|phone|tel$",
        "hotel|motel",
        requires_letters=False,
    ),
    "district": _HeaderRule(
        "district adname 区县 区县名称 行政区 所在区县 所属区县 区 區 县区 areaname 区域名称 区域 area county"
    ),
    "address": _HeaderRule(
        "address addr 地址 详细地址 门店地址 具体位置 具体地址 位置 location streetaddress street",
        "地址|住址|住所|addr",
        "邮箱|网|图|链接|mail|web|url|^ip",
    ),
    "name": _HeaderRule(
        "name 名称 名稱 门店名称 店名 店铺名称 poiname storename placename title 门店 店铺 名字"
        " 地名 站名 小区 地点 商户 商家 单位 机构 网点 站点 分店 场所 医院 学校 企业 公司 楼盘 餐厅 酒店 景点"
        " place store shop venue poi outlet site business restaurant hospital",
        "名称$|名稱$|名$|全称$|简称$|name$|^name",
        _OTHER_SUBJECT
        + "|姓名|店长|经理|店主|老板|院长|校长|人名|[员者人]名?称?$|manager|(first|last|sur)name|staff",
        requires_letters=False,
    ),
    "category": _HeaderRule(
        "category categories type 类型名 类型 类别 分类 類別 類型 dtype stdtag tags tag"
        " 标签 行业类型 业态 amenity",
        "[大中次小]类$|[一二三]级[分]?类|category$",
    ),
    "id": _HeaderRule(
        "id uid poiid storeid placeid 门店id 门店编号 门店编码 唯一编码"
        " 店号 编号 編號 编码 code 序号 序號 no",
        "id$|编号$|编码$|編號$",
        _OTHER_SUBJECT + "|grid|paid|valid",
        requires_letters=False,
    ),
}


def is_known_header(header: str) -> bool:
    """Return whether `header` is a common header of place tables."""
    key = _simplify_header(header)
    return is_coordinate_header(header) or any(key in rule.exact.split() for rule in _HEADER_RULES.values())


def is_city_header(header: str) -> bool:
    """Return whether `header` names a column of cities, which is read as part of the district."""
    return _simplify_header(header) in _CITY_HEADERS


def parse_column_overrides(settings: Iterable[str]) -> dict[str, str]:
    """Parse column overrides.

    Args:
        settings: Strings of the form FIELD=HEADER, such as `name=门店`.

    Returns:
        The mapping that `read` takes as `columns`.

    Raises:
        InputError: A setting has no equals sign, or repeats a field.
    """
    overrides: dict[str, str] = {}
    for setting in settings:
        field, separator, header = setting.partition("=")
        if not separator:
            raise InputError(
                "{setting!r} does not name a column",
                "Write FIELD=HEADER, such as name=门店.",
                setting=setting,
            )
        field = field.strip().lower()
        if overrides.setdefault(field, header.strip()) != header.strip():
            raise InputError(
                "The field {field} is given two columns", "Join them, as in {field}=A+B.", field=field
            )
    return overrides


def resolve_overrides(overrides: Mapping[str, str], headers: list[str], source: str) -> ColumnMapping:
    """Find the columns that a user named.

    Args:
        overrides: A header for each field. `a+b` joins two columns, and an empty header omits the field.
        headers: The table's column names.
        source: The table's name in messages.

    Returns:
        The exact headers of each field in `overrides`.

    Raises:
        InputError: A field or a header does not exist.
    """
    mapping: ColumnMapping = {}
    for field, requested in overrides.items():
        if field not in FIELDS:
            raise InputError(
                "There is no field called {field!r}", "The fields are: {fields}.", field=field, fields=FIELDS
            )
        parts = [requested] if requested in headers or field not in TEXT_FIELDS else requested.split("+")
        mapping[field] = tuple(find_column(headers, part, source, "columns") for part in parts if part)
    return mapping


def infer_columns(table: pl.DataFrame, fixed: ColumnMapping, source: str) -> ColumnMapping:
    """Infer the columns of each text field that `fixed` does not mention.

    Args:
        table: String columns.
        fixed: Fields whose columns are already known.
        source: The table's name in messages.

    Returns:
        The headers of each field that has any.

    Raises:
        InputError: No column holds the names, or several could.
    """
    assigned = {header for headers in fixed.values() for header in headers}
    sample = table.gather_every(table.height // _SAMPLE_ROWS + 1)
    unassigned = {
        header: normalize_nulls(sample[header]).drop_nulls()
        for header in table.columns
        if header not in assigned and table[header].null_count() < table.height
    }
    mapping = dict(fixed)
    for field in _HEADER_RULES:
        if field not in fixed:
            mapping[field] = _infer_field(field, unassigned, sample.height, source)
            unassigned = {
                header: values for header, values in unassigned.items() if header not in mapping[field]
            }
    if "district" not in fixed:
        cities = [
            header
            for header, values in unassigned.items()
            if is_city_header(header) and values.str.contains(r"\p{Han}").any()
        ]
        mapping["district"] = (*cities[:1], *mapping["district"])
    if not mapping["name"]:
        distinct_counts = {
            header: values.n_unique() * _has_letters(values) for header, values in unassigned.items()
        }
        raise InputError(
            "{source} has no name column with values among: {headers}",
            "Say which one holds the names in {@columns}, such as name={example}.",
            source=source,
            headers=table.columns,
            example=max(distinct_counts, key=distinct_counts.__getitem__, default="HEADER"),
        )
    return {field: mapping[field] for field in FIELDS if mapping.get(field)}


def _infer_field(
    field: str, samples: Mapping[str, pl.Series], row_count: int, source: str
) -> tuple[str, ...]:
    rule = _HEADER_RULES[field]
    exact_keys = rule.exact.split()
    keys = {
        header: _simplify_header(header)
        for header, values in samples.items()
        if (not rule.requires_letters or _has_letters(values))
        and (field != "id" or 2 * values.n_unique() >= row_count)
    }
    exact = [header for header, key in keys.items() if key in exact_keys]
    exact.sort(key=lambda header: ("." in header, exact_keys.index(keys[header])))
    partial = [
        header
        for header, key in keys.items()
        if re.search(rule.pattern, key) and not re.search(rule.excluded_pattern, key)
    ]
    if field == "name":
        return select_name_column(
            exact, [header for header in partial if header not in exact], samples, source
        )
    if exact:
        return (exact[0],)
    if field in ("category", "phone") or not partial:
        return tuple(partial)
    return (max(partial, key=lambda header: samples[header].n_unique()),)


def _simplify_header(header: str) -> str:
    """Return `header` without a bracketed remark, a form's asterisk, or the path to a nested value."""
    return re.sub(r"[(\[].*|[*:]|\.$", "", normalize_header(header)).rpartition(".")[2]


def _has_letters(values: pl.Series) -> bool:
    return bool(values.str.contains(r"\p{L}").any())
