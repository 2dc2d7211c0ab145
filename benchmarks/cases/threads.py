"""How each long job scales with the number of cores."""

from benchmarks.datasets import (
    BIOMEDICAL_CORPUS,
    MODERN_CHINESE_CORPUS,
    write_city,
    write_permuted_chinese_corpus,
)
from benchmarks.harness import CaseContext, ResultTable, Row, register_case
from benchmarks.processes import ALL_CORES, build_jinlin_command

TRAINING_OPTIONS = ("--tokenized", "--dim=100", "--window=5", "--negative=5", "--sample=1e-4", "--epochs=5")


@register_case("scale-threads")
def measure_thread_scaling(context: CaseContext) -> ResultTable:
    biomedical_text = context.decompress_dataset(BIOMEDICAL_CORPUS)
    large_text = write_permuted_chinese_corpus(context, 3)
    text = context.decompress_dataset(MODERN_CHINESE_CORPUS)
    city = write_city(context.work_directory / "city", 5000 if context.quick else 200_000, seed=7)
    model, lexicon, table = (context.work_directory / name for name in ("model", "lexicon", "table.csv"))
    train = ("vectors", "train", biomedical_text, *TRAINING_OPTIONS, "-o", model)
    jobs = {
        "Skip-gram, 16M tokens": (*train, "--model=skipgram"),
        "CBOW, 16M tokens": (*train, "--model=cbow"),
        "`words stats`, 30M characters": ("words", "stats", large_text, "-o", table),
        "`words discover`, 10M characters": ("words", "discover", text, "-o", lexicon),
        "`places match`, 200,000 a side": ("places", "match", city.left, city.right, "-o", table),
    }
    core_counts = sorted({count for count in (1, 2, 4, ALL_CORES) if count <= ALL_CORES})
    rows = []
    for job, arguments in jobs.items():
        command = build_jinlin_command(*arguments)
        # All cores go first and twice, as the first run may compile kernels.
        seconds = {
            count: context.measure(command, count, 2 if count == ALL_CORES else 1).seconds
            for count in reversed(core_counts)
        }
        row: Row = {"Job": job, "1 core": f"{seconds[1]:.1f} s"}
        for count in core_counts[1:]:
            row[f"{count} cores"] = f"{seconds[1] / seconds[count]:.2f}x"
        if ALL_CORES > 1:
            row["Serial fraction"] = (
                f"{(ALL_CORES * seconds[ALL_CORES] / seconds[1] - 1) / (ALL_CORES - 1):.0%}"
            )
        rows.append(row)
    return ResultTable(
        "Speed-up by cores",
        "Whole processes, start-up included. The serial fraction is the one for which Amdahl's law gives the "
        "speed-up on the most cores.",
        rows,
    )
