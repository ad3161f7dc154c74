import numpy as np
import pandas as pd
import pygsp
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gcnn_engine as ge
from gcnn_engine.filters import responses
from gcnn_engine.filters.locality import kernel_at
from tests.graphs import AWKWARD, random_graph

SEEDS = st.integers(0, 10**6)
KINDS = st.sampled_from(["normalized", "combinatorial"])


def dense(theta, lap):
    """Σ θ_k cos(k arccos λ̃) in the eigenbasis: no recurrence."""
    values, vectors = np.linalg.eigh(lap.matrix.toarray())
    angles = np.arccos(np.clip(2 * values / lap.lmax - 1, -1, 1))
    return vectors * (np.cos(np.outer(angles, range(len(theta)))) @ theta) @ vectors.T


@pytest.mark.slow
@given(SEEDS, KINDS, st.integers(1, 30), st.sampled_from([np.float32, np.float64]))
def test_equals_the_dense_answer(seed, kind, K, dtype):
    rng, lap = np.random.default_rng(seed), ge.laplacian(random_graph(seed), kind)
    theta, x = rng.normal(size=K), rng.normal(size=(30, 3)).astype(dtype)
    y = ge.Chebyshev(theta).apply(lap, x)
    assert y.dtype == dtype
    assert np.allclose(y, dense(theta, lap) @ x, rtol=0, atol=1e-3 if dtype == np.float32 else 1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["normalized", "combinatorial"])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_graphs(name, kind):
    lap = ge.laplacian(AWKWARD[name], kind)
    x = np.arange(lap.n_nodes)  # integers
    for theta in ([2.0], [0.5, -1, 2, 0.25]):
        exact = dense(theta, lap)
        assert np.allclose(ge.Chebyshev(theta).apply(lap, x), exact @ x)
        for node in (0, lap.n_nodes - 1):
            assert np.allclose(ge.Chebyshev(theta).localize(lap, node), exact[node])


@pytest.mark.slow
@given(SEEDS, KINDS, st.integers(1, 6))
def test_a_kernel_is_exactly_zero_beyond_k_minus_1_hops(seed, kind, K):
    lap = ge.laplacian(random_graph(seed, 80, 0.03), kind)
    chosen, node = ge.Chebyshev(np.random.default_rng(seed).normal(size=K)), seed % 80
    beyond = ge.hop_distances(lap.graph, node, K - 1) < 0
    for kernel in (chosen.localize(lap, node), chosen.apply(lap, np.eye(80)[node])):
        assert not kernel[beyond].any()
        assert np.allclose(kernel, dense(chosen.theta, lap)[node])
    assert np.array_equal(np.isnan(kernel_at(chosen, lap, node).masked()), beyond)


def test_localize_reads_only_the_ball():
    lap, chosen = ge.laplacian(ge.path_graph(100)), ge.Chebyshev([1, 2, 3])
    expected = chosen.localize(lap, 5)
    poisoned = vars(lap)["scaled"] = lap.scaled.copy()
    poisoned.data[poisoned.indptr[8] :] = np.nan
    assert np.array_equal(chosen.localize(lap, 5), expected)


@given(SEEDS)
def test_relabelling_commutes_with_filtering(seed):
    rng, graph = np.random.default_rng(seed), random_graph(seed)
    order, x, chosen = rng.permutation(30), rng.normal(size=30), ge.Chebyshev(rng.normal(size=7))
    relabelled = chosen.apply(ge.laplacian(graph.subgraph(order)), x[order])
    assert np.allclose(relabelled, chosen.apply(ge.laplacian(graph), x)[order])


def test_a_fit_equals_pygsps_heat_filter():
    graph, x = ge.example("sensor"), np.random.default_rng(0).normal(size=300)
    theirs = pygsp.graphs.Graph(graph.weights)
    theirs.estimate_lmax()
    lap = ge.laplacian(graph, "combinatorial", theirs.lmax)
    ours = ge.Chebyshev.fit(lambda values: np.exp(-10 * values / lap.lmax), lap, K=31)
    assert np.allclose(ours.apply(lap, x), pygsp.filters.Heat(theirs, 10).filter(x), atol=1e-10)


def test_a_fit_refuses_another_lmax():
    graph = ge.example("sensor")
    fitted, other = (
        ge.Chebyshev.fit(np.cos, ge.laplacian(graph)),
        ge.laplacian(graph, lmax="estimate"),
    )
    for method, argument in (
        (fitted.apply, np.ones(300)),
        (fitted.localize, 0),
        (fitted.response, [1]),
    ):
        with pytest.raises(ge.InputError, match="fitted for lmax=2"):
            method(other, argument)


@pytest.mark.parametrize("K", [1, 2, 5, 25])
@pytest.mark.parametrize("shape", ["heat", "low-pass"])
def test_smoothing_keeps_a_constant(shape, K):
    lap = ge.laplacian(ge.example("karate"), "combinatorial")
    smooth = ge.Chebyshev.fit(responses.preset(shape, 0.1, lap.lmax), lap, K, exact_at_zero=True)
    assert np.allclose(smooth.apply(lap, np.full(34, 280)), 280, rtol=1e-12)


def test_each_kind_of_signal_comes_back_as_it_went_in(device):
    graph = ge.from_edges([0, 1], [1, 2], n_nodes=3, names=list("abc"))
    lap, chosen = ge.laplacian(graph), ge.Chebyshev([1, 2, 3])
    expected = dense([1, 2, 3], lap) @ [1, 5, 9]

    series = chosen.apply(lap, pd.Series({"c": 9, "a": 1, "b": 5}, name="t"))
    assert (series.name, list(series.index)) == ("t", list("abc"))
    assert np.allclose(series, expected)
    assert np.allclose(
        chosen.apply(lap, pd.DataFrame({"t": {"c": 9, "a": 1, "b": 5}}))["t"], expected
    )
    tensor = chosen.apply(lap, torch.tensor([1.0, 5, 9], device=device))
    assert (tensor.dtype, tensor.device.type) == (torch.float32, torch.device(device).type)
    assert np.allclose(tensor.cpu(), expected, atol=1e-5)
    assert np.allclose(chosen.apply(lap, np.array([[1, 0, 5, 0, 9]]).T[::2])[:, 0], expected)


@pytest.mark.parametrize(
    ("signal", "message"),
    [
        ([1, np.nan, 3], "1 NaN"),
        (torch.tensor([1, torch.inf, 3]), "1 NaN"),
        ([1, 2], r"shape \(3,\)"),
        (["a", "b", "c"], "numbers"),
        ([1j, 2, 3], "real"),
        (pd.Series({0: 1, 1: 2, 7: 3}), "no value for 1 node, such as 2"),
    ],
)
def test_bad_signals_are_refused(signal, message):
    with pytest.raises(ge.InputError, match=message):
        ge.Chebyshev([1, 2]).apply(ge.laplacian(ge.path_graph(3)), signal)


def test_bad_settings_are_refused():
    lap = ge.laplacian(ge.path_graph(3))
    for attempt in (
        lambda: ge.Chebyshev([]),
        lambda: ge.Chebyshev([1]).apply(lap.graph, [1, 2, 3]),
        lambda: ge.Chebyshev.fit(lambda value: 1 if value < 1 else 0, lap),
        lambda: ge.Chebyshev([1, np.nan]),
        lambda: ge.Chebyshev.fit(np.cos, lap, K=10**9),
        lambda: ge.Chebyshev.fit(lambda values: values * np.nan, lap),
        lambda: ge.Chebyshev([1]).localize(lap, 3),
        lambda: ge.Chebyshev([1]).localize(lap, -1),
    ):
        with pytest.raises(ge.InputError):
            attempt()
