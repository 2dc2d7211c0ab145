"""Sub-places that a name declares: a car park, a gate or a department of its parent."""

from jinlin.core.messages import Message
from jinlin.places.normalization.text_column import TextColumn
from jinlin.text.unicode import BASIC_HAN

_OUTLETS = {
    Message("dessert kiosk"): "甜品站",
    Message("delivery counter"): "宅急送|麦乐送|宅配送?|专星送|外[卖送](?:窗口|取餐点|点|站)",
    Message("cash machine"): r"(?:24小时)?自助银行|自动取款机|\batm\b机?",
}
_TOILET = r"(?:公共|无障碍|[男女])?(?:洗手间|卫生间|厕所)|公厕|母婴室|\b(?:toilets?|restrooms?)\b"
_CAR_PARK = r"(?:地[下上面]|内部|专用)?(?:停车[场库点楼]|车库)|\b(?:car ?park|parking(?: lot| garage)?)$"
_FACILITIES = {
    Message("toilet"): _TOILET,
    Message("car park"): _CAR_PARK,
    Message("charging point"): "(?:汽车)?充电[站桩]",
    Message("ticket office"): "售票[处厅亭]",
    Message("site office"): r"物业(?:管理处|服务中心|管理中心)\)?$|物业$|售楼[处部]|项目(?:经理)?部",
    Message("lift"): "(?:无障碍|观光)电梯",
}
_KINDS = {str(kind): pattern for kind, pattern in (_FACILITIES | _OUTLETS).items()}
_ANY_KIND = "|".join(_KINDS.values())
GENERIC_NAME = f"^(?:公共)?(?:{_ANY_KIND})$"
CONTAINER_ENDING = (
    "..(?:医院|卫生院|保健院|大学|学院|学校|[中小]学|酒店|宾馆|博物馆|公园|机场"
    "|广场|大厦|商城|[花家嘉]园|花苑|小区|新村)$"
)
SYNONYM_ENDING = (
    "(?:[小社景院校]区|(?:购物|商业)中心|大厦|写字楼|商场|广场|[本总]部|总院|公寓|[^酒饭药书]店)$"
)
PROXY_KINDS = ("delivery counter", "gate ", "department ")
"""Prefixes of the sub-places that a provider may list instead of their parent."""

# 肯德基(甜品站旁店) and 首都机场T3停车楼店 are shops that are named after a sub-place.
_SHOP_NAME = (
    rf"\([^()]*(?:{_ANY_KIND})[^()]*(?:店|餐厅)\)"
    rf"|(?:{'|'.join(_FACILITIES.values())})[^()]{{0,6}}(?:店|餐厅)$"
)
_DIRECTION = "[东西南北]{1,2}"
_NUMBER = "[0-9一二三四五六七八九]{1,2}号?"
_GATE = rf"(?:{_DIRECTION}(?:{_NUMBER})?|{_NUMBER}|正|侧|后)大?门|(?:[a-z][0-9]?|[0-9]+号)(?:出入?)?口"
# Many districts and stations are named after a city gate, so a gate must follow a parent's name.
_GATE_AT_END = rf"(?:[(\- ]|\)|^.{{3,}}?[^(\- )东西南北0-9])({_GATE}|出入口|[出入]口)\)?$"
_WORD = f"[{BASIC_HAN}a-z0-9]"
_INSTITUTION = r"(?:医院|卫生院|保健院|门诊部|门诊所|卫生服务中心)(?:\([^()]*\))?"
_DEPARTMENTS_AT_END = (
    rf"{_INSTITUTION}[(\- ]*({_WORD}{{1,10}}(?:科|楼|室|病房|病区)"
    rf"|{_WORD}{{0,6}}(?:门诊|急诊|住院|药房)部?)\)?$",
    # In brackets, these endings are more often the institution's other name.
    rf"{_INSTITUTION}[\- ]*({_WORD}{{1,10}}(?:[部处间厅房馆]|中心))$",
)
_NOT_A_DEPARTMENT = "公司|卫生服务|^[0-9一二三四五东西南北]?[分本总]?部$|分部$"
_MAY_HAVE_SUB_PLACE = rf"{_ANY_KIND}|[门口]\)?$|{_INSTITUTION}."


def split_sub_places(names: TextColumn) -> tuple[TextColumn, TextColumn]:
    """Return each name's sub-place (or ""), and its parent: the rest, or else the whole name."""
    is_candidate = names.contains(_MAY_HAVE_SUB_PLACE)
    if not is_candidate.any():
        return names.clear_texts(), names
    sub_places, parents = _extract_sub_places(names.select_rows(is_candidate))
    return names.clear_texts().scatter_rows(is_candidate, sub_places), names.scatter_rows(
        is_candidate, parents
    )


def _extract_sub_places(names: TextColumn) -> tuple[TextColumn, TextColumn]:
    subjects, kinds = names.replace_pattern(_SHOP_NAME), names.clear_texts()
    for kind, pattern in reversed(_KINDS.items()):
        kinds = kinds.replace_where(subjects.contains(pattern), kind)
    gates, departments = names.extract_group(_GATE_AT_END), _extract_departments(names)
    # One provider's X停车场 is another's X停车场(出入口).
    gates = gates.replace_where(kinds.equals("car park") & gates.equals("出入口"), "")
    suffixes = gates.fill_empty(departments)
    rests = names.replace_where(~suffixes.is_empty(), names.replace_pattern(r"\)$").remove_suffix(suffixes))
    rests = rests.replace_where(~kinds.is_empty(), rests.replace_pattern(_ANY_KIND))
    sub_places = (
        kinds + gates.map_distinct(_describe_gate) + departments.map_distinct(_describe_department)
    ).strip_characters(" ")
    has_parent = ~sub_places.is_empty() & rests.contains(r"^[\- ,]*[^\- ,()]")
    return sub_places, names.replace_where(has_parent, rests.strip_characters(" -,("))


def _extract_departments(names: TextColumn) -> TextColumn:
    departments = names.extract_group(_DEPARTMENTS_AT_END[0]).fill_empty(
        names.extract_group(_DEPARTMENTS_AT_END[1])
    )
    # In 爱尔眼科医院(爱尔眼科), the ending is the hospital's own short name.
    is_long = departments.count_characters() > 3
    is_short_name = is_long & (names.count_occurrences(departments.replace_where(~is_long, "*")) > 1)
    return departments.replace_where(is_short_name | departments.contains(_NOT_A_DEPARTMENT), "")


# A gate or a department follows any kind of facility. These templates let the whole text be translated.
COMPOUND_KINDS = (
    Message("{kind} gate {name}", kind="", name=""),
    Message("{kind} department {name}", kind="", name=""),
)


def _describe_gate(name: str) -> str:
    return name and " " + str(Message("gate {name}", name=name.replace("大", "")))


def _describe_department(name: str) -> str:
    return name and " " + str(Message("department {name}", name=name))
