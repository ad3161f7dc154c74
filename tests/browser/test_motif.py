import numpy as np


def cluster(app, canvas):
    sides, names = (app.column(f"{canvas}-nodes", column) for column in ("v", "name"))
    return {name for name, side in zip(names, sides, strict=True) if side == 0}


def test_pick_a_motif_drag_the_cut_and_use_the_graph(tab, server):
    app = tab.open(f"{server}?tab=Motifs", canvas="motif")
    app.text("53 instances")
    app.press("Open a directed example")
    app.text("a feed-forward loop")
    app.until("model('motif-nodes').get_length() == 30 && model('arcs-heads').get_length() > 60")
    assert {name[0] for name in cluster(app, "motif")} == {"A", "C"}
    assert {name[0] for name in cluster(app, "arcs")} == {"A", "B", "E"}

    mouse, height = app.page.mouse, np.mean(app.column("sweep-curve", "y"))
    mouse.move(*app.point("sweep", 12, height))
    mouse.down()
    mouse.move(*app.point("sweep", 5, height), steps=6)
    mouse.up()
    app.until("model('motif-nodes').data.v.filter(side => side == 0).length == 5")
    app.press("Best cut")
    app.until("model('sweep-cut').location == 12")

    app.press("M4")
    app.text("No instance of M4")
    app.press("M1")
    app.text("M1 is a cycle")
    app.press("Use the motif graph in every tab")
    app.text("Go back to the original graph")
    app.tab("Graph")
    app.text("by M1")


def test_alone_in_a_notebook(notebook):
    lab = notebook("import viz_gcnn as vg\nview = vg.MotifView()\nview", "view.motif, view.cut")
    lab.drawn("motif")
    lab.press("M9")
    lab.text("M9 is a chain")
    lab.page.mouse.click(*lab.point("sweep", 4, 0.5))
    lab.until("model('motif-nodes').data.v.filter(side => side == 0).length == 4")
    assert lab.run_cell(1) == "('M9', 4)"
