"""Train/test splitters and negative samplers."""
