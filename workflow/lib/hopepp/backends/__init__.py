"""Hardware-specific sparse products and dense algebra for the solver."""
