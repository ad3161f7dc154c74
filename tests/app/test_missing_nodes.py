"""Readings for only some of a graph's nodes, on the command line and in the Training tab."""

import numpy as np
import pandas as pd
import pytest

import gcnn_engine as ge
import viz_gcnn as vg
from gcnn_engine.io.files import File
from gcnn_engine.training import load_run
from viz_gcnn.cli import main
from viz_gcnn.views.widgets import Text

X = np.random.default_rng(0).normal(size=(120, 4))
TABLE = pd.DataFrame(X, columns=list("fcbd")).assign(kind=np.where(X[:, 0] > 0, "up", "down"))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("data.csv", index=False)
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\nc,d\nd,e\ne,f\n")


def check(said, folder):
    assert "Only 4 of the 6 nodes" in said
    assert "1 node without neighbours" in said
    run = load_run(folder)
    assert run.graph.names.tolist() == list("bcdf")
    assert (run.predict(TABLE) == TABLE["kind"]).mean() > 0.85


@pytest.mark.slow
def test_the_command(capsys):
    assert (
        main(["train", "data.csv", "--graph", "edges.csv", "--out", "run", "--epochs", "20"]) == 0
    )
    check(capsys.readouterr().err, "run")


@pytest.mark.slow
def test_the_tab(tmp_path):
    view = vg.TrainingView(ge.read_graph("edges.csv"), device="cpu", epochs=20)
    view.workspace.node = 5
    view.state.dataset.take(File("data.csv", (tmp_path / "data.csv").read_bytes()))
    view.start()
    view.wait()
    said = {}
    for page in ("train", "inside", "data"):
        view.page = page
        said[page] = " ".join(text.object for text in view.body.select(Text))
    view.save("run")
    check(said["data"], "run")
    assert view.workspace.graph.n_nodes == 6
