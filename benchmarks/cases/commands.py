"""Time and memory of the other commands on small and large inputs, and of the first run."""

import shlex
import shutil
from contextlib import chdir
from pathlib import Path

from benchmarks.datasets import LONG_COVID_RECORDS, write_city, write_demo_inputs
from benchmarks.harness import CaseContext, ResultTable, Row, register_case
from benchmarks.processes import build_jinlin_command

SMALL_FILE_LENGTH = 1000
COMMAND_LINES = """\
--help
places match baidu.csv amap.csv -o places
places match baidu.csv amap.csv -o links.xlsx
places match baidu.csv amap.csv -o links.csv --report report.html
places match baidu.csv amap.csv -o links.csv --method classic
places train baidu.csv amap.csv truth.csv -o trained
places evaluate places truth.csv
places clean amap.csv -o clean.csv
geo convert amap.csv --from gcj02 --to wgs84 -o wgs84.csv
words discover text.txt -o words
words stats small-files -o stats.csv
words list words --min-entropy 2
words why words 我们
words export words -o jieba.txt
vectors train abstracts.xml.gz -o vectors
vectors train abstracts.xml.gz -o wide --dim 300 --negative 15
vectors similar vectors fatigue
vectors evidence vectors fatigue covid-19
vectors plot vectors fatigue -o map.html
vectors export vectors -o vectors.txt
vectors import vectors.txt -o imported"""


def _write_inputs(directory: Path, city_row_count: int, text: str, abstracts: Path) -> Path:
    """Write the files that `COMMAND_LINES` reads, and return `directory`."""
    write_city(directory, city_row_count, seed=12)
    shutil.copyfile(abstracts, directory / "abstracts.xml.gz")
    (directory / "text.txt").write_text(text, encoding="utf-8")
    (directory / "small-files").mkdir()
    for start in range(0, len(text), SMALL_FILE_LENGTH):
        chunk = text[start : start + SMALL_FILE_LENGTH]
        (directory / "small-files" / f"{start}.txt").write_text(chunk, encoding="utf-8")
    return directory


@register_case("commands")
def measure_commands(context: CaseContext) -> ResultTable:
    demo_inputs = write_demo_inputs(context.work_directory)
    reviews = (demo_inputs / "reviews.txt").read_text(encoding="utf-8")
    inputs_by_size = {"Small": (500, reviews[:50_000], demo_inputs / "abstracts.xml.gz")}
    if not context.quick:
        novel_paths = sorted(context.get_dataset("words/novels").glob("*.utf8.txt"))
        novels = "".join(path.read_text(encoding="utf-8-sig") for path in novel_paths)
        inputs_by_size["Large"] = 50_000, novels, context.get_dataset(LONG_COVID_RECORDS)
    rows: dict[str, Row] = {line: {"`jinlin …`": f"`{line}`"} for line in COMMAND_LINES.splitlines()}
    for size, inputs in inputs_by_size.items():
        with chdir(_write_inputs(context.work_directory / size, *inputs)):
            for line, row in rows.items():
                row[size] = context.measure(build_jinlin_command(*shlex.split(line)))
    return ResultTable(
        "Other commands",
        "Small: 500 Chinese places a side, 50,000 characters, 2,400 synthetic abstracts. Large: 50,000 "
        "places a side, 2.8M characters of novels, `long-covid`. `small-files` is the same text, 1,000 "
        "characters a file.",
        list(rows.values()),
    )


@register_case("first-run")
def measure_compilation(context: CaseContext) -> ResultTable:
    demo_inputs = write_demo_inputs(context.work_directory)
    inputs_by_job = {
        "places match": (demo_inputs / "baidu.csv", demo_inputs / "amap.csv"),
        "words discover": (demo_inputs / "reviews.txt",),
        "vectors train": (demo_inputs / "abstracts.xml.gz",),
        "demo": (),
    }
    rows = []
    for job, inputs in inputs_by_job.items():
        command = build_jinlin_command(*job.split(), *inputs, "-o", context.work_directory / job)
        cache_directory = str(context.work_directory / f"{job} cache")
        cold_run, warm_run = (context.measure(command, NUMBA_CACHE_DIR=cache_directory) for _ in range(2))
        rows.append(
            {
                "": f"`{job}`",
                "First run": f"{cold_run.seconds:.1f} s",
                "Later runs": f"{warm_run.seconds:.1f} s",
            }
        )
    return ResultTable("Compiling", "On the demo's data, starting with no compiled kernels.", rows)
