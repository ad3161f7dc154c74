"""The libraries that only some features need."""

import importlib
import sys
from typing import Any

from gcnn_engine.base.errors import InputError

#: For each module, the package that holds it and the extra of viz-gcnn that installs that.
EXTRAS = {
    "distributed": ("dask[distributed]", "cluster"),
    "h5py": ("h5py", "hdf5"),
    "safetensors.numpy": ("safetensors", "papers"),
    "skimage.segmentation": ("scikit-image", "images"),
    "usearch.index": ("usearch", "neighbours"),
}
#: The packages that have no wheels for this Python.
_NO_WHEELS = {"h5py", "scikit-image", "usearch"} if sys.version_info >= (3, 15) else set()


def optional(module: str, purpose: str) -> Any:
    """Import one of `EXTRAS`, or say how to install it."""
    package, extra = EXTRAS[module]
    try:
        return importlib.import_module(module)
    except ImportError as error:
        remedy = f"Install it with: pip install {package}"
        if package in _NO_WHEELS:
            remedy = "It had no build for this Python when viz-gcnn was released: use Python 3.14."
        raise InputError(
            f"{purpose} needs {package}, from the extra viz-gcnn[{extra}]. {remedy}"
        ) from error
