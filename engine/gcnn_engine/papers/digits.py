"""MNIST on the graphs of the papers: the grid, a random graph, 400 pixels, and the sphere."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.progress import report
from gcnn_engine.constructions.images import sample_image
from gcnn_engine.constructions.rewiring import rewire
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.neighbours.knn import knn_graph
from gcnn_engine.graphs.regular import grid_graph
from gcnn_engine.io.datasets import mnist
from gcnn_engine.io.examples import digits
from gcnn_engine.papers.jobs import Problem
from gcnn_engine.training.tasks.task import SignalClassification, Task

type LabelledImages = tuple[Floats, Ints]

SIDE = 28


@dataclass(frozen=True)
class OnDigits(Problem):
    @property
    def source(self) -> str:
        return "mnist"

    def splits(self) -> list[LabelledImages]:
        """Training, validation and test. As in TensorFlow, the first 5,000 images validate."""
        data = digits() if self.short else mnist()
        held, end, tested = (100, 700, 200) if self.short else (5_000, None, None)
        images, labels = data.train_images, data.train_labels
        return [
            (images[held:end], labels[held:end]),
            (images[:held], labels[:held]),
            (data.test_images[:tested], data.test_labels[:tested]),
        ]


def _task(name: str, graph: Graph, splits: list[LabelledImages]) -> Task:
    train, validation, test = splits
    task = SignalClassification(graph, train, validation, test)
    task.name = name
    return task


@dataclass(frozen=True)
class Grid(OnDigits):
    """The 8-nearest-neighbour grid, or as many edges of weight 1 between random pixels."""

    random: bool = False

    def task(self, seed: int = 0) -> Task:
        graph = grid_graph(SIDE)
        graph = rewire(graph, 1, seed=seed, weight=1) if self.random else graph
        return _task("MNIST", graph, self.splits())


@dataclass(frozen=True)
class Subsampled(OnDigits):
    """The same 400 random pixels of every image, each joined to its ``k`` nearest."""

    k: int = 8

    def task(self, seed: int = 0) -> Task:
        graph = sample_image(np.zeros((SIDE, SIDE)), "subsample", 400, k=self.k, seed=seed).graph
        kept = np.asarray(graph.names)
        return _task("Subsampled MNIST", graph, [(x[:, kept], y) for x, y in self.splits()])


@dataclass(frozen=True)
class Sphere(OnDigits):
    """The digits 0 to 8, each turned at random and laid on 4,096 random points of the sphere."""

    rotation: Literal["mild", "uniform"] = "mild"

    def task(self, seed: int = 0) -> Task:
        rng = np.random.default_rng(seed)
        points = rng.standard_normal((256 if self.short else 4096, 3))
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        splits = []
        for images, labels in self.splits():
            kept = labels != 9  # upside down, it is a 6
            turns = rotations(int(kept.sum()), self.rotation, rng)
            splits.append((project(images[kept], turns, points), labels[kept]))
        graph = replace(knn_graph(points, k=8), title=f"Sphere of {len(points):,} points")
        return _task("MNIST on the sphere", graph, splits)


def rotations(count: int, kind: str, rng: np.random.Generator) -> Floats:
    """Rotation matrices. A mild one holds the principal axes of a noisy 1 × 2 × 3 ellipsoid."""
    if kind == "uniform":
        return np.asarray(Rotation.random(count, rng).as_matrix())
    noisy = np.diag([1.0, 2, 3]) + rng.normal(0, np.sqrt(0.2), (count, 3, 3))
    axes = np.linalg.eigh(noisy.mT @ noisy).eigenvectors
    # An axis has no direction of its own: take the one nearer to no rotation, and never a mirror.
    axes *= np.where(np.diagonal(axes, axis1=1, axis2=2) < 0, -1, 1)[:, None]
    axes[..., 0] = np.cross(axes[..., 1], axes[..., 2])
    return np.asarray(axes)


def project(images: Floats, turns: Floats, points: Floats) -> Floats:
    """Each image, seen along the third axis of its rotation, sampled bicubically at the points."""
    import torch

    signals = np.empty((len(images), len(points)), np.float32)
    for start in range(0, len(images), 200):
        report("Laying the digits on the sphere", start / len(images))
        part = slice(start, start + 200)
        seen = torch.tensor(points).float() @ torch.tensor(turns[part]).float()
        pictures = torch.tensor(images[part]).view(-1, 1, SIDE, SIDE)
        places = seen[:, None, :, :2] * torch.tensor([1, -1])  # rows count downwards
        values = torch.nn.functional.grid_sample(pictures, places, "bicubic", align_corners=False)
        signals[part] = (values[:, 0, 0] * (seen[..., 2] > 0)).numpy()
    return signals
