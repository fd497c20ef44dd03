"""The Python API: the estimators, `embed`, `evaluate` and `classify`."""
