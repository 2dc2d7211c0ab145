"""Expected failures. Each has a cause, a remedy and the parameter that would fix it."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from jinlin.core.messages import Message, ParameterFormatter, Translator, format_keyword, make_message


class JinlinError(Exception):
    """A job could not be finished.

    Args:
        cause: What went wrong, as a `Message` or its template.
        remedy: What to do about it, likewise.
        parameter: The library parameter at fault. Defaults to the first that `remedy` or `cause` names.
        **values: The values of both templates.
    """

    def __init__(
        self,
        cause: str | Message,
        remedy: str | Message = "",
        /,
        *,
        parameter: str | None = None,
        **values: object,
    ) -> None:
        self.cause_message = make_message(cause, **values)
        # Values may be one-shot iterators, which the cause has now collected.
        shared_values = values if isinstance(cause, Message) else self.cause_message.values
        self.remedy_message = make_message(remedy, **shared_values)
        named = chain(self.remedy_message.iter_parameters(), self.cause_message.iter_parameters())
        self.parameter = parameter or next(named, None)
        super().__init__(self.cause_message, self.remedy_message)

    @property
    def cause(self) -> str:
        return str(self.cause_message)

    @property
    def remedy(self) -> str:
        return str(self.remedy_message)

    def render(
        self, translate: Translator = str, format_parameter: ParameterFormatter = format_keyword
    ) -> str:
        """Return the cause and the remedy in one line. The arguments are those of `Message.render`."""
        cause = self.cause_message.render(translate, format_parameter)
        remedy = self.remedy_message.render(translate, format_parameter)
        is_english = translate(self.cause_message.template) == self.cause_message.template
        full_stop, space = (".", " ") if is_english else ("。", "")
        if not cause.endswith((".", "?", "。", "？")):
            cause += full_stop
        return " ".join(f"{cause}{space}{remedy}".strip().splitlines())

    def __str__(self) -> str:
        return self.render()


class InputError(JinlinError, ValueError):
    """A file, argument or query is invalid, and the user can correct it."""


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Convert an `ImportError` inside the block into advice on installing `extra`.

    Raises:
        InputError: An import failed.
    """
    try:
        yield
    except ImportError as error:
        raise InputError(
            "This needs jinlin's '{extra}' extra ({error})",
            'In the jinlin directory, run: pip install ".[{extra}]"',
            extra=extra,
            error=error,
        ) from error
