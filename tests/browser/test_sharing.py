import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser import driver
from tests.browser.test_graph_tab import drop
from tests.browser.test_model import LOSSES
from viz_gcnn.state.explorer import TABS
from viz_gcnn.state.tour import STEPS


def test_a_link_opens_its_state_and_follows_changes(tab, server):
    app = tab.open(f"{server}?example=ring&node=9&K=<i>many</i>&filter=heat")
    app.text("Ignored this part of the link: K=<i>many</i>.")
    app.text("at node 9")
    app.slider("K =").fill("5")
    app.until("location.search == '?example=ring&node=9&K=5&filter=heat'")
    app.press("Copy as Python")
    app.text("""vg.FilterView(graph, node_name=9, K=5, preset='heat')""")


def test_the_tour(app):
    app.press("Take the tour")
    signs = {1: "at node 406", 3: "Term 2 alone", 4: "Mode 2 has", 5: "300 parameters", 8: "Ready."}
    for number, step in enumerate(STEPS, 1):
        app.text(f"{number} of {len(STEPS)}. {step.title}")
        app.idle()
        if number in signs:
            app.text(signs[number])
        app.press("Next step" if number < len(STEPS) else "Leave the tour")
    app.page.locator(".tour").wait_for(state="hidden")


def test_a_link_keeps_a_toggled_theme_and_says_what_it_leaves_out(tab, server):
    tab.page.set_viewport_size({"width": 900, "height": 600})
    app = tab.open(f"{server}?example=ring&omits=signal")
    expect(app.page.get_by_text("This link leaves out the painted signal")).to_be_in_viewport()
    app.press("Toggle theme")
    app.until("location.search.endsWith('&theme=dark')")
    app.tab("Graph")
    drop(app, {"ties.csv": "source,target\nAnn,Bo\nBo,Cy\n"})
    app.text("This page's link leaves out the graph.")
    app.press("Toggle theme")
    app.until("location.search.startsWith('?graph=') && !location.search.includes('theme')")


def test_a_download_comes_each_time_and_a_saved_page_says_how_it_differs(tab, server):
    app = tab.open(f"{server}?example=ring&term=2&alone=true")
    first, second, third = (app.download("CSV") for _ in range(3))
    assert b"term 2 alone of K=12" in first
    assert first == second == third
    app.download("Save page")
    app.text("it leaves out “The recurrence, term by term” and “This term alone”")


#: Serves the explorer, or at ?count the number of its pages that are still in memory.
COUNTING = """
import gc
import panel as pn
from viz_gcnn.state.workspace import Workspace
from viz_gcnn.views.app import explorer_page

if "count" in pn.state.session_args:
    gc.collect()
    alive = sum(type(each) is Workspace for each in gc.get_objects())
    pn.pane.Str().servable(title=f"{alive} alive")
else:
    explorer_page("karate").servable()
"""


def test_the_server_frees_a_closed_page_and_a_page_says_when_the_server_has_gone(tab, tmp_path):
    (script := tmp_path / "counting.py").write_text(COUNTING)
    soon = "--check-unused-sessions=500", "--unused-session-lifetime=8000"
    with driver.panel_served(*soon, script=script) as url:
        app = tab.open(f"{url}/counting")
        for name in TABS:
            app.tab(name)
            app.idle()
        app.leave()
        counts = []
        while not any(">0 alive<" in each for each in counts[-1:]):
            assert len(counts) < 40, "the page is still in memory"
            counts.append(app.page.request.get(f"{url}/counting?count=1").text())
            app.page.wait_for_timeout(1000)
        assert ">1 alive<" in counts[0]
        app.open(f"{url}/counting").idle()
    app.text("The server has stopped")
    app.leave()
    app.errors[:] = [each for each in app.errors if "WebSocket" not in each]


def test_in_a_notebook_copied_python_runs_and_a_large_upload_is_refused(tab, server, notebook):
    query = "example=karate&node=5&K=3&look=families&filter-pins=1,2"
    app = tab.open(f"{server}?{query}", canvas="family-0")
    app.press("Copy as Python")
    app.text("vg.FilterView(")
    code = app.page.locator("pre").inner_text()
    notebook(code, "view.node, view.K, view.pins", "vg.GraphView('ring')", "'still connected'")
    app.drawn("family-2")
    assert app.run_cell(1) == "(5, 3, [1, 2])"
    app.run_cell(2)
    app.drawn("graph")
    drop(app, {"large.csv": "a,b\n" * 3_000_000})
    app.text('Pass the path in a cell: view.graph = "edges.csv"')
    drop(app, {"fits.csv": f"source,target\n{'Ann' * 20},Bo\n".ljust(9_990_000, "\n")})
    app.text("fits: 2 nodes")
    assert app.run_cell(3) == "'still connected'"
    app.errors[:] = [each for each in app.errors if "Upload error" not in each]


def test_the_pyg_notebook_draws_its_training_in_jupyterlab(tab, notebook):
    pytest.importorskip("torch_geometric")
    tab.page.set_viewport_size({"width": 1366, "height": 2000})  # JupyterLab draws cells in sight
    cells = nbformat.read(driver.ROOT / "examples" / "4-inspecting-a-pyg-model.ipynb", 4).cells
    app = notebook(*(cell.source for cell in cells if cell.cell_type == "code"))
    app.run_cell(1)
    app.laid_out("model-curves")
    assert "Error" not in app.run_cell(2)
    app.until(f"{LOSSES} == 60")
    app.press("Answers")
    app.text("of 34 nodes right")
    assert "reach the nodes [0, 4, 5, 6, 10, 16]" in app.run_cell(3)
