"""The Filter tab in Chromium."""

import tempfile
from functools import partial
from pathlib import Path
from subprocess import DEVNULL
from time import perf_counter

from benchmarks.harness import Row, random_knn
from benchmarks.paint import to_paint
from gcnn_engine.io.write import edge_csv, node_csv
from tests.browser import driver


def save(graph, folder):
    """Write a graph as a user would bring it, and give the arguments that serve it."""
    Path(folder, "edges.csv").write_bytes(edge_csv(graph))
    Path(folder, "nodes.csv").write_bytes(node_csv(graph))
    return f"{folder}/edges.csv", f"--nodes={folder}/nodes.csv"


def slide(app):
    slider = app.slider("K =")
    return to_paint(app, "filter", [partial(slider.press, "ArrowRight")] * 6)


def click(app):
    box = app.page.evaluate("view('filter').el.getBoundingClientRect().toJSON()")
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    clicks = [partial(app.page.mouse.click, x + 25 * step, y - 15 * step) for step in range(1, 7)]
    return to_paint(app, "filter", clicks)


def drag(app):
    x, y = (app.column("response-handles", axis)[3] for axis in "xy")
    app.page.mouse.move(*app.point("response", x, y))
    app.page.mouse.down()
    moves = [
        partial(app.page.mouse.move, *app.point("response", x, y - n / 9)) for n in range(1, 7)
    ]
    seconds = to_paint(app, "filter", moves)
    app.page.mouse.up()
    return seconds


def rows(device, sizes=(10_000, 100_000, 1_000_000)):
    with driver.chromium() as browser:
        app, start = driver.App(browser), perf_counter()
        with driver.panel_served(stdout=DEVNULL, stderr=DEVNULL) as url:
            app.open(f"{url}/explorer", charts=False)
            yield Row("Launch to first paint, Minnesota", perf_counter() - start)
            app.until("view('energy') && model('energy').inner_width > 40")
            yield Row("Launch to the side charts too", perf_counter() - start)
            app.idle()
            start = perf_counter()
            app.open(f"{url}/explorer", charts=False)
            yield Row("A later visit to first paint", perf_counter() - start)
            app.page.wait_for_timeout(2000)
            yield Row("K slider to paint, Minnesota", slide(app))
            yield Row("Click to paint, Minnesota", click(app))
        for n in sizes:
            with tempfile.TemporaryDirectory() as folder:
                arguments, start = save(random_knn(n), folder), perf_counter()
                with driver.served(*arguments, stdout=DEVNULL) as url:
                    app.open(url, charts=False)
                    edges = f"{random_knn(n).n_edges:,} edges, from CSV"
                    yield Row(
                        f"Launch to first paint, {n:,} nodes", perf_counter() - start, note=edges
                    )
                    app.page.wait_for_timeout(2000)
                    app.idle()
                    yield Row(f"Click to paint, {n:,} nodes, zoomed in", click(app))
                    app.press("Zoom out")
                    app.page.wait_for_timeout(1500)
                    yield Row(f"Click to paint, {n:,} nodes, all in sight", click(app))
                    yield Row(f"K slider to paint, {n:,} nodes, all in sight", slide(app))
                    yield Row(f"Dragged gain to paint, {n:,} nodes, all in sight", drag(app))
