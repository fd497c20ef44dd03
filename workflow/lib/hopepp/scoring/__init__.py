"""The `Scorer` interface, and scorers that methods and features share."""
