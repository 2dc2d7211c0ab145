import itertools
import operator

import pytest

from jinlin import InputError
from jinlin.core import progress
from jinlin.core.executors import open_pool


@pytest.mark.parametrize("options", [{"threads": 1}, {"threads": 3}, {"threads": 2, "processes": True}])
def test_results_come_in_order(options):
    with open_pool(**options) as pool:
        assert list(pool.map(operator.mul, range(20), 3)) == list(range(0, 60, 3))


def test_cluster_gives_same_results(cluster):
    with open_pool(scheduler=cluster.scheduler_address) as pool:
        assert list(pool.map(operator.getitem, [2, 0], ["a", "b", "c"])) == ["c", "a"]


def test_map_bounds_chunks_in_flight():
    stream = itertools.count()
    with open_pool(2) as pool:
        assert list(itertools.islice(pool.map(abs, stream), 3)) == [0, 1, 2]
    assert next(stream) < 10


def test_progress_from_a_thread_reaches_the_reporter():
    reporter, notes = progress.Reporter(), []
    reporter.show_note = lambda message: notes.append(str(message))
    with progress.reporting(reporter), open_pool(2) as pool:
        list(pool.map(progress.report_note, "ab"))
    assert sorted(notes) == ["a", "b"]


def test_zero_threads_is_refused():
    with pytest.raises(InputError, match="0 is not a valid value for threads="):
        open_pool(0)
