from io import BytesIO

import pytest

from jinlin.services.uploads import save_uploads
from jinlin.services.workspace import Workspace, sanitize_name


def upload_files(directory, **contents):
    files = [(name.replace("_", "."), BytesIO(data)) for name, data in contents.items()]
    return save_uploads(Workspace(directory), files)


def test_equal_upload_is_reused_and_different_one_is_numbered(tmp_path):
    names = [upload_files(tmp_path, a_csv_gz=data) for data in (b"1", b"2", b"1", b"2")]
    assert names == ["uploads/a.csv.gz", "uploads/a-2.csv.gz"] * 2
    assert [(tmp_path / name).read_bytes() for name in names[:2]] == [b"1", b"2"]
    assert len(list((tmp_path / "uploads").iterdir())) == 2


def test_several_files_become_a_directory(tmp_path):
    names = [upload_files(tmp_path, a_ris=b"1", b_ris=data) for data in (b"2", b"2", b"3")]
    assert names == ["uploads/a", "uploads/a", "uploads/a-2"]
    assert upload_files(tmp_path, map_dbf=b"1", map_shp=b"2") == "uploads/map/map.shp"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("C:\\in\\a?.csv", "a_.csv"),
        ("..", "unnamed"),
        ("NUL.txt", "_NUL.txt"),
        ("门店 1.xlsx", "门店 1.xlsx"),
    ],
)
def test_names_are_valid_on_windows(name, expected):
    assert sanitize_name(name) == expected
