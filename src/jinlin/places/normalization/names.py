"""Name parsing: `肯德基(鼓楼店)-甜品站` is a core, a branch and a sub-place."""

from collections.abc import Set
from typing import NamedTuple

from jinlin.places.normalization.sub_places import split_sub_places
from jinlin.places.normalization.text_column import TextColumn
from jinlin.text.unicode import BASIC_HAN

BRANCH_ENDING = "(?:店|餐厅|支行|分行|分理处|营业[厅部所]|分院|院区|校区|分校|分部|分公司)"
_STATUS = r"\((?:建设中|在建|装修中|筹建中?|规划中|即将开业|暂停[营开][业放]|已?[关停][闭业]|已搬迁)\)"
_BRACKETS = r"\([^()]*(?:\)|$)"
_SEPARATE_BRANCH = rf"[ \-][{BASIC_HAN}][^ \-]+{BRANCH_ENDING}$| - .+$|, .+$"
_LEGAL_FORM = r"(?:股份|集团)?有限(?:责任)?公司|公司$|^the |(?: (?:pte|pty|ltd|limited|llc|llp|inc|plc|co))+$"
_SHOP_ENDING = "(?:分店|分餐厅|餐厅|店)+$"
_MAX_BRAND_LENGTH = 10
_MIN_BRANCH_LENGTH = 3


class NameParts(NamedTuple):
    core: TextColumn
    branch: TextColumn
    sub_place: TextColumn


def split_at_separators(names: TextColumn) -> NameParts:
    """Split normalized `names` at their brackets and dashes."""
    sub_places, parents = split_sub_places(names.replace_pattern(_STATUS))
    cores = parents.replace_pattern(_BRACKETS, " ").strip_characters(" -,)").fill_empty(parents)
    separate = cores.extract_first(_SEPARATE_BRANCH)
    branches = (separate + parents.extract_joined(_BRACKETS, " ")).replace_literals({"(": "", ")": ""})
    return NameParts(cores.remove_suffix(separate), branches.strip_characters(" -,"), sub_places)


def collect_brands(parts: NameParts) -> set[str]:
    """Return the cores that `parts` show in front of a branch."""
    return parts.core.select_rows(~parts.branch.is_empty()).collect_distinct()


def split_after_brands(parts: NameParts, brands: Set[str], chain_brands: Set[str]) -> NameParts:
    """Split the cores that have no branch after the longest brand that they start with.

    A name such as `肯德基鼓楼店` must end like a branch, unless its brand is one of `chain_brands`.
    """
    cores, lacks_branch = parts.core, parts.branch.is_empty()
    candidates = cores.replace_where(~(lacks_branch & cores.contains(f"{BRANCH_ENDING}$")), "")
    prefixes = candidates.map_distinct(lambda core: _find_brand(core, brands))
    if chain_brands:
        candidates = cores.replace_where(~lacks_branch, "")
        prefixes = candidates.map_distinct(lambda core: _find_chain_brand(core, chain_brands)).fill_empty(
            prefixes
        )
    rests = cores.remove_prefix(prefixes).strip_characters(" -,")
    return parts._replace(
        core=prefixes.fill_empty(cores), branch=parts.branch.replace_where(~prefixes.is_empty(), rests)
    )


def remove_legal_forms(cores: TextColumn) -> TextColumn:
    """Remove 有限公司, Ltd and the like, unless nothing else is left."""
    return cores.replace_pattern(_LEGAL_FORM).strip_characters(" -,()").fill_empty(cores)


def remove_shop_endings(branches: TextColumn) -> TextColumn:
    """Remove the 店, 分店 or 餐厅 that ends a branch, and write `no2` as `2`."""
    return branches.replace_pattern(_SHOP_ENDING).replace_pattern(
        r"(广场|中心|大厦|路)门$|\bno ?([0-9]+)$", "${1}${2}"
    )


def _find_brand(core: str, brands: Set[str]) -> str:
    if core not in brands:
        for length in range(min(_MAX_BRAND_LENGTH, len(core) - _MIN_BRANCH_LENGTH), 1, -1):
            if core[:length] in brands:
                return core[:length]
    return ""


def _find_chain_brand(core: str, brands: Set[str]) -> str:
    for length in range(len(core) - 2, 0, -1):
        splits_word = core[length - 1 : length + 1].isascii() and core[length - 1 : length + 1].isalnum()
        if core[:length] in brands and not splits_word and core not in brands:
            return core[:length]
    return ""
