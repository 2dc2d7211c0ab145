"""Segment a file line by line: jieba|rjieba TEXT OUT"""

import importlib
import sys
from pathlib import Path

cut = importlib.import_module(sys.argv[1]).cut
with (
    Path(sys.argv[2]).open(encoding="utf-8") as text,
    Path(sys.argv[3]).open("w", encoding="utf-8") as output,
):
    output.writelines(" ".join(cut(line)) for line in text)
