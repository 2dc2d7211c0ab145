"""The services of the current application, and the parameters of the current request."""

from dataclasses import dataclass
from typing import NamedTuple, cast

from flask import current_app, request

from jinlin.services.errors import NotFoundError
from jinlin.services.jobs import JobQueue
from jinlin.services.review import ReviewService
from jinlin.services.workspace import Workspace

MAX_PAGE_NUMBER = 10**6


@dataclass(frozen=True)
class Services:
    workspace: Workspace
    jobs: JobQueue
    review: ReviewService


class Page(NamedTuple):
    """One page, counted from 1, of `total` rows."""

    number: int
    size: int
    total: int

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    @property
    def last_number(self) -> int:
        return max(-(-self.total // self.size), 1)


def get_services() -> Services:
    return cast(Services, current_app.extensions["jinlin"])


def get_workspace() -> Workspace:
    return get_services().workspace


def get_request_name() -> str:
    """Return the name of the model or result that the request is about.

    Raises:
        NotFoundError: The request has none.
    """
    if not (name := request.args.get("name")):
        raise NotFoundError("This address names no model or result")
    return name


def get_request_text(name: str) -> str:
    return request.args.get(name, "").strip()


def get_request_integer(name: str, default: int, minimum: int, maximum: int) -> int:
    """Return the integer parameter `name` or else `default`, clamped to `minimum` and `maximum`."""
    return max(minimum, min(request.args.get(name, default, type=int), maximum))


def get_request_page(size: int, total: int | None = None) -> Page:
    """Return the requested page of `size` rows. If `total` is given, it is never past the last one."""
    page = Page(get_request_integer("page", 1, 1, MAX_PAGE_NUMBER), size, total or 0)
    return page if total is None else page._replace(number=min(page.number, page.last_number))
