import zipfile

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from jinlin import InputError
from jinlin.io.export import write_table
from jinlin.io.tables import read_table

TAGS = "美食;快餐;炸鸡"
ROWS = [
    {"id": "00123", "name": "肯德基(鼓楼店)", "tags": TAGS},
    {"id": "1234567890123456789", "name": '12" Pizza, Ltd', "tags": None},
]
CLEAN = 'id,name,tags\n00123,肯德基(鼓楼店),美食;快餐;炸鸡\n1234567890123456789,"12"" Pizza, Ltd",\n'
SAVED_FORMS = {
    "clean": CLEAN,
    "title": "门店清单\n导出日期,2024\n\n" + CLEAN,
    "padded title": "门店清单,,\n,,\n" + CLEAN,
    "excel hint": "sep=,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing commas": CLEAN.replace("炸鸡", "炸鸡,,"),
    "short row": CLEAN.removesuffix(",\n"),
    "repeated header": CLEAN.replace("\n123", "\n\ufeffid,name,tags\n123"),
    "repeated title": "门店清单\n" + CLEAN.replace("\n123", "\n门店清单\nid,name,tags\n123"),
    "spaced header": CLEAN.replace("id,name,", "id , name , "),
    "tabs": 'id\tname\ttags\n00123\t肯德基(鼓楼店)\t美食;快餐;炸鸡\n1234567890123456789\t12" Pizza, Ltd\t\n',
    "semicolons": CLEAN.replace(",", ";").replace("a; L", "a, L").replace(TAGS, f'"{TAGS}"'),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_saved_forms_give_clean_table(tmp_path, form, encoding):
    path = tmp_path / "SHOPS.CSV"
    path.write_text(SAVED_FORMS[form], encoding=encoding, newline="\r\n")
    assert read_table(path).to_dicts() == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "a.csv is empty"),
        ("a.csv", "a,b\n1,2\n3,4\n5,6,7\n", "line 4.*3 fields under 2 headers"),
        ("a.csv", 'a,b\n1,2\n3,"never closed\n5,6\n', "line 3"),
        ("a.xlsx", "PK\x03\x04 cut short", "a.xlsx is damaged"),
        ("a.xls", '<?xml version="1.0"?><Workbook><Worksheet/></Workbook>', "is an XML spreadsheet"),
        ("a.csv", 'a,b,c\n1,x,2\n2,"y,3\n3,z,4\n4,w",5\n', "line 3.*closed only on line 5"),
        ("a.json", '[\n\n{"a": 1},\n{"a"]', "line 4"),
        ("a.parquet", "plain text", "a.parquet is damaged"),
        ("a.jsonl", '{"a": 1}\n{"a"', "line 2"),
    ],
)
def test_invalid_table_error_names_position(tmp_path, name, content, message):
    (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / name)


def test_sheet_is_selected_by_headers_or_ambiguity_is_reported(tmp_path):
    path = tmp_path / "book.xlsx"
    sheets = {
        "说明": [["请勿外传"]],
        "门店": [["标题"], [], ["name", "n"], ["a", 7]],
        "价格": [["x", "y"], [1, 2]],
    }
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    assert read_table(path, is_known_header="name".__eq__).to_dicts() == [{"name": "a", "n": "7"}]
    assert read_table(path, sheet="价格").columns == ["x", "y"]
    with pytest.raises(InputError, match="several sheets: 门店, 价格"):
        read_table(path)


def test_pandas_ids_with_missing_values_keep_their_text():
    frame = pd.DataFrame({"id": [7, None], "mixed": ["a", 2.5]})
    assert read_table(frame).rows() == [("7", "a"), (None, "2.5")]


cells = st.text("'=+-@\"\t\n,; 1.a店", min_size=1, max_size=6).filter(str.strip)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet", ".jsonl"])
@given(rows=st.lists(st.tuples(cells, cells, st.none() | cells), min_size=1, max_size=5))
def test_each_format_reads_back_unchanged(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.mktemp("round") / f"table{suffix}"
    table = pl.DataFrame(rows, dict.fromkeys(["id", "=name", "note"], pl.String), orient="row")
    assert write_table(table.iter_slices(2), path) == len(rows)
    assert read_table(path).equals(table)


def test_text_cannot_run_as_a_formula_and_numbers_stay_numbers(tmp_path):
    table = pl.DataFrame({"text": ["=1+1", "@a", "-a", "-79.95"], "number": [-1, 2, 3, 4]})
    write_table(table, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text("utf-8") == "\ufefftext,number\n'=1+1,-1\n'@a,2\n'-a,3\n-79.95,4\n"
    write_table(table, tmp_path / "a.xlsx")
    sheet = zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert "<f>" not in sheet
    assert "<v>-1</v>" in sheet


def test_failed_write_keeps_earlier_file(tmp_path):
    def generate_batches():
        yield pl.DataFrame({"a": [2]})
        raise KeyboardInterrupt

    write_table(pl.DataFrame({"a": [1]}), tmp_path / "a.csv")
    with pytest.raises(KeyboardInterrupt):
        write_table(generate_batches(), tmp_path / "a.csv")
    assert [read_table(path).item() for path in tmp_path.iterdir()] == ["1"]


def test_multiline_fields_are_not_taken_for_stray_quotes(tmp_path):
    (tmp_path / "a.csv").write_text('id,review\n1,"good\nbut slow, sadly"\n', encoding="utf-8")
    assert read_table(tmp_path / "a.csv").rows() == [("1", "good\nbut slow, sadly")]


@pytest.mark.parametrize(
    "content",
    [
        '[{"id": 1, "user": {"name": "a"}}, {"id": 2}]',
        '{"id": 1, "user": {"name": "a"}}\n{"id": 2}\n',
        '{\n"took": 3,\n"hits": {"hits": [{"id": 1, "user": {"name": "a"}}, {"id": 2}]}}',
    ],
)
def test_json_layouts_give_flattened_records(tmp_path, content):
    (tmp_path / "a.json").write_text(content, encoding="utf-8")
    assert read_table(tmp_path / "a.json").to_dict(as_series=False) == {
        "id": ["1", "2"],
        "user.name": ["a", None],
    }


def test_sheet_argument_is_refused_for_csv(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    with pytest.raises(InputError, match="Only a workbook"):
        read_table(tmp_path / "a.csv", sheet="shops")
