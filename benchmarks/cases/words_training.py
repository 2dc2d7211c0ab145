"""Quality and speed of a lexicon that was trained on gold text."""

from itertools import accumulate, takewhile
from pathlib import Path

from benchmarks.datasets import MODERN_CHINESE_CORPUS
from benchmarks.harness import CaseContext, ResultTable, Row, register_case
from benchmarks.metrics import compute_segmentation_f1
from benchmarks.processes import CORE_COUNTS, build_jinlin_command, build_peer_command

GOLD_SIZES = (2_000, 5_000, 20_000, 100_000)


@register_case("words-train-quality")
def measure_quality(context: CaseContext) -> ResultTable:
    base, trained, segmented = (context.work_directory / name for name in ("base", "trained", "cut.txt"))
    rows = []
    for name in ("gsd",) if context.quick else ("gsd", "pku", "msr", "zhuxian"):
        test_gold = context.get_dataset(f"words/{name}/test.gold.txt")
        test_text = context.write_text("test.txt", test_gold.read_text("utf-8-sig").replace(" ", ""))
        tune = context.decompress_dataset(f"words/{name}/tune.gold.txt.gz")
        raw_text = context.get_dataset(f"words/{name}/raw.txt.gz")
        context.measure(build_jinlin_command("words", "discover", raw_text, "-o", base))
        row: Row = {"": name}
        for size in (0, *GOLD_SIZES, None):
            if size != 0:
                gold = _truncate_gold(context, tune, size) if size else tune
                run = context.measure(build_jinlin_command("words", "train", base, gold, "-o", trained))
            lexicon = base if size == 0 else trained
            context.measure(build_jinlin_command("words", "cut", lexicon, test_text, "-o", segmented))
            row["All" if size is None else f"{size:,}"] = (
                f"{compute_segmentation_f1(segmented, test_gold):.1f}"
            )
        row["CPU time"] = f"{run.cpu_seconds:.0f} s"
        if context.with_peers and name == "gsd":
            peer_run = context.measure(build_peer_command("pkuseg_train", tune, test_text, segmented))
            row["pkuseg"] = f"{compute_segmentation_f1(segmented, test_gold):.1f}"
            row["Its CPU time"] = f"{peer_run.cpu_seconds:.0f} s"
        rows.append(row)
    return ResultTable(
        "Training on gold text",
        "F1 on each test file, by the number of gold characters from the start of its `tune` file. The "
        "lexicon is discovered from the set's raw text, which includes the unsegmented test text. pkuseg is "
        "trained from scratch on the whole `tune` file, with its default settings and no dictionary. "
        "It is run on the smallest set only, as it is slow.",
        rows,
    )


def _truncate_gold(context: CaseContext, gold: Path, character_count: int) -> Path:
    lines = gold.read_text("utf-8").splitlines()
    totals = accumulate(len("".join(line.split())) for line in lines)
    line_count = sum(1 for _ in takewhile(lambda total: total <= character_count, totals))
    return context.write_text("gold.txt", "\n".join(lines[:line_count]))


@register_case("words-train-speed")
def measure_speed(context: CaseContext) -> ResultTable:
    base, trained, output = (context.work_directory / name for name in ("base", "trained", "cut.txt"))
    raw_text, gold = (context.get_dataset(f"words/pku/{name}.txt.gz") for name in ("raw", "tune.gold"))
    context.measure(build_jinlin_command("words", "discover", raw_text, "-o", base))
    context.measure(build_jinlin_command("words", "train", base, gold, "-o", trained))
    text = context.write_text(
        "large.txt", context.decompress_dataset(MODERN_CHINESE_CORPUS).read_text("utf-8") * 5
    )
    command = build_jinlin_command("words", "cut", trained, text, "-o", output)
    peer = build_peer_command("jieba_cut", "rjieba", text, output)
    return ResultTable(
        "Cutting with a trained lexicon",
        "50M characters (five copies of `modern-10m`), file to file, beside rjieba. "
        "The lexicon is trained on pku.",
        [context.compare_with_peer(command, peer, core_count) for core_count in CORE_COUNTS],
    )
