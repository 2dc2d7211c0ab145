"""The stored record of a job. Its messages stay templates, so that any language can show them later."""

from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator

from jinlin.core.errors import JinlinError
from jinlin.core.messages import Message, Parameter
from jinlin.services.job_requests import JobRequest

JobState = Literal["queued", "running", "succeeded", "failed", "cancelled", "interrupted"]


class JobProgress(NamedTuple):
    """The running stage of a job. `fraction` is None when the stage's size is unknown."""

    title: Message
    fraction: float | None


def _encode_value(value: object) -> Any:
    """Convert an error, a message or one of a message's values to JSON data."""
    if isinstance(value, JinlinError):
        cause, remedy = _encode_value(value.cause_message), _encode_value(value.remedy_message)
        return {"cause": cause, "remedy": remedy, "field": value.parameter}
    if isinstance(value, Message):
        values = {name: _encode_value(item) for name, item in value.values.items()}
        return {"template": value.template, "values": values}
    if isinstance(value, Parameter):
        return {"parameter": value.name}
    return list(map(_encode_value, value)) if isinstance(value, tuple) else value


def _decode_value(data: Any) -> Any:
    """Invert `_encode_value`."""
    match data:
        case {"cause": cause, "remedy": remedy, "field": field}:
            return JinlinError(_decode_value(cause), _decode_value(remedy), parameter=field)
        case {"template": template, "values": values}:
            return Message(template, **{name: _decode_value(item) for name, item in values.items()})
        case {"parameter": name}:
            return Parameter(name)
        case list():
            return tuple(map(_decode_value, data))
    return data


class Job(BaseModel):
    """A request, and what became of it. `output` is the saved result's name in the workspace."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    id: str
    request: JobRequest
    created_at: datetime
    state: JobState = "queued"
    output: str | None = None
    error: Annotated[JinlinError | None, PlainValidator(_decode_value), PlainSerializer(_encode_value)] = None
    notes: list[Annotated[Message, PlainValidator(_decode_value), PlainSerializer(_encode_value)]] = []
    progress: JobProgress | None = Field(default=None, exclude=True)

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")
