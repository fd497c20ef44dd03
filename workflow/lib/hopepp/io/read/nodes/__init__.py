"""Readers for node data: features, labels, pairs, names and vectors."""
