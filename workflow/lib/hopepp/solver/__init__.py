"""The exact truncated SVD of a matrix-free operator.

From the bottom up: a backend supplies the arithmetic and the block width, `operators` compose it,
`chebyshev` designs a filter, `krylov` maintains the basis, `deflation` shifts converged
eigenvalues, `mixed_precision` refines a float32 iteration, `lanczos` computes eigenpairs, and `svd`
merges those of a graph's components.
"""
