"""The command line of the benchmarks."""

import importlib
import json
import re

import pytest

pytestmark = pytest.mark.posix


@pytest.fixture
def runner():
    """Imported late, because the harness needs Linux."""
    return importlib.import_module("benchmarks.__main__")


def test_every_documented_table_has_a_case(runner):
    runner.import_cases()
    documented_names = set(re.findall(r"<!-- ([\w-]+) -->", runner.DOCS_PAGE.read_text(encoding="utf-8")))
    assert documented_names
    assert documented_names <= set(runner.CASES)


def test_missing_dataset_fails_its_case_and_later_cases_still_run(runner, tmp_path, capsys):
    report_path = tmp_path / "report.json"
    options = ["--quick", "--no-peers", "--data", str(tmp_path), "--json", str(report_path)]
    assert runner.main(["places-quality", "geo-speed", *options]) == 1
    output = capsys.readouterr()
    assert f"places-quality: {tmp_path / 'places'}" in output.err
    assert "| gcj02 |" in output.out
    assert list(json.loads(report_path.read_bytes())) == ["geo-speed"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["geo-speed", "unknown"],
        ["geo", "--exact"],
        ["--write", "--quick"],
        ["--baseline", "absent"],
        ["--rounds", "3"],
    ],
)
def test_invalid_options_are_refused(runner, arguments):
    runner.import_cases()
    with pytest.raises(SystemExit) as raised:
        runner.parse_options(arguments)
    assert raised.value.code == 2


def test_write_section_replaces_only_its_own_table(runner, tmp_path):
    page = tmp_path / "page.md"
    page.write_text("<!-- a -->\nold\n<!-- /a -->\n<!-- ab -->\nkept\n<!-- /ab -->\n", encoding="utf-8")
    runner.write_section(page, "a", "\\1 new\n")
    runner.write_section(page, "c", "added\n")
    expected = "<!-- a -->\n\\1 new\n<!-- /a -->\n<!-- ab -->\nkept\n<!-- /ab -->\n"
    expected += "\n<!-- c -->\nadded\n<!-- /c -->\n"
    assert page.read_text(encoding="utf-8") == expected


def test_baseline_run_imports_jinlin_from_the_other_checkout(runner, tmp_path, capsys):
    package = tmp_path / "src" / "jinlin"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("raise SystemExit('imported the baseline')", encoding="utf-8")
    assert runner.main(["geo-speed", "--quick", "--baseline", str(tmp_path)]) == 1
    assert "imported the baseline" in capsys.readouterr().err
