"""Unsupervised word discovery: candidates, features, lattice training, terms and ranking."""
