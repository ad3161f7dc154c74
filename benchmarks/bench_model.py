"""Looking inside a network."""

import tempfile
from itertools import count
from pathlib import Path
from subprocess import DEVNULL

import numpy as np
import torch

import gcnn_engine as ge
from benchmarks.harness import Row, best, need, once, random_knn
from benchmarks.paint import to_paint
from gcnn_engine.inspection import Inspector
from gcnn_engine.io.examples import digits
from tests.browser import driver

PAGE = """
import gcnn_engine as ge, viz_gcnn as vg
model = ge.nn.build(ge.nn.PAPER, ge.grid_graph(28))
view = vg.ModelView(model)
for step in range(1, 9):
    model.layers.conv1.reset_parameters()
    view.update()
view.servable()
"""


def kernels_row(device):
    from torch_geometric.nn import ChebConv

    graph, layer = random_knn(100_000), ChebConv(1, 32, 25, bias=False).to(device)
    entries = graph.weights.tocoo()
    edges = torch.tensor(np.stack([entries.row, entries.col]), dtype=torch.int64, device=device)
    weights = torch.tensor(entries.data, dtype=torch.float32, device=device)
    impulse = torch.eye(graph.n_nodes, 1, device=device)
    inspector = Inspector(layer, graph, (impulse, edges, weights))
    kernels, capture = once(lambda: inspector.kernels(1, 0))

    @torch.no_grad()
    def peer():
        return layer(impulse, edges, weights).cpu()

    assert np.allclose(kernels.spread(3, graph.n_nodes), peer()[:, 3], atol=1e-5)
    nodes = count(1)
    return Row(
        "The 32 kernels of a PyG ChebConv at a new node, K=25, 100k nodes",
        best(lambda: inspector.kernels(1, next(nodes))),
        "an impulse through the layer",
        best(peer),
        f"after {capture:.1f} s to capture the operator, once",
    )


def rows(device):
    need("panel")
    yield kernels_row(device)
    graph, data, steps = ge.grid_graph(28), digits(), count(1)
    model = ge.nn.build(ge.nn.PAPER, graph).to(device)
    inspector = Inspector(model, graph, data.test_images, data.test_labels)
    yield Row("Recording the paper's network", best(lambda: inspector.record(next(steps)), 30))
    yield Row("One digit through every layer", best(inspector.follow))
    yield Row("Saliency of one digit", best(lambda: inspector.saliency(0, 3)))
    with tempfile.TemporaryDirectory() as folder, driver.chromium() as browser:
        (script := Path(folder, "inside.py")).write_text(PAGE)
        with driver.panel_served(script=script, stderr=DEVNULL) as url:
            app = driver.App(browser)
            app.page.goto(f"{url}/inside")
            app.text("the latest")
            app.idle()
            slider = app.page.locator(".model-time input[type=range]")
            moves = [lambda: slider.press("ArrowLeft")] * 7
            yield Row("Scrubber to paint, 32 response curves", to_paint(app, "model-curves", moves))
