"""The requests and responses of the JSON API."""

from datetime import datetime
from typing import Annotated, Literal

from flask_openapi3 import FileStorage
from pydantic import BaseModel, ConfigDict, Field, RootModel

from jinlin.services.inputs import RequestModel
from jinlin.services.job_records import JobState
from jinlin.services.job_requests import JobRequest

MAX_TOP = 1000
MAX_LOOKUP_ROWS = 10_000

ModelName = Annotated[str, Field(description="The name of a model or result, as GET /api/models lists it.")]
Top = Annotated[int, Field(ge=1, le=MAX_TOP, description="The maximum number of results.")]


class Error(BaseModel):
    message: str = Field(description="The cause and the remedy, in the language of Accept-Language.")
    field: str | None = Field(description="The dotted path of the request's field at fault, if one is known.")


class Model(BaseModel):
    name: str
    kind: str
    error: str | None = Field(description="Why a damaged one cannot be opened.")


class ModelList(BaseModel):
    models: list[Model]


class UploadForm(BaseModel):
    file: list[FileStorage] = Field(description="One file, or several that are stored as a directory.")


class Upload(BaseModel):
    path: str = Field(description="The value for a job's `path`.")


class JobBody(RootModel[JobRequest]):
    pass


class JobPath(BaseModel):
    job_id: str


class JobStatus(BaseModel):
    id: str
    state: JobState
    request: JobRequest
    created_at: datetime
    stage: str | None = Field(description="What a running job is doing.")
    fraction: float | None = Field(description="How much of the stage is done, from 0 to 1.")
    notes: list[str]
    output: str | None = Field(description="The name of the result, once the job has succeeded.")
    error: Error | None


class JobList(BaseModel):
    jobs: list[JobStatus]


class LookupBody(RequestModel):
    name: ModelName
    rows: list[dict[str, str | int | float | None]] = Field(
        min_length=1,
        max_length=MAX_LOOKUP_ROWS,
        description="Places, with `name` and any of `id`, `address`, `phone`, `category`, `lng` and `lat`.",
    )
    crs: Literal["wgs84", "gcj02", "bd09"] | None = Field(
        default=None, description="Default: that of the indexed table."
    )
    brand: str | None = Field(default=None, description="The brand of the rows whose names lack one.")


class Link(BaseModel):
    """The other properties are the columns of both tables, prefixed with `left_` and `right_`."""

    model_config = ConfigDict(extra="allow")

    left_id: str | None
    right_id: str | None = Field(description="The id of the indexed row, or null if none matches.")
    status: str
    probability: float | None
    review: bool
    distance_m: float | None
    reason: str | None


class LinkList(BaseModel):
    links: list[Link] = Field(description="One for each requested row, in order.")


class CutBody(RequestModel):
    name: ModelName
    text: str
    mode: Literal["default", "search"] = Field(
        default="default", description="`search` adds the subwords of long words."
    )


class Token(BaseModel):
    word: str
    start: int = Field(description="The offset in Unicode code points.")
    end: int


class TokenList(BaseModel):
    tokens: list[Token]


class KeywordBody(RequestModel):
    name: ModelName
    text: str
    top: Top = 20


class Keyword(BaseModel):
    word: str
    weight: float


class KeywordList(BaseModel):
    keywords: list[Keyword]


class NeighborQuery(RequestModel):
    name: ModelName
    word: list[str] = Field(min_length=1, description="Terms to be near. Repeat the parameter for several.")
    negative: list[str] = Field(default=[], description="Terms to be far from.")
    top: Top = 15


class Neighbor(BaseModel):
    word: str
    similarity: float
    count: int | None
    stability: float | None = Field(
        default=None, description="The fraction of bootstrap resamples that list it."
    )


class NeighborList(BaseModel):
    neighbors: list[Neighbor]


class SearchQuery(RequestModel):
    name: ModelName
    query: str = ""
    mode: Literal["boolean", "ranked"] | None = Field(
        default=None, description="Default: `ranked` with `like`, else `boolean`."
    )
    like: list[str] = Field(default=[], description="The ids of records that the results should resemble.")
    top: Top = 10
    offset: int = Field(default=0, ge=0, le=10**9)


class Record(BaseModel):
    id: str
    score: float | None
    title: str
    year: int | None
    journal: str | None
    abstract: str


class RecordList(BaseModel):
    total: int
    suggestion: str | None = Field(description="A respelled query. It is never applied.")
    records: list[Record]
