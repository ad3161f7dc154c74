"""What all views have in common: documented settings, keys, and results that are current."""

import inspect
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from annotationlib import Format
from bokeh.document import Document

import gcnn_engine as ge
import viz_gcnn as vg
from gcnn_engine.base.errors import Remedy
from gcnn_engine.coarsening import METHODS
from gcnn_engine.filters.experiments import FAMILIES
from viz_gcnn import plots
from viz_gcnn.state.explorer import Tab
from viz_gcnn.state.jobs import Jobs

VIEWS = ["Explorer", *(f"{name}View" for name in ("Filter", "Spectrum", "Coarsening", "Graph"))]
VIEWS += ["ConstructView", "MotifView"]


@pytest.mark.parametrize("name", plots.__all__)
def test_a_plots_docstring_names_every_argument(name):
    function = getattr(plots, name)
    named = re.findall(r"``(\w+)``", function.__doc__)
    signature = inspect.signature(function, annotation_format=Format.STRING)
    assert set(signature.parameters) <= set(named)


@pytest.mark.parametrize("name", VIEWS)
def test_a_views_docstring_explains_every_setting_and_its_annotations_are_true(name):
    view = getattr(vg, name)("ring", active=False)
    settings = {key for owner in view.state.owners() for key in owner.param} - {"name"}
    explained = dict(re.findall(r"^    (\w+): (.+)$", view.__doc__, re.MULTILINE))
    assert settings == {key for key, text in explained.items() if text != "None"}
    assert set(inspect.get_annotations(type(view))) <= settings


def test_a_tab_is_named_by_its_member_or_by_the_text_in_a_link():
    explorer = vg.Explorer("ring", tab=Tab.SPECTRUM)
    assert explorer["Spectrum"] is explorer[Tab.SPECTRUM]
    assert "tab=Spectrum" in explorer.query


@pytest.mark.slow
def test_a_family_keeps_working_under_another_label(monkeypatch):
    monkeypatch.setitem(FAMILIES, "chebyshev", FAMILIES["chebyshev"]._replace(label="Tchebychef"))
    view = vg.FilterView("ring", mode="families", K=3)
    texts = [getattr(model, "text", "") for model in view.body.get_root(Document()).references()]
    assert view.comparison.trials[2].kernel.reach == 2
    assert any("Tchebychef" in str(text) for text in texts)


@pytest.mark.slow
def test_an_attribute_does_not_hide_the_colouring_of_the_same_name():
    graph = ge.as_graph(np.ones((3, 3)), attributes=pd.DataFrame({"Component": [4.0, 5.0, 6.0]}))
    view = vg.GraphView(graph, colour="Component")
    nodes = view.body.get_root(Document()).select_one({"name": "graph-nodes"})
    assert nodes.data["v"].tolist() == [4, 5, 6]
    view.colour = view.state.param.colour.names["Component"]
    assert nodes.data["v"].tolist() == [0, 0, 0]


def test_a_newly_registered_method_is_offered(monkeypatch):
    monkeypatch.setitem(METHODS, "mine", replace(METHODS["heavy-edge"], label="Mine"))
    view = vg.CoarseningView("karate", method="mine", mode="compare", rival="mine")
    assert [side.method for side in view.comparison.sides] == ["mine", "mine"]


def test_a_page_is_drawn_when_it_comes_back_and_only_if_something_changed():
    view = vg.FilterView("ring", node=5, K=2)
    nodes = view.body.get_root(Document()).select_one({"name": "filter-nodes"})
    picture, nodes.data["v"][0] = view.picture, 7
    view.active = False
    view.active = True
    assert (view.picture, nodes.data["v"][0]) == (picture, 7)
    view.active, view.graph = False, ge.path_graph(4)
    assert len(nodes.data["v"]) > 4
    view.active = True
    assert len(nodes.data["v"]) == 4


def test_a_remedy_names_the_pages_control_and_not_a_keyword():
    jobs = Jobs()
    jobs.fail(ge.InputError("It is negative.", Remedy("drop it", "bad_weights", "drop")))
    assert jobs.error == (
        "It is negative. To drop it, choose “Drop those edges” under “Negative or missing weights”."
    )
