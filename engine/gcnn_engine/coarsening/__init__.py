"""Coarsening: match nodes in pairs, level after level, and pool along the binary tree they form."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
