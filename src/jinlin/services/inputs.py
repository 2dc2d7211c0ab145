"""A job's input files, with the options for reading them."""

from pydantic import BaseModel, ConfigDict, Field

from jinlin import places
from jinlin.geo.systems import Crs
from jinlin.places.table import PlaceTable
from jinlin.services.errors import attribute_errors
from jinlin.services.workspace import Workspace


class RequestModel(BaseModel):
    """A part of a request. An unknown field is refused, so that no argument is ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class TableInput(RequestModel):
    """A table of places. An option that is left out is inferred."""

    path: str = Field(default="", description="A file in the served directory.")
    table: str | None = Field(default=None, description="A workbook's sheet, or an SQLite file's table.")
    encoding: str | None = None
    crs: Crs | None = None
    columns: dict[str, str] = Field(default={}, description="Each field's header. An empty one is not read.")

    def read_places(self, workspace: Workspace, field_path: str) -> PlaceTable:
        """Read the table from `workspace`.

        Raises:
            InputError: It cannot be read. `parameter` starts with `field_path`, the input's own field.
        """
        with attribute_errors(f"{field_path}.path", type(self).model_fields):
            path = workspace.resolve_input(self.path)
            return places.read(
                path, table=self.table, encoding=self.encoding, crs=self.crs, columns=self.columns
            )


class FileInput(RequestModel):
    """Lines of text. The encoding is detected if it is left out."""

    path: str = Field(default="", description="A file or a directory in the served directory.")
    encoding: str | None = None


class TextInput(FileInput):
    """Text, records with a text field, or literature exports. An option that is left out is inferred."""

    field: str | None = Field(default=None, description="The column or JSON field that holds the text.")
