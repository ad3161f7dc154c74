import io
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gcnn_engine as ge
from gcnn_engine.constructions.approximate import approximate_neighbours
from gcnn_engine.constructions.features import feature_graph
from gcnn_engine.constructions.images import image_graph, read_image, sample_image
from gcnn_engine.constructions.rewiring import rewire
from gcnn_engine.constructions.shuffled import shuffle_pixels
from gcnn_engine.graphs.neighbours.knn import nearest_neighbours
from gcnn_engine.io.examples import digits
from gcnn_engine.io.files import File
from gcnn_engine.io.measurements import read_measurements
from tests.graphs import AWKWARD, random_graph


def saved(picture, form="PNG", **options):
    picture.save(buffer := io.BytesIO(), form, **options)
    return File(f"picture.{form.lower()}", buffer.getvalue())


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize(
    ("measure", "dense"), [("correlation", np.corrcoef), ("covariance", np.cov)]
)
def test_feature_graphs_equal_the_dense_matrix(measure, dense, absolute):
    rng = np.random.default_rng(0)
    samples = rng.normal(size=(40, 5)) @ rng.normal(size=(5, 25)) + 100
    matrix = dense(samples.T) * (1 - np.eye(25))
    matrix = np.abs(matrix) if absolute else matrix.clip(0)
    chosen = matrix * (matrix >= np.sort(matrix, axis=1)[:, [-3]])
    options = {"measure": measure, "absolute": absolute}
    weights = feature_graph(samples, 3, **options).weights.toarray()
    np.testing.assert_allclose(weights, np.maximum(chosen, chosen.T))
    weights = feature_graph(samples, threshold=0.5, **options).weights.toarray()
    np.testing.assert_allclose(weights, matrix * (matrix >= 0.5))


def test_constant_features_stay_isolated_under_their_names():
    table = pd.DataFrame({"a": [1, 2, 4], "flat": [0.1] * 3, "b": [1, 3, 4], "level": [0.7] * 3})
    graph = feature_graph(table)
    assert graph.names[graph.neighbour_counts == 0].tolist() == ["flat", "level"]
    with pytest.raises(ge.InputError, match="'kind' is not numeric"):
        feature_graph(table.assign(kind="x"))


def test_shuffled_pixels_give_back_the_grid_and_its_waves():
    shuffled = shuffle_pixels(digits().train_images.reshape(-1, 28, 28))
    graph = feature_graph(shuffled.samples, 4)
    assert shuffled.adjacent_share(graph) > 0.95
    assert shuffled.modes(graph, 6)[1].min() > 0.8
    control = rewire(graph, 1)
    assert shuffled.adjacent_share(control) < 0.1
    assert shuffled.modes(control, 6)[1].max() < 0.3


def test_the_reported_recall_is_the_true_one():
    points = np.random.default_rng(0).normal(size=(1500, 40))
    found, exact = approximate_neighbours(points, 6, effort=4), nearest_neighbours(points, 6)
    true = (found.indices[:, :, None] == exact.indices[:, None]).any(axis=2).mean()
    assert 0.3 < true < 0.97
    assert found.recall == pytest.approx(true, abs=0.05)
    assert np.array_equal(found.indices, approximate_neighbours(points, 6, effort=4).indices)
    assert approximate_neighbours(points, 6).recall > 0.95


@pytest.mark.parametrize("n", [1, 3, 300])
def test_approximate_search_of_copies_makes_no_loops(n):
    graph = approximate_neighbours(np.ones((n, 20)), 4).graph()
    assert not graph.weights.diagonal().any()
    assert graph.neighbour_counts.min() >= min(4, n - 1)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "skimage.segmentation", None)
    remedy = "pip install scikit-image" if sys.version_info < (3, 15) else "use Python 3.14"
    with pytest.raises(ge.InputError, match=remedy):
        image_graph(np.eye(20), "superpixels")


@pytest.mark.parametrize("nodes", ["grid", "subsample", "superpixels"])
def test_each_node_holds_the_picture_at_its_position(nodes):
    down, across = np.mgrid[:24, :30]
    picture = np.dstack([across / 29, down / 23, 0 * down])
    sampling = sample_image(picture, nodes)
    graph, (x, y) = sampling.graph, sampling.graph.positions.T
    np.testing.assert_allclose(graph.attributes["red"], x / 29)
    np.testing.assert_allclose(graph.attributes["green"], 1 - y / 23, atol=1e-12)
    np.testing.assert_allclose(sampling.signals(picture[None, ..., 0])[0], x / 29)
    assert graph.n_components == 1


def test_superpixels_follow_a_boundary():
    picture = np.zeros((40, 40))
    picture[:, 17:] = 1
    assert set(image_graph(picture, "superpixels", 16).attributes["brightness"].round(9)) == {0, 1}


def test_the_sphere_shows_the_picture_from_above():
    graph = image_graph(np.tile(np.arange(28.0), (28, 1)), "sphere", 500)
    (x, _, z), values = graph.positions.T, graph.attributes["brightness"].to_numpy()
    np.testing.assert_allclose(values[z > 0.3], 13.5 + 14 * x[z > 0.3])
    assert not values[z < 0].any()


def test_pictures_are_read_upright_on_white_and_at_any_depth():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert read_image(saved(Image.new("RGB", (40, 20), "red"), "JPEG", exif=exif), 10).shape == (
        10,
        5,
        3,
    )
    assert (read_image(saved(Image.new("RGBA", (3, 3)))) == 1).all()
    deep = Image.fromarray(np.array([[0, 1000, 4000]], dtype=np.uint16))
    assert read_image(saved(deep)).tolist() == [[0, 0.25, 1]]


def test_bad_pictures_are_named():
    with pytest.raises(ge.InputError, match="not a picture"):
        read_image(File("a.png", b"hello"))
    whole = saved(Image.effect_noise((64, 64), 50))
    with pytest.raises(ge.InputError, match="truncated"):
        read_image(File("a.png", whole.data[:500]))


@pytest.mark.parametrize("share", [0, 0.3, 1])
@pytest.mark.parametrize(
    "graph", [random_graph(0, 60), *AWKWARD.values()], ids=["random", *AWKWARD]
)
def test_rewiring_keeps_the_edge_count_and_the_weights(graph, share):
    rewired = rewire(graph, share, seed=1)
    assert np.array_equal(np.sort(rewired.weights.data), np.sort(graph.weights.data))
    assert (rewired.weights != rewired.weights.T).nnz == 0
    assert not rewired.weights.diagonal().any()
    assert rewired.weights.multiply(graph.weights).nnz // 2 >= int((1 - share) * graph.n_edges)
    if graph.directed:
        assert (rewired.arcs.maximum(rewired.arcs.T) != rewired.weights).nnz == 0


def test_rewired_edges_are_uniform():
    total = sum(rewire(ge.path_graph(5), 1, seed=seed).weights.toarray() for seed in range(300))
    assert total[np.triu_indices(5, 1)] / 300 == pytest.approx(0.4, abs=0.1)


def test_ids_and_labels_are_not_measurements():
    file = File("a.csv", b"Survey\n\nID;Label;a;b\n7;1;0,5;2\n9;0;1,5;3\n")
    table = read_measurements(file)
    assert table.values.to_dict("list") == {"a": [0.5, 1.5], "b": [2, 3]}
    assert table.fields["names"].tolist() == [7, 9]
    assert read_measurements(File("a.csv", b"lat,lon,t\n50,1,9\n51,2,8\n")).geographic
