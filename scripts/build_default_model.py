"""Rebuild the shipped place model: `python -m scripts.build_default_model DATA_DIRECTORY`.

It learns from the training and validation splits of Geo-ER (Balsebre et al., WWW 2022) and GTMiner
(Balsebre et al., SIGMOD 2023), from some cities of Starbucks' own store lists, and from synthetic lists.
DATA_DIRECTORY holds `geoer/`, `gtminer/` and `chains/starbucks-snapshots/`.
"""

import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from jinlin import places
from jinlin.core.executors import open_pool
from jinlin.demo.city import make_city
from jinlin.places import PlaceTable
from jinlin.places.constraints import compute_upper_bounds
from jinlin.places.features.catalog import FEATURES, PAIR_FEATURES
from jinlin.places.features.competition import Candidates
from jinlin.places.features.context import Context, DeduplicationContext, LinkageContext, QueryContext
from jinlin.places.features.fields import build_record_frame
from jinlin.places.features.pair import compute_pair_features
from jinlin.places.features.records import Pairs, Records, fit_records
from jinlin.places.models.fitting import BoostingParams, Examples, concatenate_examples, fit_tree_ensemble
from jinlin.places.models.model import DEFAULT_MODEL_DIRECTORY, Model
from jinlin.places.normalization.tables import normalize_tables
from jinlin.places.readers.crs_inference import infer_crs
from jinlin.places.scorer import MIN_CANDIDATE_LOG_ODDS, find_candidate_pairs
from scripts.place_scenarios.chains import make_chain_scenario, make_small_chains_scenario
from scripts.place_scenarios.facilities import make_facility_scenario
from scripts.place_scenarios.landmarks import make_landmark_scenario
from scripts.place_scenarios.registries import make_registry_scenario
from scripts.place_scenarios.world import Scenario

PAIR_PARAMS = BoostingParams(
    tree_count=110, depth=6, learning_rate=0.17, min_leaf_size=30, l2_penalty=20, bagging_fraction=0.6
)
CONTEXT_PARAMS = BoostingParams(
    tree_count=300, depth=5, learning_rate=0.07, min_leaf_size=40, l2_penalty=20, bagging_fraction=0.6
)
IMPLIED_NEGATIVE_WEIGHT = 0.25
SYNTHETIC_WEIGHT = 0.17
SMALL_TABLE_WEIGHT = 0.6
GTMINER_WEIGHT = 0.25
SNAPSHOT_WEIGHT = 0.5
# Some true pairs of the real sets lack a label, and so also count as negatives.
MATCH_WEIGHT = 1.25
QUERY_SAMPLE_STEP = 5
"""One in this many pairs of two tables is also an example of a lookup."""
POINT_GRID_DEGREES = 0.0002
# Each synthetic city lacks other columns, so that the model copes without any of them.
SYNTHETIC_CITIES = [
    (4000, {}),
    (2500, {"phone": "", "district": ""}),
    (1500, {"phone": "", "category": "", "district": ""}),
    (1500, {"address": "", "phone": "", "category": "", "district": ""}),
    (1500, {"lng": "", "lat": ""}),
    (1000, {"lng": "", "lat": "", "phone": "", "category": "", "district": ""}),
]


@dataclass(frozen=True)
class Task:
    """The candidate pairs of two tables, or of one. A pair whose label is not for training has weight 0."""

    name: str
    records: Records
    left_ids: np.ndarray
    right_ids: np.ndarray
    examples: Examples
    is_within_table: bool


def build_unlabeled_task(name: str, tables: Sequence[PlaceTable]) -> Task:
    """Return the pairs of `tables` that no constraint bounds, since the model decides only those."""
    is_within_table = len(tables) == 1
    frame, _ = build_record_frame(normalize_tables(tables, places.Rules()).rows, is_within_table)
    records = fit_records(frame)
    with open_pool(1) as pool:
        left_ids, right_ids = find_candidate_pairs(records, pool, is_within_table)
    pairs = Pairs(records, left_ids, records, right_ids)
    features = compute_pair_features(pairs)
    is_free = np.isinf(compute_upper_bounds(pairs, features))
    examples = Examples(features, np.zeros_like(is_free), np.ones(len(is_free), np.float32)).select_pairs(
        is_free
    )
    records = replace(records, statistics=replace(records.statistics, idf={}))  # Frees 36 MB.
    return Task(name, records, left_ids[is_free], right_ids[is_free], examples, is_within_table)


def label_task(task: Task, labels: np.ndarray, weights: np.ndarray | float) -> Task:
    weights = (weights * np.where(labels, MATCH_WEIGHT, 1)).astype(np.float32)
    return replace(task, examples=Examples(task.examples.features, labels, weights))


def build_pair_task(name: str, left: object, right: object, labels: pl.DataFrame, weight: float = 1) -> Task:
    """Label by `left_id` and `right_id`. With no `split` column, `labels` lists every true pair."""
    tables = infer_crs(places.read(left), places.read(right))[:2]
    task = build_unlabeled_task(name, tables)
    ids = (
        table.frame["id"].gather(task.records.row[ids])
        for table, ids in zip(tables, (task.left_ids, task.right_ids), strict=True)
    )
    id_columns = ["left_id", "right_id"]
    labels = labels.cast(dict.fromkeys(id_columns, pl.String)).unique(id_columns, keep="first")
    pairs = pl.DataFrame(dict(zip(id_columns, ids, strict=True))).join(
        labels, on=id_columns, how="left", maintain_order="left"
    )
    if "split" not in labels.columns:
        return label_task(task, pairs["label"].fill_null(False).to_numpy(), weight)
    # A place whose partner is known is seldom also another place.
    is_training = pl.col("split") != "test"
    known = labels.filter("label", is_training)
    has_partner = pl.any_horizontal(pl.col(name).is_in(known[name].implode()) for name in id_columns)
    is_implied = pl.col("split").is_null() & has_partner
    pairs = pairs.select(
        (pl.col("label") & is_training).fill_null(False),
        weight=pl.when(is_training).then(1.0).when(is_implied).then(IMPLIED_NEGATIVE_WEIGHT).otherwise(0),
    )
    return label_task(task, pairs["label"].to_numpy(), weight * pairs["weight"].to_numpy())


def build_entity_task(name: str, frames: Sequence[pl.DataFrame], weight: float) -> Task:
    """Label one or two `frames` by their `entity` column."""
    task = build_unlabeled_task(
        name, [places.read(frame.drop("entity"), crs="gcj02" if "lng" in frame else None) for frame in frames]
    )
    left, right = frames[0]["entity"].to_numpy(), frames[-1]["entity"].to_numpy()
    return label_task(
        task, left[task.records.row[task.left_ids]] == right[task.records.row[task.right_ids]], weight
    )


def build_geoer_tasks(data: Path) -> Iterator[Task]:
    for directory in sorted((data / "geoer").iterdir()):
        left, right = directory / "left.csv.gz", directory / "right.csv.gz"
        labels = pl.read_csv(directory / "pairs.csv.gz").cast({"label": bool})
        yield build_pair_task(directory.name, left, right, labels)
        if directory.name.endswith("yelp"):
            unlocated = places.read(left, columns={"lng": "", "lat": ""})
            yield build_pair_task(f"{directory.name} without points", unlocated, right, labels, 0.3)


def build_gtminer_tasks(data: Path) -> Iterator[Task]:
    """GTMiner lists pairs only, so its OpenStreetMap places become the left table and the rest the right."""
    for path in sorted((data / "gtminer").iterdir()):
        pairs = pl.read_csv(path, infer_schema=False)
        ends = [pairs.select(pl.col(f"^{end}_.*$").name.map(lambda name: name[2:])) for end in "ht"]
        rows = pl.concat(ends).unique("id", keep="first", maintain_order=True)
        postcode = pl.col("address").str.extract(r"(?:^| )(\d{4,6})$")
        rows = rows.with_columns(
            pl.col("address").str.strip_suffix(postcode.fill_null("")), postcode=postcode
        )
        is_left = pl.col("id").str.starts_with("OSM")
        labels = pl.concat(
            pairs.select("split", left_id=left, right_id=right, label=pl.col("relationship") == "1")
            for left, right in (("h_id", "t_id"), ("t_id", "h_id"))
        )
        name = f"gtminer {path.name.split('.')[0]}"
        yield build_pair_task(name, rows.filter(is_left), rows.filter(~is_left), labels, GTMINER_WEIGHT)


def is_training_city(city: str) -> bool:
    """Whether the model may see a city of the Starbucks lists. Shanghai is in another benchmark."""
    return zlib.crc32(city.encode()) % 2 == 0 and not city.startswith("上海")


def build_snapshot_tasks(data: Path) -> Iterator[Task]:
    """Yield samples of two snapshots of the training cities, so that many stores lack their partner."""
    directory = data / "chains" / "starbucks-snapshots"
    left, right, truth = (
        pl.read_csv(directory / f"{name}.csv", infer_schema=False) for name in ("left", "right", "matches")
    )
    right_entities = pl.col("id").replace(truth["right_id"], truth["left_id"])
    is_training = pl.col("city").fill_null("").map_elements(is_training_city, pl.Boolean)
    left, right = (
        left.with_columns(entity="id").filter(is_training),
        right.with_columns(entity=right_entities).filter(is_training),
    )
    for seed, fraction in enumerate([0.5, 0.6, 0.7, 0.9]):
        samples = [
            frame.sample(fraction=fraction, seed=2 * seed + side) for side, frame in enumerate((left, right))
        ]
        yield build_entity_task(f"snapshots {seed}", samples, SNAPSHOT_WEIGHT)
    yield build_entity_task("one snapshot", [right], SNAPSHOT_WEIGHT)
    yield build_entity_task("both snapshots", [pl.concat([left, right])], SNAPSHOT_WEIGHT)


def build_city_tasks() -> Iterator[Task]:
    for seed, (size, missing_columns) in enumerate(SYNTHETIC_CITIES, 1001):
        city = make_city(size, seed)
        left, truth = places.read(city.baidu, columns=missing_columns), city.truth.with_columns(label=True)
        yield build_pair_task(f"city {seed}", left, city.amap, truth, SYNTHETIC_WEIGHT)
    for seed, (size, missing_columns) in enumerate(SYNTHETIC_CITIES[:3], 2001):
        city = make_city(size, seed)
        left, right = infer_crs(places.read(city.baidu, columns=missing_columns), places.read(city.amap))[:2]
        truth = city.truth.with_columns(label=True)
        yield build_pair_task(f"city {seed}", *copy_points(left, right, truth), truth, SYNTHETIC_WEIGHT)
        yield build_entity_task(
            f"city {seed} in one table", [stack_tables(left, right, truth)], SYNTHETIC_WEIGHT / 2
        )


def copy_points(left: PlaceTable, right: PlaceTable, truth: pl.DataFrame) -> tuple[PlaceTable, PlaceTable]:
    """Imitate a list that was geocoded on the other's map: true pairs and neighbours share points."""
    left_points, right_points = (
        np.round(np.array(table.points) / POINT_GRID_DEGREES) * POINT_GRID_DEGREES for table in (left, right)
    )
    copied = truth.sample(fraction=0.65, seed=0)
    left_rows, right_rows = (
        copied[name].replace_strict(table.frame["id"], pl.int_range(len(table), eager=True)).to_numpy()
        for name, table in (("left_id", left), ("right_id", right))
    )
    left_points[:, left_rows] = right_points[:, right_rows]
    return left.with_points(tuple(left_points)), right.with_points(tuple(right_points))


def stack_tables(left: PlaceTable, right: PlaceTable, truth: pl.DataFrame) -> pl.DataFrame:
    """Return the left rows and half of the right rows as one table with an `entity` column."""
    left_entities = truth.group_by("left_id").agg(pl.col("right_id").min())
    right_entities = truth.join(left_entities, on="left_id", suffix="_first").unique("right_id")
    frames = (
        left.frame.with_columns(entity=pl.col("id").replace(*left_entities)),
        right.frame.with_columns(
            entity=pl.col("id").replace(*right_entities.select("right_id", "right_id_first"))
        ).gather_every(2),
    )
    return pl.concat(frames).drop("brand")


def build_scenario_tasks() -> Iterator[Task]:
    scenarios: list[Scenario] = []
    scenarios += (make_chain_scenario(seed, (120, 250, 400, 60)[seed % 4]) for seed in range(42))
    scenarios += (make_registry_scenario(seed, (300, 500)[seed % 2]) for seed in range(100, 115))
    scenarios += (make_facility_scenario(seed, 300) for seed in range(200, 206))
    scenarios += (make_landmark_scenario(seed, 200) for seed in range(250, 256))
    scenarios += (make_small_chains_scenario(seed, 250) for seed in range(260, 274))
    for index, scenario in enumerate(scenarios):
        yield build_entity_task(f"scenario {index}", scenario, SYNTHETIC_WEIGHT)
        if index % 4 == 0:
            yield build_entity_task(
                f"scenario {index} in one table", [pl.concat(scenario, how="diagonal")], SYNTHETIC_WEIGHT / 2
            )
    for seed in range(300, 335):
        yield build_entity_task(
            f"small chain {seed}", make_chain_scenario(seed, 5 + seed % 20), SMALL_TABLE_WEIGHT
        )
    for seed in range(350, 362):
        yield build_entity_task(
            f"few facilities {seed}", make_facility_scenario(seed, 12), SMALL_TABLE_WEIGHT
        )
    for seed in range(400, 425):
        yield build_entity_task(
            f"small register {seed}", make_registry_scenario(seed, 5 + seed % 20), SMALL_TABLE_WEIGHT
        )


def build_training_tasks(data: Path) -> list[Task]:
    real_tasks = [*build_geoer_tasks(data), *build_gtminer_tasks(data), *build_snapshot_tasks(data)]
    return [*real_tasks, *build_city_tasks(), *build_scenario_tasks()]


def build_context_examples(task: Task, log_odds: np.ndarray) -> Iterator[tuple[Examples, np.ndarray]]:
    """Yield the examples with all features, and their initial log odds, in each context that applies."""
    is_kept = log_odds > MIN_CANDIDATE_LOG_ODDS
    candidates = Candidates(task.left_ids[is_kept], task.right_ids[is_kept], log_odds[is_kept])
    examples = task.examples.select_pairs(is_kept)
    is_labeled = examples.weights > 0
    contexts: list[tuple[Context, np.ndarray]]
    if task.is_within_table:
        contexts = [(DeduplicationContext(task.records, candidates), is_labeled)]
    else:
        is_sampled = is_labeled & (candidates.left_ids % QUERY_SAMPLE_STEP == 0)
        contexts = [
            (LinkageContext(task.records, candidates), is_labeled),
            (QueryContext(np.ones_like(is_labeled)), is_sampled),
        ]
    for context, is_used in contexts:
        features = np.vstack([examples.features, context.compute_features(candidates, examples.features)])
        yield (
            examples._replace(features=features).select_pairs(is_used),
            candidates.log_odds[is_used] + context.prior_shift,
        )


def fit_model(tasks: Sequence[Task]) -> Model:
    constraints = [feature.monotone_constraint for feature in FEATURES]
    examples = concatenate_examples([task.examples.select_pairs(task.examples.weights > 0) for task in tasks])
    pair_model = fit_tree_ensemble(examples, constraints[: len(PAIR_FEATURES)], PAIR_PARAMS, None)
    parts = [
        part
        for task in tasks
        for part in build_context_examples(task, pair_model.predict_log_odds(task.examples.features))
    ]
    context_examples, initial_log_odds = zip(*parts, strict=True)
    context_model = fit_tree_ensemble(
        concatenate_examples(context_examples), constraints, CONTEXT_PARAMS, np.concatenate(initial_log_odds)
    )
    return Model(pair_model, context_model)


if __name__ == "__main__":
    fit_model(build_training_tasks(Path(sys.argv[1]))).save(DEFAULT_MODEL_DIRECTORY)
