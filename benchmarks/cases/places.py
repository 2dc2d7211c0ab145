"""Quality, speed and scaling of place matching, beside Splink."""

import statistics
from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchmarks.datasets import write_city
from benchmarks.harness import CaseContext, ResultTable, build_comparison_row, register_case
from benchmarks.metrics import compute_link_f1
from benchmarks.processes import CORE_COUNTS, Command, build_jinlin_command, build_peer_command
from jinlin import places


class LinkageTask(NamedTuple):
    left: Path
    right: Path
    truth: Path
    link_mode: str = "one-to-one"


def find_geoer_tasks(context: CaseContext) -> dict[str, LinkageTask]:
    return {
        directory.name: LinkageTask(
            *(directory / f"{name}.csv.gz" for name in ("left", "right", "pairs")), "many-to-many"
        )
        for directory in sorted(context.get_dataset("places/geoer").iterdir())
    }


def find_labelled_tasks(context: CaseContext) -> dict[str, LinkageTask]:
    """Return the tasks whose truth is complete or has negative pairs, by name."""
    tasks = {
        city: LinkageTask(
            *(context.get_dataset(f"places/{city}/{name}.csv") for name in ("left", "right", "matches"))
        )
        for city in ("hangzhou", "pittsburgh")
    }
    return tasks | find_geoer_tasks(context) | {"shanghai-metro": _build_metro_task(context)}


def format_f1_scores(f1_by_task: dict[str, float]) -> dict[str, str]:
    """Return a cell for each task, with the four Geo-ER tasks replaced by their mean."""
    other_scores = {name: f1 for name, f1 in f1_by_task.items() if not name.endswith(("yelp", "foursquare"))}
    geoer_mean = statistics.mean(f1 for name, f1 in f1_by_task.items() if name not in other_scores)
    return {name: f"{f1:.1f}" for name, f1 in (other_scores | {"geoer": geoer_mean}).items()}


def build_splink_command(context: CaseContext, task: LinkageTask, output: Path) -> Command:
    """Write both tables in one coordinate system, and return the command that links them with Splink."""
    from jinlin.places.readers.crs_inference import infer_crs

    inputs = context.work_directory / "splink-left.csv", context.work_directory / "splink-right.csv"
    tables = infer_crs(places.read(task.left), places.read(task.right))[:2]
    for table, path in zip(tables, inputs, strict=True):
        table.frame.select("id", "name", "lng", "lat").write_csv(path)
    return build_peer_command("splink_match", *inputs, output, task.link_mode)


def _build_metro_task(context: CaseContext) -> LinkageTask:
    """Stations with equal names are the true pairs."""
    paths = [context.get_dataset(f"places/shanghai-metro/{name}.csv") for name in ("baidu", "amap")]
    left, right = (pl.read_csv(path, infer_schema=False) for path in paths)
    truth = context.work_directory / "metro-truth.csv"
    left.join(right, on="name").select(left_id="uid", right_id="poiid").write_csv(truth)
    return LinkageTask(*paths, truth)


@register_case("places-quality")
def measure_quality(context: CaseContext) -> ResultTable:
    output = context.work_directory / "links.csv"
    f1_by_tool: dict[str, dict[str, float]] = {}
    for name, task in find_labelled_tasks(context).items():
        match = build_jinlin_command(
            "places", "match", task.left, task.right, "--links", task.link_mode, "-o", output
        )
        commands = {"jinlin": match, "`--method classic`": [*match, "--method=classic"]}
        if context.with_peers:
            commands["Splink"] = build_splink_command(context, task, output)
        for tool, command in commands.items():
            context.measure(command)
            f1_by_tool.setdefault(tool, {})[name] = compute_link_f1(output, task.truth)
    return ResultTable(
        "Place quality",
        "F1 with no labels and no options. `geoer` is the mean of four test splits, matched many-to-many; "
        "the default model saw their other splits. Splink compares name and distance, is handed both "
        "tables in one coordinate system, and gets a mutual-best pass where links are one-to-one.",
        [{"": tool} | format_f1_scores(f1_by_task) for tool, f1_by_task in f1_by_tool.items()],
    )


@register_case("places-speed")
def measure_speed(context: CaseContext) -> ResultTable:
    task = LinkageTask(*write_city(context.work_directory, 5000 if context.quick else 100_000, seed=7))
    output, peer_output = context.work_directory / "links.csv", context.work_directory / "splink.csv"
    match = build_jinlin_command("places", "match", task.left, task.right, "-o", output)
    rows = []
    for core_count in CORE_COUNTS:
        run = context.measure(match, core_count, repeat_count=3)
        f1 = f"{compute_link_f1(output, task.truth):.1f}"
        if not context.with_peers:
            rows.append(build_comparison_row(run, None, core_count) | {"F1": f1})
            continue
        splink = build_splink_command(context, task, peer_output)
        for blocking, command in {"grids": splink, "grids, first letter": [*splink, "narrow"]}.items():
            cells = build_comparison_row(run, context.measure(command, core_count), core_count)
            peer_f1 = compute_link_f1(peer_output, task.truth)
            rows.append({"Splink blocks on": blocking, **cells, "F1": f"{f1} / {peer_f1:.1f}"})
    return ResultTable(
        "Matching speed",
        "A synthetic city of 100,000 rows a side. jinlin reads the raw exports and writes every row with "
        "its columns; Splink reads four clean columns and writes ids. It blocks on four offset 500 m "
        "grids, as in the quality table, or on the name's first letter too, which is faster and finds "
        "less. F1 is jinlin's / Splink's.",
        rows,
    )


@register_case("scale-places")
def measure_scaling(context: CaseContext) -> ResultTable:
    one_point = {"diPointX": 1276000000, "diPointY": 385000000, "location": "114.6,32.9"}
    distributions = {
        "A city": (100_000, {}),
        "All on one point": (10_000, one_point),
        "All with one name": (10_000, {"name": "肯德基"}),
    }
    rows = []
    for title, (row_count, constants) in distributions.items():
        row = {"": title, "Rows a side": f"{row_count:,}"}
        for factor in (1, 10):
            directory = context.work_directory / f"{title} {factor}x"
            city = write_city(directory, factor * row_count // (20 if context.quick else 1), seed=7)
            for path in (city.left, city.right):
                _overwrite_columns(path, constants)
            command = build_jinlin_command(
                "places", "match", city.left, city.right, "-o", directory / "links.csv"
            )
            row[f"{factor}x"] = context.measure(command)
        rows.append(row)
    return ResultTable("Places at ten times the size", "Synthetic cities, file to file, on all cores.", rows)


def _overwrite_columns(path: Path, constants: dict[str, object]) -> None:
    table = pl.read_csv(path.read_bytes(), infer_schema=False)
    columns = [pl.lit(value).alias(name) for name, value in constants.items() if name in table.columns]
    table.with_columns(columns).write_csv(path)
