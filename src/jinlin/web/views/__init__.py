"""The sections of the page. Each module is a blueprint that calls `jinlin.services`."""
