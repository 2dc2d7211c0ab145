"""An HTTP client that rate-limits requests, retries transient failures and redacts the API key."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from typing import TypeVar
from urllib.parse import quote_plus, urlencode

import httpx
import tenacity

from jinlin import __version__
from jinlin.core import progress
from jinlin.core.errors import InputError, JinlinError
from jinlin.core.messages import Message, make_message

Reply = TypeVar("Reply")
Parameters = Mapping[str, str | int]

MAX_ATTEMPTS = 6
INITIAL_DELAY_SECONDS = 0.5
MAX_DELAY_SECONDS = 120
MAX_GET_QUERY_LENGTH = 1000
MAX_QUOTED_LENGTH = 300
TIMEOUT = httpx.Timeout(60, connect=10)
RESUME_ADVICE = Message("Finished requests are kept: the same command resumes from here.")


class TransientError(Exception):
    """The same request may succeed later.

    Args:
        reason: What the service did, as a `Message` or its template.
        attempts: The maximum number of attempts.
        wait: The minimum delay before the next attempt, in seconds.
        **values: The values of the template.
    """

    def __init__(
        self, reason: str | Message, /, *, attempts: int = MAX_ATTEMPTS, wait: float = 0, **values: object
    ) -> None:
        self.reason = make_message(reason, **values)
        self.attempts = attempts
        self.wait = wait
        super().__init__(self.reason)


@dataclass(frozen=True)
class Service:
    name: str
    url: str
    key_parameter: str
    calls_per_second: float
    accepts_post: bool = False


class Client:
    """Makes one service's requests, one at a time. `open_client` creates it."""

    def __init__(self, service: Service, key: str, session: httpx.Client) -> None:
        self._service = service
        self._key = key
        self._session = session
        self._next_request_time = 0.0

    def request(self, path: str, parameters: Parameters, parse_reply: Callable[[bytes], Reply]) -> Reply:
        """Request `path` with the query `parameters`, and return `parse_reply` of the body.

        The request is retried if `parse_reply` raises `TransientError`, or the `ValueError` or
        `SyntaxError` of a JSON, schema or XML parser.

        Raises:
            JinlinError: The service refused the request, or every attempt failed.
        """
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=lambda state: state.attempt_number >= _get_error(state).attempts,
            wait=_compute_delay,
            before_sleep=self._report_retry,
            sleep=time.sleep,
            reraise=True,
        )
        try:
            return retrying(lambda: self._attempt_request(path, parameters, parse_reply))
        except TransientError as error:
            raise JinlinError(
                "{service} {reason}, and {attempts} attempts failed",
                "Try later. {advice}",
                service=self._service.name,
                reason=self._redact_message(error.reason),
                attempts=error.attempts,
                advice=RESUME_ADVICE,
            ) from None

    def redact_key(self, text: str) -> str:
        """Return `text` with the API key masked, since a service may echo it."""
        return text.replace(self._key, "***").replace(quote_plus(self._key), "***") if self._key else text

    def _redact_message(self, message: Message) -> Message:
        values = dict(message.values)
        for name, value in values.items():
            if isinstance(value, str):
                values[name] = self.redact_key(value)[:MAX_QUOTED_LENGTH]
            elif isinstance(value, Message):
                values[name] = self._redact_message(value)
        return make_message(self.redact_key(message.template), **values)

    def _attempt_request(
        self, path: str, parameters: Parameters, parse_reply: Callable[[bytes], Reply]
    ) -> Reply:
        response = self._send_request(path, parameters)
        self._check_status(response)
        try:
            return parse_reply(response.content)
        except JinlinError:
            raise
        except (ValueError, SyntaxError):
            raise TransientError(
                "sent a reply that is truncated or malformed (HTTP {status})", status=response.status_code
            ) from None

    def _send_request(self, path: str, parameters: Parameters) -> httpx.Response:
        if self._key:
            parameters = {**parameters, self._service.key_parameter: self._key}
        time.sleep(max(0.0, self._next_request_time - time.monotonic()))
        try:
            if self._service.accepts_post and len(urlencode(parameters)) > MAX_GET_QUERY_LENGTH:
                return self._session.post(path, data=parameters)
            return self._session.get(path, params=parameters)
        except httpx.RequestError as error:
            host = self._session.base_url.netloc.decode()
            raise TransientError(
                "gave no whole reply from {host} ({error})", host=host, error=error
            ) from None
        finally:
            # Counted from the reply, so that network latency cannot bunch requests together.
            self._next_request_time = time.monotonic() + 1 / self._service.calls_per_second

    def _check_status(self, response: httpx.Response) -> None:
        status = response.status_code
        if response.is_server_error or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS):
            retry_after = response.headers.get("Retry-After", "")
            delay = float(retry_after) if retry_after.isdecimal() else 0
            raise TransientError("answered HTTP {status}", status=status, wait=delay)
        # Only the body of a 400 distinguishes an invalid key from a transient failure.
        if not response.is_success and status != HTTPStatus.BAD_REQUEST:
            raise JinlinError(
                "{service} answered HTTP {status} from {host}",
                "Check the key, {@base_url} and any proxy.",
                service=self._service.name,
                status=status,
                host=response.url.netloc.decode(),
            )

    def _report_retry(self, state: tenacity.RetryCallState) -> None:
        progress.report_note(
            "{service} {reason}. Trying again in {delay:g} s.",
            service=self._service.name,
            reason=self._redact_message(_get_error(state).reason),
            delay=state.upcoming_sleep,
        )


@contextmanager
def open_client(service: Service, key: str, base_url: str | None = None) -> Iterator[Client]:
    """Yield a client for `service`. It follows no redirects, which could leak `key`.

    Args:
        service: The service's address and rate limit.
        key: The API key, or an empty string.
        base_url: Replaces the service's scheme and host.

    Raises:
        InputError: `base_url` is not an HTTP address.
    """
    origin = _parse_origin(service.url if base_url is None else base_url)
    headers = {"User-Agent": f"jinlin/{__version__}"}
    with httpx.Client(base_url=origin, headers=headers, timeout=TIMEOUT) as session:
        client = Client(service, key, session)

        def redact_record(record: logging.LogRecord) -> bool:
            record.msg, record.args = client.redact_key(record.getMessage()), None
            return True

        logger = logging.getLogger("httpx")
        logger.addFilter(redact_record)
        try:
            yield client
        finally:
            logger.removeFilter(redact_record)


def _parse_origin(address: str) -> httpx.URL:
    error = InputError("{@base_url} is not a web address", "Give a scheme and host: http://localhost:8080.")
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        raise error from None
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 1 << 16:
        raise error
    return url.copy_with(raw_path=b"/", fragment=None)


def _get_error(state: tenacity.RetryCallState) -> TransientError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, TransientError)
    return error


def _compute_delay(state: tenacity.RetryCallState) -> float:
    backoff = INITIAL_DELAY_SECONDS * 2.0 ** (state.attempt_number - 1)
    return min(max(backoff, _get_error(state).wait), MAX_DELAY_SECONDS)
