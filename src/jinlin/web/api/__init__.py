"""The JSON API. Its pydantic models validate requests and generate /api/openapi.json."""
