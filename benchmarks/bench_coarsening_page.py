"""The Coarsening tab in Chromium."""

import tempfile
from functools import partial
from subprocess import DEVNULL
from time import perf_counter

import numpy as np

from benchmarks.harness import Row, need, random_knn, save
from benchmarks.paint import to_paint
from tests.browser import driver


def measure(app, n, view):
    scrubber, keys = app.page.locator(".decisions input"), app.page.keyboard
    places = np.random.default_rng(0).integers(0, n // 2, 6)
    scrubs = [partial(scrubber.fill, str(place)) for place in places]
    seconds = to_paint(app, "coarsening", scrubs)
    yield Row(f"Scrub to paint, {n:,} nodes, {view}", seconds, within=0.5)
    scrubber.blur()
    steps = [partial(keys.press, "ArrowRight")] * 6
    seconds, limit = to_paint(app, "coarsening", steps), 0.15 if n <= 10_000 else None
    yield Row(f"Step to paint, {n:,} nodes, {view}", seconds, within=limit)
    levels = [partial(keys.press, key) for key in ("ArrowUp", "ArrowDown") * 2]
    yield Row(f"Level to paint, {n:,} nodes, {view}", to_paint(app, "coarsening", levels, rest=1))


def rows(device, sizes=(10_000, 1_000_000)):
    need("panel")
    with driver.chromium() as browser:
        for n in sizes:
            with (
                tempfile.TemporaryDirectory() as folder,
                driver.served(*save(random_knn(n), folder), stdout=DEVNULL) as url,
            ):
                app = driver.App(browser).open(url)
                app.idle()
                start = perf_counter()
                app.tab("Coarsening")
                app.drawn("coarsening")
                yield Row(f"Opening the tab, {n:,} nodes", perf_counter() - start)
                app.idle()
                yield from measure(app, n, "close-up")
                app.page.get_by_text("Close-up that follows").click()
                app.page.wait_for_timeout(1500)
                yield from measure(app, n, "all in sight")
                app.close()
