"""Run benchmark cases and print their tables."""

import argparse
import importlib
import json
import pkgutil
import re
import sys
import tempfile
import traceback
from dataclasses import replace
from pathlib import Path

from benchmarks import cases
from benchmarks.baseline import CaseReport, compare_with_baseline
from benchmarks.harness import CASES, CaseContext, MissingDatasetError
from benchmarks.processes import REPOSITORY_ROOT

DOCS_PAGE = REPOSITORY_ROOT / "docs" / "benchmarks.md"
DEFAULT_DATA_DIRECTORY = REPOSITORY_ROOT.parent / "shared" / "data"


def import_cases() -> None:
    for module in pkgutil.iter_modules(cases.__path__, f"{cases.__name__}."):
        importlib.import_module(module.name)


def parse_options(arguments: list[str] | None) -> argparse.Namespace:
    """Parse the command line. In the result, `cases` holds the full name of each selected case."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add_option = parser.add_argument
    add_option("cases", nargs="*", help=f"name prefixes; default: all of {', '.join(sorted(CASES))}")
    add_option("--exact", action="store_true", help="treat the names as whole names, not prefixes")
    add_option(
        "--data",
        type=Path,
        default=DEFAULT_DATA_DIRECTORY,
        metavar="DIRECTORY",
        help="the real data sets; default: ../shared/data",
    )
    add_option("--quick", action="store_true", help="use small inputs, only to check that the cases run")
    add_option("--no-peers", action="store_true", help="run jinlin alone")
    add_option("--write", action="store_true", help="replace the cases' tables in docs/benchmarks.md")
    add_option("--json", type=Path, metavar="FILE", help="also write the tables and measurements to FILE")
    add_option(
        "--baseline", type=Path, metavar="CHECKOUT", help="compare with another checkout, without peers"
    )
    add_option("--rounds", type=int, help="with --baseline: runs of each checkout; default: 2")
    options = parser.parse_args(arguments)

    if options.write and (options.quick or options.no_peers or options.baseline):
        parser.error("--write cannot be combined with --quick, --no-peers or --baseline")
    if options.baseline and options.json:
        parser.error("--json cannot be combined with --baseline")
    if options.baseline and not (options.baseline / "src" / "jinlin").is_dir():
        parser.error(f"--baseline {options.baseline} has no src/jinlin directory")
    if options.rounds is not None and (options.rounds < 1 or not options.baseline):
        parser.error("--rounds needs --baseline, and a value of at least 1")
    selected = []
    for pattern in options.cases or [""]:
        matches = [name for name in CASES if (name == pattern if options.exact else name.startswith(pattern))]
        if not matches:
            parser.error(f"no case matches {pattern!r}")
        selected += matches
    options.cases = list(dict.fromkeys(selected))
    return options


def write_section(page: Path, name: str, markdown: str) -> None:
    """Replace the text between the markers of the case `name` in `page`, or append a new section."""
    start_marker, end_marker = f"<!-- {name} -->", f"<!-- /{name} -->"
    section = f"{start_marker}\n{markdown}{end_marker}"
    pattern = f"{re.escape(start_marker)}.*?{re.escape(end_marker)}"
    text, match_count = re.subn(pattern, lambda _: section, page.read_text(encoding="utf-8"), flags=re.DOTALL)
    page.write_text(text if match_count else f"{text}\n{section}\n", encoding="utf-8")


def run_case(name: str, options: argparse.Namespace) -> CaseReport:
    with tempfile.TemporaryDirectory() as directory:
        context = CaseContext(Path(directory), options.data.absolute(), options.quick, not options.no_peers)
        table = CASES[name](context)
    if options.quick:
        table = replace(table, method=f"With `--quick`: inputs may be smaller than stated. {table.method}")
    report = CaseReport(table, context.jinlin_measurements)
    print(report.table.to_markdown(), flush=True)
    if options.write:
        write_section(DOCS_PAGE, name, report.table.to_markdown())
    return report


def run_comparison(name: str, options: argparse.Namespace) -> None:
    forwarded = ["--data", options.data, *(["--quick"] if options.quick else [])]
    for table in compare_with_baseline(name, options.baseline.absolute(), options.rounds or 2, forwarded):
        print(table.to_markdown(), flush=True)


def main(arguments: list[str] | None = None) -> int:
    """Run the selected cases, and return the exit code. A failed case does not stop the others."""
    import_cases()
    options = parse_options(arguments)
    reports, failed_names = {}, []
    for name in options.cases:
        try:
            if options.baseline:
                run_comparison(name, options)
            else:
                reports[name] = run_case(name, options).to_dict()
        except MissingDatasetError as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed_names.append(name)
        except Exception:
            traceback.print_exc()
            failed_names.append(name)
    if options.json:
        options.json.write_text(json.dumps(reports, ensure_ascii=False, indent=2), encoding="utf-8")
    if failed_names:
        print(f"Failed cases: {', '.join(failed_names)}", file=sys.stderr)
    return 1 if failed_names else 0


if __name__ == "__main__":  # Dask's worker processes import this module too.
    sys.exit(main())
