"""Speed, quality and scaling of n-gram counting, word discovery and segmentation."""

import filecmp
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from timeit import repeat

from benchmarks.datasets import MODERN_CHINESE_CORPUS, write_permuted_chinese_corpus
from benchmarks.harness import CaseContext, ResultTable, Row, build_comparison_row, register_case
from benchmarks.metrics import compute_average_precision, compute_segmentation_f1
from benchmarks.processes import CORE_COUNTS, build_jinlin_command, build_peer_command
from jinlin import words

SEGMENTATION_SETS = ("pku", "msr", "dermatology", "gsd", "zhuxian")
RANKING_SETS = ("pku", "msr")


@register_case("words-speed")
def measure_speed(context: CaseContext) -> ResultTable:
    text = context.decompress_dataset(MODERN_CHINESE_CORPUS)
    large_text = context.write_text("large.txt", text.read_text(encoding="utf-8") * 10)
    lexicon, output = context.work_directory / "lexicon", context.work_directory / "output.csv"
    rows = []
    for core_count in CORE_COUNTS:
        smoothnlp = build_peer_command("smoothnlp_words", text, output)
        peer_run = context.measure(smoothnlp, core_count) if context.with_peers else None
        for job, destination in (("stats", output), ("discover", lexicon)):
            command = build_jinlin_command("words", job, text, "-o", destination)
            cells = build_comparison_row(
                context.measure(command, core_count, repeat_count=2), peer_run, core_count
            )
            rows.append({"Job": f"`{job}`, 10M", "Peer": "SmoothNLP", **cells})
        cells = context.compare_with_peer(
            build_jinlin_command("words", "cut", lexicon, large_text, "-o", output),
            build_peer_command("jieba_cut", "rjieba", large_text, output),
            core_count,
        )
        rows.append({"Job": "`cut`, 100M", "Peer": "rjieba", **cells})
    return ResultTable(
        "Word speed",
        "`modern-10m`, in characters, file to file; ten copies of it for `cut`. SmoothNLP runs "
        "`extract_phrase`.",
        sorted(rows, key=lambda row: row["Job"], reverse=True),
    )


@register_case("words-calls")
def measure_call_latency(context: CaseContext) -> ResultTable:
    segmenters = {"jinlin": words.discover(context.get_dataset("words/msr/raw.txt.gz")).cut}
    if context.with_peers:
        import jieba
        import rjieba

        segmenters |= {"rjieba": rjieba.cut, "jieba": jieba.lcut}
    text = context.decompress_dataset(MODERN_CHINESE_CORPUS).read_text(encoding="utf-8")[:200_000]
    sentences = [sentence for sentence in text.split("。") if 10 <= len(sentence) <= 30]
    rows = [
        {"": tool, "Microseconds a call": f"{_time_call(segment, sentences) * 1e6:.1f}"}
        for tool, segment in segmenters.items()
    ]
    return ResultTable(
        "One short sentence a call", "Sentences of 10 to 30 characters, through each library's `cut`.", rows
    )


def _time_call(segment: Callable[[str], list[str]], sentences: list[str]) -> float:
    """Return the mean seconds per sentence in the fastest of three passes."""
    return min(repeat(lambda: list(map(segment, sentences)), number=1, repeat=3)) / len(sentences)


@register_case("words-quality")
def measure_quality(context: CaseContext) -> ResultTable:
    lexicon, ranking, segmented = (
        context.work_directory / name for name in ("lexicon", "words.csv", "cut.txt")
    )
    rows: dict[str, Row] = {}
    for name in SEGMENTATION_SETS[-1:] if context.quick else SEGMENTATION_SETS:
        raw_text = context.decompress_dataset(f"words/{name}/raw.txt.gz")
        gold = context.get_dataset(f"words/{name}/test.gold.txt")
        test_text = context.write_text("test.txt", gold.read_text(encoding="utf-8-sig").replace(" ", ""))
        discover = build_jinlin_command("words", "discover", raw_text, "-o", lexicon)
        segment = build_jinlin_command("words", "cut", lexicon, test_text, "-o", segmented)
        pipelines = {
            "jinlin": [discover, segment, build_jinlin_command("words", "list", lexicon, "-o", ranking)],
            "jinlin with jieba's dictionary": [
                [*discover, "--dictionary", files("jieba") / "dict.txt"],
                segment,
            ],
        }
        if context.with_peers:
            pipelines["jieba"] = [build_peer_command("jieba_cut", "jieba", test_text, segmented)]
            pipelines["SentencePiece"] = [
                build_peer_command("sentencepiece_words", raw_text, ranking, test_text, segmented)
            ]
        if context.with_peers and (name in RANKING_SETS or context.quick):
            for tool in ("SmoothNLP", "JioNLP"):
                pipelines[tool] = [build_peer_command(f"{tool.lower()}_words", raw_text, ranking)]
        for tool, commands in pipelines.items():
            segmented.unlink(missing_ok=True)
            ranking.unlink(missing_ok=True)
            for command in commands:
                context.measure(command)
            rows.setdefault(tool, {"": tool}).update(_score_outputs(gold, segmented, ranking))
    return ResultTable(
        "Word quality",
        "F1 of the segmentation of each test file, and average precision (AP) of the ranked list. Discovery "
        "reads each set's raw text. jinlin's weights were fitted on the `tune` files of pku, msr and "
        "zhuxian, whose gold words also count towards AP; dermatology and gsd (a development set) "
        "are domains that they never saw.",
        list(rows.values()),
    )


def _score_outputs(gold: Path, segmented: Path, ranking: Path) -> dict[str, str]:
    """Return a cell for each output that the tool wrote."""
    name, cells = gold.parent.name, {}
    if segmented.exists():
        cells[f"{name} F1"] = f"{compute_segmentation_f1(segmented, gold):.1f}"
    if ranking.exists() and name in RANKING_SETS:
        cells[f"{name} AP"] = f"{compute_average_precision(ranking, *gold.parent.glob('*.gold.*')):.3f}"
    return cells


@register_case("scale-words")
def measure_scaling(context: CaseContext) -> ResultTable:
    table, reference, lexicon = (
        context.work_directory / name for name in ("table.csv", "8gb.csv", "lexicon")
    )
    warm_up_text = context.decompress_dataset(MODERN_CHINESE_CORPUS)
    context.measure(
        build_jinlin_command("words", "discover", warm_up_text, "-o", lexicon)
    )  # Compiles kernels.
    rows: dict[tuple[str, str], Row] = {}

    def measure_cell(job: str, layout: str, factor: int, *arguments: object) -> None:
        run = context.measure(build_jinlin_command("words", job, *arguments, "--memory", "2GB"))
        rows.setdefault((job, layout), {"Job": f"`{job}`", "Text": layout})[f"{factor}x"] = run

    for factor in (1, 10):
        copy_count = factor * (1 if context.quick else 5)
        text = write_permuted_chinese_corpus(context, copy_count)
        measure_cell("stats", "Lines", factor, text, "--min-entropy", 0.1, "-o", table)
        context.measure(
            build_jinlin_command(
                "words", "stats", text, "--min-entropy", 0.1, "--memory", "8GB", "-o", reference
            )
        )
        assert filecmp.cmp(table, reference, shallow=False), "The memory limit changed the counts."
        measure_cell("discover", "Lines", factor, text, "-o", lexicon)

        text = write_permuted_chinese_corpus(context, copy_count, line_end="")
        measure_cell("stats", "One line", factor, text, "--min-entropy", 0.1, "-o", table)

        text = context.write_text("copies.txt", "哈" * copy_count * 10**7)
        measure_cell(
            "stats", "One character", factor, text, "--min-entropy", 0, "--min-solidity", 0, "-o", table
        )
    return ResultTable(
        "Words at ten times the size",
        "50M and 500M characters with `--memory 2GB`, on all cores. The text is copies of `modern-10m`, "
        "each with its characters permuted. The case fails unless the first row's table equals one made in "
        "8 GB.",
        list(rows.values()),
    )
