"""Readers that convert files and Python objects to a `Graph` and its node data."""
