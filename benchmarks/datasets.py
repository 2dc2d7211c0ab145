"""The real data sets that several cases read, and the synthetic inputs that they generate.

Synthetic inputs always come from this checkout, so that a `--baseline` run measures the same files.
"""

import gzip
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import CaseContext
from benchmarks.processes import REPOSITORY_ROOT, build_jinlin_command, run_in_checkout

BIOMEDICAL_CORPUS = "vectors/biomedical-16m.txt.gz"
LONG_COVID_RECORDS = "pubmed/long-covid.xml.gz"
MODERN_CHINESE_CORPUS = "words/modern-10m.txt.gz"

_FIRST_HAN, _HAN_COUNT = 0x4E00, 0x5200


class CityFiles(NamedTuple):
    left: Path
    right: Path
    truth: Path


def write_city(directory: Path, row_count: int, seed: int) -> CityFiles:
    """Write a synthetic city with `row_count` rows a side, as Baidu and Amap would list it."""
    command = build_jinlin_command("places", "sample", "--size", row_count, "--seed", seed, "-o", directory)
    run_in_checkout(REPOSITORY_ROOT, command)
    return CityFiles(*(directory / f"{name}.csv" for name in ("baidu", "amap", "truth")))


def write_demo_inputs(directory: Path) -> Path:
    """Write the demo's inputs, and return the subdirectory of `directory` that holds them."""
    code = (
        "import pathlib, sys; from jinlin.demo.data import write_data; write_data(pathlib.Path(sys.argv[1]))"
    )
    run_in_checkout(REPOSITORY_ROOT, [sys.executable, "-c", code, directory])
    return directory / "data"


def write_permuted_chinese_corpus(context: CaseContext, copy_count: int, line_end: str = "\n") -> Path:
    """Write copies of `modern-10m`, each with its Han characters permuted so that its n-grams are new."""
    text = context.decompress_dataset(MODERN_CHINESE_CORPUS).read_text(encoding="utf-8")
    code_points = np.frombuffer(text.replace("\n", line_end).encode("utf-32-le"), "<u4")
    is_han = (code_points >= _FIRST_HAN) & (code_points < _FIRST_HAN + _HAN_COUNT)
    path = context.work_directory / "copies.txt"
    with path.open("w", encoding="utf-8") as file:
        for copy_index in range(copy_count):
            rotated = _FIRST_HAN + (code_points - _FIRST_HAN + 401 * copy_index) % _HAN_COUNT
            file.write(np.where(is_han, rotated, code_points).tobytes().decode("utf-32-le"))
    return path


def write_pubmed_copies(context: CaseContext, copy_count: int) -> Path:
    """Write a directory of `copy_count` copies of `long-covid`, each with distinct PMIDs."""
    directory = context.work_directory / f"pubmed-{copy_count}"
    directory.mkdir()
    xml = gzip.decompress(context.get_dataset(LONG_COVID_RECORDS).read_bytes())
    for prefix in range(1, copy_count + 1):
        renumbered = xml.replace(b'<PMID Version="1">', b'<PMID Version="1">%d' % prefix)
        (directory / f"{prefix}.xml.gz").write_bytes(gzip.compress(renumbered, 1))
    return directory


def write_random_vectors(path: Path, word_count: int, dimension: int = 100) -> Path:
    """Write normally distributed vectors for the words w0, w1, ... in word2vec's binary format."""
    matrix = np.random.default_rng(0).standard_normal((word_count, dimension), np.float32)
    with path.open("wb") as file:
        file.write(b"%d %d\n" % matrix.shape)
        file.writelines(b"w%d %b\n" % (index, row.tobytes()) for index, row in enumerate(matrix))
    return path
