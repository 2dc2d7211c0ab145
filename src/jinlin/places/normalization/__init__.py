"""Normalization of names, addresses and phone numbers for comparison."""
