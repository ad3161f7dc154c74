"""Engine results in, HoloViews or Bokeh objects out.

The functions listed in ``__init__.pyi`` are public, and load on first use. They return HoloViews
objects, which combine with your own through ``*`` and ``+``.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
