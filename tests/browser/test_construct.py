import io

import numpy as np
from PIL import Image

HOSTILE = "<img src=x onerror=console.error(1)>"


def drop(app, slot, name, data):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    app.page.locator(f".drop-{slot} input[type=file]").set_input_files(file)


def test_each_construction_opens_on_a_picture_and_takes_a_file(tab, server):
    app = tab.open(f"{server}?tab=Graph", canvas="graph")
    app.press("Build from data")
    app.text("400 nodes, 1,938 edges")
    app.slider("Neighbours k").fill("1")
    app.text("joined to its 1 nearest")
    app.text("components")

    app.choose("Build from", "Columns of a table")
    app.until("model('built-labels').data.text.some(text => text.startsWith('heat'))")
    drop(app, "features", f"{HOSTILE}.csv", f"a,{HOSTILE},c\n1,2,3\n2,4,1\n4,7,0\n".encode())
    app.text("3 nodes, 1 edge")
    assert HOSTILE[:30] in app.column("built-labels", "name")
    drop(app, "features", "bad.csv", b"a,b\n1,2\n2,oops\n4,7\n5,1\n")
    app.text("row 3, column 'b'")
    app.text(f"{HOSTILE}.csv")

    app.choose("Build from", "Shuffled pixels")
    app.until("model('gallery-1-images').get_length() == 8")
    app.choose("Build from", "Words")
    app.until("model('built-labels').data.name.includes('violin')")
    app.text("Neighbours k: 8")
    app.choose("Build from", "Random rewiring")
    app.text("2,642 nodes, 3,304 edges")

    app.choose("Build from", "A picture")
    app.text("784 nodes, 3,198 edges")
    Image.new("RGB", (30, 20), "teal").save(picture := io.BytesIO(), "PNG")
    drop(app, "picture", "teal.png", picture.getvalue())
    app.text("600 nodes")
    app.choose("Nodes", "Random pixels")
    app.text("400 nodes")
    app.press("Use this graph in every tab")
    app.text("In use in every tab")
    app.tab("Filter")
    app.until("model('filter-nodes').get_length() == 400")


def build_from(tab, server, source):
    app = tab.open(f"{server}?tab=Graph&example=karate", canvas="graph")
    app.press("Build from data")
    app.text("400 nodes, 1,938 edges")
    app.choose("Build from", source)
    return app


def test_superpixels_and_learnt_word_vectors_become_the_working_graph(tab, server):
    import skimage  # noqa: F401  (so that the test skips where the server could not have it)

    app = build_from(tab, server, "A picture")
    halves = Image.new("RGB", (60, 40), "red")
    halves.paste("blue", (30, 0, 60, 40))
    halves.save(picture := io.BytesIO(), "PNG")
    drop(app, "picture", "halves.png", picture.getvalue())
    app.text("2,400 nodes")
    app.choose("Nodes", "Superpixels")
    app.text("Regions of like colour")
    regions = len(app.column("built-nodes", "name"))
    assert 10 < regions < 2400
    app.press("Use this graph in every tab")
    app.text("In use in every tab")

    app.choose("Build from", "Words")
    app.text("The commonest words")
    counted = app.column("built-edges", "x")
    app.choose("Word vectors", "Learned from nearby words")
    app.idle()
    assert "violin" in app.column("built-nodes", "name")
    assert not np.array_equal(app.column("built-edges", "x"), counted, equal_nan=True)
    assert app.page.locator(".problem:visible").count() == 0
    app.tab("Filter")
    app.until(f"model('filter-nodes').get_length() == {regions}")


def test_approximate_search_reports_its_recall_and_long_work_can_be_cancelled(tab, server):
    import usearch  # noqa: F401

    app = build_from(tab, server, "Points: nearest neighbours")
    app.page.get_by_text("More settings").locator("visible=true").click()
    app.page.get_by_text("Approximate search").click()
    app.text("of a sample's true neighbours")

    # So many points in so many dimensions take far longer than a click.
    cloud = np.random.default_rng(0).random((60_000, 12))
    np.savetxt(points := io.BytesIO(), cloud, "%.3f", ",")
    drop(app, "points", "cloud.csv", points.getvalue())
    app.page.locator(".status:visible").wait_for()
    app.press("Cancel")
    app.text("Cancelled: Building the graph.")
    app.text("No graph has been built with these settings.")
    assert app.page.get_by_role("button", name="Use this graph in every tab").is_disabled()
    app.choose("Build from", "Random rewiring")
    app.text("34 nodes, 78 edges")
    assert app.page.locator(".cancelled:visible").count() == 0
