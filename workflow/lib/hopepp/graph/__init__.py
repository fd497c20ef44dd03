"""The `Graph`, how to build one, and the matrices, pairs and vectors that belong to it."""
