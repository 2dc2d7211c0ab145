import openpyxl
import polars as pl
import pytest
import xlsxwriter
from hypothesis import example, given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from jinlin import InputError
from jinlin.io import excel_writer
from jinlin.io.excel_writer import is_unedited, write_workbook


@given(texts=st.lists(st.text(st.characters(codec="utf-8", max_codepoint=0xFFFD), min_size=1), min_size=1))
@example(texts=["=1+1", " a\r\nb ", "<&>", "_x0041_", "\x01", "007", "𠮷"])
def test_text_round_trips(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("text") / "book.xlsx"
    write_workbook({"a&b": pl.DataFrame({"<text>": texts})}, path)
    with CalamineWorkbook.from_path(path) as book:
        assert book.get_sheet_by_name("a&b", load_merged_cells=False).to_python() == [
            [text] for text in ["<text>", *texts]
        ]


def test_cells_keep_types_and_positions_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(excel_writer, "_BATCH_CELLS", 60)
    table = pl.DataFrame(
        {"float": [1.5, float("nan"), 1e-9], "flag": [None, True, False], "id": [2**60, 1, None]}
    )
    table = table.with_columns(pl.lit(index).alias(f"n{index}") for index in range(27))
    write_workbook(
        {"data": table, "empty": table.clear()}, tmp_path / "book.xlsx", choices={"flag": ["是", "否"]}
    )
    book = openpyxl.load_workbook(tmp_path / "book.xlsx")
    rows = list(book["data"].values)
    assert [row[:3] for row in rows[1:]] == [(1.5, None, str(2**60)), (None, True, "1"), (1e-9, False, None)]
    assert (book["data"]["AD4"].value, book["data"]["A1"].font.bold, book["data"].freeze_panes) == (
        26,
        True,
        "A2",
    )
    assert str(book["data"].data_validations.dataValidation[0].sqref) == "B2:B4"
    assert list(book["empty"].values) == rows[:1]


def test_table_past_column_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="16,384 columns"):
        write_workbook(
            {"wide": pl.DataFrame({f"c{index}": [1] for index in range(16_385)})}, tmp_path / "a.xlsx"
        )
    assert not list(tmp_path.iterdir())


def test_interrupted_write_leaves_only_previous_workbook(tmp_path, monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    write_workbook({"data": pl.DataFrame({"a": [1]})}, tmp_path / "book.xlsx")
    monkeypatch.setattr(excel_writer, "_render_rows", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_workbook({"data": pl.DataFrame({"a": [2]})}, tmp_path / "book.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["book.xlsx"]
    assert is_unedited(tmp_path / "book.xlsx")


@pytest.mark.parametrize(("formula", "expected"), [("=SUM('my data'!A:A)", None), ("=1+6", 7)])
def test_update_clears_only_outdated_formula_results(tmp_path, formula, expected):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("my data").write_column(0, 0, ["a", 7])
        book.add_worksheet("total").write_formula(0, 0, formula, None, 7)
    write_workbook({"my data": pl.DataFrame({"a": [8]})}, tmp_path / "book.xlsx", update=True)
    book = openpyxl.load_workbook(tmp_path / "book.xlsx", data_only=True)
    assert (book.sheetnames, book["my data"]["A2"].value, book["total"]["A1"].value) == (
        ["my data", "total"],
        8,
        expected,
    )
