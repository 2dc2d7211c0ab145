"""`jinlin vectors train`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from jinlin import vectors
from jinlin.cli import console
from jinlin.cli.options import DirectoryOutput, Seed, expand_option_groups
from jinlin.cli.vectors_corpus import Inputs, PreparationOptions, SourceOptions
from jinlin.vectors.config import Architecture, Objective


@dataclass(frozen=True)
class TrainingOptions:
    model: Annotated[
        Architecture | None,
        typer.Option(help="skipgram (the default) predicts the context from a word; cbow, the reverse."),
    ] = None
    objective: Annotated[
        Objective | None, typer.Option(help="negative sampling (the default), or the textbook softmax.")
    ] = None
    dim: Annotated[int | None, typer.Option(help="Dimensions.")] = None
    window: Annotated[int | None, typer.Option(help="The farthest context word on each side.")] = None
    negative: Annotated[int | None, typer.Option(help="Negative samples for each word.")] = None
    sample: Annotated[
        float | None, typer.Option(help="Subsample words above this frequency; 0 keeps all.")
    ] = None
    epochs: Annotated[int | None, typer.Option(help="Passes over the corpus.")] = None
    rate: Annotated[float | None, typer.Option(help="The initial learning rate.")] = None
    max_norm: Annotated[float | None, typer.Option(help="For softmax: the longest vector; 0 for any.")] = None
    spelling: Annotated[float | None, typer.Option(help="The weight of subword information; 0 for none.")] = (
        None
    )
    min_count: Annotated[int | None, typer.Option(help="The minimum count for a vector.")] = None
    seed: Seed = 0
    init: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Continue this trained or imported model.")
    ] = None
    bootstrap: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Also train on N resamples of the records, to show which neighbours hold."
        ),
    ] = None


@expand_option_groups
def train_model(
    inputs: Inputs,
    training: TrainingOptions,
    preparation: PreparationOptions,
    source: SourceOptions,
    output: DirectoryOutput,
    keep_text: Annotated[
        bool, typer.Option(help="Keep the text in DIR.corpus, for evidence and search.")
    ] = True,
) -> None:
    """Train word vectors, with settings that suit the corpus. The same command resumes a killed run."""
    from jinlin.artifacts import store
    from jinlin.io.paths import get_corpus_path
    from jinlin.vectors.training.checkpoints import delete_checkpoints

    store.check_target(output, "vectors")
    checkpoint = get_corpus_path(output).with_suffix(".checkpoint")
    space = vectors.train(
        inputs,
        checkpoint=checkpoint,
        build_index=keep_text,
        **asdict(training),
        **source.to_arguments(preparation),
    )
    space.save(output, keep_text=keep_text)
    delete_checkpoints(checkpoint)
    provenance = space.provenance
    settings = msgspec.to_builtins(provenance.settings) | {"bootstrap": provenance.resample_count}
    summary = {
        "tokens": provenance.token_count,
        "words": len(space),
        "settings": ", ".join(f"{name} {value}" for name, value in settings.items() if value),
        "loss": provenance.losses[-1],
    }
    if provenance.inherited_word_count:
        summary["new words"] = len(space) - provenance.inherited_word_count
    if keep_text:
        summary["text"] = f"{get_corpus_path(output)} (the model itself holds none)"
    console.print_summary(f"Wrote {output}", summary)
