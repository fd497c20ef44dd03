"""Everything that embeds a graph or scores its node pairs. `registry` finds each by name."""
