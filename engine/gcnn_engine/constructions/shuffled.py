"""Shuffled pixels, on which a graph learned from the data can be checked against the truth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.laplacian import laplacian
from gcnn_engine.spectra.fourier import eigenbasis


@dataclass(frozen=True, eq=False)
class ShuffledPixels:
    """Images whose pixels are permuted, for the experiment of Bruna et al. (2014).

    If neighbouring pixels vary together in the same way everywhere, the `feature_graph` of the
    ``samples`` is the grid again, and its eigenvectors are the Fourier modes.
    """

    #: One image a row, all shuffled alike.
    samples: Floats
    #: Where each column really lies, in reading order.
    places: Ints
    side: int

    def unshuffle(self, signal: Floats) -> Floats:
        """A value for each column, as an image."""
        return signal[np.argsort(self.places)].reshape(self.side, self.side)

    def adjacent_share(self, graph: Graph) -> float:
        """The share of the edges that join pixels touching at a side or a corner."""
        sources, targets, _ = graph.edges()
        at = np.column_stack(np.divmod(self.places, self.side))
        touching = np.abs(at[sources] - at[targets]).max(axis=1) == 1
        return float(touching.sum() / (len(sources) or 1))

    def modes(self, graph: Graph, count: int) -> tuple[Floats, Floats]:
        """The lowest eigenvectors after the constant one, as images, and how like waves they are.

        That is the share of each one's energy in its two strongest cosines. On a square the modes
        come in pairs, which a solver may mix, so a perfect grid scores 1 and noise nearly 0.
        """
        vectors = eigenbasis(laplacian(graph, "combinatorial"), count + 1).vectors[:, 1:]
        images = np.stack([self.unshuffle(vector) for vector in vectors.T])
        energy = fft.dctn(images, axes=(1, 2), norm="ortho").reshape(count, -1) ** 2
        return images, np.sort(energy[:, 1:], axis=1)[:, -2:].sum(axis=1)


def shuffle_pixels(images: ArrayLike, side: int = 16, seed: int = 0) -> ShuffledPixels:
    """A window of ``side`` × ``side`` pixels from each of the (images, rows, columns), shuffled.

    The windows lie at random, which makes centred pictures such as digits alike everywhere.
    """
    stack, rng = np.asarray(images), np.random.default_rng(check_integer("seed", seed, 0))
    if stack.ndim != 3:
        raise InputError(f"Expected (images, rows, columns), not the shape {stack.shape}.")
    side = check_integer("side", side, 2, min(stack.shape[1:]))
    windows = np.lib.stride_tricks.sliding_window_view(stack, (side, side), axis=(1, 2))
    top, left = (rng.integers(room, size=len(stack)) for room in windows.shape[1:3])
    places = rng.permutation(side * side)
    samples = windows[np.arange(len(stack)), top, left].reshape(len(stack), -1)[:, places]
    return ShuffledPixels(samples, places, side)
