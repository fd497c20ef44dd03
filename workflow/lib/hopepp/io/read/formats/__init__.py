"""Readers for non-tabular graph formats, one per module."""
