"""Code that only the paper's reproduction needs: tests of its claims, and result verification."""
