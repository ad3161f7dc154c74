import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import gcnn_engine as ge
from gcnn_engine.constructions.radius import radius_graph
from gcnn_engine.graphs.neighbours.knn import MIN_WEIGHT, gaussian_weights, nearest_neighbours

CASES = [(2, "euclidean"), (3, "cosine"), (40, "euclidean"), (40, "cosine")]


def distances_between(points, metric):
    distances = cdist(points, points, metric)
    np.fill_diagonal(distances, np.inf)
    return distances


@pytest.mark.parametrize(("dimensions", "metric"), CASES)
def test_equals_the_papers_definition(dimensions, metric):
    points = np.random.default_rng(dimensions).normal(size=(900, dimensions))
    distances = distances_between(points, metric)
    kth = np.sort(distances, axis=1)[:, 4:5]
    chosen = np.exp(-((distances / kth.mean()) ** 2)).clip(MIN_WEIGHT) * (distances <= kth)
    weights = ge.knn_graph(points, 5, metric=metric).weights
    np.testing.assert_allclose(weights.toarray(), np.maximum(chosen, chosen.T), rtol=1e-7)
    assert (nearest_neighbours(points, 9, metric=metric).graph(5).weights != weights).nnz == 0


@pytest.mark.parametrize(("dimensions", "metric"), CASES)
def test_radius_graph_equals_brute_force(dimensions, metric):
    points = np.random.default_rng(dimensions).normal(size=(900, dimensions))
    points[1] = points[0]
    distances = distances_between(points, metric)
    radius = np.quantile(distances, 0.02) * 1.0001
    expected = np.exp(-((distances / radius) ** 2)) * (distances <= radius)
    weights = radius_graph(points, radius, metric=metric).weights
    np.testing.assert_allclose(weights.toarray(), expected, rtol=1e-7)


def test_too_large_a_radius_is_refused():
    with pytest.raises(ge.InputError, match="smaller"):
        radius_graph(np.random.default_rng(0).random((20_000, 2)), 5)


def test_the_grid_has_its_known_answers():
    grid = ge.grid_graph(28)
    assert grid.n_edges == 3198
    assert nearest_neighbours(grid.positions, 8).sigma() == pytest.approx(1.501544, abs=1e-6)
    assert grid.weights[[400, 400], [401, 429]] == pytest.approx([0.641766, 0.411864], abs=1e-6)
    largest = np.linalg.eigvalsh(ge.laplacian(grid).matrix.toarray())[-1]
    assert largest == pytest.approx(1.38575, abs=1e-5)


def test_great_circle_distances_cross_the_date_line():
    found = nearest_neighbours([[179.5, 0], [-179.5, 0], [177, 0]], 1, metric="great-circle")
    assert found.indices.ravel().tolist() == [1, 0, 0]
    assert found.distances.ravel() == pytest.approx(111.195 * np.array([1, 1, 2.5]), rel=1e-5)
    assert found.graph().geographic


@pytest.mark.parametrize("dimensions", [2, 30])
@pytest.mark.parametrize("copies", [2, 4, 5, 60])
def test_copies_are_joined_to_each_other_and_make_no_hubs(copies, dimensions):
    points = np.repeat(np.random.default_rng(0).random((7, dimensions)), copies, axis=0)
    found = nearest_neighbours(points, 3)
    expected = np.sort(distances_between(points, "euclidean"), axis=1)[:, :3]
    np.testing.assert_allclose(found.distances, expected, atol=1e-12)
    graph = found.graph()
    assert not graph.weights.diagonal().any()
    assert np.isfinite(graph.weights.data).all()
    assert 3 <= graph.neighbour_counts.min() <= graph.neighbour_counts.max() <= 13


@pytest.mark.parametrize("n", [1, 2, 5])
def test_a_large_k_gives_the_complete_graph(n):
    graph = ge.knn_graph(np.arange(n), k=5)
    assert graph.n_edges == n * (n - 1) // 2
    assert "Lowered k" in graph.notices[0]


@pytest.mark.parametrize("dimensions", [2, 30])
def test_a_far_outlier_keeps_its_edges_and_disturbs_no_others(dimensions):
    points = np.random.default_rng(0).random((300, dimensions))
    graph = ge.knn_graph(np.vstack([points, np.full(dimensions, 1e9)]), 4)
    assert graph.neighbour_counts[-1] == 4
    assert graph.weights.astype(np.float32).data.min() > 0
    assert (graph.weights[:-1, :-1].sign() != ge.knn_graph(points, 4).weights.sign()).nnz == 0


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_does_not_matter(unit):
    points = np.random.default_rng(0).random((50, 2))
    assert abs(ge.knn_graph(points * unit).weights - ge.knn_graph(points).weights).max() < 1e-12


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([[0, 0], [1, np.nan]], {}, "row 2, column 2"),
        ([["a", "b"]], {}, "real numbers"),
        ([], {}, "one row a point"),
        ([[0, 0], [1, 1]], {"metric": "cosine"}, "row of zeros"),
        ([[0, 120], [1, 1]], {"metric": "great-circle"}, "latitude"),
        ([[0, 0], [1, 1]], {"k": 0}, "k must"),
        ([[0, 0], [1, 1]], {"sigma": 0}, "sigma must"),
    ],
)
def test_bad_input_is_named(points, options, message):
    with pytest.raises(ge.InputError, match=message):
        ge.knn_graph(points, **options)


def test_negative_distances_are_refused():
    with pytest.raises(ge.InputError, match="1 negative"):
        gaussian_weights([1, -1])


def test_a_dataframes_index_names_the_nodes():
    points = pd.DataFrame({"x": [0, 1, 3]}, index=["a", "b", "c"])
    assert ge.knn_graph(points, k=1).names.tolist() == ["a", "b", "c"]
