"""`jinlin vectors prepare`, and the corpus options that `train` shares with it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from jinlin import vectors
from jinlin.cli import console
from jinlin.cli.options import Encoding, Field, Scheduler, TextOutput, Threads, expand_option_groups

Inputs = Annotated[
    list[Path], typer.Argument(metavar="INPUT...", help="PubMed files, text, tables or directories.")
]


@dataclass(frozen=True)
class PreparationOptions:
    tokenize: Annotated[bool, typer.Option(help="Separate words from punctuation.")] = True
    split_sentences: Annotated[bool, typer.Option(help="Keep each window inside a sentence.")] = True
    lowercase: Annotated[bool, typer.Option(help="Lower the letter case.")] = True
    drop_stop_words: Annotated[bool, typer.Option(help="Leave out words such as the and of.")] = True
    drop_numbers: Annotated[bool, typer.Option(help="Leave out bare numbers.")] = True
    lemmatize: Annotated[bool, typer.Option(help="Turn viruses into virus.")] = True
    phrases: Annotated[bool, typer.Option(help="Learn phrases such as heart_failure.")] = True


@dataclass(frozen=True)
class SourceOptions:
    tokenized: Annotated[
        bool, typer.Option("--tokenized", help="Split on whitespace and change nothing.")
    ] = False
    lexicon: Annotated[Path | None, typer.Option(help="Cut Chinese with this `words` directory.")] = None
    terms: Annotated[
        list[Path] | None,
        typer.Option(help="A file of terms, one a line, that each become one word. Repeatable."),
    ] = None
    stop_words: Annotated[
        list[Path] | None, typer.Option(help="A file of further words to drop, one a line. Repeatable.")
    ] = None
    years: Annotated[str | None, typer.Option(metavar="A:B", help="Keep the records of these years.")] = None
    field: Field = None
    encoding: Encoding = None
    threads: Threads = None
    scheduler: Scheduler = None

    def to_arguments(self, preparation: PreparationOptions) -> dict[str, Any]:
        """Return the keyword arguments of `prepare`. Default steps are left for it to choose."""
        steps = None if preparation == PreparationOptions() else vectors.Preparation(**asdict(preparation))
        return asdict(self) | {"preparation": steps}


@expand_option_groups
def prepare_corpus(
    inputs: Inputs, preparation: PreparationOptions, source: SourceOptions, output: TextOutput = None
) -> None:
    """Write the tokens that training would see, a sentence a line."""
    from jinlin.io.atomic import check_output

    check_output(output, [*inputs, *(source.terms or ()), *(source.stop_words or ())])
    console.write_result_bytes(vectors.prepare(inputs, **source.to_arguments(preparation)).lines(), output)
