"""Conversion of Chinese numerals to digits."""

import re
from functools import lru_cache

from jinlin.places.normalization.text_column import TextColumn

_DIGIT_VALUES = {
    character: value
    for value, characters in enumerate("零〇 一壹 二两贰 三叁 四肆 五伍 六陆 七柒 八捌 九玖".split())
    for character in characters
}
_UNIT_VALUES = {"十": 10, "拾": 10, "百": 100}
NUMERAL = "(?:[一二两三四五六七八九]百[零〇一二三四五六七八九十]+|[零〇一二三四五六七八九十]+)"
_COUNTER = "(?:[期号区栋幢座楼层店分村路街巷条段部馆厂]|单元|中学|小学|医院|航站楼)"
# Formal numerals are also common in names, so they count only before the least ambiguous counters.
_COUNTED_NUMERAL = f"第{NUMERAL}|{NUMERAL}{_COUNTER}|[壹贰叁肆伍陆柒捌玖拾]+[期号店]"
_NUMERAL_RUN = re.compile(f"[{''.join([*_DIGIT_VALUES, *_UNIT_VALUES])}]+")


def convert_numerals(texts: TextColumn) -> TextColumn:
    """Convert `二期` to `2期` and `第十一` to `第11`. A numeral with no counter, as in 三里屯, is kept."""
    phrases = sorted(texts.extract_all(_COUNTED_NUMERAL)[1].collect_distinct(), key=len, reverse=True)
    return texts.replace_literals({phrase: replace_numerals(phrase) for phrase in phrases})


@lru_cache(maxsize=4096)
def replace_numerals(text: str) -> str:
    """Replace every run of Chinese numerals in `text` by its value."""
    return _NUMERAL_RUN.sub(lambda match: _parse_numeral(match[0]), text)


def _parse_numeral(numeral: str) -> str:
    if not any(unit in numeral for unit in _UNIT_VALUES):  # 三〇一 is read digit by digit.
        return "".join(str(_DIGIT_VALUES[character]) for character in numeral)
    total = digit = 0
    for character in numeral:
        if character in _UNIT_VALUES:
            total, digit = total + (digit or 1) * _UNIT_VALUES[character], 0
        else:
            digit = _DIGIT_VALUES[character]
    return str(total + digit)
