"""The counts of a read, as a PRISMA flow diagram needs them."""

from dataclasses import dataclass

from jinlin.core.messages import Message


@dataclass(frozen=True)
class ReadSummary:
    """What became of every record.

    Attributes:
        kept: The records in the collection.
        without_abstract: How many of those have no abstract.
        replaced: PubMed records that a later record or version of the same PMID replaced.
        deleted: Records that an update file deleted.
        unreadable: Records with no identifier or no text.
        duplicates: Records that were merged into another.
        outside_years: Records that were published outside the requested years, or have no year.
    """

    kept: int
    without_abstract: int
    replaced: int
    deleted: int
    unreadable: int
    duplicates: int = 0
    outside_years: int = 0

    @property
    def records(self) -> int:
        return (
            self.kept + self.replaced + self.deleted + self.unreadable + self.duplicates + self.outside_years
        )

    def to_message(self) -> Message:
        """Return the counts in one line."""
        counts = [
            Message(
                "{kept:,} kept ({without_abstract:,} without abstract)",
                kept=self.kept,
                without_abstract=self.without_abstract,
            ),
            Message("{count:,} replaced", count=self.replaced),
            Message("{count:,} deleted", count=self.deleted),
            Message("{count:,} unreadable", count=self.unreadable),
        ]
        if self.duplicates:
            counts.append(Message("{count:,} duplicates merged", count=self.duplicates))
        if self.outside_years:
            counts.append(Message("{count:,} outside the years", count=self.outside_years))
        return Message("{total:,} records: {counts}", total=self.records, counts=counts)

    def __str__(self) -> str:
        return str(self.to_message())
