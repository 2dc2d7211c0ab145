"""The settings that all API routes share."""

from flask_openapi3 import APIBlueprint

from jinlin.web.api.schemas import Error

ERROR_STATUSES = (400, 401, 403, 404, 409, 413, 500)


def create_blueprint(name: str) -> APIBlueprint:
    """Return the blueprint `name` under /api, whose operation ids are the names of its functions."""
    return APIBlueprint(
        name,
        __name__,
        url_prefix="/api",
        abp_responses=dict.fromkeys(ERROR_STATUSES, Error),
        operation_id_callback=lambda *, name, **_: name,
    )
