"""Training as a stream of snapshots, with no user interface in it.

Each name loads on first use. Settings, tasks and snapshots need no torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
