"""The named data sets. Each is downloaded once, or found in ``VIZ_GCNN_DATA``."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
