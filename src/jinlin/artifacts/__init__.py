"""Stored models and results: their schemas, their migrations, and atomic saving."""
