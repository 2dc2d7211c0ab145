"""What each kind of job takes and does. The start forms and the JSON API share these models."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import Field

from jinlin import places, vectors, words
from jinlin.core.messages import Message
from jinlin.places.config import LinkMode
from jinlin.services.errors import attribute_errors, rename_error_parameters
from jinlin.services.inputs import FileInput, RequestModel, TableInput, TextInput
from jinlin.services.workspace import Saveable, Workspace
from jinlin.vectors.config import Architecture
from jinlin.words.dictionary import read_dictionary

MAX_DEFAULT_NAME_LENGTH = 40


class BaseRequest(RequestModel):
    """The fields and operations of every job."""

    title: ClassVar[Message]
    description: ClassVar[Message]

    output: str | None = Field(
        default=None, description="The result's name. By default it follows the inputs."
    )

    def iter_inputs(self) -> Iterator[tuple[str, str]]:
        """Yield the dotted field path and the workspace name of each input."""
        raise NotImplementedError

    def run(self, workspace: Workspace) -> Saveable:
        """Do the work, and return the result to save.

        Raises:
            InputError: An input is invalid. `parameter` is the field's dotted path.
        """
        raise NotImplementedError

    @property
    def input_names(self) -> list[str]:
        return [PurePosixPath(name).name for _, name in self.iter_inputs()]

    @property
    def output_name(self) -> str:
        stem = next(iter(self.input_names), "").partition(".")[0][:MAX_DEFAULT_NAME_LENGTH]
        return self.output or f"{stem}-{self.kind}".lstrip("-")  # type: ignore[attr-defined]

    def check_paths(self, workspace: Workspace) -> None:
        """Check, before the job is queued, that the inputs exist and that the output name is free.

        Raises:
            InputError: They do not. `parameter` is the field's dotted path.
        """
        for field_path, name in self.iter_inputs():
            with attribute_errors(field_path):
                workspace.resolve_input(name)
        if self.output is not None:
            with attribute_errors("output"):
                workspace.check_new_name(self.output)


class MatchRequest(BaseRequest):
    """Link the rows of two tables of places."""

    title = Message("Match places")
    description = Message("Find the rows of two lists that are the same place.")

    kind: Literal["match"] = "match"
    left: TableInput = TableInput()
    right: TableInput = TableInput()
    left_brand: str | None = None
    right_brand: str | None = None
    links: LinkMode = "one-to-one"

    def iter_inputs(self) -> Iterator[tuple[str, str]]:
        yield from {"left.path": self.left.path, "right.path": self.right.path}.items()

    def run(self, workspace: Workspace) -> Saveable:
        left, right = self.left.read_places(workspace, "left"), self.right.read_places(workspace, "right")
        with rename_error_parameters({"left_crs": "left.crs", "right_crs": "right.crs"}):
            return places.match(
                left, right, left_brand=self.left_brand, right_brand=self.right_brand, links=self.links
            )


class MergeRequest(BaseRequest):
    """Group the rows of several tables of places into entities."""

    title = Message("Merge lists")
    description = Message("Build one master list from two or more sources, the most trusted first.")

    kind: Literal["merge"] = "merge"
    tables: list[TableInput] = Field(default=[], description="One with no `path` is left out.")
    brand: str | None = Field(default=None, description="The brand of the rows whose names lack one.")
    previous: str | None = Field(
        default=None, description="An earlier result, whose ids and decisions carry over."
    )

    def iter_inputs(self) -> Iterator[tuple[str, str]]:
        names = [table.path for table in self.tables] + [""] * 2
        given_count = sum(map(bool, names))
        for index, name in enumerate(names):
            if name or (given_count < 2 and index < 2):
                yield f"tables.{index}.path", name
        if self.previous:
            yield "previous", self.previous

    def run(self, workspace: Workspace) -> Saveable:
        tables = [
            table.read_places(workspace, f"tables.{index}")
            for index, table in enumerate(self.tables)
            if table.path
        ]
        previous = workspace.resolve_input(self.previous) if self.previous else None
        return places.merge(tables, brand=self.brand, previous=previous)


class SingleTableRequest(BaseRequest):
    """The fields of the jobs that take one table of places."""

    table: TableInput = TableInput()
    brand: str | None = Field(default=None, description="The brand of the rows whose names lack one.")

    def iter_inputs(self) -> Iterator[tuple[str, str]]:
        yield "table.path", self.table.path


class DedupeRequest(SingleTableRequest):
    """Group the rows of one table of places into entities."""

    title = Message("Find duplicates")
    description = Message("Group the rows of one list that are the same place.")

    kind: Literal["dedupe"] = "dedupe"

    def run(self, workspace: Workspace) -> Saveable:
        return places.dedupe(self.table.read_places(workspace, "table"), brand=self.brand)


class IndexRequest(SingleTableRequest):
    """Index a reference table of places."""

    title = Message("Index places")
    description = Message("Prepare a reference list, in which a person or a program can look places up.")

    kind: Literal["index"] = "index"

    def run(self, workspace: Workspace) -> Saveable:
        return places.build_index(self.table.read_places(workspace, "table"), brand=self.brand)


class DiffRequest(BaseRequest):
    """Compare two snapshots of a table of places."""

    title = Message("Compare snapshots")
    description = Message("List the places that opened, closed, moved or were renamed.")

    kind: Literal["diff"] = "diff"
    old: TableInput = TableInput()
    new: TableInput = TableInput()
    tolerance: float | None = Field(
        default=None, ge=0, description="The metres of shift that are not a move."
    )

    def iter_inputs(self) -> Iterator[tuple[str, str]]:
        yield from {"old.path": self.old.path, "new.path": self.new.path}.items()

    def run(self, workspace: Workspace) -> Saveable:
        old, new = self.old.read_places(workspace, "old"), self.new.read_places(workspace, "new")
        with rename_error_parameters({"old_crs": "old.crs", "new_crs": "new.crs"}):
            return places.diff(old, new, tolerance=self.tolerance)


class DiscoverRequest(BaseRequest):
    """Discover the words of a Chinese text."""

    title = Message("Discover words")
    description = Message("Learn a dictionary and a tokenizer from raw Chinese text.")

    kind: Literal["discover"] = "discover"
    text: TextInput = TextInput()
    dictionary: str | None = Field(default=None, description="A dictionary whose words the tokenizer keeps.")

    def iter_inputs(self) -> Iterator[tuple[str, str]]:
        yield "text.path", self.text.path
        if self.dictionary:
            yield "dictionary", self.dictionary

    def run(self, workspace: Workspace) -> Saveable:
        with attribute_errors("dictionary"):
            dictionary = workspace.resolve_input(self.dictionary) if self.dictionary else None
            if dictionary:
                read_dictionary(dictionary)
        with attribute_errors("text.path", TextInput.model_fields):
            path = workspace.resolve_input(self.text.path)
            return words.discover(
                path, dictionary=dictionary, field=self.text.field, encoding=self.text.encoding
            )


class TeachRequest(BaseRequest):
    """Adapt a lexicon's tokenizer to correctly cut sentences."""

    title = Message("Train a tokenizer")
    description = Message("Teach a dictionary your own standard, from sentences that are cut correctly.")

    kind: Literal["teach"] = "teach"
    lexicon: str = Field(default="", description="The name of a result of `discover`.")
    gold: FileInput = FileInput()

    def iter_inputs(self) -> Iterator[tuple[str, str]]:
        yield from {"lexicon": self.lexicon, "gold.path": self.gold.path}.items()

    def run(self, workspace: Workspace) -> Saveable:
        with attribute_errors("lexicon"):
            lexicon = workspace.open_model(self.lexicon, ["words"])
        with attribute_errors("gold.path", FileInput.model_fields):
            path = workspace.resolve_input(self.gold.path)
            return words.train(lexicon, path, encoding=self.gold.encoding)


class TrainRequest(BaseRequest):
    """Train word vectors."""

    title = Message("Train vectors")
    description = Message("Learn related terms from literature exports or any text, and search its records.")

    kind: Literal["train"] = "train"
    text: TextInput = TextInput()
    model: Architecture = "skipgram"
    min_count: int | None = Field(default=None, ge=1)
    years: str | None = Field(default=None, description="A period of publication, such as 2020:2023.")
    bootstrap: int | None = Field(default=None, ge=2, description="The number of resamples for stability.")

    def iter_inputs(self) -> Iterator[tuple[str, str]]:
        yield "text.path", self.text.path

    def run(self, workspace: Workspace) -> Saveable:
        options = self.model_dump(include={"model", "min_count", "years", "bootstrap"}, exclude_none=True)
        with attribute_errors("text.path", TextInput.model_fields, type(self).model_fields):
            path = workspace.resolve_input(self.text.path)
            return vectors.train(path, field=self.text.field, encoding=self.text.encoding, **options)


JobRequest = Annotated[
    MatchRequest
    | MergeRequest
    | DedupeRequest
    | DiffRequest
    | IndexRequest
    | DiscoverRequest
    | TeachRequest
    | TrainRequest,
    Field(discriminator="kind"),
]
REQUEST_CLASSES: dict[str, Any] = {
    request_class.model_fields["kind"].default: request_class
    for request_class in get_args(get_args(JobRequest)[0])
}
