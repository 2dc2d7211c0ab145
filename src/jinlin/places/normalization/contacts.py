"""Normalization of phone numbers and postcodes."""

from jinlin.places.normalization.text_column import TextColumn

_HOTLINE = "<(?:(?:86)?[48]00[0-9]{7}|(?:0[0-9]{2,3})?(?:1010[0-9]{4}|9[56][0-9]{3,4}))>"


def parse_phone_numbers(phones: TextColumn) -> TextColumn:
    """Return the last seven digits of each number, joined by commas. Hotlines are dropped."""
    return phones.transform_rows(~phones.is_empty(), _extract_local_numbers)


def parse_postcodes(postcodes: TextColumn) -> TextColumn:
    """Remove spaces, leading zeros and the ZIP+4 extension from normalized postcodes."""
    return postcodes.replace_pattern(" |^0+|-[0-9]{4}$")


def _extract_local_numbers(phones: TextColumn) -> TextColumn:
    # A space inside a number follows a short group of digits; a space between numbers follows a long one.
    digits = phones.replace_pattern("([0-9]{7}) +([0-9(])", "${1},${2}").replace_literals(
        dict.fromkeys(" -()", "")
    )
    numbers = ("<" + digits.extract_joined("[0-9]{7,}", "><") + ">").replace_pattern(_HOTLINE)
    return numbers.extract_joined("[0-9]{7}>", ",").replace_literals({">": ""})
