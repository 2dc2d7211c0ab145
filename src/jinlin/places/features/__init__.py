"""Vectorized records, and the features of record pairs."""
