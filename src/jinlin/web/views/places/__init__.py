"""Places: a result's rows beside their map, the review of its pairs, and its audit."""

from jinlin.web.views.places import audit, lookup, review, rows
from jinlin.web.views.places.shared import blueprint

__all__ = ["audit", "blueprint", "lookup", "review", "rows"]
