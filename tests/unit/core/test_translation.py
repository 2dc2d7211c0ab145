import re

import jinja2
import pytest

from jinlin.core.messages import PLACEHOLDER
from jinlin.core.translation import load_catalog, translate_text, use_language
from scripts.update_catalogs import PACKAGE_DIRECTORY, extract_messages

# Names that are the same in both languages.
UNTRANSLATED_WORDS = {"jinlin", "English", "CSV", "RIS", "SVG", "PubMed", "S", "U"}


def list_placeholders(template):
    return {(match["marker"], match["name"]) for match in PLACEHOLDER.finditer(template)}


def test_every_message_is_translated_with_the_same_placeholders():
    """To fix a failure, run `python scripts/update_catalogs.py` and fill in the empty translations."""
    catalog = load_catalog("zh")
    assert sorted(extract_messages().keys() - catalog.keys()) == []
    assert [key for key, text in catalog.items() if list_placeholders(key) != list_placeholders(text)] == []


@pytest.mark.parametrize("path", sorted(PACKAGE_DIRECTORY.rglob("*.html")), ids=lambda path: path.name)
def test_templates_have_no_text_outside_messages(path):
    tokens = jinja2.Environment().lex(path.read_text(encoding="utf-8"))
    html = "".join(value for _, kind, value in tokens if kind == "data")
    html = re.sub(r"<(style|script)\b.*?</\1>|{% block style.*?endblock", "", html, flags=re.DOTALL)
    labels = re.findall(r'(?:placeholder|title|aria-label)="([^"]*)"', html)
    text = re.sub(r"<[^>]*>|[^{}<>]*\{[^{}<>]*:[^{}<>]*\}", " ", html)
    assert set(re.findall("[A-Za-z]+", " ".join([text, *labels]))) <= UNTRANSLATED_WORDS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("duplicate of Home, 7; no similar place", "与 Home, 7 重复；没有相似的地点"),
        ("confirmed by a label, 1,250 m apart", "已人工确认，相距 1,250 米"),
        ("Café, 星巴克", "Café, 星巴克"),
    ],
)
def test_stored_text_is_translated_by_clause_and_keeps_its_values(text, expected):
    assert translate_text(text) == text
    with use_language("zh"):
        assert translate_text(text) == expected
