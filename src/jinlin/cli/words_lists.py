"""`jinlin words list`, `decide` and `export`."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from jinlin import InputError, words
from jinlin.cli import console
from jinlin.cli.options import Encoding, Field, TableOutput, Threads, expand_option_groups
from jinlin.core.messages import Message, Parameter

if TYPE_CHECKING:
    import polars as pl

    from jinlin.words.export_check import ExportCheck
    from jinlin.words.exporting import ExportResult

LexiconDirectory = Annotated[Path, typer.Argument(metavar="DIR", help="A directory from `words discover`.")]
MinEntropy = Annotated[float, typer.Option(help="The minimum entropy on each side, in bits.")]
MinSolidity = Annotated[float, typer.Option(help="The minimum solidity.")]
_KIND_HELP = "word, name, mixed, term, dictionary, phrase, fragment, quantity or latin. Repeatable."
_FORMAT_BY_SUFFIX: dict[str, Literal["ik", "rime"]] = {".dic": "ik", ".yaml": "rime", ".yml": "rime"}
_MAX_SHOWN_WORDS = 20


@dataclass(frozen=True)
class SelectionOptions:
    known: Annotated[
        list[Path] | None,
        typer.Option(help="Hide this list's words, and rank the rest as new words. Repeatable."),
    ] = None
    kinds: Annotated[list[str] | None, typer.Option("--kind", metavar="KIND", help=_KIND_HELP)] = None
    decision: Annotated[
        Literal["accept", "reject", "undecided", "any"] | None,
        typer.Option(help="Keep only the words with this decision. Default: all but the rejected."),
    ] = None
    top: Annotated[int | None, typer.Option(min=1, help="Keep only the best words.")] = None
    containing: Annotated[str, typer.Option(help="Keep only words that contain this text.")] = ""
    min_uses: Annotated[int, typer.Option(help="The minimum uses in the cut.")] = 0
    min_count: Annotated[int, typer.Option(help="The minimum frequency in the text.")] = 0
    min_entropy: MinEntropy = 0
    min_solidity: MinSolidity = 0
    min_length: Annotated[int, typer.Option(help="The minimum number of characters.")] = 0
    max_length: Annotated[int | None, typer.Option(help="The maximum number of characters.")] = None

    @property
    def given_parameters(self) -> list[Parameter]:
        return [Parameter(name) for name, value in asdict(self).items() if value]

    def select_rows(self, lexicon: "words.Lexicon", for_export: bool = False) -> "pl.DataFrame":
        arguments = asdict(self)
        arguments["known"] = self.known or None
        rows = lexicon.select(**arguments, for_export=for_export)
        if rows.is_empty() and self.given_parameters:
            message = Message(
                "None of the {count:,} words is left after {options}.",
                count=len(lexicon),
                options=self.given_parameters,
            )
            console.print_status(message, "yellow")
        return rows


@expand_option_groups
def list_words(directory: LexiconDirectory, selection: SelectionOptions, output: TableOutput = None) -> None:
    """List the words, best first, with their measures and an example."""
    from jinlin.words.decisions import check_replaceable

    console.check_result_path(output, [directory, *(selection.known or ())])
    lexicon = words.load(directory)
    if output is not None:
        check_replaceable(output, lexicon.read_decisions())
    console.write_result(selection.select_rows(lexicon), output)


def record_decisions(
    directory: LexiconDirectory,
    lists: Annotated[
        list[Path] | None, typer.Argument(metavar="[LIST]...", help="Tables with word and decision columns.")
    ] = None,
    accept: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="Always export it. Repeatable.")
    ] = None,
    reject: Annotated[list[str] | None, typer.Option(metavar="WORD", help="Never list or export it.")] = None,
    withdraw: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="Forget the decision on it.")
    ] = None,
) -> None:
    """Accept or reject words. The decisions are kept when the lexicon is discovered again."""
    lexicon = words.load(directory)
    changes: dict[str, bool | None] = {}
    for path in lists or ():
        changes |= words.read_decisions(path)
    named = [
        (word, value)
        for group, value in ((accept, True), (reject, False), (withdraw, None))
        for word in group or ()
    ]
    if conflicts := [word for word, value in named if dict(named)[word] != value]:
        raise InputError("{word} has two different decisions", "Give it one.", word=conflicts[0])
    if not changes and not named:
        raise InputError(
            "There are no decisions to record",
            "Fill a list's decision column, or give {@accept} or {@reject}.",
        )
    lexicon.record_decisions(changes | dict(named))
    decisions = list(lexicon.read_decisions().values())
    console.print_summary(
        f"Decisions in {directory}", {"accepted": decisions.count(True), "rejected": decisions.count(False)}
    )


@expand_option_groups
def export_words(
    directory: Annotated[
        Path, typer.Argument(metavar="DIR", help="A lexicon, or the file of an edited list.")
    ],
    selection: SelectionOptions,
    output: Annotated[Path, typer.Option("--output", "-o", help="The dictionary file to write.")],
    format: Annotated[
        Literal["jieba", "ik", "rime"] | None,
        typer.Option(help="Default: ik for .dic, rime for .yaml, else jieba."),
    ] = None,
    keep_latin: Annotated[
        bool,
        typer.Option("--keep-latin", help="For jieba, also write entries with a letter or digit at an end."),
    ] = False,
    check: Annotated[
        list[Path] | None,
        typer.Option(metavar="TEXT", help="Cut this text with jieba, before and after. Repeatable."),
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Write the check's whole table to this file.")] = None,
    field: Field = None,
    encoding: Encoding = None,
    threads: Threads = None,
) -> None:
    """Write a dictionary for jieba, Elasticsearch IK or Rime."""
    from jinlin.io.atomic import check_output
    from jinlin.words.exporting import resolve_export_path

    format = format or _FORMAT_BY_SUFFIX.get(output.suffix.lower(), "jieba")
    check_options = {"report": report, "field": field, "encoding": encoding, "threads": threads}
    if not check and (unused := [Parameter(name) for name, value in check_options.items() if value]):
        raise InputError(
            "{options} applies only to {@check}", "Add {@check}, or leave it out.", options=unused
        )
    if check and format != "jieba":
        raise InputError(
            "{@check} runs jieba, and this is an export for {format}", "Leave out {@check}.", format=format
        )
    if report is not None and report.resolve() == output.resolve():
        raise InputError("{@report} and {@output} are the same file", "Give each its own name.")
    inputs = [directory, *(selection.known or ()), *(check or ())]
    check_output(resolve_export_path(output, format), inputs)
    console.check_result_path(report, inputs)
    if directory.is_file() and selection.given_parameters:
        raise InputError(
            "{options} cannot filter an edited list",
            "Edit the list, or name the lexicon.",
            options=selection.given_parameters,
        )
    rows = directory if directory.is_file() else selection.select_rows(words.load(directory), for_export=True)
    plan = words.plan_export(rows, format, keep_latin=keep_latin)
    _print_omitted_words(plan)
    if not plan.entry_count:
        raise InputError("There are no words to export", "Loosen the thresholds.")
    changes = (
        words.check_export(plan.entries, check, field=field, encoding=encoding, threads=threads)
        if check
        else None
    )
    result = words.export(rows, output, format, keep_latin=keep_latin)
    console.print_status(f"Wrote {result.entry_count:,} words to {result.path}, for {format}")
    if changes is not None:
        _print_check(changes, report)


def _print_omitted_words(plan: "ExportResult") -> None:
    words_by_reason = defaultdict(list)
    for word, reason in plan.omitted.items():
        words_by_reason[reason].append(word)
    for reason, omitted in words_by_reason.items():
        shown = " ".join(omitted[:_MAX_SHOWN_WORDS]) + " …" * (len(omitted) > _MAX_SHOWN_WORDS)
        message = Message(
            "Left out {count:,}, because {reason}: {words}", count=len(omitted), reason=reason, words=shown
        )
        console.print_status(message, "yellow")


def _print_check(changes: "ExportCheck", report: Path | None) -> None:
    counts = {
        "lines": changes.line_count,
        "lines cut differently": changes.changed_line_count,
        "lines with a Latin word or number newly split": changes.latin_split_line_count,
    }
    console.print_summary("In jieba", counts)
    console.write_result(changes.table, report)
