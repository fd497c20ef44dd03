"""The ensemble's features. Each module with a `FeatureGroup` is listed in `registry`."""
