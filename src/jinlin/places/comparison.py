"""Whether two records of one place state different facts, or only format them differently."""

from itertools import chain

import polars as pl

from jinlin.places.normalization.addresses import parse_addresses
from jinlin.places.normalization.aliases import CompiledRules
from jinlin.places.normalization.contacts import parse_postcodes
from jinlin.places.normalization.names import split_at_separators
from jinlin.places.normalization.numerals import convert_numerals
from jinlin.places.normalization.rules import Rules
from jinlin.places.normalization.tables import MAX_TEXT_LENGTH
from jinlin.places.normalization.text import normalize_text
from jinlin.places.normalization.text_column import make_column
from jinlin.places.table import PlaceTable
from jinlin.text.unicode import BASIC_HAN

OTHER_SUFFIX = "_other"
_ADDRESS_FILLER = r"\W|[0-9]|号|室|层|楼|栋|幢|单元|铺位|商铺|(?-u:\b)(?:no|f|unit|suite|ste)(?-u:\b)"


def build_comparison_keys(frame: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Reduce the fields of a `PlaceTable` frame to what a change of format leaves equal.

    Args:
        frame: Rows in the standard schema.
        rules: The aliases under which names are equal.

    Returns:
        For each row: `name`, `address`, `phone`, `category`, `postcode` and `district` ("" where missing),
        and the parts that the expressions of this module compare.
    """
    name, address, district, phone, category, postcode = (
        normalize_text(frame[field].str.head(MAX_TEXT_LENGTH))
        for field in ("name", "address", "district", "phone", "category", "postcode")
    )
    aliases = CompiledRules(rules, use_built_in=bool(name.str.contains(f"[{BASIC_HAN}]").any()))
    names = aliases.replace_aliases(make_column(name))
    name, parts = names.to_series(), split_at_separators(names)
    address_parts = parse_addresses(make_column(address), make_column(district))._asdict()
    street = pl.col("street")
    phones = _extract_phones(pl.lit(phone))
    return pl.DataFrame([texts.to_series(field) for field, texts in address_parts.items()]).select(
        "city",
        "district",
        "road",
        "number",
        name=_remove_punctuation(pl.lit(name)),
        core=_remove_punctuation(pl.lit(parts.core.to_series())),
        branch=parts.branch.to_series(),
        name_numbers=convert_numerals(names).extract_joined("[0-9]+", ",").to_series(),
        address=street.str.replace_all(r"([0-9])\W+([0-9])", "${1}_$2").pipe(_remove_punctuation),
        address_text=street.str.replace_all("([0-9])f", "$1 f").str.replace_all(_ADDRESS_FILLER, ""),
        address_numbers=street.str.extract_all("[1-9][0-9]*"),
        phones=phones,
        phone=phones.list.join(","),
        category=_remove_punctuation(pl.lit(category)),
        postcode=parse_postcodes(make_column(postcode)).to_series(),
    )


def select_unmapped_columns(table: PlaceTable) -> pl.DataFrame:
    """Return the source columns of `table` that give none of the standard fields."""
    return table.source_columns.drop(chain.from_iterable(table.columns.values()), strict=False)


def pair_keys(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """Return two equally long frames of keys side by side, the second with `OTHER_SUFFIX`."""
    return left.hstack(right.select(pl.all().name.suffix(OTHER_SUFFIX)))


def is_different(field: str) -> pl.Expr:
    """Whether the paired keys of `field` differ. A missing value differs from a present one."""
    return pl.col(field) != pl.col(field + OTHER_SUFFIX)


def is_present_in_both(field: str) -> pl.Expr:
    """Whether both paired records have `field`."""
    return (pl.col(field) != "") & (pl.col(field + OTHER_SUFFIX) != "")


def is_contained(field: str) -> pl.Expr:
    """Whether one paired key of `field` contains the other."""
    left, right = pl.col(field), pl.col(field + OTHER_SUFFIX)
    return _contains_text(left, right) | _contains_text(right, left)


def is_same_house() -> pl.Expr:
    """Whether the paired addresses give one road and house number."""
    return is_present_in_both("number") & ~is_different("number") & ~is_different("road")


def is_same_address() -> pl.Expr:
    """Whether the paired addresses are equal but for format, order, or details that only one gives."""
    left, right = pl.col("address_numbers"), pl.col("address_numbers" + OTHER_SUFFIX)
    numbers_agree = (left.list.set_difference(right).list.len() == 0) | (
        right.list.set_difference(left).list.len() == 0
    )
    left_characters, right_characters = (
        pl.col(name).str.extract_all(".").list.sort().list.join("")
        for name in ("address_text", "address_text" + OTHER_SUFFIX)
    )
    texts_agree = is_same_house() | is_contained("address_text") | (left_characters == right_characters)
    houses_differ = is_present_in_both("number") & is_different("number") & ~is_different("road")
    return ~is_different("address") | (
        is_present_in_both("address") & numbers_agree & texts_agree & ~houses_differ
    )


def is_phone_shared() -> pl.Expr:
    """Whether the paired records have a phone number in common."""
    return pl.col("phones").list.set_intersection(pl.col("phones" + OTHER_SUFFIX)).list.len() > 0


def _contains_text(text: pl.Expr, part: pl.Expr) -> pl.Expr:
    # `contains` would compile a pattern for each row.
    return text.str.split(part).list.len() > 1


def _extract_phones(phones: pl.Expr) -> pl.Expr:
    """Return the sorted last seven digits of each number. Unlike in matching, hotlines count."""
    separated = phones.str.replace_all(r"([0-9]{7}) +([0-9(])", "$1,$2")
    numbers = separated.str.replace_many([" ", "-", "(", ")"], [""]).str.extract_all("[0-9]{5,}")
    return numbers.list.eval(pl.element().str.tail(7)).list.unique().list.sort()


def _remove_punctuation(texts: pl.Expr) -> pl.Expr:
    return texts.str.replace_all(r"\W+", "")
