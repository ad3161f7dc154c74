"""The mathematics of spectral graph CNNs: graphs, filters, coarsening, layers and training.

The public names are listed in ``__init__.pyi``. Each loads on first use, so that work on numpy
arrays never waits for torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
