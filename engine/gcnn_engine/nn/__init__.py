"""Torch layers on a fixed graph, and networks from the paper's notation.

Tensors are (batch, nodes, channels) or (nodes, channels), as in PyTorch Geometric. Each name loads
on first use, so that reading an architecture or estimating its memory never waits for torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
