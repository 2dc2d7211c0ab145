"""Query expansion: candidate terms for a literature search, and the query that joins the chosen ones."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
