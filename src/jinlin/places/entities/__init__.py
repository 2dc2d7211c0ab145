"""Entities: the places that the rows of one or more tables describe."""
