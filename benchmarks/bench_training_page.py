"""The Training tab in Chromium, with its default settings."""

from subprocess import DEVNULL
from time import perf_counter

from benchmarks.bench_page import slide
from benchmarks.harness import Row
from tests.browser import driver


def rows(device):
    with driver.chromium() as browser, driver.served(stdout=DEVNULL) as url:
        app = driver.App(browser).open(url)
        start = perf_counter()
        app.tab("Training")
        app.text("Ready.")
        yield Row("Opening the tab, torch's import included", perf_counter() - start)
        start = perf_counter()
        app.press("Start")
        app.until("model('held-out-accuracy').data.y.at(-1) >= 95")
        seconds = perf_counter() - start
        epoch, score = (app.column("held-out-accuracy", axis)[-1] for axis in "xy")
        note = f"{score:.1f}% after {epoch:g} epochs"
        yield Row("Start to 95% on the held-out digits, on screen", seconds, note=note)
        app.tab("Filter")
        app.idle()
        yield Row("K slider to paint, Minnesota, while training", slide(app))
