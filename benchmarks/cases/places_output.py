"""Workbook output of links, and the coverage of the audit's intervals."""

import numpy as np
import polars as pl

from benchmarks.datasets import write_city
from benchmarks.harness import CaseContext, ResultTable, register_case
from benchmarks.processes import build_jinlin_command


@register_case("places-workbook")
def measure_workbook_speed(context: CaseContext) -> ResultTable:
    city = write_city(context.work_directory / "city", 2000 if context.quick else 50_000, seed=0)
    rows = []
    for suffix in ("csv", "xlsx"):
        output = context.work_directory / f"links.{suffix}"
        command = build_jinlin_command("places", "match", city.left, city.right, "-o", output)
        rows.append({"Output": suffix, "Whole process": context.measure(command, repeat_count=2)})
    return ResultTable(
        "Links as a workbook", "`places match` on a synthetic city with 50,000 rows a side.", rows
    )


@register_case("places-audit")
def measure_audit_coverage(context: CaseContext) -> ResultTable:
    city = write_city(context.work_directory / "city", 500 if context.quick else 3000, seed=11)
    tasks = {"Synthetic city": tuple(city)}
    for name in () if context.quick else ("hangzhou", "pittsburgh", "chains/starbucks-snapshots"):
        directory = context.get_dataset(f"places/{name}")
        tasks[f"`{name}`"] = tuple(directory / f"{stem}.csv" for stem in ("left", "right", "matches"))
    return ResultTable(
        "Coverage of the audit's intervals",
        "100 samples of 200 pairs from each result, labelled from the known pairs. A cell gives the true "
        "value, the mean estimate, the mean interval, and how many of the intervals hold the true value. "
        "The intervals' priors were chosen on `hangzhou` and another synthetic city.",
        [{"": name} | _simulate_audits(*files, 3 if context.quick else 100) for name, files in tasks.items()],
    )


def _simulate_audits(left, right, truth, sample_count: int) -> dict[str, str]:
    from jinlin import places

    result = places.match(left, right)
    matches = pl.read_csv(truth, infer_schema=False).select("left_id", "right_id", label=True)
    actual, estimates = places.evaluate(result, matches), []
    for seed in range(sample_count):
        sample = places.audit(result, seed=seed).select("left_id", "right_id", "stratum", "stratum_size")
        sample = sample.join(matches, on=["left_id", "right_id"], how="left")
        estimates.append(places.evaluate(result, sample.with_columns(pl.col("label").fill_null(False))))
    cells = {}
    for measure in ("precision", "recall"):
        value = getattr(actual, measure)
        mean = np.mean([getattr(estimate, measure) for estimate in estimates])
        low, high = np.array([getattr(estimate, f"{measure}_interval") for estimate in estimates]).T
        covered_count = ((low <= value) & (value <= high)).sum()
        cells[measure.title()] = (
            f"{value:.3f}; {mean:.3f}; {low.mean():.3f} to {high.mean():.3f}; {covered_count}"
        )
    return cells
