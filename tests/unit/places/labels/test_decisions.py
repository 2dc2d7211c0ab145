import subprocess
import sys

import polars as pl
import pytest

from jinlin import places
from jinlin.places.decisions import DecisionLog

WRITER_SCRIPT = """
import sys
from jinlin import places
from jinlin.places.decisions import DecisionLog
directory, left_id = sys.argv[1:]
result = places.load(directory)
print(flush=True)
sys.stdin.readline()
for right_id in result.right.frame["id"]:
    DecisionLog(directory, result.left, result.right).record([(left_id, right_id, False)])
"""


@pytest.fixture
def open_log(left, right, tmp_path):
    def open_log(table=left, **options):
        return DecisionLog(tmp_path, places.read(table), places.read(right), links="one-to-one", **options)

    return open_log


def test_undo_restores_previous_labels_in_reverse_order(open_log):
    log = open_log()
    log.record([("1", "qa", True)])
    log.record([("1", "qa", False), ("2", "qb", True)])
    assert [decision[:3] for decision in log.undo()] == [("1", "qa", True), ("2", "qb", None)]
    assert [decision[:3] for decision in log.undo()] == [("1", "qa", None)]
    assert log.undo() == []
    history = log.read_history()
    assert history["action"].to_list() == [1, 2, 2, 3, 3, 4]
    assert history["is_current"].to_list() == [False] * 4 + [True] * 2


def test_undo_of_given_action_leaves_later_decisions(open_log):
    log = open_log()
    first = log.record([("1", "qa", True), ("2", "qb", True)])[0].action
    log.record([("2", "qb", False)])
    log.undo(first)
    assert sorted(log.read_labels().rows()) == [("1", "qa", None), ("2", "qb", False)]


def test_new_partner_withdraws_stored_yes_until_undone(open_log):
    log = open_log(stored_labels=pl.DataFrame({"left_id": ["4"], "right_id": ["qd"], "label": [True]}))
    assert [decision[:3] for decision in log.record([("4", "qe", True)])] == [
        ("4", "qd", None),
        ("4", "qe", True),
    ]
    log.undo()
    assert log.read_labels().filter("label").rows() == [("4", "qd", True)]


def test_decisions_follow_resorted_rows_and_keep_absent_ones(open_log, left):
    open_log().record([("1", "qa", False), ("4", "qd", True)])
    log = open_log(left.tail(5).reverse())
    log.record([("1", "qf", True)])
    assert log.read_labels().rows() == [("3", "qd", True), ("1", "qf", True)]
    assert open_log().read_labels()["left_id"].to_list() == ["1", "4", "6"]


def test_log_survives_sorting_and_saving_in_chinese_excel(open_log):
    log = open_log()
    log.record([("2", "qb", True)])
    log.record([("2", "qb", False)])
    rows = pl.read_csv(log.path, infer_schema=False).reverse().with_columns(备注=pl.lit("已电话核实"))
    log.path.write_bytes(rows.write_csv(line_terminator="\r\n").encode("gbk"))
    log.record([("3", "qc", True)])
    assert log.read_labels().rows() == [("2", "qb", False), ("3", "qc", True)]
    assert pl.read_csv(log.path)["备注"].count() == 2


def test_three_column_file_is_read_and_gains_content(open_log, left):
    log = open_log()
    log.path.write_bytes("left_id,right_id,label\n4,qd,否\n".encode("utf-8-sig"))
    assert log.read_labels().rows() == [("4", "qd", False)]
    log.record([("1", "qa", True)])
    assert open_log(left.reverse()).read_labels().row(0) == ("3", "qd", False)


def test_log_is_a_labels_file(open_log, left, right):
    log = open_log()
    log.record([("1", "qa", False)])
    log.record([("2", "qb", False)])
    log.undo()
    assert places.match(left.reverse(), right, labels=log.path).labels.rows() == [("6", "qa", False)]


def test_concurrent_processes_and_saves_lose_no_decision(left, right, tmp_path):
    result, directory = places.match(left, right), tmp_path / "result"
    result.save(directory)
    commands = ([sys.executable, "-c", WRITER_SCRIPT, directory, left_id] for left_id in "12")
    writers = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for command in commands
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    while any(writer.poll() is None for writer in writers):
        result.save(directory)
    for writer in writers:
        writer.stdout.close()
    history = DecisionLog(directory, result.left, result.right).read_history()
    assert history["action"].to_list() == list(range(1, 13))
