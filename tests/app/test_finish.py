"""What every page of every tab owes its user."""

import panel as pn
import pytest

import viz_gcnn as vg
from viz_gcnn.views.widgets import Formula

#: The parameters that turn each view's pages.
VIEWS = {
    "FilterView": "mode",
    "SpectrumView": "page",
    "CoarseningView": "mode",
    "GraphView": None,
    "ConstructView": "construction",
    "MotifView": None,
    "TrainingView": "page",
}


def pages(name):
    view = getattr(vg, name)("karate")
    body, choice = view.body, VIEWS[name]
    for page in view.state.param[choice].objects if choice else [None]:
        if choice:
            setattr(view, choice, page)
        yield page, body


@pytest.mark.parametrize("name", VIEWS)
@pytest.mark.slow
def test_each_control_is_explained_and_each_view_has_a_formula(name):
    unexplained, formulas = set(), []
    for page, body in pages(name):
        for widget in body.select(pn.widgets.WidgetBase):
            if "explained" not in widget.tags:
                unexplained.add(f"{page}: {type(widget).__name__} {widget.label}")
        formulas += [formula.object for formula in body.select(Formula)]
    assert sorted(unexplained) == []
    assert any(formulas)
