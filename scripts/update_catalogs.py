"""Update the gettext catalogues in src/jinlin/locale from the source: `python scripts/update_catalogs.py`.

New messages get an empty translation, which a test rejects, and unused messages are removed.
"""

import ast
import builtins
import re
from collections.abc import Iterator
from pathlib import Path

import jinja2
from babel.messages import Catalog
from babel.messages.pofile import write_po

from jinlin.core.translation import load_catalog

PACKAGE_DIRECTORY = Path(__file__).parents[1] / "src" / "jinlin"
CATALOG_DIRECTORY = PACKAGE_DIRECTORY / "locale" / "zh"
# The positional string arguments of these calls are message templates.
MESSAGE_CALL_PATTERN = re.compile(r"Message|make_message|report_note|track_task|require|\w+Error")
# A message goes into the first catalogue whose pattern matches one of the files that use it.
CATALOG_PATTERNS = {
    "library": r"(?!web/|services/)",
    "page": r"(?!.*(words|vectors|articles))",
    "page_words": r".*words",
    "page_vectors": r"",
}
# The command line and the synthetic data are English only.
UNTRANSLATED_PACKAGES = ("cli", "demo")


def extract_python_messages(source: str) -> Iterator[str]:
    for call in ast.walk(ast.parse(source)):
        if not isinstance(call, ast.Call):
            continue
        function_name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        if MESSAGE_CALL_PATTERN.fullmatch(function_name) and function_name not in dir(builtins):
            for argument in call.args:
                branches = [argument.body, argument.orelse] if isinstance(argument, ast.IfExp) else [argument]
                yield from (
                    node.value
                    for node in branches
                    if isinstance(node, ast.Constant) and isinstance(node.value, str)
                )


def extract_template_messages(source: str) -> Iterator[str]:
    for call in jinja2.Environment().parse(source).find_all(jinja2.nodes.Call):
        if isinstance(call.node, jinja2.nodes.Name) and call.node.name == "_":
            yield call.args[0].as_const()


def extract_messages() -> dict[str, set[str]]:
    """Return the files, relative to the package, that use each message template."""
    extractors = {".py": extract_python_messages, ".html": extract_template_messages}
    messages: dict[str, set[str]] = {}
    for path in sorted(PACKAGE_DIRECTORY.rglob("*")):
        relative_path = path.relative_to(PACKAGE_DIRECTORY)
        if path.suffix in extractors and relative_path.parts[0] not in UNTRANSLATED_PACKAGES:
            for template in extractors[path.suffix](path.read_text(encoding="utf-8")):
                if re.search("[A-Za-z]", re.sub(r"\{.*?\}", "", template)):
                    messages.setdefault(template, set()).add(relative_path.as_posix())
    return messages


def write_catalogs(translations: dict[str, str]) -> int:
    """Write each catalogue with the given translations, and return the number of untranslated messages."""
    catalogs = {name: Catalog(locale="zh_Hans", project="jinlin", fuzzy=False) for name in CATALOG_PATTERNS}
    messages = extract_messages()
    for template, paths in messages.items():
        name = next(
            name
            for name, pattern in CATALOG_PATTERNS.items()
            if any(re.match(pattern, path) for path in paths)
        )
        catalogs[name].add(template, translations.get(template, "")).flags.clear()
    for name, catalog in catalogs.items():
        with (CATALOG_DIRECTORY / f"{name}.po").open("wb") as file:
            file.write(b'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\n')
            write_po(file, catalog, width=0, omit_header=True, sort_output=True)
    return len(messages.keys() - translations.keys())


if __name__ == "__main__":
    print(f"{write_catalogs(load_catalog('zh'))} messages in {CATALOG_DIRECTORY} need a translation.")
