"""Splink with no labels, on name and distance: LEFT RIGHT OUT.csv one-to-one|many-to-many [narrow]

It gets tables that are already in one coordinate system, with the columns id, name, lng and lat.
`narrow` compares only names with the same first letter, which is faster and finds less.
"""

import sys

import duckdb
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on


def train_linker(database, files, extra_blocking_keys):
    """Load `files`, which maps table names to paths, and return a linker trained on them."""
    # Four offset grids of about 500 m, so that no cell boundary separates a nearby pair in all of them.
    cells = ", ".join(
        f"floor(lng * 200 + {east})::bigint * 100000 + floor(lat * 200 + {north})::bigint as cell{index}"
        for index, (east, north) in enumerate([(0, 0), (0, 0.5), (0.5, 0), (0.5, 0.5)])
    )
    for table, file in files.items():
        columns = f"id as unique_id, lower(name) as name, lng, lat, {cells}"
        database.execute(
            f"create table {table} as select {columns} from read_csv(?, types={{'id': 'varchar'}})", [file]
        )
    row_count = database.sql(f"select count(*) from {next(iter(files))}").fetchall()[0][0]
    settings = SettingsCreator(
        link_type="link_only",
        probability_two_random_records_match=0.5 / row_count,
        comparisons=[
            compare.JaroWinklerAtThresholds("name", [0.95, 0.88, 0.8, 0.7]),
            compare.DistanceInKMAtThresholds("lat", "lng", [0.02, 0.05, 0.15, 0.4, 1]),
        ],
        blocking_rules_to_generate_predictions=[block_on(f"cell{n}", *extra_blocking_keys) for n in range(4)],
    )
    api = DuckDBAPI(database)
    linker = Linker([api.register(name, dataset_display_name=name) for name in files], settings)
    linker.training.estimate_u_using_random_sampling(max_pairs=2e6, seed=0)
    linker.training.estimate_parameters_using_expectation_maximisation(block_on("name"))
    linker.training.estimate_parameters_using_expectation_maximisation(
        block_on("floor(lng * 3000)", "floor(lat * 3000)")
    )
    return linker


if __name__ == "__main__":
    left, right, output, links, *narrow = sys.argv[1:]
    database = duckdb.connect()
    linker = train_linker(database, {"l": left, "r": right}, ["substr(name, 1, 1)"] if narrow else [])
    pairs = linker.inference.predict(threshold_match_probability=0.5).physical_name
    order = "match_weight desc, unique_id_l, unique_id_r"
    is_mutual_best = " and ".join(
        f"row_number() over (partition by unique_id_{side} order by {order}) = 1" for side in "lr"
    )
    links_query = f"select unique_id_l as left_id, unique_id_r as right_id, 'match' as status from {pairs}"
    database.sql(
        f"{links_query} qualify {is_mutual_best}" if links == "one-to-one" else links_query
    ).write_csv(output)
