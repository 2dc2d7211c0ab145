"""Splink with no labels, linking and clustering several tables: OUT.csv TABLE...

The tables are as for `splink_match`, and their ids are distinct. The output has id and entity_id.
"""

import sys

import duckdb
from splink_match import train_linker

output, *files = sys.argv[1:]
database = duckdb.connect()
names = [f"t{index}" for index in range(len(files))]
linker = train_linker(database, dict(zip(names, files, strict=True)), [])
pairs = linker.inference.predict(threshold_match_probability=0.5)
clusters = linker.clustering.cluster_using_single_best_links(pairs, names, threshold_match_probability=0.5)
database.sql(f"select unique_id as id, cluster_id as entity_id from {clusters.physical_name}").write_csv(
    output
)
