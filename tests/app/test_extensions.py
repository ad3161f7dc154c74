"""A filter family and a coarsening method, each defined here and nowhere else."""

import numpy as np
import pytest
import torch

import gcnn_engine as ge
import viz_gcnn as vg
from gcnn_engine import nn
from gcnn_engine.coarsening import METHODS, Method
from gcnn_engine.coarsening.matching import Scores
from gcnn_engine.inspection import Inspector
from gcnn_engine.training import load_run, signal_task

GRAPH = ge.ring_graph(8)
X = np.random.default_rng(0).normal(size=(200, 8))
LABELS = X.sum(axis=1) > 0


def trained_and_reopened(folder, **settings):
    """The Training tab's state after a run with these settings, and that run as it was saved."""
    view = vg.TrainingView(GRAPH, task=signal_task(X, LABELS, GRAPH), device="cpu")
    recipe = {"architecture": "GC4-P2-GC4", "epochs": 8, "learning_rate": 0.03, "batch_size": 20}
    for name, value in (recipe | settings).items():
        setattr(view, name, value)
    view.start()
    view.wait()
    view.save(folder)
    run = load_run(folder)
    assert (run.predict(X) == LABELS).mean() > 0.85
    x = torch.ones(1, 8, 1)
    torch.testing.assert_close(run.model(x), view.model.eval()(x))
    again = vg.TrainingView(data="karate")
    again.open(folder)
    assert again.run.settings.family == view.family
    return view.state, run


@pytest.mark.slow
def test_a_new_filter_family(monkeypatch, tmp_path):
    class MeanConv(nn.GraphConv):
        """The mean over a node and its neighbours, times a matrix."""

        def __init__(self, spec, bias=True, generator=None):
            shape = spec.graph.n_nodes, spec.n_in, spec.n_out
            super().__init__(*shape, taps=None, reach=1, bias=bias, generator=generator)
            near = torch.tensor(spec.graph.weights.toarray() > 0) + torch.eye(spec.graph.n_nodes)
            self.register_buffer("mean", near / near.sum(1, keepdim=True), persistent=False)

        def convolve(self, x):
            y = torch.einsum("mn,nbi,io->mbo", self.mean, x, self.weight)
            return y if self.bias is None else y + self.bias

    def cost(spec):
        n = spec.graph.n_nodes
        return nn.Cost(spec.n_in * spec.n_out, activations=n * spec.n_in, constants=n * n)

    monkeypatch.setitem(nn.FAMILIES, "mean", nn.Family("Mean", "Averages.", MeanConv, cost))
    state, run = trained_and_reopened(tmp_path, family="mean")
    assert state.form.param.family.get_range()["Mean"] == "mean"
    assert "mean" in state.comparison.param.families.objects
    assert [type(layer) for layer in run.model.convolutions] == [MeanConv, MeanConv]
    assert sorted(Inspector(run.model, GRAPH).kernels("conv1", node=3).nodes) == [2, 3, 4]
    large = ge.path_graph(20_000)
    own, gcn = (nn.estimate_memory("GC4", large, family=name) for name in ("mean", "gcn"))
    assert own >= gcn + 4 * 20_000**2


@pytest.mark.slow
def test_a_new_coarsening_method(monkeypatch, tmp_path):
    def plan(level, parents):
        """Visit the nodes from 1 on, and take the free neighbour with the highest number."""
        weights, n = level.graph.weights, level.graph.n_nodes
        return Scores.plain(weights, weights.indices + 1.0), np.roll(np.arange(n), -1)

    method = Method("Highest number", "Take the last neighbour.", "j", lambda rng: plan)
    monkeypatch.setitem(METHODS, "highest", method)
    state, run = trained_and_reopened(tmp_path, method="highest")
    assert state.comparison.param.methods.get_range()["Highest number"] == "highest"
    assert run.settings.method == "highest"
    clusters = [sorted(run.model.tree.members(1, node)) for node in range(4)]
    assert sorted(clusters) == [[0, 7], [1, 2], [3, 4], [5, 6]]
    assert "highest" in vg.CoarseningView(GRAPH).state.param.rival.objects
