"""The Filter tab in Chromium.

The memory is the server's. Chromium draws without a GPU, on the same cores as the server.
"""

import tempfile
from functools import partial
from subprocess import DEVNULL
from time import perf_counter

import psutil

from benchmarks.harness import Row, Seconds, need, random_knn, save
from benchmarks.memory import high_water
from benchmarks.paint import to_paint
from tests.browser import driver


def since(start):
    """The time since ``start``, with the peak memory of the server."""
    seconds = perf_counter() - start
    (server,) = (child for child in psutil.Process().children() if "serve" in child.cmdline())
    return Seconds(seconds, high_water(server.pid))


def zoom_out(app):
    app.press("Zoom out")
    app.page.wait_for_timeout(1500)


def slide(app, way=1):
    slider, key = app.slider("K ="), "ArrowRight" if way > 0 else "ArrowLeft"
    return to_paint(app, "filter", [partial(slider.press, key)] * 6)


def click(app, way=1):
    box = app.page.evaluate("view('filter').el.getBoundingClientRect().toJSON()")
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    steps = range(way, 7 * way, way)
    clicks = [partial(app.page.mouse.click, x + 25 * step, y - 15 * step) for step in steps]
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


def minnesota(app):
    start = perf_counter()
    with driver.panel_served(stdout=DEVNULL, stderr=DEVNULL) as url:
        app.open(f"{url}/explorer", charts=False)
        yield Row("Launch to first paint, Minnesota", since(start), within=5)
        app.until("view('energy') && model('energy').inner_width > 40")
        yield Row("Launch to the side charts too", since(start))
        app.idle()
        start = perf_counter()
        app.open(f"{url}/explorer", charts=False)
        yield Row("A later visit to first paint", since(start))
        app.page.wait_for_timeout(2000)
        yield Row("K slider to paint, Minnesota", slide(app), within=0.15)
        yield Row("Click to paint, Minnesota", click(app))


def generated(app, n, folder):
    size, note = f"{n:,} nodes", f"{random_knn(n).n_edges:,} edges, from CSV"
    arguments, start = save(random_knn(n), folder), perf_counter()
    with driver.served(*arguments, stdout=DEVNULL) as url:
        app.open(url, charts=False)
        opening = since(start)
        app.page.wait_for_timeout(2000)
        app.idle()
        rows = [Row(f"Click to paint, {size}, zoomed in", click(app), within=0.25)]
        zoom_out(app)
        limit = 0.15 if n <= 10_000 else None
        rows += [
            Row(f"Click to paint, {size}, all in sight", click(app), within=0.25),
            Row(f"K slider to paint, {size}, all in sight", slide(app)),
            Row(f"Dragged gain to paint, {size}, all in sight", drag(app), within=limit),
        ]
        opening.peak = since(start).peak  # the whole visit's
    return [Row(f"Launch to first paint, {size}", opening, note=note, within=20, under=3e9), *rows]


def rows(device, sizes=(10_000, 1_000_000)):
    need("panel")
    with driver.chromium() as browser, tempfile.TemporaryDirectory() as folder:
        app = driver.App(browser)
        yield from minnesota(app)
        for n in sizes:
            yield from generated(app, n, folder)
