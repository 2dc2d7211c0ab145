"""Fetch places from the web services of map providers."""
