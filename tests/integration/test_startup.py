"""The command line as a real process: its locale and its imports."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

FORMAT_1 = Path(__file__).parents[1] / "compatibility" / "stored" / "1"


def test_chinese_paths_and_text_work_in_non_utf8_locale(run, write):
    text_path = write("评论 一.txt", "我们已经生产，服务态度很好\n", "gb18030")
    environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    arguments = "words", "cut", FORMAT_1 / "words", text_path
    output = subprocess.check_output([sys.executable, "-m", "jinlin", *arguments], env=environment).decode()
    assert output.startswith("我们 已经 生产")
    assert output.splitlines() == run(*arguments).out.splitlines()


@pytest.mark.parametrize(
    ("command_line", "forbidden_modules"),
    [
        ("--help", {"numba", "numpy", "polars"}),
        ("vectors similar vectors cat", {"numba"}),
        ("words list words", {"numba"}),
        ("pubmed read pubmed", {"numba", "polars"}),
        ("places clean left.csv", {"numba"}),
        ("geo convert left.csv --from bd09 --to wgs84", {"numba"}),
    ],
)
def test_command_does_not_import_unneeded_modules(command_line, forbidden_modules):
    command = [sys.executable, "-X", "importtime", "-m", "jinlin", *command_line.split()]
    process = subprocess.run(command, cwd=FORMAT_1, capture_output=True, encoding="utf-8", check=True)
    imported_modules = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "typer" in imported_modules
    assert not imported_modules & forbidden_modules
