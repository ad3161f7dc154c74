import numpy as np
import pytest

import gcnn_engine as ge
import viz_gcnn as vg
from gcnn_engine.io.write import edge_csv, node_csv
from viz_gcnn.state.tour import STEPS
from viz_gcnn.views.chrome import node_finder


def test_a_link_leads_back_to_the_same_picture():
    first = vg.Explorer("karate", node=7, K=4, levels=3)
    first["Filter"].state.move_gain(2, 0.5)
    first["Coarsening"].state.param.update(seed=5, level=2)
    second = vg.Explorer()
    second.query = first.query
    assert (second.query, second.workspace.jobs.error) == (first.query, "")
    kernels = [each["Filter"].picture.kernel.values for each in (first, second)]
    assert np.allclose(*kernels, atol=1e-5)
    second.tab = "Coarsening"
    assert (second["Coarsening"].seed, second["Coarsening"].level) == (5, 2)


def test_a_link_holds_the_spectrum_tabs_own_filter():
    first, second = vg.Explorer("ring", tab="Spectrum"), vg.Explorer()
    first["Spectrum"].state.move_gain(4, 0.75)
    second.query = first.query
    assert second["Spectrum"].preset == "drawn"
    assert second["Spectrum"].gains == pytest.approx(first["Spectrum"].gains, abs=1e-5)


def test_a_link_from_the_tour_keeps_what_was_put_back_to_its_default():
    first, second = vg.Explorer(tour=3), vg.Explorer()
    assert "alone" not in first.query
    first.K = 12
    first["Filter"].state.param.update(alone=False, on_rings=False, term=None)
    second.query = first.query
    shown = second["Filter"]
    assert (second.tour, shown.K, shown.alone, shown.on_rings, shown.term) == (3, 12, 0, 0, None)


@pytest.mark.parametrize(
    "bad",
    [
        "K=999",
        "K=1.5",
        "example=README.md",
        "node=nobody",
        "tab=Nowhere",
        "cut=nan",
        "gains=1",
        "theta=1,inf",
        "level=9",
        "seed=-1",
        "method=guess",
        "tour=9",
        "filter-families=spline,guess,random",
        "filter-families=spline",
        "filter-pins=-1",
        "filter-pins=1000",
        "filter-picture=1",
        "coarsening-visit=0:a",
        "build-files=0:1",
    ],
)
def test_a_bad_value_falls_back_alone_with_a_notice(bad):
    explorer = vg.Explorer("ring")
    explorer.query = f"{bad}&filter=HEAT&levels=3"
    assert explorer.workspace.jobs.error == f"Ignored this part of the link: {bad}."
    assert (explorer["Filter"].preset, explorer.levels, explorer.K) == ("heat", 3, 12)
    assert explorer.workspace.example == "ring"


@pytest.mark.slow
def test_every_step_of_the_tour_sets_its_state():
    explorer = vg.Explorer()
    for number, step in enumerate(STEPS, 1):
        explorer.tour = number
        assert explorer.workspace.jobs.error == ""
        assert (explorer.tab, explorer.workspace.example) == (
            step.query["tab"],
            step.query["example"],
        )


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("FilterView", {"preset": "custom", "theta": [1.0, -2.0], "K": 3}),
        ("SpectrumView", {"page": "signal", "preset": "band-pass", "signal": "White noise"}),
        ("CoarseningView", {"method": "two-hop", "seed": 3, "level": 1, "decision": 2}),
        ("TrainingView", {"architecture": "GC4-P2", "K": 3, "epochs": 2}),
        ("GraphView", {"batch_size": 7}),
        ("MotifView", {}),
    ],
)
@pytest.mark.parametrize("own", [False, True])
@pytest.mark.slow
def test_the_copied_python_remakes_the_view(name, settings, own, tmp_path, monkeypatch):
    graph = ge.example("karate")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edges.csv").write_bytes(edge_csv(graph))
    (tmp_path / "nodes.csv").write_bytes(node_csv(graph))
    view, scope = getattr(vg, name)(graph if own else "karate", node=5, **settings), {}
    exec(view.python(), scope)
    remade = scope["view"]
    assert type(remade) is type(view)
    assert {key: getattr(remade, key) for key in settings} == settings
    assert (remade.node, remade.state.settings()) == (5, view.state.settings())
    assert (remade.graph.weights != graph.weights).nnz == 0


def test_the_node_box_follows_the_selection_and_moves_it():
    workspace = vg.Workspace("ring", node=3)
    box = node_finder(workspace)
    box.value = "9"
    assert workspace.node == 9
    box.value = "nowhere"
    assert (workspace.node, box.error_state) == (9, True)
    workspace.node = 4
    assert (box.value, box.error_state) == ("4", False)
