"""Check arguments against the constraints that their type annotations declare.

A constraint is a `Literal` or an `Annotated[int, Meta(ge=1)]`, optionally with `| None`.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import cache, wraps
from typing import Annotated, Any, Literal, ParamSpec, TypeVar, get_args, get_origin

import msgspec
from msgspec import Meta

from jinlin.core.errors import InputError
from jinlin.core.messages import Message, Parameter

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

PositiveInt = Annotated[int, Meta(ge=1)]
NonNegativeInt = Annotated[int, Meta(ge=0)]
Probability = Annotated[float, Meta(ge=0, le=1)]


def validate_value(name: str, value: object, annotation: Any) -> None:
    """Check the `value` of parameter `name` against `annotation`.

    Raises:
        InputError: `value` has the wrong type or is out of range.
    """
    if hasattr(value, "dtype") and getattr(value, "ndim", None) == 0:
        value = value.item()  # type: ignore[attr-defined]
    try:
        msgspec.convert(value, annotation)
    except msgspec.ValidationError:
        raise InputError(
            "{value!r} is not a valid value for {name}",
            _describe_constraint(annotation),
            name=Parameter(name),
            value=value,
        ) from None


def validate_fields(settings: object) -> None:
    """Check the constrained fields of the dataclass instance `settings`. Call it in `__post_init__`.

    Raises:
        InputError: A field violates its constraint.
    """
    settings_class: Any = type(settings)
    for name, annotation in _get_constraints(settings_class).items():
        validate_value(name, getattr(settings, name), annotation)


def validate_arguments(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Decorate `function` so that each call checks its constrained parameters, or raises `InputError`."""
    constraints = _get_constraints(function)
    names = list(inspect.signature(function).parameters)

    @wraps(function)
    def call_validated(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        for name, value in (*zip(names, args, strict=False), *kwargs.items()):
            if name in constraints:
                validate_value(name, value, constraints[name])
        return function(*args, **kwargs)

    return call_validated


def parse_byte_size(name: str, size: str | int) -> int:
    """Return `size`, the value of parameter `name`, in bytes. A string needs a unit, as in `2GB`.

    Raises:
        InputError: `size` is not a size.
    """
    if isinstance(size, int):
        validate_value(name, size, PositiveInt)
        return size
    from pydantic import ByteSize, TypeAdapter

    try:
        return int(TypeAdapter(ByteSize).validate_python(size.strip().upper().removesuffix("B") + "B"))
    except ValueError:
        raise InputError(
            "{size!r} is not an amount of memory",
            "Set {name} to a size such as 500MB or 2GB.",
            name=Parameter(name),
            size=size,
        ) from None


@cache
def _get_constraints(owner: Any) -> Mapping[str, Any]:
    annotations = inspect.get_annotations(owner)
    return {name: hint for name, hint in annotations.items() if name != "return" and _is_constrained(hint)}


def _is_constrained(annotation: Any) -> bool:
    if get_origin(annotation) in (Annotated, Literal):
        return True
    members = get_args(annotation)
    return len(members) == 2 and members[1] is type(None) and _is_constrained(members[0])


def _describe_constraint(annotation: Any) -> Message:
    import msgspec.inspect

    info: Any = msgspec.inspect.type_info(annotation)
    if isinstance(info, msgspec.inspect.UnionType):
        info = info.types[0]
    if isinstance(info, msgspec.inspect.LiteralType):
        return Message("Choose one of: {choices}.", choices=info.values)
    operators = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
    limits = {symbol: getattr(info, key, None) for key, symbol in operators.items()}
    bounds = [f"{symbol} {limit:,.12g}" for symbol, limit in limits.items() if limit is not None]
    if isinstance(info, msgspec.inspect.IntType):
        return Message("Give an integer ({bounds}).", bounds=bounds)
    return Message("Give a number ({bounds}).", bounds=bounds)
