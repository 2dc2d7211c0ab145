import pytest
import xlsxwriter

from jinlin.core import progress
from jinlin.io.number_formats import format_identifier
from jinlin.io.tables import read_table

HEADER = ["name", "address", "phone", "lng", "lat"]
RECORDS = [["甲店", "一路1号", "0500-1", "114.6", "32.9"], ["乙店", "二路2号", "0500-2", "114.7", "32.8"]]


def write_sheet(path, rows, merged_ranges=(), number_format=None):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        cell_format = book.add_format({"num_format": number_format}) if number_format else None
        for cells in merged_ranges:
            sheet.merge_range(cells, "")
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row, cell_format)
    return path


@pytest.fixture
def notes():
    reporter, texts = progress.Reporter(), []
    reporter.show_note = lambda message: texts.append(str(message))
    with progress.reporting(reporter):
        yield texts


@pytest.mark.parametrize("is_known_header", [None, set(HEADER).__contains__])
@pytest.mark.parametrize("title", [[], [["Stores"], []]])
@pytest.mark.parametrize(
    "header_rows",
    [
        [["name", "address", "phone", "position", None], [None, None, None, "lng", "lat"]],
        [["name", "contact", None, "position", None], [None, "address", "phone", "lng", "lat"]],
        [["name", "contact", "contact", "position", "position"], HEADER],
        [["basics", None, None, "position", None], HEADER],
    ],
)
def test_two_row_header_gives_clean_table(tmp_path, header_rows, title, is_known_header):
    rows = [*title, *header_rows, *RECORDS]
    csv_text = "".join(",".join(cell or "" for cell in row) + "\n" for row in rows)
    (tmp_path / "a.csv").write_text(csv_text, encoding="utf-8")
    for path in (write_sheet(tmp_path / "a.xlsx", rows), tmp_path / "a.csv"):
        table = read_table(path, is_known_header=is_known_header)
        assert (table.columns, table.rows()) == (HEADER, list(map(tuple, RECORDS)))


def test_repeated_subheaders_keep_their_group(tmp_path):
    rows = [["name", "bd09", None, "gcj02", None], [None, "lng", "lat", "lng", "lat"], ["a", 1, 2, 3, 4]]
    columns = read_table(write_sheet(tmp_path / "a.xlsx", rows)).columns
    assert columns == ["name", "bd09 lng", "bd09 lat", "gcj02 lng", "gcj02 lat"]


def test_merged_cell_fills_its_rows_and_blank_cell_stays_null(tmp_path):
    rows = [["name", "address"], ["甲店", "一路"], [None, "二路"], [None, "三路"]]
    table = read_table(write_sheet(tmp_path / "a.xlsx", rows, ["A2:A3"]))
    assert table["name"].to_list() == ["甲店", "甲店", None]


def test_zero_padded_numbers_are_read_as_shown(tmp_path):
    path = write_sheet(tmp_path / "a.xlsx", [["id", "lng"], [7, 114.634597]], number_format="00000")
    assert read_table(path).row(0) == ("00007", "114.634597")


@pytest.mark.parametrize(
    ("number", "format_code", "expected"),
    [(7, '"SH"0000', "SH0007"), (1234567, "000\\-0000", "123-4567"), (123456, "0000", "123456")],
)
def test_identifier_format_matches_excel(number, format_code, expected):
    assert format_identifier(number, format_code) == expected


def test_rounded_ids_gain_no_digits_and_are_reported(tmp_path, notes):
    rows = [["id", "text_id"], [1.23456789012345e18, "1234567890123456789"]]
    table = read_table(write_sheet(tmp_path / "a.xlsx", rows))
    assert table.row(0) == ("1234567890123450000", "1234567890123456789")
    (tmp_path / "a.csv").write_text("id,name\n1.10105E+17,a\n", encoding="utf-8")
    read_table(tmp_path / "a.csv")
    assert ["rounded 1 long numbers in column 'id'" in note for note in notes] == [True, True]


@pytest.mark.parametrize(
    "content",
    [
        "name\taddress\n甲店\t一路\n甲店\t二路\n",
        "<html><table><tr><th colspan=2>清单<tr><th>name<th>address"
        "<tr><td rowspan=2><b>甲</b>店<td>一路<tr><td>二路</table>",
    ],
)
def test_text_with_xls_suffix_is_read(tmp_path, content):
    (tmp_path / "a.xls").write_text(content, encoding="utf-8")
    assert read_table(tmp_path / "a.xls").rows() == [("甲店", "一路"), ("甲店", "二路")]
