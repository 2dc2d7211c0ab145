"""Write a result as a table, a workbook, a map layer, a database table or a directory."""

from jinlin.places.export.writer import check_destination, has_named_table, write

__all__ = ["check_destination", "has_named_table", "write"]
