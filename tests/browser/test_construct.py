import io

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
