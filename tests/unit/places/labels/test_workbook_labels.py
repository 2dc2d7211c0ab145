import zipfile

import openpyxl
import polars as pl
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import PatternFill

from jinlin import InputError, places
from jinlin.places.labels import read_labels


@pytest.fixture
def workbook(left, right, tmp_path):
    """A workbook in which a person refused the link of row 2, commented on it, and added a sheet."""
    path = tmp_path / "links.xlsx"
    places.write(places.match(left, right), path)
    book = openpyxl.load_workbook(path)
    column = book["matched"].max_column + 1
    for row, values in ((1, ("label", "备注")), (3, ("no", "已搬走"))):
        for offset, value in enumerate(values):
            book["matched"].cell(row, column + offset, value)
    book.create_sheet("汇总").append(["链接数", "=COUNTA(matched!A:A)-1"])
    book["汇总"]["A1"].comment = Comment("每月更新", "")
    book.save(path)
    return path


def read_sheet(path, name):
    header, *rows = openpyxl.load_workbook(path)[name].values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_rerun_keeps_labels_comments_and_added_sheets(workbook, left, right):
    for _ in range(2):
        places.write(places.match(left.reverse(), right), workbook)
    row = next(row for row in read_sheet(workbook, "to review") if row["label"])
    assert (row["left_id"], row["left_门店名称"], row["label"], row["备注"]) == (
        "5",
        "栖霞茶舍",
        "no",
        "已搬走",
    )
    book = openpyxl.load_workbook(workbook)
    assert book.sheetnames[6:] == ["汇总"]
    assert (book["汇总"]["B1"].value, book["汇总"]["A1"].comment.text) == (
        "=COUNTA(matched!A:A)-1",
        "每月更新",
    )


def test_workbook_can_be_both_labels_and_output(run, workbook, left, right, tmp_path):
    left.write_csv(tmp_path / "left.csv")
    right.write_csv(tmp_path / "right.csv")
    for _ in range(2):
        run(
            "places",
            "match",
            tmp_path / "left.csv",
            tmp_path / "right.csv",
            "--labels",
            workbook,
            "-o",
            workbook,
        )
        assert [row["left_id"] for row in read_sheet(workbook, "only left")] == ["2"]


def test_label_of_absent_row_is_kept_until_row_returns(workbook, left, right):
    places.write(places.match(left[[0, 2, 3, 4, 5]], right), workbook)
    assert [row["left_name"] for row in read_sheet(workbook, "labels not found")] == ["栖霞茶舍"]
    places.write(places.match(left, right), workbook)
    assert read_labels(workbook).rows() == [("2", "qb", False)]
    assert read_sheet(workbook, "labels not found") == []


def test_rerun_leaves_no_text_of_replaced_rows(workbook, left, right):
    places.write(places.match(left.head(5), right.head(5)), workbook)
    with zipfile.ZipFile(workbook) as archive:
        assert "墨竹书院".encode() not in b"".join(map(archive.read, archive.namelist()))


def test_rerun_archives_highlighted_sheet(workbook, left, right):
    book = openpyxl.load_workbook(workbook)
    book["matched"]["A2"].fill = PatternFill("solid", "FFFF00")
    book.save(workbook)
    places.write(places.match(left, right), workbook)
    assert openpyxl.load_workbook(workbook)["matched (old)"]["A2"].fill.fgColor.rgb == "00FFFF00"
    assert read_labels(workbook).height == 1


def test_chinese_workbook_is_read_back(left, right, tmp_path):
    result, path = places.match(left, right), tmp_path / "links.xlsx"
    places.write(result, path, language="zh")
    book = openpyxl.load_workbook(path)
    assert [cell.value for cell in book["已匹配"][1][:3]] == ["左表ID", "右表ID", "状态"]
    book["待复核"].append(["2", "qb", "否"])
    book.save(path)
    assert places.evaluate(path, result.links.select("left_id", "right_id")).f1 == 1
    places.write(result, path)
    assert result.with_labels(path).labels.rows() == [("2", "qb", False)]


def test_labelled_csv_and_unreadable_workbook_are_not_overwritten(left, right, tmp_path):
    result = places.match(left, right)
    result.links.with_columns(核对结果=pl.lit("√")).write_csv(tmp_path / "links.csv")
    (tmp_path / "locked.xlsx").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1 encrypted")
    for name, message in (("links.csv", "holds labels"), ("locked.xlsx", "password")):
        with pytest.raises(InputError, match=message):
            places.write(result, tmp_path / name)
