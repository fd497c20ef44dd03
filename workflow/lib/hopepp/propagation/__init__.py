"""Rank and label nodes by spreading known ones over the graph."""
