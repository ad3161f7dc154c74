"""The tables of Bruna, Zaremba, Szlam and LeCun."""

from dataclasses import replace
from typing import Any, Literal

from gcnn_engine.papers.declarations import Entry, Experiment, ahead
from gcnn_engine.papers.digits import Sphere, Subsampled
from gcnn_engine.papers.jobs import Classic, Training, Trial
from gcnn_engine.training.settings import Settings

_SOURCE = "Bruna, Zaremba, Szlam and LeCun (2014), as quoted by later work"
_RECIPE = Settings(
    kind="combinatorial",
    optimizer="sgd",
    learning_rate=0.1,
    decay=0.8,
    weight_decay=1e-4,
    dropout=0.0,
    init="glorot",
)


def _on_pixels(architecture: str, k: int = 8, **changes: Any) -> Training:
    return Training(Subsampled(k), replace(_RECIPE, architecture=architecture, **changes))


def _spectral(architecture: str, family: str, **changes: Any) -> Training:
    adam = {"optimizer": "adam", "learning_rate": 0.01, "weight_decay": 1e-5}
    return _on_pixels(architecture, 8, family=family, modes=300, **adam, **changes)


def _error(name: str, trial: Trial, published: float, note: str = "") -> Entry:
    return Entry(name, trial, published, 0.5, unit="error", runs=3, note=note)


_MISSED = (
    "Seed 0 alone is within the target. All three spectral networks err 0.3 to 0.55 more than "
    "published, and the others at most 0.24, which points to our graph or our reading of the "
    "architecture: the paper's counts of parameters leave no room for a dense output layer."
)
SUBSAMPLED = Experiment(
    "bruna-subsampled",
    "MNIST on 400 random pixels: error in %",
    _SOURCE,
    10,
    (
        _error("Nearest neighbour", Classic(Subsampled(), "nearest"), 4.11),
        _error("FC800-FC50", _on_pixels("FC800-FC50"), 1.8),
        _error("LRF1600-MP800", _on_pixels("GC4-P2", 36, family="local"), 1.8),
        _error("LRF3200-MP800-LRF800-MP400", _on_pixels("GC8-P4-GC8-P2", 16, family="local"), 1.3),
        _error("SP1600, free gains", _spectral("GC4", "nonparametric"), 2.6),
        _error("SP1600, q = 32", _spectral("GC4", "spline", K=32), 2.3, _MISSED),
        _error("SP4800, q = 20", _spectral("GC12", "spline", K=20), 1.8),
    ),
    "No code of the authors is known, so the graph and the training are ours. The seed draws the "
    "pixels. LRF is locally connected, MP a max pooling and SP spectral; the numbers count units. "
    "Spectral layers use the 300 lowest modes of the combinatorial Laplacian of the 8-nearest-"
    "neighbour graph, and q spline points. The LRF networks see 36 and 16 neighbours, which gives "
    "about the published numbers of parameters. All train for 10 epochs, by SGD at 0.1 with "
    "momentum 0.9, except that the spectral networks use Adam at 0.01, which validates better. "
    "With SGD the two SP1600 networks underfit, and seed 0 has test errors of 3.87 and 3.12.",
)

_ON_SPHERE = replace(_RECIPE, learning_rate=0.03, decay=0.7, epochs=5)
_SPECTRAL = replace(_ON_SPHERE, architecture="GC8-P8-FC300", modes=2048)
#: Each network, with its published error under mild and under uniform rotations.
_SPHERE_ROWS: dict[str, tuple[Settings | None, float | None, float | None]] = {
    "Nearest neighbour": (None, 19, 80),
    "FC2048-FC512": (replace(_ON_SPHERE, architecture="FC2048-FC512"), 5.6, 52),
    "Locally connected": (
        replace(_ON_SPHERE, architecture="GC4-P8-FC300", family="local"),
        None,
        None,
    ),
    "Spectral": (replace(_SPECTRAL, family="nonparametric"), None, None),
    "Smooth spectral": (replace(_SPECTRAL, family="spline", K=64), 6, 50),
}


def _sphere(rotation: Literal["mild", "uniform"]) -> list[Entry]:
    problem = Sphere(rotation)
    return [
        Entry(
            f"{name}, {rotation} rotation",
            Training(problem, settings) if settings else Classic(problem, "nearest"),
            mild if rotation == "mild" else uniform,
            unit="error",
        )
        for name, (settings, mild, uniform) in _SPHERE_ROWS.items()
    ]


SPHERE = Experiment(
    "bruna-sphere",
    "MNIST on the sphere: error in %",
    _SOURCE,
    55,
    (*_sphere("mild"), *_sphere("uniform")),
    "The recipe is known only in outline, so the rows are reported without a target, and a "
    "published figure that could not be checked is left out. The digits 0 to 8 are rotated and "
    "laid on one half of 4,096 random points, each joined to its 8 nearest. The layers are ours: "
    "GC4-P8-FC300 locally connected, and GC8-P8-FC300 on 2,048 modes, with free gains or 64 spline "
    "points. Each trains for 5 epochs, untuned, and is still improving at the end. Under mild "
    "rotations the networks' errors are about twice the published ones. Under uniform rotations "
    "even the nearest neighbour, which has nothing to tune, differs by 24 points, so this task is "
    "not quite the authors'.",
    tuple(
        ahead(
            f"Free gains err more than smooth ones under {rotation} rotation",
            f"Spectral, {rotation} rotation",
            f"Smooth spectral, {rotation} rotation",
        )
        for rotation in ("mild", "uniform")
    ),
)
