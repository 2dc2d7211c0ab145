"""An audit that is labelled in the page. Its sample is a CSV file in the result's directory."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from jinlin import places
from jinlin.io.export import write_table
from jinlin.io.locks import lock_directory
from jinlin.io.tables import read_table
from jinlin.services.errors import ConflictError


@dataclass(frozen=True)
class AuditSample:
    """The sample of one `version` of the result in `directory`. A rerun's links need a new sample."""

    directory: Path
    version: str

    @property
    def path(self) -> Path:
        return self.directory / f"audit-{self.version}.csv"

    def draw_pairs(self, result: places.MatchResult, size: int) -> None:
        """Draw `size` pairs of `result`, unless a sample exists.

        Raises:
            InputError: `size` is out of range.
        """
        with lock_directory(self.directory):
            if not self.path.exists():
                places.audit(result, self.path, size=size)

    def read_pairs(self) -> pl.DataFrame | None:
        """Return the sample with its labels so far, or None if none was drawn."""
        if not self.path.exists():
            return None
        with lock_directory(self.directory):
            return read_table(self.path)

    def set_label(self, index: int, label: str | None) -> None:
        """Set the `label` of the pair at `index`.

        Raises:
            ConflictError: The sample has no such pair.
        """
        with lock_directory(self.directory):
            pairs = read_table(self.path) if self.path.exists() else pl.DataFrame()
            if not 0 <= index < pairs.height:
                raise ConflictError("The audit sample has changed, so the label was not recorded")
            write_table(pairs.with_columns(pairs["label"].scatter(index, label)), self.path)
