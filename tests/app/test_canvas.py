import numpy as np
import pytest
from bokeh.document import Document
from bokeh.models import ColumnDataSource
from bokeh.protocol import Protocol

import gcnn_engine as ge
from gcnn_engine.graphs.hops import ball
from viz_gcnn.plots import hops, raster
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.colours import Scale
from viz_gcnn.plots.curves import hv
from viz_gcnn.views.widgets import Chart


def canvas_of(graph):
    canvas = GraphCanvas("c")
    canvas.set_graph(graph, graph.positions)
    return canvas


def test_recolouring_sends_four_bytes_a_node():
    canvas, document, events = canvas_of(ge.grid_graph(100)), Document(), []
    canvas.set_values(np.zeros(10_000))
    document.add_root(canvas.figure)
    document.on_change(events.append)
    canvas.set_values(np.arange(10_000))
    message = Protocol().create("PATCH-DOC", events)
    assert sum(len(buffer.to_bytes()) for buffer in message.buffers) == 40_000
    assert len(message.content_json) < 2000


def test_a_large_graph_is_an_image_until_it_is_zoomed_into():
    graph = ge.grid_graph(200)
    canvas, node = canvas_of(graph), 12_345
    canvas.set_values(np.where(np.arange(40_000) == node, -5.0, 2.0))
    [image] = canvas.figure.select_one({"name": "c-node-image"}).data["image"]
    assert (len(canvas.shown), len(canvas.edges.data["x"]), np.nanmin(image)) == (0, 0, -5)
    assert canvas.nearest(*graph.positions[node] + 0.3) == node
    canvas.focus([node])
    assert canvas.nodes.data["v"][canvas.nodes.data["name"].index(str(node))] == -5
    assert 0 < len(canvas.edges.data["x"]) < 10_000


def test_an_edge_that_only_passes_through_the_window_is_drawn():
    window = raster.Window(0, 0, 10, 10, 10, 10)
    pixels = window.pixels(np.array([[-1e4, 3.5], [1e4, 3.5], [-5, -5]]))
    sources, targets = np.array([0, 0]), np.array([1, 2])
    assert raster.crossing(window, pixels, sources, targets).tolist() == [0]
    image = raster.edge_image(window, pixels, sources, targets)
    assert np.array_equal(image > 0, np.indices((10, 10))[0] == 3)


def test_hop_rings_enclose_exactly_the_nodes_within_their_hops():
    from skimage.measure import points_in_poly

    graph = ge.grid_graph(28)
    support, distances = ball(graph, 377, 7), ge.hop_distances(graph, 377)
    drawn = graph.positions, hops.contours(support, canvas_of(graph))
    for xy, rings in (drawn, hops.by_hops(support, graph.positions)):
        assert 7 in rings
        for hop, [ring] in rings.items():
            assert np.array_equal(points_in_poly(xy, ring), distances <= hop)


def test_hop_rings_stay_close_to_a_tiny_graph():
    from skimage.measure import points_in_poly

    canvas = canvas_of(ge.path_graph(9))
    rings = hops.contours(ball(canvas.graph, 4, 2), canvas)
    for hop in (1, 2):
        [ring] = rings[hop]
        assert np.flatnonzero(points_in_poly(canvas.xy, ring)).tolist() == [
            *range(4 - hop, 5 + hop)
        ]
        assert np.ptp(ring[:, 1]) < canvas.spacing * 1.5


def test_scales():
    assert Scale.centred(np.array([np.nan, -1, 3])).low == -3
    assert Scale.spanning(np.array([280.0, 290.0])).low == 280
    constant = Scale.spanning(np.array([280.0, 280 + 1e-12]))
    assert constant.high - constant.low == pytest.approx(5.6)


@pytest.mark.slow
def test_categories_cover_their_true_share_of_an_image():
    canvas = canvas_of(ge.grid_graph(500, k=4))
    canvas.set_categories(np.random.default_rng(0).random(250_000) < 0.3, ["most", "some"])
    [image] = canvas.figure.select_one({"name": "c-node-image"}).data["image"]
    assert np.nanmean(image) == pytest.approx(0.3, abs=0.01)


@pytest.mark.slow
def test_a_chart_updated_out_of_sight_comes_back_with_the_new_plot():
    chart = Chart()
    chart.show(hv.Curve([1, 2]))
    box = chart.__panel__()
    box._cleanup(box.get_root(Document()))
    chart.show(hv.Curve([7, 8, 9]))
    [source] = box.get_root(Document()).select({"type": ColumnDataSource})
    assert list(source.data["y"]) == [7, 8, 9]
