"""Write words as a dictionary for jieba, Elasticsearch IK or Rime, without entries that would harm them."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import polars as pl

from jinlin.core.errors import InputError
from jinlin.core.messages import Message
from jinlin.core.validation import validate_arguments
from jinlin.io.atomic import write_atomically
from jinlin.io.paths import TABLE_SUFFIXES, PathLike, get_format_suffix, is_path
from jinlin.text.unicode import HAN
from jinlin.words.alphabet import WIDTH_FOLDING, fold_word
from jinlin.words.decisions import read_decision_table
from jinlin.words.dictionary import read_dictionary

DictionaryFormat = Literal["jieba", "ik", "rime"]
ExportedWords = pl.DataFrame | PathLike | Iterable[str]

_JIEBA_HAN = "\u4e00-\u9fd5"
_JIEBA_WORD = re.compile(rf"[{_JIEBA_HAN}a-zA-Z0-9+#&._%\-]+")
_JIEBA_HAN_EDGES = re.compile(f"[{_JIEBA_HAN}](?:.*[{_JIEBA_HAN}])?")
_HAN_WORD = re.compile(f"[{HAN}]+")
_RIME_SUFFIX = ".dict.yaml"
_RIME_BASE_TABLE = "luna_pinyin"
_RIME_FIRST_LINE = "# Rime dictionary written by jinlin\n"
# Rime builds each word's code from its characters', which the imported table holds.
_RIME_HEADER = f"""{_RIME_FIRST_LINE}---
name: {{name}}
version: "1"
sort: by_weight
use_preset_vocabulary: true
import_tables: [{_RIME_BASE_TABLE}]
columns: [text, weight]
...
"""


@dataclass(frozen=True)
class ExportResult:
    """The contents of a dictionary.

    Attributes:
        weights: Each entry, as it is written, with its number of uses.
        omitted: Each word that is left out, with the reason.
        path: The file, once it is written.
    """

    weights: dict[str, int]
    omitted: dict[str, Message]
    path: Path | None = None

    @property
    def entries(self) -> list[str]:
        return list(self.weights)

    @property
    def entry_count(self) -> int:
        return len(self.weights)


@validate_arguments
def plan_export(
    words: ExportedWords, format: DictionaryFormat = "jieba", *, keep_latin: bool = False
) -> ExportResult:
    """Return what `export` would write and omit. The arguments and errors are those of `export`."""
    if keep_latin and format != "jieba":
        raise InputError("{@keep_latin} applies only to the jieba format", "Leave out {@keep_latin}.")
    weights: dict[str, int] = {}
    omitted = {}
    for word, uses in _read_weights(words).items():
        # IK lower-cases the text, but not its local dictionaries.
        entry = fold_word(word) if format == "ik" else word.translate(WIDTH_FOLDING)
        if reason := _find_omission_reason(entry, format, keep_latin):
            omitted[word] = reason
        else:
            weights.setdefault(entry, max(round(uses), 1))
    return ExportResult(weights, omitted)


def export(
    words: ExportedWords, path: PathLike, format: DictionaryFormat = "jieba", *, keep_latin: bool = False
) -> ExportResult:
    """Write a dictionary for another program.

    Args:
        words: Rows of a lexicon's table, the words themselves, or the file of an edited list. Rows whose
            `decision` is reject are left out.
        path: The file to write. Rime requires the suffix .dict.yaml, which replaces any other.
        format: The program.
        keep_latin: For jieba, also write the entries that start or end with a letter or digit. jieba matches
            them inside longer Latin words and numbers, and splits those.

    Returns:
        The entries, the omitted words and the path.

    Raises:
        InputError: `words` cannot be read, or `path` cannot be written.
    """
    result = plan_export(words, format, keep_latin=keep_latin)
    path = resolve_export_path(path, format)
    if format == "rime":
        header = _RIME_HEADER.format(
            name=json.dumps(path.name.removesuffix(_RIME_SUFFIX), ensure_ascii=False)
        )
        text = header + "".join(f"{entry}\t{weight}\n" for entry, weight in result.weights.items())
    else:  # With no count, jieba picks one that keeps the word whole, and never lowers a count of its own.
        text = "".join(f"{entry}\n" for entry in result.weights)
    with write_atomically(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")
    return replace(result, path=path)


def resolve_export_path(path: PathLike, format: DictionaryFormat) -> Path:
    """Return the file that `export` writes for `path`.

    Raises:
        InputError: Rime cannot use the name, or the corrected name is that of another file.
    """
    path = Path(path)
    if format != "rime":
        return path
    name = path.stem[:-5] if path.stem.lower().endswith(".dict") else path.stem
    target = path.with_name(name + _RIME_SUFFIX)
    is_foreign = (
        target != path and target.is_file() and not target.read_bytes().startswith(_RIME_FIRST_LINE.encode())
    )
    if name == _RIME_BASE_TABLE or is_foreign:
        raise InputError(
            "Rime would need this dictionary to be {target}, which is the name of another",
            "Choose another name.",
            parameter="output",
            target=target,
        )
    return target


def _read_weights(words: ExportedWords) -> dict[str, float]:
    if isinstance(words, pl.DataFrame):
        if "word" not in words.columns:
            raise InputError("The table has no word column", "Give rows of a lexicon's table.")
        rows = words.filter(pl.col("decision").ne_missing("reject")) if "decision" in words.columns else words
        return dict(
            zip(rows["word"], rows["uses"] if "uses" in rows.columns else [1] * rows.height, strict=True)
        )
    is_table = is_path(words) and get_format_suffix(words) in TABLE_SUFFIXES
    decisions = (read_decision_table(words) if is_table else None) or {}  # type: ignore[arg-type]
    return {
        word: count
        for word, count in read_dictionary(words).items()
        if count and decisions.get(word) is not False
    }


def _find_omission_reason(entry: str, format: DictionaryFormat, keep_latin: bool) -> Message | None:
    if format == "rime":
        return None if _HAN_WORD.fullmatch(entry) else Message("Rime has codes only for Han characters")
    if format == "ik":
        return Message("IK never matches an entry with a space") if len(entry.split()) > 1 else None
    if not _JIEBA_WORD.fullmatch(entry):
        return Message("jieba never matches an entry with these characters")
    if not keep_latin and not _JIEBA_HAN_EDGES.fullmatch(entry):
        return Message(
            "jieba would split longer Latin words and numbers to match them ({@keep_latin} writes them)"
        )
    return None
