"""The methods that give every node a vector."""
