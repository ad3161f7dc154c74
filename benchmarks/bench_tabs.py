"""Each tab's first paint.

From the click on the tab to its first drawing of the graph, in a server that has shown only the
tabs above it. A tab may still be computing then: the note says when its progress bar had gone.
"""

import os
import tempfile
from subprocess import DEVNULL
from time import perf_counter

from benchmarks.harness import Row, need, random_knn, save
from tests.browser import driver

#: The canvas that each tab draws first. The Training tab is with its own rows.
CANVASES = {"Coarsening": "coarsening", "Graph": "graph", "Spectrum": "mode", "Motifs": "motif"}


def tabs(browser, name, *arguments):
    with driver.served(*arguments, stdout=DEVNULL) as url:
        app = driver.App(browser).open(url)
        app.idle()
        for tab, canvas in CANVASES.items():
            start = perf_counter()
            app.tab(tab)
            app.drawn(canvas)
            seconds = perf_counter() - start
            app.idle()
            note = f"all work done within {perf_counter() - start:.1f} s"
            yield Row(f"{tab}, {name}", seconds, note=note)
        app.close()


def rows(device):
    need("panel")
    with driver.chromium() as browser, tempfile.TemporaryDirectory() as folder:
        start, empty = perf_counter(), os.environ | {"NUMBA_CACHE_DIR": folder}
        with driver.served(stdout=DEVNULL, env=empty) as url:
            app = driver.App(browser).open(url, charts=False)
            note = "from launch, with no compiled kernels yet"
            yield Row("Filter, Minnesota, the very first start", perf_counter() - start, note=note)
            app.close()
        for n in (10_000, 100_000):
            yield from tabs(browser, f"{n:,} nodes", *save(random_knn(n), folder))
