"""The libraries that only some features need."""

import importlib
from typing import Any

from gcnn_engine.base.errors import InputError

#: For each module, the package that holds it and the extra of viz-gcnn that installs that.
EXTRAS = {
    "distributed": ("dask[distributed]", "cluster"),
    "safetensors.numpy": ("safetensors", "papers"),
    "sklearn.feature_extraction.text": ("scikit-learn", "papers"),
    "sklearn.naive_bayes": ("scikit-learn", "papers"),
    "sklearn.svm": ("scikit-learn", "papers"),
    "gensim.models": ("gensim", "words"),
    "skimage.segmentation": ("scikit-image", "images"),
    "usearch.index": ("usearch", "neighbours"),
}


def optional(module: str, purpose: str) -> Any:
    """Import one of `EXTRAS`, or say how to install it."""
    package, extra = EXTRAS[module]
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {package}, from the extra viz-gcnn[{extra}]. "
            f"Install it with: pip install {package}"
        ) from error
