"""Candidate generation: the record pairs that are worth scoring."""
