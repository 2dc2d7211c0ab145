"""Exact substring counts and branching entropies, in bounded memory."""
