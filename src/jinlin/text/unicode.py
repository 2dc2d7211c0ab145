"""The code point ranges of Han characters."""

BASIC_HAN_RANGE = (0x4E00, 0x9FFF)
HAN_RANGES = ((0x3007, 0x3007), (0x3400, 0x4DBF), BASIC_HAN_RANGE, (0xF900, 0xFAFF), (0x20000, 0x3FFFF))
"""Inclusive ranges: 〇, extension A, the basic block, compatibility forms and the supplementary planes."""


def _format_character_class(*ranges: tuple[int, int]) -> str:
    return "".join(f"{chr(first)}-{chr(last)}" for first, last in ranges)


# For use between the brackets of a regular expression.
BASIC_HAN = _format_character_class(BASIC_HAN_RANGE)
HAN = _format_character_class(*HAN_RANGES)
