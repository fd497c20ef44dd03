"""Exact HOPE and HOPE++ network embedding, and link prediction."""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi load on first use. Every workflow job imports this package, and most
# need little of it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
