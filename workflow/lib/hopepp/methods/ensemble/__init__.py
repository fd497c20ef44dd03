"""Gradient boosting on pair features, trained on edges hidden from the graph it is given."""
