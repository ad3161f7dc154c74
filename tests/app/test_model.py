import threading
import time
from xml.etree import ElementTree

import numpy as np
import panel_material_ui as pmui
import pytest
import torch
from bokeh.document import Document
from bokeh.events import Tap

import gcnn_engine as ge
import viz_gcnn as vg
from gcnn_engine.inspection import Inspector
from tests.graphs import AWKWARD
from viz_gcnn.plots.model import tiles
from viz_gcnn.plots.model.poster import poster
from viz_gcnn.state.model import pacing

GRID = ge.grid_graph(8)
X = np.random.default_rng(0).standard_normal((200, 64, 1)).astype(np.float32)
Y = np.arange(200) % 3
PAGES = ("filters", "sample", "saliency", "answers")


class Screen:
    """A view's Bokeh models, without a browser."""

    def __init__(self, view):
        self.root = view.__panel__().get_root(Document())

    def data(self, name):
        return self.root.select_one({"name": name}).data

    def text(self):
        return " ".join(str(getattr(model, "text", "")) for model in self.root.references())

    def tap(self, name, x, y):
        plot = self.root.select_one({"name": name})
        plot._trigger_event(Tap(plot, x=x, y=y))


@pytest.fixture
def model():
    return ge.nn.build("GC6-P4-GC70-FC8", GRID, n_classes=3, K=3)


def test_a_curve_opens_its_kernel_at_the_selected_node(model):
    view = vg.ModelView(model, GRID, node_name=9)
    screen = Screen(view)
    screen.tap("model-curves", 1.5, -1.5)
    assert view.channel == 5
    expected = model.layers.conv1.kernels(9)[:, 0, 5].detach().numpy()
    drawn = screen.data("model-kernel-nodes")["v"]
    np.testing.assert_allclose(np.nan_to_num(drawn), expected, atol=1e-6)
    assert np.isnan(drawn).tolist() == (ge.hop_distances(GRID, 9) > 2).tolist()
    screen.tap("model-curves", 3.5, -1.5)  # there is no eighth filter
    assert view.channel == 5


def test_a_deeper_layer_is_drawn_on_its_own_level(model):
    view = vg.ModelView(model, GRID, layer="conv2", source=4, channel=66)
    screen, level = Screen(view), model.tree.graphs[2]
    assert screen.data("model-curves-cells")["caption"] == [str(c) for c in range(64, 70)]
    nodes = screen.data("model-kernel-nodes")
    assert len(nodes["x"]) == level.n_nodes
    screen.tap("model-kernel", nodes["x"][3], nodes["y"][3])
    assert view.workspace.node in model.tree.members(2, 3)
    expected = model.layers.conv2.kernels(3)[:, 4, 66].detach()
    drawn = screen.data("model-kernel-nodes")["v"]
    np.testing.assert_allclose(np.nan_to_num(drawn), expected, atol=1e-6)


@pytest.mark.slow
def test_a_cell_opens_its_samples_and_a_sample_its_feature_maps(model):
    view = vg.ModelView(model, GRID, X, Y, page="answers")
    screen, given = Screen(view), model(torch.tensor(X)).argmax(1).numpy()
    answer = np.bincount(given[Y == 1]).argmax()
    members = np.flatnonzero((Y == 1) & (given == answer))
    screen.tap("model-confusion", answer + 0.5, -1.5)
    assert screen.data("model-members-cells")["caption"] == [str(each) for each in members[:32]]
    screen.tap("model-members", 2.5, -0.5)
    assert (view.page, view.sample) == ("sample", members[2])
    screen.tap("model-activations", 2.5, -0.5)
    screen.tap("model-maps", 3.5, -0.5)
    expected = model.layers[:2](torch.tensor(X[members[2]]))[:, 3].detach()
    np.testing.assert_allclose(screen.data("model-map-nodes")["v"], expected, atol=1e-5)


def test_updates_draw_curves_and_a_past_moment_stays_put(model):
    view = vg.ModelView(model, GRID)
    screen, weight = Screen(view), model.layers.conv1.weight
    start = screen.data("model-response-line")["y"]
    for loss in (3.0, 2.0, 1.0):
        weight.data *= 2
        view.update(loss=loss * torch.ones((), requires_grad=True))
    assert screen.data("model-measure-0-line")["y"].tolist() == [3, 2, 1]
    np.testing.assert_allclose(screen.data("model-response-line")["y"], 8 * start, rtol=1e-6)
    view.step = 1
    view.update(loss=0.5)
    np.testing.assert_allclose(screen.data("model-response-line")["y"], 2 * start, rtol=1e-6)
    (player,) = view.column.select(pmui.Player)
    assert (player.start, player.value) == (-3, -2)  # the new moment has not moved the slider
    player.value = 0
    assert (view.step, player.start) == (None, -4)
    with pytest.raises(ge.InputError, match="one number"):
        view.update(loss=torch.ones(3))


def test_a_mounted_view_waits_until_it_is_in_sight(model):
    view = vg.ModelView(None, vg.Workspace("karate"), active=False)
    view.inspector = Inspector(model, GRID, X, Y)
    view.inspector.record(5, "epoch 1")
    view.refresh()
    assert view.picture is None
    view.active = True
    assert view.picture.moments[-1] == (5, "epoch 1")
    view.node, view.layer = 60, "conv2"
    assert view.workspace.node < 34
    view.inspector = Inspector(ge.nn.build("GC2", view.graph, 2, 2), view.graph)
    assert (view.picture.layer.name, view.node) == ("conv1", view.workspace.node)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["nonparametric", "gcn", "local", "cnn"])
def test_every_page_of_the_other_families(family):
    model = ge.nn.build("GC2-P4-GC3", GRID, n_classes=3, K=4, family=family)
    view = vg.ModelView(model, inputs=X[:9], targets=Y[:9])
    screen = Screen(view)
    for view.page in PAGES:
        assert not isinstance(view.picture.content, str)
    assert sum(map(int, screen.data("model-confusion-counts")["text"])) == 9


@pytest.mark.slow
@pytest.mark.parametrize("name", ["many isolated", "no edges", "one node", "star"])
def test_node_classification_on_awkward_graphs(name):
    graph = AWKWARD[name]
    model = ge.nn.build("GC4-GC4", graph, 2, 3, in_channels=3, per_node=True)
    x = np.random.default_rng(0).random((graph.n_nodes, 3))
    view = vg.ModelView(model, graph, x, np.arange(graph.n_nodes) % 2, cells="kernels")
    screen = Screen(view)
    for view.page in PAGES:
        assert view.picture.page == view.page
    marked = np.flatnonzero(screen.data("model-nodes-nodes")["v"] == 0)
    row, column = view.picture.content.cell
    given = model(torch.tensor(x).float()).argmax(1).numpy()
    assert marked.tolist() == [n for n in range(len(x)) if (n % 2, given[n]) == (row, column)]


def test_regression_with_several_outputs():
    model, targets = ge.nn.build("GC2-P4", GRID, n_classes=2, K=2), X[:, :2, 0]
    view = vg.ModelView(model, GRID, X, targets, classes=["rain", "wind"], page="answers", output=1)
    screen = Screen(view)
    error = (model(torch.tensor(X)).detach().numpy() - targets)[:, 1]
    assert f"{np.sqrt(np.mean(error**2)):.3g}" in screen.text()
    view.page = "saliency"
    assert "raises wind" in screen.text()
    assert f"(truly {targets[0, 0]:.4g})" in screen.text()


def test_what_is_missing_is_said(model):
    view = vg.ModelView(model, GRID, page="sample")
    assert "pass inputs=" in Screen(view).text()
    assert "pass targets=" in Screen(vg.ModelView(model, GRID, X, page="answers")).text()
    assert "no graph convolution" in Screen(vg.ModelView(torch.nn.Linear(2, 2), GRID)).text()
    with pytest.raises(ge.InputError, match="conv1, pool1"):
        view.layer = "conv9"
    with pytest.raises(ge.InputError, match="its graph"):
        vg.ModelView(torch.nn.Linear(2, 2))


def test_a_thumbnail_of_a_grid_is_the_image():
    workspace = vg.Workspace(GRID)
    where = tiles.stencil(workspace.xy, np.arange(64))
    assert (where == np.kron(np.arange(64).reshape(8, 8), np.ones((7, 7)))).all()
    codes = tiles.thumbnails(where, np.array([[1.0, -1.0]]), nodes=np.array([9, 2]))[0, ::7, ::7]
    assert (codes[1, 1], codes[0, 2], (codes == 1).sum()) == (254, 2, 62)
    assert np.ptp(tiles.scaled(np.array([280.0, 281.0]))) == 2


def test_the_poster_is_svg_in_which_names_stay_text():
    curves = np.linspace(0, 2, 5), np.ones((3, 5)), np.zeros((3, 5))
    kernels = np.ones((3, tiles.SIDE, tiles.SIDE), dtype=np.uint8)
    root = ElementTree.fromstring(poster("<b>", {"a&b": np.eye(2)}, curves, kernels))
    assert {"<b>", "a&b"} <= set(root.itertext())
    assert [path.get("d").count("M") for path in root.findall("{*}path")] == [1, 3, 3]


def test_news_from_a_thread_is_thinned_but_the_last_arrives(monkeypatch):
    monkeypatch.setattr(pacing, "LEAST_REST", 0.2)
    news, seen = [], []
    pacer = pacing.Pacer(lambda: seen.append(len(news)), lambda: None)

    def report():
        for item in range(500):
            news.append(item)
            pacer.ask()

    threading.Thread(target=report).start()
    deadline = time.monotonic() + 20
    while 500 not in seen and time.monotonic() < deadline:
        time.sleep(0.02)
    assert seen[-1] == 500
    assert len(seen) < 100
