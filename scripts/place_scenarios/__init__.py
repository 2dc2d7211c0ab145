"""Synthetic pairs of place lists, in the situations that real chain, registry and facility lists show."""
