"""Readers and writers of files and Python objects."""
