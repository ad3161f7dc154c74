import pytest

from tests.browser import driver

SERVED = """
import threading, time
import numpy as np, torch
import gcnn_engine as ge, viz_gcnn as vg

graph = ge.grid_graph(8)
model = ge.nn.build("GC6-P4-GC8", graph, n_classes=2, K=3)
x, y = torch.randn(90, 64, 1, generator=torch.Generator().manual_seed(0)), torch.arange(90) % 2
view = vg.ModelView(model, graph, x, y, classes=["<img src=x onerror=alert(1)>", "$$b$$"])

def grow(model=model, view=view, sleep=time.sleep):
    while view.channel != 5:
        sleep(0.05)
    for step in range(30):
        model.layers.conv1.weight.data *= 1.05
        view.update(loss=1 / (step + 1))
        sleep(0.05)

threading.Thread(target=grow, daemon=True).start()
view.servable()
"""

MODEL = """
import pathlib, time, torch
import gcnn_engine as ge, viz_gcnn as vg
from torch_geometric.datasets import KarateClub
from torch_geometric.nn import ChebConv, GCNConv

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = ChebConv(34, 8, K=4), GCNConv(8, 4)

    def forward(self, x, edge_index):
        return self.second(self.first(x, edge_index).relu(), edge_index)

data, model = KarateClub()[0], Net()
optimizer = torch.optim.Adam(model.parameters(), 0.003)

def train_until(name):
    while not pathlib.Path(name).exists():
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(data.x, data.edge_index), data.y)
        loss.backward()
        optimizer.step()
        view.update(loss=loss)
        time.sleep(0.02)
"""
POSTER = "document.querySelector('.jp-RenderedSVG img')"
LOSSES = "model('model-measure-0-line').data.x.at(-1)"
GROWTH = "model('model-response-line').data.y[0] / model('model-response-grey').data.y[0]"
PEAK = "Math.max(...model('model-response-line').data.y.map(Math.abs))"


def click_cell(app, figure, row, column):
    app.laid_out(figure)
    app.page.mouse.click(*app.point(figure, column + 0.5, -row - 0.5))


def test_every_page_served(tab, tmp_path):
    (script := tmp_path / "inside.py").write_text(SERVED)
    with driver.panel_served(script=script) as url:
        tab.page.goto(f"{url}/inside")
        tab.drawn("model-kernel")
        for words in ("24 params", "One sample", "To channel"):  # each moves the cells as it loads
            tab.text(words)
        click_cell(tab, "model-curves", 1, 1)
        tab.text("channel 0 to channel 5")
        tab.text("step 30, the latest")
        tab.until(f"Math.abs({GROWTH} - 1.05 ** 30) < 1e-3")
        tab.page.locator(".model-time input[type=range]").fill("-20")
        tab.text("step 10")
        tab.until(f"Math.abs({GROWTH} - 1.05 ** 10) < 1e-3")
        tab.page.locator(".model-time button").first.click()
        tab.text("step 30, the latest")
        tab.click_node("model-kernel", 9)
        tab.text("at node 9 of the graph")
        tab.page.get_by_role("button", name="conv2").click()
        tab.text("of coarsening level 2")

        tab.press("Answers")
        tab.text("of 90 samples right")
        counts = tab.page.evaluate("model('model-confusion-counts').data.text.map(Number)")
        assert sum(counts) == 90
        x, y = (tab.column("model-confusion-counts", axis)[0] for axis in "xy")
        click_cell(tab, "model-confusion", int(-y), int(x))
        tab.text("Truly <img src=x")
        tab.idle()  # the words come before the tiles
        sample = tab.column("model-members-cells", "caption")[0]
        click_cell(tab, "model-members", 0, 0)
        tab.text(f"Sample {sample}, truly")
        click_cell(tab, "model-activations", 0, 2)
        tab.text("Channel 5 of pool1, on coarsening level 2")
        tab.press("Saliency")
        tab.drawn("model-saliency")
        tab.choose("Explain", "$$b$$")
        tab.text("the score of “$$b$$”")


def test_a_pyg_loop_streams_into_jupyterlab_while_its_cell_runs(notebook, lab):
    pytest.importorskip("torch_geometric")
    app = notebook(
        MODEL,
        "view = vg.ModelView(model, data, inputs=data)\ntrain_until('first')\nview",
        "train_until('second')",
        "view = vg.ModelView(model, data)\ndisplay(view)\ntrain_until('third')",
    )

    def start(cell):
        app.page.evaluate(
            """index => {
                jupyterapp.shell.currentWidget.content.activeCellIndex = index
                jupyterapp.commands.execute('notebook:run-cell')
            }""",
            cell,
        )

    start(1)
    for _ in range(3):
        seen = app.page.evaluate(f"() => {POSTER}?.src ?? ''")
        app.until(f"{POSTER} && {POSTER}.src != {seen!r}")
    (lab[1] / "first").touch()
    app.until(f"!{POSTER} && {LOSSES} > 3")

    steps, peak = app.page.evaluate(LOSSES), app.page.evaluate(PEAK)
    start(2)
    app.until(f"{LOSSES} > {steps} + 40 && {PEAK} != {peak}")
    (lab[1] / "second").touch()
    click_cell(app, "model-curves", 0, 3)
    app.text("channel 0 to channel 3")
    app.press("Answers")
    app.text("of 34 nodes right")

    start(3)
    app.until(POSTER)
    (lab[1] / "third").touch()
    app.until(f"!{POSTER}")
    app.text("default lambda_max")
