"""The whole of MNIST."""

import gzip

import numpy as np

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.io.datasets.fetch import fetch
from gcnn_engine.io.examples import Digits

_IMAGE_HEADER, _LABEL_HEADER = 16, 8


def mnist() -> Digits:
    """60,000 digits to train on and 10,000 to test on, in their original order."""
    files = {name: gzip.decompress(data) for name, data in fetch("mnist").items()}

    def split(name: str) -> tuple[Floats, Ints]:
        images = np.frombuffer(files[f"{name}-images-idx3-ubyte.gz"], np.uint8, -1, _IMAGE_HEADER)
        labels = np.frombuffer(files[f"{name}-labels-idx1-ubyte.gz"], np.uint8, -1, _LABEL_HEADER)
        return images.reshape(len(labels), -1) / np.float32(255), labels.astype(np.int64)

    return Digits(*split("train"), *split("t10k"))
