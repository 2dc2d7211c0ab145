"""Address parsing: city, district and street, and the road, house number and floor in the street."""

import re
from typing import NamedTuple

from jinlin.places.normalization.numerals import convert_numerals
from jinlin.places.normalization.text import build_han_class
from jinlin.places.normalization.text_column import TextColumn
from jinlin.text.unicode import BASIC_HAN

# An administrative level needs its suffix and must start the address, so 湖南路 is not a province.
# It must not continue as a road name, so 花市大街 is not a city.
_NAME_CHARACTER = build_han_class(excluded="路街巷号省市区县")
# 河东区 is a district, but 阳光小区 and 清河嘉园东区 are not.
_LAST_DISTRICT_CHARACTER = build_han_class(excluded="小社园校院厂景业宅活东西南北一二三四五六七八九")
_DISTRICT = f"(?:{_NAME_CHARACTER}{{1,4}}{_LAST_DISTRICT_CHARACTER}|{_NAME_CHARACTER}[东西南北一七])[区县]"
_LEVELS = (
    f"^(?:中国)?(?:{_NAME_CHARACTER}{{2,3}}省|{_NAME_CHARACTER}{{2,5}}自治区)?"
    f"(?:{_NAME_CHARACTER}{{1,3}}[^超夜门菜]市){{0,2}}(?:{_DISTRICT})?(?:{_NAME_CHARACTER}{{2,4}}(?:街道|镇))?"
    "(?:[^场街路巷道大]|大[^街道])"
)
_DIRECTIONS = r"\([^()]*(?:步行|地铁)[^()]*\)|[东西南北]{1,2}(?:方向|侧)?约?[0-9]+米|附近"
_ABBREVIATIONS = {
    f" {long} ": f" {short} "
    for short, longs in {
        "st": "street saint", "rd": "road", "ave": "avenue av", "dr": "drive", "ln": "lane",
        "blvd": "boulevard", "pl": "place", "sq": "square", "ter": "terrace", "ct": "court",
        "cres": "crescent", "hwy": "highway", "pkwy": "parkway", "jln": "jalan", "lor": "lorong",
        "n": "north", "s": "south", "e": "east", "w": "west", "1st": "first", "2nd": "second",
        "3rd": "third", "4th": "fourth", "5th": "fifth", "6th": "sixth", "7th": "seventh",
        "8th": "eighth", "9th": "ninth", "10th": "tenth",
    }.items()
    for long in longs.split()
}  # fmt: skip
_UNIT = r"# ?[0-9a-z\-]+| (?:unit|suite|ste|level|lvl|floor|shop|stall|apt) [0-9a-z\-]+"
_CHINESE_HOUSE = rf"[{BASIC_HAN}0-9]{{2}}(?:路|街|道|巷|胡同|里|村|段)甲?[0-9]+(?:[\-][0-9]+)?(?:[号弄]|$)"
_FLOOR = r"(?:负|地下|b|-)?[0-9]+(?:层|楼|f\b)|#b?[0-9]+-"
_CITY = re.compile(f"({_NAME_CHARACTER}{{2,4}})市")
_DISTRICT_STEM = re.compile(f"({_NAME_CHARACTER}{{2,5}}?)新?[区县]")


class AddressParts(NamedTuple):
    city: TextColumn
    district: TextColumn
    street: TextColumn
    """Everything below the administrative levels."""
    road: TextColumn
    number: TextColumn
    floor: TextColumn


def parse_addresses(addresses: TextColumn, districts: TextColumn) -> AddressParts:
    """Parse normalized `addresses`. `districts` may give the city and the district that they lack."""
    addresses = addresses.strip_characters(" ,")
    # The regex engine has no lookahead, so the characters matched after the levels are removed again.
    levels = addresses.extract_first(_LEVELS).replace_pattern("大?.$")
    streets = _normalize_streets(addresses.remove_prefix(levels))
    areas = levels + "," + districts
    houses = streets.extract_first(_CHINESE_HOUSE)
    roads, numbers = (
        houses.replace_pattern(r"甲?[0-9\-]+[号弄]?$"),
        houses.replace_pattern("^...").extract_first("[0-9]+"),
    )
    if (is_latin := ~streets.is_empty() & ~streets.contains(f"[{BASIC_HAN}]")).any():
        latin = (" " + streets.select_rows(is_latin) + " ").replace_pattern(_UNIT, " ")
        roads = roads.scatter_rows(is_latin, _extract_latin_roads(latin))
        numbers = numbers.scatter_rows(
            is_latin, latin.extract_first(r"[ ,][0-9]+[a-z]?[ ,\-]").extract_first("[0-9]+")
        )
    return AddressParts(
        areas.map_distinct(_find_city),
        areas.map_distinct(_find_district),
        streets,
        roads,
        numbers,
        extract_floors(streets),
    )


def extract_floors(texts: TextColumn) -> TextColumn:
    """Return `3` for 3楼, 3F and #03-12; `b1` for 负1层 and B1层."""
    return texts.extract_first(_FLOOR).map_distinct(_normalize_floor)


def _normalize_floor(floor: str) -> str:
    return floor.lstrip("#-").lstrip("0").rstrip("层楼f-").replace("负", "b").replace("地下", "b")


def _find_city(area: str) -> str:
    return match[1] if (match := _CITY.search(area)) else ""


def _find_district(area: str) -> str:
    return match[1] if (match := _DISTRICT_STEM.search(area.rpartition("自治区")[2])) else ""


def _normalize_streets(streets: TextColumn) -> TextColumn:
    streets = streets.transform_rows(streets.contains("[a-z]{2}| "), _abbreviate_words)
    return convert_numerals(streets.replace_pattern(_DIRECTIONS).strip_characters(" ,-"))


def _abbreviate_words(streets: TextColumn) -> TextColumn:
    # Words are padded with two spaces so that adjacent words can both be abbreviated.
    padded = " " + streets.replace_literals({" ": "  ", ",": " , "}) + " "
    return padded.replace_literals(_ABBREVIATIONS).replace_literals({"  ": " ", " , ": ","})


def _extract_latin_roads(streets: TextColumn) -> TextColumn:
    """Return the first two words: `castle st` from both `34 castle st` and `castle st,34`."""
    words = streets.replace_pattern(" (?:[nsew]|blk|no) ", " ")
    return words.extract_first(r"(?:[0-9]+(?:st|nd|rd|th)|[^0-9 ,#()\-]{2,})(?: [^0-9 ,#()\-]+)?")
