"""Commands that are interrupted, run out of disk space, or receive input beyond a documented limit."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.posix

JINLIN_COMMAND = [sys.executable, "-m", "jinlin"]
FORMAT_1 = Path(__file__).parents[1] / "compatibility" / "stored" / "1"
ENTITY_DECLARATIONS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))
# By file name: the command, the file's content, and the expected part of the error message.
OVERSIZED_INPUTS = {
    "nested.xml": ("pubmed read", "<PubmedArticleSet>" + "<i>" * 100_000, "limits on XML"),
    "entities.xml": (
        "pubmed read",
        f'<!DOCTYPE a [<!ENTITY e0 "ha">{ENTITY_DECLARATIONS}]><a b="&e12;"/>',
        "limits on XML",
    ),
    "nested.json": ("places clean", "[" * 100_000, "nested too deeply"),
    "field.csv": ("places clean", "name\n" + "店" * 100_000, "5,000"),
    "word.txt": ("words discover -o out word.txt --dictionary", "词" * 100_000, "100 characters"),
    "wide.txt": ("vectors import -o out", "1000000000 1000000000\n", "dimensions"),
}


def read_files(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def run_with_limits(arguments, limits, **options):
    """Run jinlin in a subprocess. `limits` maps names such as `RLIMIT_CPU` to their values."""
    import resource

    def set_limits():
        for name, value in limits.items():
            resource.setrlimit(getattr(resource, name), (value, value))

    command = [*JINLIN_COMMAND, *arguments]
    return subprocess.run(command, preexec_fn=set_limits, capture_output=True, encoding="utf-8", **options)


def test_sigint_stops_training_and_keeps_previous_model(demo, tmp_path):
    model = shutil.copytree(FORMAT_1 / "vectors", tmp_path / "model")
    files_before = read_files(tmp_path)
    arguments = "vectors", "train", demo / "data" / "abstracts.xml.gz", "--epochs", "10000", "-o", model
    with subprocess.Popen(
        [*JINLIN_COMMAND, *arguments],
        stderr=subprocess.PIPE,
        encoding="utf-8",
        # A background job inherits an ignored SIGINT from its shell.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stderr.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(2)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert read_files(tmp_path) == files_before


@pytest.mark.parametrize("output_name", ["directory", "out.csv", "out.parquet", "out.xlsx"])
def test_failed_write_keeps_previous_result(run, demo, tmp_path, output_name):
    output = tmp_path / output_name
    run("places", "match", FORMAT_1 / "left.csv", FORMAT_1 / "right.csv", "-o", output)
    files_before = read_files(tmp_path)
    arguments = "places", "match", demo / "data" / "baidu.csv", demo / "data" / "amap.csv", "-o", output
    process = run_with_limits(arguments, {"RLIMIT_FSIZE": 50_000})
    assert process.returncode == 1
    assert "Traceback" not in process.stderr
    assert read_files(tmp_path) == files_before


@pytest.mark.parametrize("file_name", OVERSIZED_INPUTS)
def test_oversized_input_is_rejected_within_memory_and_cpu_limits(write, tmp_path, file_name):
    command_line, content, expected_message = OVERSIZED_INPUTS[file_name]
    process = run_with_limits(
        [*command_line.split(), write(file_name, content)],
        {"RLIMIT_DATA": 2 << 30, "RLIMIT_CPU": 30},
        cwd=tmp_path,
        env=os.environ | {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    assert process.returncode == 2
    assert expected_message in process.stderr
    assert file_name in process.stderr
