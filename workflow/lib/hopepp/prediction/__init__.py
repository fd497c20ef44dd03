"""From a fitted method to a list of the likeliest missing links."""
