"""Walk the explorer's pages at several sizes, and list what overlaps or is cut off.

    python -m tests.browser.layout [PAGE ...] [--screenshots FOLDER]

A PAGE is a tab, or the start of a path such as "Training/Inside/Filters". With none, all are seen.
"""

import argparse
import re
from itertools import product
from pathlib import Path

from tests.browser import driver
from viz_gcnn.state.explorer import TABS

DETECTOR = Path(__file__).with_suffix(".js")
#: In the first two, a dashboard has its least height.
SIZES = ((900, 768), (1366, 700), (1920, 1080))
#: These tabs need eigenvectors, which take seconds on the default graph.
_EXAMPLES = dict.fromkeys(("Filter", "Spectrum", "Coarsening"), "sensor")


def visit(app, url, dark=False):
    """Open the explorer at ``url``, which may have a query, with the detector in place."""
    app.page.add_init_script(path=DETECTOR)
    app.page.goto(url + ("&" if "?" in url else "?") + f"theme={'dark' if dark else 'default'}")
    app.until("document.getElementById('loader').style.display == 'none'")
    app.page.get_by_role("tablist").wait_for()
    app.idle()


def pages(app, path, wanted=lambda _: True):
    """Turn to each page under the one in sight, by the switches that it shows. Yields paths."""
    switch = app.page.locator(".page-switch:visible").nth(path.count("/"))
    if not switch.count():
        yield path
        return
    menu, items = switch.get_by_role("combobox"), app.page.get_by_role("option")
    if listed := menu.count():
        menu.click()
        items.first.wait_for()
        labels = items.all_inner_texts()
        app.page.keyboard.press("Escape")
    else:
        items = switch.get_by_role("button")
        labels = items.all_inner_texts()
    for index, label in enumerate(labels):
        if wanted(f"{path}/{label}"):
            if listed:
                menu.click()
            items.nth(index).click()
            app.page.locator(".MuiMenu-root").wait_for(state="hidden")
            app.idle()
            yield from pages(app, f"{path}/{label}", wanted)


def faults(app, name, screenshots=None):
    """What is wrong with the page in sight, at each size. It starts with the size that it has."""
    found = app.page.locator(".problem:visible").get_by_role("alert").all_inner_texts()
    for width, height in sorted(SIZES, key=lambda size: size[0] != app.page.viewport_size["width"]):
        app.page.set_viewport_size({"width": width, "height": height})
        app.idle()
        found += [f"{name}, {width} px: {fault}" for fault in app.page.evaluate("layoutFaults()")]
        if screenshots:
            app.page.screenshot(path=screenshots / f"{re.sub(r'\W+', '-', name)}-{width}.png")
    return found + [f"{name}: {control} has no name" for control in unnamed(app)]


def unnamed(app):
    """The controls in sight that a screen reader would announce by their kind alone."""
    tree = app.page.locator("body").aria_snapshot()
    return re.findall(r'- (button|slider|switch|textbox|combobox)(?! "(?!Player"))', tree)


def tab_faults(app, url, tab, dark, wanted=lambda _: True, screenshots=None):
    """Yields the faults of each page of a tab. ``app`` is a new browser tab."""
    visit(app, f"{url}?tab={tab}&example={_EXAMPLES.get(tab, 'minnesota')}", dark)
    if tab == "Training":  # a run adds curves, captions and controls
        app.text("Ready.")
        app.enter("Architecture", "GC8-P4-GC8-P4-FC16")
        app.enter("Epochs", "1")
        app.press("Start")
        app.page.locator(".training-caption").get_by_text("Finished").wait_for(timeout=240_000)
    for path in pages(app, tab, wanted):
        yield from faults(app, f"{path}, {'dark' if dark else 'light'}", screenshots)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", nargs="*", metavar="PAGE", default=[""])
    parser.add_argument("--screenshots", type=Path, metavar="FOLDER")
    given = parser.parse_args()

    def wanted(path):
        return any(path.startswith(page) or page.startswith(path) for page in given.pages)

    with driver.chromium() as browser, driver.served() as url:
        for tab, dark in product(filter(wanted, TABS), (False, True)):
            app = driver.App(browser)
            for fault in tab_faults(app, url, tab, dark, wanted, given.screenshots):
                print(fault, flush=True)
            app.close()


if __name__ == "__main__":
    main()
