"""The memory that closed pages leave behind.

The server's resident memory after 20 visits, less that after the two before them, for each visit.
Both are read once the server has dropped the pages, which it does half a minute after they close.
The time is that of one visit, until its charts are drawn.
"""

import time
from subprocess import DEVNULL

import psutil

from benchmarks.harness import Row, Seconds, need
from tests.browser import driver

VISITS = 20
#: Bokeh looks every 17 s for sessions that have been unused for 15 s, and Panel collects 5 s later.
DROPPED_AFTER = 45


def resident_after(visits, browser, url, server):
    times = []
    for _ in range(visits):
        app, start = driver.App(browser), time.perf_counter()
        app.open(url)
        times.append(time.perf_counter() - start)
        app.close()
    time.sleep(DROPPED_AFTER)
    return server.memory_info().rss, min(times)


def rows(device):
    need("panel")
    with driver.served(stdout=DEVNULL) as url:
        [server] = [each for each in psutil.Process().children() if "serve" in each.cmdline()]
        with driver.chromium() as browser:
            before, _ = resident_after(2, browser, url, server)
            after, seconds = resident_after(VISITS, browser, url, server)
    left = Seconds(seconds, max(after - before, 0) / VISITS)
    note = f"{before / 1e6:.0f} MB before, {after / 1e6:.0f} MB after"
    yield Row("A visit to the Filter tab, Minnesota", left, note=note, under=5e6)
