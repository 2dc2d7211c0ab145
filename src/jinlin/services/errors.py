"""Errors that an interface reports with a status of their own, and the attribution of errors to fields."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from jinlin.core.errors import InputError, JinlinError


class NotFoundError(InputError):
    """A named file, result or job is not in the workspace."""


class ConflictError(InputError):
    """The request was made against a state that has since changed."""


@contextmanager
def attribute_errors(
    default_field: str, sibling_fields: Collection[str] = (), top_level_fields: Collection[str] = ()
) -> Iterator[None]:
    """Set the `parameter` of an error inside the block to the dotted path of a request's field.

    Args:
        default_field: The field at fault unless the error names another, such as `left.path`.
        sibling_fields: The library parameters that are fields beside it: `crs` becomes `left.crs`.
        top_level_fields: The library parameters that are fields of the request itself.
    """
    try:
        yield
    except JinlinError as error:
        if error.parameter in sibling_fields:
            error.parameter = f"{default_field.rpartition('.')[0]}.{error.parameter}"
        elif error.parameter not in top_level_fields:
            error.parameter = default_field
        raise


@contextmanager
def rename_error_parameters(field_by_parameter: Mapping[str, str]) -> Iterator[None]:
    """Replace the `parameter` of an error inside the block with its request field, if one is listed."""
    try:
        yield
    except JinlinError as error:
        error.parameter = field_by_parameter.get(error.parameter or "", error.parameter)
        raise
