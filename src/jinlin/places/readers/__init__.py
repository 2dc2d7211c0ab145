"""Read tables of places, and infer their columns and coordinate systems."""
