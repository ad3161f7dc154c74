"""From the settings of the constructions panel to a graph, and what to say about it."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

import gcnn_engine as ge
from gcnn_engine.base.arrays import Floats
from gcnn_engine.constructions import features, images, samples, shuffled, words
from gcnn_engine.constructions.approximate import approximate_neighbours
from gcnn_engine.constructions.radius import radius_graph
from gcnn_engine.constructions.rewiring import rewire
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.neighbours.knn import Neighbours, nearest_neighbours
from gcnn_engine.io import texts
from gcnn_engine.io.examples import digits
from gcnn_engine.io.files import File
from gcnn_engine.io.measurements import Measurements, read_measurements

MAX_K = 32
_SUPERPIXEL_SIDE = 400


@dataclass(frozen=True)
class Dropped:
    """An upload, with the user's answers to its reader's questions."""

    file: File
    answers: tuple[tuple[str, Any], ...] = ()


@dataclass(frozen=True, eq=False)
class Built:
    graph: Graph
    xy: Floats
    caption: str
    #: What colours the nodes, under its name: a value or (red, green, blue) each. Else components.
    colours: tuple[str, Floats] | None = None
    labelled: bool = False
    #: Rows of images to show beside the graph, each under its title.
    pictures: dict[str, list[Floats]] = field(default_factory=dict)
    #: The σ of its weights, where they are Gaussian.
    sigma: float | None = None


class Builders:
    """One method a construction, taking a snapshot of the settings. Slow steps are remembered."""

    def __init__(self) -> None:
        self._table, self._picture = lru_cache(2)(_table), lru_cache(1)(_picture)
        self._search, self._words = lru_cache(1)(self._find), lru_cache(1)(_word_search)
        self._layout = lru_cache(1)(lambda found, k: ge.layout(found.graph(k)))

    def knn(self, s: Any) -> Built:
        found = self._neighbours(s)
        source = "Your points" if "points" in s.files else "Two generated moons"
        built = self._joined(found, s, f"{source}, each joined to its {s.k} nearest")
        if found.recall is None:
            return built
        recall = f" The approximate search found {found.recall:.1%} of a sample's true neighbours."
        return replace(built, caption=built.caption + recall)

    def radius(self, s: Any) -> Built:
        table = self._table(s.files.get("points"), True)
        radius = s.radius * self._neighbours(s, 8).sigma(8)
        options = {"metric": _metric(table, s.metric), "sigma": s.sigma * radius, **table.fields}
        graph = radius_graph(table.values, radius, **options)
        unit = " km" if table.geographic else ""
        caption = (
            f"All points within {radius:.3g}{unit} of each other. "
            "Unlike k neighbours, a radius strands lone points."
        )
        return Built(graph, ge.layout(graph), caption, sigma=s.sigma * radius)

    def features(self, s: Any) -> Built:
        table = self._table(s.files.get("features"), False)
        threshold = s.threshold or None
        if threshold and s.measure == "covariance":
            threshold *= float(table.values.var().mean())
        options = {"measure": s.measure, "threshold": threshold, "absolute": s.absolute}
        graph = features.feature_graph(
            table.values, s.k, notices=table.fields["notices"], **options
        )
        rule = f"at least {threshold:.3g}" if threshold else f"among the {s.k} highest of either"
        source = "your table" if "features" in s.files else "a generated table"
        caption = (
            f"One node for each column of {source} ({len(table.values):,} rows). Two are joined "
            f"if their {s.measure} is {rule}, and it is the weight."
        )
        return Built(graph, ge.layout(graph), caption, labelled=True)

    def shuffled(self, s: Any) -> Built:
        pixels = shuffled.shuffle_pixels(digits().train_images.reshape(-1, 28, 28), seed=s.seed)
        used = pixels.samples[: s.n_images]
        graph = features.feature_graph(used, s.k, measure=s.measure, title="Shuffled pixels")
        graph = replace(graph, attributes={"a digit": used[0]})
        modes, likeness = pixels.modes(graph, 8)
        caption = (
            f"From {len(used):,} patches of digits with their pixels shuffled, the {s.measure} "
            f"finds the grid again: {pixels.adjacent_share(graph):.0%} of these edges join pixels "
            "that touch. The drawing uses the edges alone (Bruna et al., 2014)."
        )
        waves = f"Lowest eigenvectors, unshuffled: {likeness.mean():.0%} of each is two cosines"
        pictures = {
            "Four patches, and what the construction sees of them": [
                *map(pixels.unshuffle, used[:4]),
                *used[:4].reshape(4, pixels.side, -1),
            ],
            waves: list(modes),
        }
        return Built(graph, ge.layout(graph), caption, ("brightness", used[0]), pictures=pictures)

    def image(self, s: Any) -> Built:
        side = _SUPERPIXEL_SIDE if s.nodes == "superpixels" else s.side
        picture = self._picture(s.files.get("picture"), side)
        most = s.n_nodes if s.nodes == "sphere" else picture.shape[0] * picture.shape[1]
        graph = images.image_graph(picture, s.nodes, min(s.n_nodes, most), k=s.k, seed=s.seed)
        caption = {
            "grid": "Every pixel is a node, and the picture is a signal on them.",
            "subsample": "Random pixels form no grid, so an ordinary convolution cannot use them.",
            "superpixels": "Regions of like colour, joined where they touch, with their means.",
            "sphere": "The picture lies on a sphere, drawn unwrapped: the rim is its far pole.",
        }[s.nodes]
        shown = ["red", "green", "blue"] if picture.ndim == 3 else "brightness"
        title = f"The picture, {picture.shape[1]}×{picture.shape[0]} pixels"
        colours = "brightness", graph.attributes[shown].to_numpy()
        return Built(graph, ge.layout(graph), caption, colours, pictures={title: [picture]})

    def words(self, s: Any) -> Built:
        vectors = s.files.get("vectors") if s.vectors == "file" else s.vectors
        if vectors is None:
            raise ge.InputError("Drop a word2vec or GloVe text file on the box for vectors.")
        found = self._words(s.files.get("texts"), vectors, s.n_words, s.seed)
        source = "your texts" if "texts" in s.files else "generated texts on six topics"
        source = "your vectors" if s.vectors == "file" and "texts" not in s.files else source
        opening = f"The commonest words of {source}, each joined to its {s.k} nearest by cosine"
        return replace(self._joined(found, s, opening), labelled=True)

    def rewire(self, s: Any) -> Built:
        graph = rewire(s.base, s.share, seed=s.seed)
        before, after = (ge.hop_distances(each, s.node) for each in (s.base, graph))
        now, then = (hops[hops >= 0].mean() for hops in (after, before))
        caption = (
            f"The working graph with {s.share:.0%} of its edges moved at random. The nodes that "
            f"the selected one reaches are now {now:.1f} hops away on average, against {then:.1f} "
            "before. If a network does as well on this graph, the real one was not helping."
        )
        return Built(graph, s.xy, caption, ("hops", np.where(after < 0, np.nan, after)))

    def _neighbours(self, s: Any, k: int | None = None) -> Neighbours:
        table = self._table(s.files.get("points"), True)
        # One search serves the whole slider, unless there are so many points that it would drag.
        most = MAX_K if len(table.values) <= 50_000 else -(-(k or s.k) // 8) * 8
        return self._search(table, most, s.metric, s.approximate)

    def _find(self, table: Measurements, k: int, metric: Any, approximate: bool) -> Neighbours:
        search = approximate_neighbours if approximate else nearest_neighbours
        found = search(table.values, k, metric=_metric(table, metric))
        return replace(found, fields=found.fields | table.fields)

    def _joined(self, found: Neighbours, s: Any, opening: str) -> Built:
        sigma = s.sigma * found.sigma(s.k)
        graph = found.graph(s.k, sigma)
        xy = self._layout(found, s.k) if graph.positions is None else ge.layout(graph)
        return Built(graph, xy, f"{opening}.", sigma=sigma)


def _metric(table: Measurements, chosen: Any) -> Any:
    return "great-circle" if table.geographic else chosen


def _table(dropped: Dropped | None, rows: bool) -> Measurements:
    if dropped:
        return read_measurements(dropped.file, rows=rows, **dict(dropped.answers))
    values = pd.DataFrame(samples.two_moons()) if rows else samples.hourly_readings()
    return Measurements(values, False, {"notices": ()})


def _picture(dropped: Dropped | None, side: int) -> Floats:
    if dropped:
        return images.read_image(dropped.file, side)
    return np.asarray(digits().test_images[digits().test_labels == 3][1].reshape(28, 28))


def _word_search(dropped: Dropped | None, vectors: Any, n_words: int, seed: int) -> Neighbours:
    if isinstance(vectors, Dropped) and dropped is None:
        known = words.read_word_vectors(vectors.file, limit=n_words)
        return words.word_neighbours(None, MAX_K, vectors=known, n_words=n_words)
    lines = texts.read_texts(dropped.file, **dict(dropped.answers)) if dropped else None
    corpus = texts.count_words(samples.topic_texts() if lines is None else lines, n_words)
    if isinstance(vectors, Dropped):
        vectors = words.read_word_vectors(vectors.file, corpus.words)
    return words.word_neighbours(corpus, MAX_K, vectors=vectors, seed=seed)
