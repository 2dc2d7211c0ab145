"""The directory that `pubmed fetch` writes: EFetch's replies as they came, and the query."""

import msgspec

KIND = "pubmed"
RECORDS_FILE = "articles-{number:05}.xml.gz"


class FetchMetadata(msgspec.Struct):
    query: str
    limit: int | None
    finished: str
    hits: int
    records: int
    translation: str
    warnings: list[str]
    missing: list[int]
    sort: str | None = None
    unlisted: int = 0
