"""Splink with no labels, on text alone: LEFT RIGHT OUT.csv

The tables have the columns id, name and address. Every pair is compared, and mutual best pairs are kept.
"""

import sys

import duckdb
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

left, right, output = sys.argv[1:]
database = duckdb.connect()
for table, file in (("l", left), ("r", right)):
    columns = "id as unique_id, lower(name) as name, nullif(address, '') as address"
    database.execute(f"create table {table} as select {columns} from read_csv(?, all_varchar=true)", [file])
counts = [database.sql(f"select count(*), count(address) from {table}").fetchall()[0] for table in "lr"]
has_addresses = all(address_count for _, address_count in counts)
fields = ["name", "address"] if has_addresses else ["name"]
settings = SettingsCreator(
    link_type="link_only",
    probability_two_random_records_match=0.5 / max(row_count for row_count, _ in counts),
    comparisons=[compare.JaroWinklerAtThresholds(field, [0.95, 0.88, 0.8, 0.7]) for field in fields],
    blocking_rules_to_generate_predictions=["1 = 1"],
)
api = DuckDBAPI(database)
linker = Linker([api.register(name, dataset_display_name=name) for name in "lr"], settings)
linker.training.estimate_u_using_random_sampling(max_pairs=2e6, seed=0)
if has_addresses:  # With one field there is nothing to block on, so its default m values stay.
    linker.training.estimate_parameters_using_expectation_maximisation(block_on("name"))
pairs = linker.inference.predict(threshold_match_probability=0.5).physical_name
order = "match_weight desc, unique_id_l, unique_id_r"
is_mutual_best = " and ".join(
    f"row_number() over (partition by unique_id_{side} order by {order}) = 1" for side in "lr"
)
links_query = f"select unique_id_l as left_id, unique_id_r as right_id from {pairs}"
database.sql(f"{links_query} qualify {is_mutual_best}").write_csv(output)
