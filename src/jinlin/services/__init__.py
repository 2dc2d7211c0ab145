"""Application logic behind the page and the JSON API. It imports neither Flask nor Typer."""
