"""Nothing overlaps or is cut off. ``python -m tests.browser.layout`` saves screenshots."""

import numpy as np
import pytest

import gcnn_engine as ge
from tests.browser import driver, layout
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.state.explorer import TABS
from viz_gcnn.views.export import document

BROKEN = """
import panel as pn, panel_material_ui as pmui
from bokeh.models import AllLabels
from viz_gcnn.plots.figures import plain_figure
from viz_gcnn.views.widgets import Text

def chart(name, height=150, **options):
    plot = plain_figure(name, sizing_mode="fixed", width=170, height=height, **options)
    plot.line([0, 1e4], [0, 1], legend_label="a label " * (9 if name == "keyed" else 1))
    if name == "crowded":
        plot.xaxis.major_label_policy = AllLabels()
    return plot

pn.Column(
    Text("Sound words"),
    chart("covered"),
    Text("Printed over", margin=(-60, 0, 60, 0)),
    Text("Too many words for one line", width=60, height=20, sizing_mode="fixed",
         styles={"overflow": "hidden"}),
    Text("Two texts"), Text("in one place", margin=(-22, 8, 0, 8)),
    pn.Row(chart("keyed"), chart("crowded"), chart("flat", 50)),
    chart("titled", x_axis_label="long " * 20),
    pmui.IntSlider(label="Short", width=50),
    pmui.IntInput(label="Count"),
).servable()
"""

# Whether a figure's ranges hold every point of a source.
FRAMED = """([figure, source]) => [...'xy'].every(axis => {
    const {start, end} = model(figure)[`${axis}_range`], values = model(source).data[axis]
    return values.length && values.every(value => !(value < start || value > end))
})"""


@pytest.mark.timeout(600)
@pytest.mark.parametrize("dark", [False, True], ids=["light", "dark"])
@pytest.mark.parametrize("name", TABS)
def test_every_page(tab, server, name, dark):
    assert list(layout.tab_faults(tab, server, name, dark)) == []


@pytest.mark.parametrize("query", ["example=grid&look=pins", "example=motifs&tab=Motifs", "tour=1"])
def test_pages_that_show_more_than_at_first(tab, server, query):
    layout.visit(tab, f"{server}?{query}")
    assert layout.faults(tab, query) == []


def test_the_detector_finds_what_was_broken_on_purpose(tab, tmp_path):
    (script := tmp_path / "broken.py").write_text(BROKEN)
    tab.page.add_init_script(path=layout.DETECTOR)
    with driver.panel_served(script=script) as url:
        tab.page.goto(f"{url}/broken")
        tab.text("Count")
        tab.laid_out("titled")
        tab.settle()
        found, unnamed = "\n".join(tab.page.evaluate("layoutFaults()")), layout.unnamed(tab)
        tab.leave()
    for fault in (
        '"Printed over" overlaps figure covered',
        '"Too many words for one line" is cut off',
        '"in one place" overlaps "Two texts"',
        "the legend of figure keyed is cut off",
        '"4000" overlaps "2000" in figure crowded',
        "figure flat has collapsed",
        "in figure titled is cut off",
        'the slider "Short" has collapsed',
    ):
        assert fault in found
    assert "Sound words" not in found
    assert unnamed == ["button", "button"]


def test_a_figure_follows_when_the_text_beside_it_grows(tab, server):
    layout.visit(tab, f"{server}?example=karate")
    before = tab.page.evaluate("model('filter').inner_height")
    tab.page.get_by_text("applied to an impulse").evaluate("el => el.style.fontSize = '30px'")
    tab.until(f"model('filter').inner_height < {before} - 30")


def test_the_karate_clubs_rings_are_in_sight_with_their_numbers(tab, server):
    tab.page.set_viewport_size({"width": 1920, "height": 1080})
    layout.visit(tab, f"{server}?example=karate")
    assert tab.page.evaluate(FRAMED, ["filter", "filter-rings"])
    assert tab.column("filter-ring-labels", "text") == ["2", "1"]
    tab.until("model('filter').renderers.find(r => r.glyph.type == 'Text').visible")


def test_twelve_classes_leave_room_for_the_graph(tab, tmp_path):
    graph = ge.grid_graph(12)
    canvas = GraphCanvas("classes", sizing_mode="fixed", width=330, height=240)
    canvas.set_graph(graph, graph.positions)
    canvas.set_categories(np.arange(144) % 12, [f"class {number}" for number in range(12)])
    tab.page.add_init_script(path=layout.DETECTOR)
    path = tmp_path / "classes.html"
    path.write_text(document.html("Classes", "Twelve of them", canvas.figure), "utf-8")
    tab.page.route(path.as_uri(), lambda route: route.continue_())
    tab.page.goto(path.as_uri())
    tab.text("class 11")
    tab.settle()
    assert tab.page.evaluate("layoutFaults()") == []
    assert tab.page.evaluate("model('classes').inner_height") > 170
    assert len(set(tab.column("classes-legend", "colour"))) == 12


def test_filters_are_framed_afresh_after_another_page(tab, server):
    layout.visit(tab, f"{server}?tab=Training")
    tab.text("Ready.")
    steps = {"Inside": "model-curves", "One sample": "model-maps", "Filters": "model-curves"}
    for page, figure in steps.items():
        tab.press(page)
        tab.laid_out(figure)
        tab.idle()
    tab.page.get_by_role("button", name="conv2").click()
    tab.text("of conv2")
    tab.idle()
    assert len(tab.column("model-curves-cells", "x")) == 64
    assert tab.page.evaluate(FRAMED, ["model-curves", "model-curves-cells"])
    assert tab.page.evaluate(FRAMED, ["model-response", "model-response-line"])
