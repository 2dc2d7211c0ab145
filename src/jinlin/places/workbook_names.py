"""The Chinese names of a workbook's sheets, columns and statuses.

They are not in the translation catalogue because they are a stored format: workbooks are read back.
"""

import polars as pl

REVIEW_SHEET = "to review"
UNLOCATED_SHEET = "labels not found"

_CHANGES = {"added": "新增", "removed": "消失", "renamed": "更名", "moved": "搬迁", "modified": "信息变更"}

SHEETS = {
    **_CHANGES,
    "changes": "全部变化",
    "unchanged": "未变",
    "rows": "全部记录",
    "places": "地点主表",
    "disagreements": "来源不一致",
    "retired": "已停用",
    "matched": "已匹配",
    REVIEW_SHEET: "待复核",
    "only left": "仅左表",
    "only right": "仅右表",
    "duplicates": "重复记录",
    "set aside": "已排除",
    UNLOCATED_SHEET: "未找到的标注",
    "audit": "抽检",
    "instructions": "说明",
}
HEADERS = {
    "left_id": "左表ID",
    "right_id": "右表ID",
    "label": "标注",
    "status": "状态",
    "probability": "概率",
    "review": "需复核",
    "distance_m": "距离(米)",
    "reason": "原因",
    "side": "所在表",
    "duplicate_of": "重复于",
    "duplicate_of_name": "重复于(名称)",
    "source": "来源表",
    "entity_id": "地点ID",
    "sources": "收录来源",
    "source_count": "来源数",
    "row_count": "记录数",
    "disagreements": "不一致字段",
    "spread_m": "坐标最大间距(米)",
    "outlier_source": "坐标偏离的来源",
    "outlier_distance_m": "偏离距离(米)",
    "is_new": "本期新增",
    "merged_into": "已并入",
    "old_id": "旧表ID",
    "new_id": "新表ID",
    "change": "变化类型",
    "changed_fields": "变化字段",
    "instructions": "说明",
    "stratum": "分层",
    "stratum_size": "分层总数",
}
# The master list's own columns. Elsewhere these headers belong to the user's tables.
_FIELDS = {
    "name": "名称",
    "address": "地址",
    "district": "区县",
    "phone": "电话",
    "category": "类别",
    "postcode": "邮编",
    "brand": "品牌",
    "location": "坐标",
    "lng": "经度",
    "lat": "纬度",
    "crs": "坐标系",
    "row_ids": "记录ID",
}
MASTER_LIST_SHEETS = ("places", "disagreements", "retired")
PREFIXES = {"left_": "左表_", "right_": "右表_", "old_": "旧表_", "new_": "新表_"}
VALUES = {
    "status": {
        "match": "匹配",
        "not linked": "未匹配",
        "left_only": "仅左表",
        "right_only": "仅右表",
        "set_aside": "已排除",
        "single": "单独",
        "linked": "已关联",
        "duplicate": "重复",
    },
    "change": {**_CHANGES, "unchanged": "未变", "set_aside": "已排除"},
    "disagreements": _FIELDS,
    "changed_fields": _FIELDS,
    "side": {"left": "左表", "right": "右表"},
}


def translate_header(header: str) -> str:
    """Return the Chinese form of `header`. A source column keeps its own name after the prefix."""
    return _replace_header(header, HEADERS, PREFIXES)


def translate_master_list_header(header: str) -> str:
    """Return the Chinese form of `header` in one of `MASTER_LIST_SHEETS`, which are not read back."""
    if header.startswith("ids_in_"):
        return header.removeprefix("ids_in_") + "中的ID"
    if header not in HEADERS and header.endswith("_source"):
        field = header.removesuffix("_source")
        return _FIELDS.get(field, field) + "来源"
    return _FIELDS.get(header) or translate_header(header)


def restore_english(table: pl.DataFrame) -> pl.DataFrame:
    """Return the string `table` with the English form of each translated header and status."""
    headers, prefixes = _invert_mapping(HEADERS), _invert_mapping(PREFIXES)
    renames = {header: _replace_header(header, headers, prefixes) for header in table.columns}
    renames = {old: new for old, new in renames.items() if new not in table.columns}
    table = table.rename(renames)
    return table.with_columns(
        replace_values(header, _invert_mapping(values))
        for header, values in VALUES.items()
        if header in table.columns
    )


def replace_values(header: str, mapping: dict[str, str]) -> pl.Expr:
    """Return the column `header` with `mapping` applied to each of its values, which ";" may join."""
    return pl.col(header).str.split(";").list.eval(pl.element().replace(mapping)).list.join(";")


def get_english_sheet_name(name: str) -> str:
    """Return the English form of the sheet `name`, or `name` itself."""
    return _invert_mapping(SHEETS).get(name, name)


def _replace_header(header: str, headers: dict[str, str], prefixes: dict[str, str]) -> str:
    if header in headers:
        return headers[header]
    for old, new in prefixes.items():
        if header.startswith(old):
            return new + header.removeprefix(old)
    return header


def _invert_mapping(mapping: dict[str, str]) -> dict[str, str]:
    return {value: key for key, value in mapping.items()}
