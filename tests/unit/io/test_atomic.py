import os

import pytest

from jinlin import InputError
from jinlin.io.atomic import check_output


def test_output_never_overwrites_input(tmp_path):
    source = tmp_path / "in.csv"
    source.touch()
    (tmp_path / "link.csv").hardlink_to(source)
    check_output(tmp_path / "out.csv", [source, tmp_path])
    for output, given in [(source, source), (tmp_path / "link.csv", source), (source, tmp_path)]:
        with pytest.raises(InputError, match="would overwrite the input"):
            check_output(output, [given])


def test_output_open_in_excel_is_refused_before_work(tmp_path):
    output = tmp_path / "links.xlsx"
    output.touch()
    check_output(output)
    with output.open("rb"):
        if os.name != "nt":  # Only Windows locks an open file.
            (tmp_path / "~$links.xlsx").touch()
        with pytest.raises(InputError, match=r"links\.xlsx is open in"):
            check_output(output)
