"""User-facing text as data, so that each interface can translate it and name its parameters."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from numbers import Number

Translator = Callable[[str], str]
ParameterFormatter = Callable[[str], str]

PLACEHOLDER = re.compile(r"\{(?P<marker>@?)(?P<name>\w+)(?P<quote>!r)?(?::(?P<spec>[^{}]*))?\}")


@dataclass(frozen=True)
class Parameter:
    """A library parameter whose name is known only at run time."""

    name: str


def format_keyword(name: str) -> str:
    """Return parameter `name` as the library spells it, such as `field=`."""
    return f"{name}="


class Message:
    """A template and its values.

    `{name}`, `{name!r}` and `{name:spec}` insert a value, as in `str.format`. `{@name}` inserts the
    interface's name for the library parameter `name`. A collection is joined with commas.

    Args:
        template: A string literal, which is also the key in the translation catalogues.
        **values: Text, numbers, paths, `Parameter`s, nested `Message`s, or collections of them.
    """

    __slots__ = ("template", "values")

    def __init__(self, template: str, /, **values: object) -> None:
        self.template = template
        self.values = {name: _freeze_value(value) for name, value in values.items()}

    def render(
        self, translate: Translator = str, format_parameter: ParameterFormatter = format_keyword
    ) -> str:
        """Return the text.

        Args:
            translate: Maps an English template to the template in the reader's language.
            format_parameter: Maps a library parameter to its option or form label.
        """

        def format_value(value: object, is_quoted: bool, spec: str) -> str:
            if isinstance(value, Message):
                return value.render(translate, format_parameter)
            if isinstance(value, Parameter):
                return format_parameter(value.name)
            if isinstance(value, tuple):
                return ", ".join(format_value(item, is_quoted, spec) for item in value)
            return format(repr(value) if is_quoted else value, spec)

        def substitute_placeholder(match: re.Match[str]) -> str:
            if match["marker"]:
                return format_parameter(match["name"])
            if match["name"] not in self.values:
                return match[0]
            return format_value(self.values[match["name"]], bool(match["quote"]), match["spec"] or "")

        return PLACEHOLDER.sub(substitute_placeholder, translate(self.template)) if self.template else ""

    def iter_parameters(self) -> Iterator[str]:
        """Yield the library parameters that the message names, in order."""
        for match in PLACEHOLDER.finditer(self.template):
            value = Parameter(match["name"]) if match["marker"] else self.values.get(match["name"])
            for item in value if isinstance(value, tuple) else [value]:
                if isinstance(item, Parameter):
                    yield item.name
                elif isinstance(item, Message):
                    yield from item.iter_parameters()

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return f"Message({self.render()!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and (self.template, self.values) == (other.template, other.values)

    def __hash__(self) -> int:
        return hash((self.template, frozenset(self.values.items())))


def make_message(text: str | Message, /, **values: object) -> Message:
    """Return `text` if it is a `Message`, or else the message with that template and `values`."""
    return text if isinstance(text, Message) else Message(text, **values)


def _freeze_value(value: object) -> object:
    """Reduce `value` to immutable, picklable data, since errors cross process boundaries."""
    if isinstance(value, Message | Parameter | Number) or value is None:
        return value.item() if hasattr(value, "item") else value  # type: ignore[union-attr]
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return tuple(map(_freeze_value, value))
    return str(value)
