"""The words that a user has accepted or rejected, in a CSV file inside the lexicon's directory."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from jinlin.core.errors import InputError
from jinlin.io.locks import lock_directory
from jinlin.io.paths import PathLike
from jinlin.words.alphabet import fold_word
from jinlin.words.dictionary import find_header, read_word_table, validate_word

if TYPE_CHECKING:
    import polars as pl

DECISIONS_FILE = "decisions.csv"
ACCEPT, REJECT = "accept", "reject"
DECISION_HEADERS = ("decision", "label", "accept", "keep", "决定", "审核", "保留", "是否保留")
_DECISION_BY_CELL = {
    **dict.fromkeys("accept accepted keep yes y true 1 √ ✓ ✔ 是 对 要 保留 接受 通过".split(), True),
    **dict.fromkeys("reject rejected drop no n false 0 x × ✗ ✘ 否 错 不要 删除 拒绝 不通过".split(), False),
}


def read_decision_table(path: PathLike) -> dict[str, bool | None] | None:
    """Return each word of the table at `path` with its decision, or None if it has no decision column.

    Raises:
        InputError: The table cannot be read, or a decision is not recognised.
    """
    return _parse_decisions(read_word_table(path), path)


def _parse_decisions(table: "pl.DataFrame", path: PathLike) -> dict[str, bool | None] | None:
    column = find_header(table.columns, DECISION_HEADERS)
    if column is None:
        return None
    decisions: dict[str, bool | None] = {}
    for word, cell in table.select("word", column).iter_rows():
        value = fold_word(cell or "").strip()
        if value and value not in _DECISION_BY_CELL:
            raise InputError(
                "{path} has {cell!r} as the decision on {word}",
                "Write accept or reject, or leave the cell empty.",
                path=path,
                cell=cell,
                word=word,
            )
        decisions[word.strip()] = _DECISION_BY_CELL.get(value)
    return decisions


def read_decisions(path: PathLike) -> dict[str, bool]:
    """Return the decided words of the table at `path`, with true for those that were accepted.

    Raises:
        InputError: The table cannot be read, has no decision column, or has an unrecognised decision.
    """
    decisions = read_decision_table(path)
    if decisions is None:
        raise InputError(
            "{path} has no decision column", "Add one named decision, with accept or reject.", path=path
        )
    return {word: decision for word, decision in decisions.items() if decision is not None}


def check_replaceable(path: Path, recorded: Mapping[str, bool]) -> None:
    """Check that the file at `path`, if there is one, holds no decisions other than the `recorded` ones.

    Raises:
        InputError: Replacing the file would lose a decision.
    """
    try:
        table = read_word_table(path) if path.is_file() else None
    except InputError:  # It is not a list of words.
        return
    decisions = {} if table is None else _parse_decisions(table, path) or {}
    by_key = {fold_word(word): value for word, value in recorded.items()}
    if lost := [
        word for word, value in decisions.items() if value not in (None, by_key.get(fold_word(word)))
    ]:
        raise InputError(
            "{path} holds {count:,} decisions that the lexicon lacks, such as the one on {word}",
            "Record them with `jinlin words decide`, or delete the file, or choose another output.",
            parameter="output",
            path=path,
            count=len(lost),
            word=lost[0],
        )


def load_decisions(directory: Path) -> dict[str, bool]:
    """Return the decisions stored in the lexicon `directory`."""
    path = directory / DECISIONS_FILE
    return read_decisions(path) if path.exists() else {}


def merge_decisions(earlier: Mapping[str, bool], changes: Mapping[str, bool | None]) -> dict[str, bool]:
    """Return `earlier` with `changes`, in which None withdraws a decision. Case and width are ignored."""
    by_key = {
        fold_word(word): (validate_word(word), value) for word, value in [*earlier.items(), *changes.items()]
    }
    return {word: bool(value) for word, value in by_key.values() if value is not None}


def store_decisions(directory: Path, changes: Mapping[str, bool | None], *, overwrite: bool = True) -> None:
    """Apply `changes` to the decisions in `directory`. Unless `overwrite` is true, stored decisions win."""
    import polars as pl

    from jinlin.io.export import write_table

    with lock_directory(directory):
        stored = load_decisions(directory)
        merged = (
            merge_decisions(stored, changes)
            if overwrite
            else merge_decisions(merge_decisions({}, changes), stored)
        )
        cells = [ACCEPT if value else REJECT for value in merged.values()]
        table = pl.DataFrame(
            {"word": list(merged), "decision": cells}, {"word": pl.String, "decision": pl.String}
        )
        write_table(table, directory / DECISIONS_FILE)
