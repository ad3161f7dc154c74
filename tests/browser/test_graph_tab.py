"""The Graph tab in a browser: dropping files, answering questions, and users' text as text."""

import csv
import io

DROP = """(box, files) => {
    const dataTransfer = new DataTransfer()
    for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name))
    box.dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true, composed: true}))
}"""


def drop(app, files, box="graph"):
    app.page.locator(f".drop-{box} label").evaluate(DROP, files)


def download(app, label):
    return list(csv.reader(io.StringIO(app.download(label).decode("utf-8-sig"))))


def trap(name):
    return f"<img class=trap src=x onerror=window.trapped='{name}'>"


def test_from_a_dropped_file_to_advice_in_use(tab, server):
    app = tab.open(f"{server}?tab=Graph", canvas="graph")
    app.text("Try K = ")
    roads = "From;To;Distance\n" + "".join(f"n{at};n{(at + 1) % 41};1,5\n" for at in range(41))
    places = "id,x,y,side\n" + "".join(f"n{at},{at},{at**2 / 40},s{at % 2}\n" for at in range(41))
    drop(app, {"roads.csv": roads, "nodes.csv": places})
    app.text("Are these distances?")
    app.press("Convert distances to similarities")
    app.text("with σ = 1.5")
    assert list(dict.fromkeys(app.column("graph-legend", "label"))) == ["s0", "s1"]
    app.text("Try K = 5")
    app.until("model('reach').x_range.end < 25")
    app.click_node("graph", "n7")
    app.until("model('graph-selected').data.x[0] == 7")
    app.press("Use this advice in every tab")
    app.text("The advice is in use")

    for _ in range(2):  # the same file again is read again
        drop(app, {"bad.csv": "source,target,weight\na,b,1\nb,c,many\n"})
        app.text("bad.csv, row 3, column 'weight' holds 'many'")
        app.press("Dismiss")
        app.page.locator(".problem").wait_for(state="hidden")
    drop(app, {"square.csv": "0,1,2\n1,0,3\n2,3,0\n"})
    app.text("could be an edge list or an adjacency matrix or a table of points")
    assert len(app.column("graph-nodes", "name")) == 41
    app.press("An adjacency matrix")
    app.text("3 nodes, 3 edges, 1 component; undirected, total weight 6")
    app.page.get_by_text("How to read it").click()
    app.choose("Kind of table", "What it shows")
    app.text("could be an edge list")
    app.choose("Kind of table", "An adjacency matrix")
    app.page.get_by_text("could be an edge list").wait_for(state="hidden")
    app.choose("Graph", "Ring")
    app.text("Ring: ")
    app.choose("Graph", "Yours: square")
    app.text("square: 3 nodes")
    app.tab("Filter")
    app.until("model('filter-nodes').get_length() == 3")


def test_users_text_stays_text(tab, server):
    app = tab.open(f"{server}?tab=Graph", canvas="graph")
    app.text("Try K = ")
    hub, column, name = trap("node"), trap("column"), trap("file")
    leaves = ["=1+1", "@cmd", *(f"leaf {at}" for at in range(20))]
    edges = f"source,target,{column}\n" + "".join(f"{hub},{leaf},2\n" for leaf in leaves)
    drop(app, {f"{name}.csv": edges})
    app.text(f"Open: {name}.csv")
    app.text(f"{name[-20:]}: 23 nodes")  # a long title loses its middle
    app.text(f"without a partner: {hub} (21)")
    app.text(f"Weigh by {column}"[:40])

    rows = "".join(f"{node},{at}.5,{trap('kind')}\n" for at, node in enumerate([hub, *leaves]))
    drop(app, {f"{name}-nodes.csv": f"id,{column},=kind\n{rows}"}, "nodes")
    app.until("model('graph-nodes').data.v[1] == 1.5")
    app.page.mouse.move(*app.node_point("graph", hub))
    app.page.locator(".bk-tooltip-content").get_by_text(hub).wait_for()
    app.click_node("graph", hub)
    app.choose("Colour by", "=kind")
    app.until("model('graph-legend').data.label[0].startsWith('<img')")

    nodes, edges = download(app, "Nodes"), download(app, "Edges")
    assert nodes[0] == ["id", column, "'=kind"]
    assert [row[0] for row in nodes[1:4]] == [hub, "'=1+1", "'@cmd"]
    assert edges[1][:2] == [hub, "'=1+1"]

    drop(app, {f"{name}.tsv": f"source\ttarget\tweight\na\tb\t1\nb\tc\t{trap('cell')}\n"})
    app.text(f"In {name}.tsv, row 3, column 'weight' holds \"{trap('cell')}\"")
    drop(app, {"minus.csv": f"source,target,weight\n{hub},b,-1\n"})
    app.text(f"-1 from {hub} to b")
    for tab in ("Filter", "Coarsening"):
        app.tab(tab)
        app.idle()
    assert app.page.locator("img.trap").count() == 0
    assert app.page.evaluate("window.trapped") is None


def test_no_query_or_file_name_opens_a_file_on_the_server(tab, server, tmp_path):
    secret = tmp_path / "secret.csv"
    secret.write_text("source,target\nhidden,away\n")
    query = "&".join(f"{key}={secret}" for key in ("file", "graph", "path", "example", "nodes"))
    app = tab.open(f"{server}?{query}")
    app.tab("Graph")
    app.text("Minnesota roads: 2,642 nodes")
    drop(app, {str(secret): "\n"})
    app.text("secret.csv is empty")
    assert len(app.column("graph-nodes", "name")) == 2642


def test_the_view_takes_a_file_in_a_notebook(notebook):
    app = notebook(
        "import viz_gcnn as vg, gcnn_engine as ge\nview = vg.GraphView(ge.ring_graph(41))\nview",
        "print(view.graph.names.tolist())",
    )
    app.text("Try K = 5")
    drop(app, {"ties.csv": "source,target\n007,NA\nNA,null\n"})
    app.text("ties: 3 nodes")
    app.until("model('graph-nodes').get_length() == 3")
    assert "['007', 'NA', 'null']" in app.run_cell(1)
