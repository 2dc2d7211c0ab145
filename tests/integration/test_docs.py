"""The examples, links and generated pages of the manual."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from scripts import build_command_reference

REPOSITORY_ROOT = Path(__file__).parents[2]
PAGES = sorted([*REPOSITORY_ROOT.glob("README*.md"), *REPOSITORY_ROOT.glob("docs/*.md")])
# The README's examples name real data sets. The tests substitute the demo's files for them.
DEMO_FILE_BY_NAME = {"xiyouji.txt": "reviews.txt", "long-covid.xml.gz": "abstracts.xml.gz"}


def find_examples(page):
    """Return the language and code of each runnable block. A `text` block is not run."""
    return re.findall(
        r"^```(sh|python|toml)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def find_anchors(page):
    """Return the anchor that GitHub generates for each heading of `page`."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", list(filter(find_examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(run, demo, tmp_path, monkeypatch, page):
    monkeypatch.chdir(shutil.copytree(demo / "data", tmp_path / "data"))
    for name, demo_file in DEMO_FILE_BY_NAME.items():
        shutil.copy(demo_file, name)
    for language, code in find_examples(page):
        if language == "toml":
            Path("rules.toml").write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, {})
        else:
            for command_line in re.findall("^jinlin (.*)", code, re.MULTILINE):
                run(*shlex.split(command_line, comments=True))


def test_command_reference_is_current():
    stored_reference = build_command_reference.REFERENCE_PATH.read_text(encoding="utf-8")
    assert stored_reference == build_command_reference.build_reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for relative_path, anchor in links:
        target = page.parent / (relative_path or page.name)
        assert target.is_file()
        assert not anchor or anchor in find_anchors(target)
