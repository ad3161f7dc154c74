import io
import re

import numpy as np
import pandas as pd

import gcnn_engine as ge
from gcnn_engine.io.write import edge_csv, node_csv
from tests.browser import driver

NODES = "model('coarsening-nodes').data"


def gap(first, second):
    """JavaScript for how far apart two nodes are drawn."""
    dx, dy = (f"{NODES}.{axis}[{first}] - {NODES}.{axis}[{second}]" for axis in "xy")
    return f"Math.hypot({dx}, {dy})"


def unfolded(app, title):
    app.page.get_by_text(title).locator("visible=true").click()


def test_step_play_select_and_teach(tab, server):
    app = tab.open(f"{server}?tab=Coarsening", canvas="coarsening")
    app.text("1,175 pairs")
    app.press("Start")
    app.text("Decision 1 of")
    while not app.page.get_by_text(re.compile(r"Decision ([3-9]|\d\d) of")).count():
        app.page.keyboard.down("ArrowRight")  # held, so all but the first are repeats
        app.settle()
    app.page.keyboard.up("ArrowRight")
    app.choose("Graph", "The paper's 8 nodes")
    app.text("3 pairs")

    app.press("Start")
    app.text("Node 2 of level 0 is visited, and pairs with 3, the best of its 4 free neighbours")
    scores = [3 * (1 / 7 + 1 / 4), 2 * (1 / 7 + 1 / 3), 1 / 7 + 1 / 4, 2 / 7]
    assert app.column("coarsening-scores", "text") == [f"{score:.3g}" for score in scores]
    app.page.keyboard.press("ArrowRight")
    app.text("both of its neighbours are taken, so it stays a singleton")
    app.until(f"{gap(5, 6)} > 1.86")
    app.page.evaluate(
        f"window.gaps = []; model('coarsening-nodes').change.connect(() => gaps.push({gap(5, 6)}))"
    )
    app.press("Next")
    app.until(f"{gap(5, 6)} < 0.72")
    assert any(0.72 < seen < 1.86 for seen in app.page.evaluate("gaps")), "the pair did not glide"
    ends = set(zip(*(app.column("coarsening-edges", axis) for axis in "xy"), strict=True))
    assert set(zip(*(app.column("coarsening-nodes", axis) for axis in "xy"), strict=True)) <= ends
    app.press("Back")
    app.until(f"{gap(5, 6)} > 1.86")

    app.click_node("coarsening", 7)
    app.until("model('coarsening-lit').data.x[0] == 5.2")
    unfolded(app, "Reorder visits")
    app.press("Visit the selected node next")
    app.text("Node 7 of level 0 is visited, and pairs with 5")
    app.press("Usual visit order")
    app.text("Node 6 of level 0 is visited")
    app.press("Jump to the selected node's decision")
    app.text("Node 7 of level 0 is visited, and finds")

    app.page.locator(".levels").get_by_role("button", name="Play").click()
    app.text("Level 2 is the coarsest")
    app.page.mouse.click(*app.point("tree", 6, 2))
    app.until("model('coarsening-members').get_length() == 3")
    app.page.keyboard.press("ArrowDown")
    app.until("model('coarsening-lit').get_length() == 2")

    app.page.get_by_text("Clicks add or delete edges").click()
    app.text("Level 0 is matched")
    app.idle()
    app.click_node("coarsening", 7)
    app.until("model('coarsening-edges').get_length() == 3 * 11")
    unfolded(app, "More settings")
    clusters = pd.read_csv(io.BytesIO(app.download("Cluster assignment (CSV)")))
    assert list(clusters) == ["id", "slot", "level 1", "level 2"]
    app.tab("Filter")
    app.until("model('filter-edges').get_length() == 3 * 11")
    app.page.keyboard.press("ArrowUp")
    app.tab("Coarsening")
    app.idle()
    app.text("Level 0 is matched")


def test_the_other_pages(tab, server):
    tree = ge.coarsen(ge.example("grid"))
    app = tab.open(f"{server}?tab=Coarsening&example=grid", canvas="coarsening")
    app.choose("Look at", "Pooling a signal")
    app.drawn("pooled-4")
    digit, pooled = (np.array(app.column(f"pooled-{level}-nodes", "v")) for level in (0, 4))
    np.testing.assert_array_equal(pooled, pd.Series(digit).groupby(tree.ancestors(0)).max())

    app.choose("Look at", "Why the tree is fast")
    app.laid_out("order-tree")
    app.idle()
    app.page.mouse.move(*app.point("order-tree", 0.01, -0.1))
    members = [int(name) for name in app.column("order-tree-cells", "name")[:4] if name != "fake"]
    app.text(f"at node {members[digit[members].argmax()]}")
    assert len(app.column("order-given-lit", "x")) == len(members)

    app.choose("Look at", "The fake-node leak")
    app.text("9 of 213 windows")
    app.press("+x")
    app.text("0 of 213 windows")

    app.choose("Look at", "Two methods side by side")
    app.drawn("compare-right")
    app.choose("Against", "Kron reduction")
    app.text("Kron reduction has no pooling tree")

    app.choose("Look at", "Receptive fields")
    app.drawn("field")
    app.slider("K =").fill("2")
    app.slider("The unit").fill("1")
    app.text("9 of the 784 input nodes")


def test_a_large_graph_under_names_that_hold_html(tab, tmp_path):
    name = "<img src=x onerror=console.error(1)>"
    points = np.random.default_rng(0).random((30_000, 2))
    graph = ge.knn_graph(points, k=4, names=[f"{name}{node}" for node in range(len(points))])
    (tmp_path / "edges.csv").write_bytes(edge_csv(graph))
    (tmp_path / "nodes.csv").write_bytes(node_csv(graph))
    with driver.served(tmp_path / "edges.csv", f"--nodes={tmp_path / 'nodes.csv'}") as url:
        tab.open(f"{url}?tab=Coarsening", canvas="coarsening")
        tab.page.locator(".decisions input").fill("12345")
        visited = graph.names[ge.coarsen(graph).decision(0, 12345).node]
        tab.text(f"Node {visited[:30]}")
        tab.until(f"{NODES}.name.includes('{visited}')")
        tab.until("model('coarsening-bonds').get_length()")
        tab.page.get_by_text("Close-up that follows").click()
        tab.until("model('coarsening-node-image').get_length()")
        tab.leave()


def test_in_a_notebook(tab, notebook):
    sent = []
    tab.page.on("websocket", lambda socket: socket.on("framesent", lambda f: sent.append(len(f))))
    app = notebook(
        "import viz_gcnn as vg\nview = vg.CoarseningView('paper')\nview",
        "print(view.level, view.decision, view.node)",
        "view.level, view.decision = 1, 0",
    )
    app.drawn("coarsening")
    app.press("Start")
    app.text("Node 2 of level 0 is visited")
    app.page.keyboard.press("ArrowRight")
    app.text("Node 4 of level 0 is visited")
    app.until(f"{gap(5, 6)} > 1.86")
    app.click_node("coarsening", 7)
    app.until("model('coarsening-lit').data.x[0] == 5.2")
    assert app.run_cell(1).split() == ["0", "1", "7"]
    app.run_cell(2)
    app.until("model('coarsening-nodes').get_length() == 5")
    app.text("of level 1 is visited")
    app.choose("Look at", "Pooling a signal")
    app.drawn("pooled-2")
    app.press("Mean")
    app.text("takes the mean")
    app.choose("Look at", "Matching, step by step")
    app.drawn("coarsening")
    app.idle()
    lit = app.column("coarsening-lit", "x")
    app.click_node("coarsening", app.column("coarsening-nodes", "name")[0])
    app.until(f"model('coarsening-lit').data.x[0] != {lit[0]}")
    assert max(sent) < 2_000_000  # Jupyter closes the connection at 10 MB


def test_the_keyboard_can_leave_the_tab_whose_arrows_step(app):
    app.page.get_by_role("tab", name="Filter", exact=True).focus()
    for key in ("ArrowRight", "Enter"):
        app.page.keyboard.press(key)
    app.drawn("coarsening")
    app.text("Level 0 is matched")
    for key in ("ArrowLeft", "Enter"):
        app.page.keyboard.press(key)
    app.page.get_by_role("tab", name="Filter", selected=True).wait_for()
    app.tab("Coarsening")
    app.drawn("coarsening")
    app.page.keyboard.press("ArrowUp")
    app.text("Level 1 of 4")
    app.page.get_by_role("button", name="More settings").locator("visible=true").press("Enter")
    app.text("Cluster assignment (CSV)")
