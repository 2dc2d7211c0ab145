"""Quality and speed of `dedupe`, `merge`, `diff` and `lookup`."""

import statistics
import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.cases.places import find_labelled_tasks, format_f1_scores
from benchmarks.harness import CaseContext, ResultTable, build_comparison_row, register_case
from benchmarks.metrics import compute_f1, compute_link_f1
from benchmarks.processes import (
    CORE_COUNTS,
    REPOSITORY_ROOT,
    build_jinlin_command,
    build_peer_command,
    run_in_checkout,
)
from jinlin import places

SNAPSHOTS = "places/chains/starbucks-snapshots"


def list_cluster_pairs(clusters: Iterable[object]) -> set[tuple[int, int]]:
    """Return the pairs of indices whose values in `clusters` are equal."""
    groups = pl.DataFrame({"cluster": clusters}).with_row_index().group_by("cluster").agg("index")
    return {pair for indices in groups["index"].to_list() for pair in combinations(indices, 2)}


def compute_pairwise_f1(predicted: Iterable[object], expected: Iterable[object]) -> float:
    """Return the F1 of the pairs of rows that share a cluster, as a percentage."""
    return compute_f1(list_cluster_pairs(predicted), list_cluster_pairs(expected))


def read_snapshots(directory: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return both snapshots without their ids, and with each row's true `store`."""
    old, new, truth = (
        pl.read_csv(directory / f"{name}.csv", infer_schema=False) for name in ("left", "right", "matches")
    )
    old_ids = dict(truth.select("right_id", "left_id").rows())
    return old.rename({"id": "store"}), new.with_columns(pl.col("id").replace(old_ids)).rename(
        {"id": "store"}
    )


def measure_snapshot_quality(directory: Path) -> dict[str, float]:
    """Return the F1 of each command on the snapshots in `directory`."""
    old, new = read_snapshots(directory)
    samples = [
        table.sample(fraction=0.8, seed=seed, shuffle=True) for seed, table in enumerate((old, new, new))
    ]
    merged = places.merge([sample.drop("store") for sample in samples])
    both = pl.concat([old, new]).sample(fraction=1, seed=0, shuffle=True)
    changes = places.diff(old.drop("store"), new.drop("store")).change_summary
    scores = {
        "merge": compute_pairwise_f1(merged.rows["entity_id"], pl.concat(samples)["store"]),
        "dedupe": compute_pairwise_f1(places.dedupe(both.drop("store")).rows["entity_id"], both["store"]),
    }
    for change, table, other, row in (("added", new, old, "new_row"), ("removed", old, new, "old_row")):
        found = table["store"].gather(changes.filter(change=change)[row])
        scores[change] = compute_f1(set(found), set(table["store"]) - set(other["store"]))
    return scores


def list_cross_links(rows: pl.DataFrame) -> pl.DataFrame:
    """Return `left_id` and `right_id` of the rows of a two-table merge that share an entity."""
    left, right = rows.select("source", "id", "entity_id").partition_by("source")
    return left.join(right, on="entity_id").select(left_id="id", right_id="id_right")


@register_case("entities-quality")
def measure_quality(context: CaseContext) -> ResultTable:
    scores = measure_snapshot_quality(context.get_dataset(SNAPSHOTS))
    titles = {
        "merge": "`merge` of three 80% samples (one of 2018, two of 2020), pairwise",
        "dedupe": "`dedupe` of both snapshots in one table, pairwise",
        "added": "`diff`, added stores",
        "removed": "`diff`, removed stores",
    }
    return ResultTable(
        "Master lists and changes",
        "Starbucks's own lists of 2018 and 2020, a development set, with the store ids hidden and used as "
        "the truth. No labels and no options.",
        [{"": title, "F1": f"{scores[name]:.1f}"} for name, title in titles.items()],
    )


@register_case("entities-against-match")
def measure_two_table_merge(context: CaseContext) -> ResultTable:
    f1_by_command: dict[str, dict[str, float]] = {}
    for name, task in find_labelled_tasks(context).items():
        tables = [places.read(task.left), places.read(task.right)]
        rows, result = places.merge(tables).row_summary, places.match(*tables, links=task.link_mode)
        one_to_one = replace(result, config=replace(result.config, links="one-to-one"))
        links_by_command = {
            "`match`": result.link_summary,
            "`merge`": list_cross_links(rows),
            "`match`, one-to-one": one_to_one.link_summary,
            "`merge`, without `duplicate` rows": list_cross_links(
                rows.filter(pl.col("status") != "duplicate")
            ),
        }
        for command, links in links_by_command.items():
            f1_by_command.setdefault(command, {})[name] = compute_link_f1(links, task.truth)
    return ResultTable(
        "A merge of two tables",
        "F1 of the pairs of a left and a right row that share an entity, beside the links of `match`, "
        "which are many-to-many on `geoer`. A merge also pairs each duplicate with its original's partner, "
        "which the one-to-one truths of `hangzhou` and `pittsburgh` count as false.",
        [{"": command} | format_f1_scores(scores) for command, scores in f1_by_command.items()],
    )


@register_case("entities-speed")
def measure_merge_speed(context: CaseContext) -> ResultTable:
    from jinlin.places.readers.alignment import align_tables

    directory, size = context.work_directory, 3000 if context.quick else 50_000
    sample = build_jinlin_command(
        "places", "sample", "--size", size, "--seed", 7, "--sources", 3, "-o", directory
    )
    run_in_checkout(REPOSITORY_ROOT, sample)
    paths = [directory / f"{name}.csv" for name in ("baidu", "amap", "head_office")]
    clean_paths = [directory / f"clean-{path.name}" for path in paths]
    for table, path in zip(align_tables([places.read(path) for path in paths])[0], clean_paths, strict=True):
        table.frame.select("id", "name", "lng", "lat").write_csv(path)
    truth = pl.read_csv(directory / "truth_entities.csv", infer_schema=False)
    output = directory / "rows.csv"

    def format_f1() -> str:
        rows = truth.join(pl.read_csv(output, infer_schema=False).select("id", "entity_id"), on="id")
        return f"{compute_pairwise_f1(rows['entity_id'], rows['place']):.1f}"

    rows = []
    for core_count in CORE_COUNTS:
        run = context.measure(build_jinlin_command("places", "merge", *paths, "-o", output), core_count, 2)
        f1, peer_run = format_f1(), None
        if context.with_peers:
            peer_run = context.measure(build_peer_command("splink_merge", output, *clean_paths), core_count)
            f1 += f" / {format_f1()}"
        rows.append(build_comparison_row(run, peer_run, core_count) | {"Pairwise F1": f1})
    return ResultTable(
        "Merging speed",
        f"Three synthetic sources of about {size:,} rows each. jinlin reads the raw exports and writes "
        "every row with its columns. Splink gets four clean columns in one coordinate system, blocks on four "
        "offset 500 m grids, links, and clusters by best links. F1 is jinlin's / Splink's.",
        rows,
    )


@register_case("entities-lookup")
def measure_lookup_latency(context: CaseContext) -> ResultTable:
    table = pl.read_csv(context.get_dataset("places/nanchang-baidu.csv.gz"), infer_schema=False)
    table = table.head(20_000) if context.quick else table
    start = time.perf_counter()
    index = places.build_index(table)
    build_seconds = time.perf_counter() - start
    queries = table.drop("id").sample(min(table.height, 10_000), seed=0)
    index.lookup(queries.head(2))
    latencies = []
    for row in queries.head(300).iter_rows(named=True):
        start = time.perf_counter()
        index.lookup(row)
        latencies.append(1000 * (time.perf_counter() - start))
    start = time.perf_counter()
    index.lookup(queries)
    batch_rate = queries.height / (time.perf_counter() - start)
    cells = {
        "Building the index": f"{build_seconds:.1f} s",
        "One row, median": f"{statistics.median(latencies):.1f} ms",
        "One row, 95th percentile": f"{np.percentile(latencies, 95):.1f} ms",
        "A batch of 10,000": f"{batch_rate:,.0f} rows a second",
    }
    method = f"`lookup` of rows of `nanchang-baidu` ({table.height:,} rows) in its own index."
    return ResultTable("Lookups", method, [cells])
