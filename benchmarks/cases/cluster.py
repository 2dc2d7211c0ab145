"""The division of work between the client and a Dask cluster."""

import filecmp

from benchmarks.datasets import write_city, write_permuted_chinese_corpus, write_pubmed_copies
from benchmarks.harness import CaseContext, ResultTable, register_case
from benchmarks.processes import ALL_CORES, build_jinlin_command


@register_case("scale-cluster")
def measure_cluster(context: CaseContext) -> ResultTable:
    from distributed import LocalCluster

    city = write_city(context.work_directory, 5000 if context.quick else 100_000, seed=7)
    copy_count = 1 if context.quick else 10
    jobs = {
        "`words stats`, 100M characters": (
            "words",
            "stats",
            write_permuted_chinese_corpus(context, copy_count),
        ),
        "`pubmed read`, 64,880 records": ("pubmed", "read", write_pubmed_copies(context, copy_count)),
        "`places match`, 100,000 a side": ("places", "match", city.left, city.right),
    }
    local_output, cluster_output = (context.work_directory / f"{name}.jsonl" for name in ("local", "cluster"))
    rows = []
    with LocalCluster(
        n_workers=ALL_CORES, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        for title, arguments in jobs.items():
            command = build_jinlin_command(*arguments)
            local_run = context.measure([*command, "-o", local_output], repeat_count=2)
            cluster_options = "--scheduler", cluster.scheduler_address, "-o", cluster_output
            cluster_run = context.measure([*command, *cluster_options], repeat_count=2)
            assert filecmp.cmp(local_output, cluster_output, shallow=False), "The cluster changed the result."
            rows.append(
                {
                    "": title,
                    "No cluster": f"{local_run.seconds:.1f} s",
                    "Dask": f"{cluster_run.seconds:.1f} s",
                    "Total CPU": f"{local_run.cpu_seconds:.1f} s",
                    "Client CPU with Dask": f"{cluster_run.cpu_seconds:.1f} s",
                }
            )
    return ResultTable(
        "On a cluster",
        "A Dask worker process for each core of one machine. The case fails unless the results are equal.",
        rows,
    )
