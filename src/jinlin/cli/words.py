"""`jinlin words`: discovery, statistics and the tokenizer."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from jinlin import words
from jinlin.cli import console, words_lists
from jinlin.cli.options import (
    DirectoryOutput,
    Encoding,
    Field,
    Scheduler,
    TableOutput,
    TextOutput,
    Threads,
    expand_option_groups,
)
from jinlin.cli.words_lists import LexiconDirectory, MinEntropy, MinSolidity

app = typer.Typer(help="Find the words of raw Chinese text, and cut text with them.")

Texts = Annotated[list[Path], typer.Argument(metavar="TEXT...", help="Files, directories, or - for stdin.")]
_SUMMARY_WORD_COUNT = 15


@dataclass(frozen=True)
class CountingOptions:
    field: Field = None
    encoding: Encoding = None
    memory: Annotated[
        str | None, typer.Option(help="A limit such as 2GB. Default: half of the machine's.")
    ] = None
    threads: Threads = None
    scheduler: Scheduler = None


@app.command("stats")
@expand_option_groups
def compute_statistics(
    texts: Texts,
    counting: CountingOptions,
    output: TableOutput = None,
    min_count: Annotated[int, typer.Option(help="The minimum frequency.")] = 5,
    max_length: Annotated[int, typer.Option(help="The maximum number of characters.")] = 10,
    min_entropy: MinEntropy = 0.1,
    min_solidity: MinSolidity = 1,
) -> None:
    """Tabulate the frequency, left and right entropy and solidity of every repeated string."""
    console.check_result_path(output, texts)
    statistics = words.stats(
        texts,
        min_count=min_count,
        max_length=max_length,
        min_entropy=min_entropy,
        min_solidity=min_solidity,
        **asdict(counting),
    )
    counts = {
        "Han characters": statistics.characters,
        "pairs counted": statistics.pairs,
        "distinct pairs": statistics.distinct_pairs,
        "rows": len(statistics),
    }
    console.print_summary("Corpus", counts)
    console.print_table(statistics.quantiles, "Quantiles")
    console.write_result(statistics.iter_batches(), output)


@app.command("discover")
@expand_option_groups
def discover_words(
    texts: Texts,
    counting: CountingOptions,
    output: DirectoryOutput,
    dictionary: Annotated[
        list[Path] | None, typer.Option(help="Start from this list: jieba's, or a word a line. Repeatable.")
    ] = None,
    min_count: Annotated[int, typer.Option(min=1, help="List the words that the cut uses this often.")] = 2,
    clean: Annotated[bool, typer.Option(help="Remove markup, and count repeated passages once.")] = True,
) -> None:
    """Learn a ranked list of words, and a way to cut text, from raw text alone."""
    from jinlin.artifacts import store

    store.check_target(output, "words")
    lexicon = words.discover(
        texts, dictionary=dictionary or None, min_count=min_count, clean=clean, **asdict(counting)
    )
    lexicon.save(output)
    metadata = lexicon.metadata
    summary = {
        "characters": metadata.characters,
        "in repeats": metadata.characters - metadata.deduplicated_characters,
        "words": len(lexicon),
        "best": " ".join(lexicon.table["word"][:_SUMMARY_WORD_COUNT]),
    }
    console.print_summary(f"Wrote {output}, and its source text to {output.resolve().name}.corpus", summary)


app.command("list")(words_lists.list_words)
app.command("decide")(words_lists.record_decisions)
app.command("export")(words_lists.export_words)


@app.command("compare")
def compare_corpora(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="A lexicon, or text: a file or a directory.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The same for the later corpus.")],
    output: TableOutput = None,
    min_count: Annotated[int, typer.Option(help="The minimum frequency in at least one corpus.")] = 5,
    max_q: Annotated[
        float, typer.Option(help="The maximum false discovery rate. 1 lists every word.")
    ] = 0.05,
    field: Field = None,
    encoding: Encoding = None,
    threads: Threads = None,
) -> None:
    """List the words that rose, fell or are new between two corpora, most significant first."""
    console.check_result_path(output, [old, new])
    table = words.compare(
        old, new, min_count=min_count, max_q=max_q, field=field, encoding=encoding, threads=threads
    )
    changes = {change: table.filter(change=change)["word"] for change in ("new", "rose", "fell", "gone")}
    summary = {
        change: f"{len(rows):,}  {' '.join(rows[:_SUMMARY_WORD_COUNT])}" for change, rows in changes.items()
    }
    console.print_summary(f"From {old} to {new}", summary)
    console.write_result(table, output)


@app.command("cut")
def cut_text(
    directory: LexiconDirectory,
    texts: Texts,
    output: TextOutput = None,
    mode: Annotated[
        Literal["default", "search"], typer.Option(help="search adds subwords, and drops punctuation.")
    ] = "default",
    field: Field = None,
    encoding: Encoding = None,
    threads: Threads = None,
) -> None:
    """Cut text: one line out for each line or record in, with spaces between the words."""
    from jinlin.io.atomic import check_output

    check_output(output, [directory, *texts])
    blocks = words.load(directory).cut_lines(
        texts, mode=mode, field=field, encoding=encoding, threads=threads
    )
    console.write_result_bytes(blocks, output)


@app.command("keywords")
def extract_keywords(
    directory: LexiconDirectory,
    texts: Texts,
    output: TableOutput = None,
    per: Annotated[
        Literal["file", "line"], typer.Option(help="A document is a file, or a line or record.")
    ] = "file",
    top: Annotated[int, typer.Option(min=1, help="The keywords of each document.")] = 20,
    field: Field = None,
    encoding: Encoding = None,
) -> None:
    """Rank each document's words by TF-IDF, with the frequencies of the lexicon's corpus."""
    console.check_result_path(output, [directory, *texts])
    table = words.tabulate_keywords(
        words.load(directory), texts, per=per, top=top, field=field, encoding=encoding
    )
    console.write_result(table, output)


@app.command("why")
def explain_word(
    directory: LexiconDirectory, word: Annotated[str, typer.Argument(help="Any string, listed or not.")]
) -> None:
    """Show a word's neighbours and measures or, if it is not listed, the reason."""
    explanation = words.load(directory).why(word)
    values: dict[str, object] = dict(explanation.measures)
    for side, neighbors in (
        ("before it", explanation.left_neighbors),
        ("after it", explanation.right_neighbors),
    ):
        values[side] = "  ".join(f"{character or '(edge)'} {count:,}" for character, count in neighbors)
    values["cut as"] = "  ".join(f"{tokens} {fraction:.0%}" for tokens, fraction in explanation.segmentations)
    for number, (before, after) in enumerate(explanation.examples, 1):
        values[f"example {number}"] = f"{before}[{explanation.word}]{after}"
    console.print_summary(explanation.verdict, values if explanation.segmentations else {}, console.stdout)


@app.command("train")
def train_lexicon(
    directory: LexiconDirectory,
    gold: Annotated[
        list[Path], typer.Argument(metavar="GOLD...", help="Text with spaces between its words.")
    ],
    output: DirectoryOutput,
    encoding: Encoding = None,
) -> None:
    """Learn your own way of cutting from gold or corrected sentences."""
    from jinlin.artifacts import store
    from jinlin.artifacts.schemas.words import KIND

    store.check_target(output, KIND)
    words.train(words.load(directory), gold, encoding=encoding).save(output)
    console.print_status(f"Wrote the trained lexicon to {output}")


@app.command("evaluate")
def evaluate_lexicon(
    directory: LexiconDirectory,
    gold: Annotated[Path, typer.Argument(help="Text with spaces between its words.")],
    encoding: Encoding = None,
) -> None:
    """Give the cut's precision, recall and F1 against a gold file."""
    result = words.evaluate(words.load(directory), gold, encoding=encoding)
    scores = {"precision": result.precision, "recall": result.recall, "F1": result.f1}
    values = {name: f"{score:.1%}" for name, score in scores.items()}
    console.print_summary(f"Against {result.gold_words:,} gold words", values, console.stdout)
