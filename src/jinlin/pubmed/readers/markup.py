"""Convert the mixed content of an XML element to plain text."""

import re
from collections.abc import Iterator
from html.entities import html5
from typing import TypeAlias

from lxml import etree

from jinlin.pubmed.fields import collapse_whitespace

Element: TypeAlias = etree._Element

_MATHML = "{http://www.w3.org/1998/Math/MathML}"
OMITTED_TAGS = frozenset(
    "tex-math fn object-id fig fig-group table-wrap graphic media supplementary-material kwd-group".split()
) | {f"{_MATHML}annotation", f"{_MATHML}annotation-xml"}
_BLOCK_TAGS = frozenset({"p", "title", "list-item", "break", "br", "td", "th", "DispFormula", "disp-formula"})
_EXPONENT = re.compile(r"[-+\u2212\u2013]?[0-9]+(?:\.[0-9]+)?")
_ENDS_IN_NUMBER = re.compile(r"(?<![A-Za-z0-9-])[0-9]+$|x10$")


class UnknownEntityError(Exception):
    """The text uses an entity that only a DTD or another file defines."""

    def __init__(self, name: str, line_number: int) -> None:
        super().__init__(name, line_number)
        self.name = name
        self.line_number = line_number


def extract_text(element: Element | None) -> str:
    """Return the text of `element`: `CO<sub>2</sub>` gives CO2, and `10<sup>6</sup>` gives 10^6.

    Raises:
        UnknownEntityError: The text uses an entity that HTML does not define.
    """
    if element is None:
        return ""
    return collapse_whitespace("".join(_iter_fragments(element)) if len(element) else element.text or "")


def _iter_fragments(element: Element) -> Iterator[str]:
    preceding = element.text or ""
    yield preceding
    for child in element:
        text = _extract_child_text(child)
        if child.tag == "sup" and _EXPONENT.fullmatch(text) and _ENDS_IN_NUMBER.search(preceding[-20:]):
            yield "^"
        preceding = text + (child.tail or "")
        yield preceding


def _extract_child_text(child: Element) -> str:
    if child.tag is etree.Entity:
        if f"{child.name};" not in html5:
            raise UnknownEntityError(child.name, child.sourceline or 0)
        return html5[f"{child.name};"]
    if child.tag in OMITTED_TAGS or (child.tag == "xref" and child.get("ref-type") in ("bibr", "fn")):
        return ""
    text = "".join(_iter_fragments(child))
    if child.tag == f"{_MATHML}math":
        return "".join(text.split())
    if child.tag == f"{_MATHML}msup" and len(child) == 2:
        return "^".join(map(_extract_child_text, child))
    return f" {text} " if child.tag in _BLOCK_TAGS else text
