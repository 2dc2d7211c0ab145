"""Benchmarks of jinlin beside its peers and beside other checkouts. Run `python -m benchmarks --help`."""
