"""Quality of place matching on real chain and hospital lists, beside Splink."""

import statistics
from pathlib import Path

import polars as pl

from benchmarks.cases.places import LinkageTask, build_splink_command
from benchmarks.harness import CaseContext, ResultTable, register_case
from benchmarks.metrics import compute_keyed_link_f1, compute_link_f1
from benchmarks.processes import Command, build_jinlin_command, build_peer_command
from jinlin import places

SNAPSHOTS = "chains/starbucks-snapshots"
METRIC_BY_DATASET = {
    "chains/kfc-shanghai": compute_keyed_link_f1,
    "chains/starbucks-shanghai": compute_keyed_link_f1,
    "beijing-hospitals": compute_keyed_link_f1,
    SNAPSHOTS: compute_link_f1,
}
SAMPLE_FRACTION = 0.7
SAMPLE_COUNT = 5


def _find_task(context: CaseContext, name: str) -> LinkageTask:
    directory = context.get_dataset(f"places/{name}")
    return LinkageTask(directory / "left.csv", next(directory.glob("right.csv*")), directory / "matches.csv")


def _build_peer_command(context: CaseContext, task: LinkageTask, output: Path) -> Command:
    tables = places.read(task.left), places.read(task.right)
    # Splink fits its distance weights on the pairs with equal names.
    has_equal_names = not set(tables[0].frame["name"]).isdisjoint(tables[1].frame["name"])
    if has_equal_names and all(table.has_points for table in tables):
        return build_splink_command(context, task, output)
    inputs = context.work_directory / "splink-left.csv", context.work_directory / "splink-right.csv"
    for table, path in zip(tables, inputs, strict=True):
        table.frame.select("id", "name", "address").write_csv(path)
    return build_peer_command("splink_match_text", *inputs, output)


@register_case("places-chains")
def measure_chain_quality(context: CaseContext) -> ResultTable:
    output = context.work_directory / "links.csv"
    rows: dict[str, dict[str, str]] = {}
    for name, compute_f1 in METRIC_BY_DATASET.items():
        task = _find_task(context, name)
        commands = {"jinlin": build_jinlin_command("places", "match", task.left, task.right, "-o", output)}
        if context.with_peers:
            commands["Splink"] = _build_peer_command(context, task, output)
        for tool, command in commands.items():
            context.measure(command)
            rows.setdefault(tool, {"": tool})[Path(name).name] = f"{compute_f1(output, task.truth):.1f}"
    return ResultTable(
        "Chain and hospital lists",
        "F1 with no labels and no options. The first three are development sets whose truth covers only the "
        "rows with a unique equal name or branch, so only links that touch those rows are scored. Splink "
        "compares names, and distances or else addresses where both lists have them and share a name.",
        list(rows.values()),
    )


@register_case("places-siblings")
def measure_absent_partners(context: CaseContext) -> ResultTable:
    from scripts.build_default_model import is_training_city

    left, right, truth = (
        pl.read_csv(path, infer_schema=False) for path in _find_task(context, SNAPSHOTS)[:3]
    )
    is_held_out = ~pl.col("city").fill_null("").map_elements(is_training_city, pl.Boolean)
    rows = []
    for title, condition in {"All": pl.lit(True), "Held out from training": is_held_out}.items():
        tables = left.filter(condition), right.filter(condition)
        wrong_links = []
        for seed in range(1000, 1000 + SAMPLE_COUNT):
            samples = (
                table.sample(fraction=SAMPLE_FRACTION, seed=2 * seed + side)
                for side, table in enumerate(tables)
            )
            links = places.match(*samples).link_summary.filter(status="match")
            wrong_links.append(links.join(truth, on=["left_id", "right_id"], how="anti"))
        unflagged_counts = [(~links["review"]).sum() for links in wrong_links]
        true_pairs = truth.filter(pl.col("left_id").is_in(tables[0]["id"].implode()))
        rows.append(
            {
                "Cities": title,
                "True pairs": f"{true_pairs.height:,}",
                "F1": f"{compute_link_f1(places.match(*tables).link_summary, true_pairs):.1f}",
                "Wrong links in a sample": f"{statistics.mean(links.height for links in wrong_links):.1f}",
                "Of those, unflagged": f"{statistics.mean(unflagged_counts):.1f}",
            }
        )
    return ResultTable(
        "Stores whose partner is absent",
        "Starbucks' own lists of 2018 and 2020. The default model was trained on about half of the cities. "
        "A sample drops a random 30% of each list; the counts are means of five samples.",
        rows,
    )
