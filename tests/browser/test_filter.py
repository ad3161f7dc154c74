import os

import numpy as np
import pytest

import gcnn_engine as ge
from tests.browser import driver


def wait_for_support(app, graph, node, hops, canvas="filter"):
    """Wait until the coloured nodes are exactly those within ``hops`` of ``node``."""
    expected = np.flatnonzero(ge.hop_distances(graph, node, hops) >= 0).tolist()
    source = f"model('{canvas}-nodes').data"
    coloured = f"{source}.name.filter((_, i) => !isNaN({source}.v[i]))"
    app.until(f"{coloured}.join(', ') == '{str(expected)[1:-1]}'")


def drag(app, start, end):
    app.page.mouse.move(*start)
    app.page.mouse.down()
    app.page.mouse.move(*end, steps=8)
    app.page.mouse.up()


def test_click_move_k_hover_play_and_edit(app, browser, server):
    graph = ge.example("grid")
    app.choose("Graph", "28×28 pixel grid")
    app.until("model('filter-nodes').get_length() == 784")
    app.idle()
    app.click_node("filter", 200)
    wait_for_support(app, graph, 200, 11)
    app.slider("K =").fill("4")
    wait_for_support(app, graph, 200, 3)
    app.text("K = 4 terms, reaching 3 hops")

    app.page.mouse.move(*app.node_point("filter", 202))
    rows = app.page.locator(".bk-tooltip-row-value")
    rows.first.wait_for()
    name, hops, value = rows.all_inner_texts()
    assert (name, hops) == ("202", "2")
    assert float(value) == pytest.approx(app.column("filter-nodes", "v")[202], rel=1e-3)

    app.press("Play")
    wait_for_support(app, graph, 200, 1)
    wait_for_support(app, graph, 200, 3)

    app.idle()
    handle = [app.column("response-handles", axis)[8] for axis in "xy"]
    drag(app, app.point("response", *handle), app.point("response", handle[0], 0.9))
    app.text("Drawn by you")
    app.until("Math.abs(model('response-handles').data.y[8] - 0.9) < 0.03")

    app.page.get_by_text("More settings").click()
    app.page.get_by_label("Coefficients").fill("2, 0")
    app.page.keyboard.press("Enter")
    app.until("model('filter-nodes').data.v[200] == 2")
    app.page.get_by_label("Node", exact=True).fill("<b>no</b>")
    app.page.keyboard.press("Enter")
    app.text("No node's name contains '<b>no</b>'")

    other = driver.App(browser).open(server)
    assert len(other.column("filter-nodes", "v")) == 2642
    other.text("K = 12 terms")
    other.close()


def test_families_pins_experiments_and_the_spectrum(tab, server):
    app = tab.open(f"{server}?example=ring", charts=False)
    app.choose("Look at", "The families side by side")
    app.drawn("family-2")
    app.text("depend on the solver's basis")
    app.until("[0, 1, 2].every(place => model(`family-${place}-energy`).inner_width > 40)")
    app.click_node("family-0", 5)
    wait_for_support(app, ge.example("ring"), 5, 11, "family-2")
    assert not np.isnan(app.column("family-0-nodes", "v")).any()

    app.choose("Look at", "One filter at several nodes")
    app.drawn("pins")
    app.click_node("pins", 40)
    app.text("Node 40, with 2 neighbours")
    app.press("Open the pixel grid")
    app.text("no sense of direction")

    app.choose("Look at", "Two ways to break a filter")
    app.text("grows exponentially")
    app.slider("λmax used").fill("1.1")
    app.text("nothing can grow")

    app.choose("Look at", "One filter")
    app.drawn("filter")
    app.idle()
    app.click_node("filter", 30)  # a page that comes back must still answer
    wait_for_support(app, ge.example("grid"), 30, 11)

    app.tab("Spectrum")
    app.drawn("mode")
    app.page.locator(".modes input[type=range]").fill("1")
    app.text("2 modes share this eigenvalue")
    app.press("A signal")
    app.drawn("after")
    app.press("Paint +1")
    app.idle()
    drag(app, app.node_point("before", 285), app.node_point("before", 295))
    app.until("model('before-nodes').data.v[290] == 1 && model('before-nodes').data.v[500] == 0")
    app.until("0 < model('after-nodes').data.v[290] && model('after-nodes').data.v[290] < 0.9")


def test_in_a_notebook(notebook):
    app = notebook(
        "import viz_gcnn as vg\nview = vg.FilterView('ring')\nview",
        "view.node, view.K",
        "view.node = 50",
    )
    graph = ge.example("ring")
    app.drawn("filter")
    app.idle()
    app.click_node("filter", 20)
    wait_for_support(app, graph, 20, 11)
    app.slider("K =").fill("3")
    wait_for_support(app, graph, 20, 2)
    app.until("model('coefficient-handles').get_length() == 3")
    assert app.run_cell(1) == "(20, 3)"
    app.run_cell(2)
    wait_for_support(app, graph, 50, 2)


def test_a_large_graph_is_an_image_in_which_a_click_picks_the_right_node(tab, tmp_path):
    from gcnn_engine.io.write import edge_csv, node_csv

    graph = ge.grid_graph(180)
    (tmp_path / "edges.csv").write_bytes(edge_csv(graph))
    (tmp_path / "nodes.csv").write_bytes(node_csv(graph))
    with driver.served("edges.csv", "--nodes=nodes.csv", cwd=tmp_path) as url:
        app = tab.open(url)
        app.press("Zoom out")
        app.until("model('filter-node-image').get_length() && !model('filter-nodes').get_length()")
        app.idle()
        node = 40 * 180 + 50
        app.page.mouse.click(*app.point("filter", *graph.positions[node]))
        app.text(f"at node {node}")
        for _ in range(2):
            app.page.mouse.wheel(0, -400)
            app.settle()
        app.until(f"model('filter-nodes').data.name.includes('{node}')")
        app.until("model('filter-edges').get_length() > 0")
        app.leave()


def test_the_very_first_start_shows_a_kernel_once_it_has_compiled(tab, tmp_path):
    with driver.served(env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}) as url:
        app = tab.open(f"{url}/explorer")
        wait_for_support(app, ge.example("minnesota"), 643, 11)
        app.leave()
