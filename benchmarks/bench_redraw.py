"""Redrawing.

From a key press on the K slider to the new picture, with the whole graph in sight. The peer
(`benchmarks/hv_graph.py`) gets its kernel from our engine, so only the drawing differs. It draws
every node and edge as a shape, whereas the Filter tab rasterises what is too dense to tell apart.
"""

import tempfile
from pathlib import Path
from subprocess import DEVNULL

from benchmarks.bench_page import click, slide, zoom_out
from benchmarks.harness import Row, need, other_cores_busy, random_knn, save, under_load
from benchmarks.paint import to_new_figure
from tests.browser import driver


def recreating(browser, folder, moves):
    files = "--args", f"{folder}/edges.csv", f"{folder}/nodes.csv"
    script = Path(__file__).with_name("hv_graph.py")
    with driver.panel_served(*files, script=script, stdout=DEVNULL, stderr=DEVNULL) as url:
        app = driver.App(browser)
        app.page.goto(f"{url}/hv_graph")
        app.until("view('K=10').parent.has_finished()")
        app.page.locator(".noUi-handle").focus()
        seconds = min(
            to_new_figure(app, f"K={K}", lambda: app.page.keyboard.press("ArrowRight"))
            for K in range(11, 11 + moves)
        )
        app.close()
    return seconds


def rows(device):
    need("panel")
    with driver.chromium() as browser, tempfile.TemporaryDirectory() as folder:
        for n, moves, ratio in ((10_000, 4, 3), (100_000, 2, 20)):
            actions = {
                f"K slider to paint, {n:,} nodes": slide,
                f"Click to paint, {n:,} nodes": click,
            }
            with driver.served(*save(random_knn(n), folder), stdout=DEVNULL) as url:
                app = driver.App(browser).open(url)
                app.idle()
                zoom_out(app)
                idle = {work: action(app) for work, action in actions.items()}
                with other_cores_busy():
                    busy = {work: action(app, way=-1) for work, action in actions.items()}
                app.close()
            work, peer = next(iter(actions)), recreating(browser, folder, moves)
            yield Row(work, idle[work], "a new `hv.Graph`, at best", peer, ratio=ratio)
            yield from (under_load(work, idle[work], busy[work]) for work in actions)
