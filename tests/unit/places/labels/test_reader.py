import pytest

from jinlin import InputError
from jinlin.places.labels import read_labels


def format_csv(header, first, second):
    return f"left_id,right_id,{header}\na,b,{first}\nc,d,{second}\n"


@pytest.mark.parametrize(
    ("header", "yes", "no"),
    [
        ("label", "1.0", "0.0"),
        (" Label ", "ＹＥＳ", "No"),
        ("核对结果", "√", "×"),
        ("人工判断", "✔️", "x"),
        ("是否匹配", "匹配", "不匹配"),
        ("是否同一", "是", "否"),
        ("Same place?", "Y", "N"),
        ("小王", "相同", "不同"),
    ],
)
def test_read_labels_recognizes_header_and_values(write, header, yes, no):
    labels = read_labels(write("labels.csv", format_csv(header, yes, no) + "e,f,不确定\ng,h,\n"))
    assert labels.rows() == [("a", "b", True), ("c", "d", False)]


@pytest.mark.parametrize(
    ("header", "first", "second", "message"),
    [
        ("备注", "是一家", "分店不同", "unclear what 备注 means"),
        ("是否不同", "是", "否", "unclear what 是否不同 means"),
        ("是否已核对", "是", "是", "unclear what 是否已核对 means"),
        ("score", "0.9", "0.1", "unclear what score means"),
        ("name_ok", "1", "0", "unclear what name_ok means"),
        ("label", "yes", "差不多", "'差不多' in row 2"),
        ("label", "x", "", "'x' in row 1"),
        ("核对结果,复核结论", "是,否", "否,否", "several columns"),
    ],
)
def test_read_labels_refuses_ambiguous_column(write, header, first, second, message):
    with pytest.raises(InputError, match=message):
        read_labels(write("labels.csv", format_csv(header, first, second)))


def test_read_labels_takes_old_and_new_ids_as_left_and_right(write):
    assert read_labels(write("labels.csv", "new_id,old_id,label\nb,a,no\n")).rows() == [("a", "b", False)]


def test_read_labels_takes_descriptive_columns_as_all_yes(write):
    labels = read_labels(write("labels.csv", format_csv("left_name,distance_m", "书店,3", "茶舍,12")))
    assert labels["label"].to_list() == [True, True]


def test_read_labels_reads_added_column_beside_blank_label_column(write):
    labels = read_labels(write("labels.csv", format_csv("label,核对结果", ",对", ",错")))
    assert labels["label"].to_list() == [True, False]


@pytest.mark.parametrize("name", ["labels_ticks", "labels_chinese", "labels_with_unsure"])
def test_read_labels_keeps_negatives_in_real_cases(shared_data, name):
    assert read_labels(shared_data / "cases" / f"{name}.csv")["label"][:4].to_list() == [True, False] * 2
