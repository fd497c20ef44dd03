"""Evaluate methods on held-out edges, or on node labels."""
