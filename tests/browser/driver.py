"""Drives the explorer in Chromium. The tests, the benchmarks and the screenshots all use it."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
_QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
# Gives every script `model(name)`, the Bokeh model with that name, its `view(name)`, and
# `settled()`, which resolves once Python has answered and the page has stopped changing.
_PRELUDE = """
window.model = name => (window.Bokeh?.documents ?? [])
    .flatMap(doc => [...doc.all_models]).findLast(m => m.name === name)
window.view = name => model(name) && Bokeh.index.find_one(model(name))
{
    let server, asked = 0
    window.WebSocket = class extends WebSocket {
        constructor(url, protocols) {
            super(url, protocols)
            if (protocols?.[0] == 'bokeh') server = this
        }
    }
    // An empty patch is answered only after all that was sent before it has been handled.
    const patch = () => new Promise(done => {
        const msgid = `driver-${asked++}-`, stop = new AbortController()
        const listen = ({data}) => data.includes?.(msgid) && done(stop.abort())
        server.addEventListener('message', listen, {signal: stop.signal})
        for (const part of [{msgid, msgtype: 'PATCH-DOC'}, {}, {events: []}])
            server.send(JSON.stringify(part))
    })
    const roundTrip = () => server ? patch()
        : window.jupyterapp?.shell.currentWidget.sessionContext.session.kernel.requestKernelInfo()
    window.settled = async () => {
        // Several quiet rounds, since Panel and the side charts each put work off by a few frames.
        let quiet = 0
        const documents = [...Bokeh.documents], changed = () => { quiet = 0 }
        for (const doc of documents) doc.on_change(changed)
        while (quiet++ < 6) {
            await roundTrip()
            await new Promise(requestAnimationFrame)
        }
        for (const doc of documents) doc.remove_on_change(changed)
        return true
    }
}
"""
_POINT = """([name, x, y]) => {
    const plot = view(name)
    plot.el.scrollIntoView({block: 'nearest'})
    const {left, top} = plot.canvas_view.el.getBoundingClientRect()
    return [left + plot.frame.x_scale.compute(x), top + plot.frame.y_scale.compute(y)]
}"""


def find_chromium():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_QUIET)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def _listening(command, **options):
    """Run a server whose command has a {port} in it, and give its URL."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    process = subprocess.Popen(
        [str(part).replace("{port}", str(port)) for part in command], **options
    )
    try:
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        assert process.poll() is None, "the server did not start"
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


def served(*arguments, bin=BIN, **options):
    """`viz-gcnn serve ARGUMENTS`, as installed in the folder ``bin``."""
    return _listening([bin / "viz-gcnn", "serve", *arguments, "--port={port}"], **options)


def panel_served(*arguments, script=ROOT / "apps" / "explorer.py", **options):
    """`panel serve apps/explorer.py ARGUMENTS`."""
    address = ["--address=127.0.0.1", "--port={port}", "--allow-websocket-origin=127.0.0.1:{port}"]
    return _listening([BIN / "panel", "serve", script, *address, *arguments], **options)


def jupyter_lab(folder):
    settings = {
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.port": "{port}",
        "ServerApp.allow_root": True,
        "ServerApp.root_dir": folder,
        "ServerApp.log_level": "ERROR",
        "IdentityProvider.token": "test",
        "LabApp.open_browser": False,
        "LabApp.news_url": None,
        "LabApp.extension_manager": "readonly",
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "LabApp.expose_app_in_browser": True,
    }
    quiet = folder / ".JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/apputils-extension"
    quiet.mkdir(parents=True)
    (quiet / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = os.environ | {name: str(folder / f".{name}") for name in homes}
    options = [f"--{name}={value}" for name, value in settings.items()]
    return _listening([BIN / "jupyter-lab", *options], env=env)


class App:
    """One browser tab. It records console errors, and blocks and records outside requests."""

    def __init__(self, browser, width=1366, height=768):
        self.context = browser.new_context(viewport={"width": width, "height": height})
        self.page = page = self.context.new_page()
        self.errors, self.outside = [], []
        page.set_default_timeout(120_000 if os.environ.get("CI") else 30_000)
        page.add_init_script(_PRELUDE)
        page.on("console", lambda note: note.type == "error" and self.errors.append(note.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.route(lambda url: urlsplit(url).hostname != "127.0.0.1", self._block)

    def _block(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def open(self, url, dark=False, charts=True, canvas="filter"):
        """Open the explorer and wait for ``canvas``. The Filter tab's side charts come later."""
        response = self.page.goto(url + ("?theme=dark" if dark else ""))
        assert response.ok, "the server could not make the page"
        self.drawn(canvas)
        self.until("document.getElementById('loader').style.display == 'none'")
        if charts and canvas == "filter":
            self.laid_out("energy")
        return self

    def open_notebook(self, url, folder, *cells):
        """Open a new notebook with these cells in JupyterLab, and run the first."""
        name = f"{time.time_ns()}.ipynb"
        empty = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
        notebook = {
            "cells": [empty | {"source": source} for source in cells],
            "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
            "nbformat": 4,
            "nbformat_minor": 4,
        }
        (folder / name).write_text(json.dumps(notebook))
        self.page.goto(f"{url}/doc/tree/{name}?token=test&reset")
        self.until(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )
        self.run_cell(0)
        return self

    def run_cell(self, index):
        """Run a cell of the notebook, and give the text of its output."""
        self.page.evaluate(
            """async index => {
                jupyterapp.shell.currentWidget.content.activeCellIndex = index
                await jupyterapp.commands.execute('notebook:run-cell')
            }""",
            index,
        )
        return self.page.evaluate(
            """index => jupyterapp.shell.currentWidget.content.widgets[index].model.outputs.toJSON()
                .map(out => out.text ?? out.evalue ?? out.data?.['text/plain'] ?? '').join('')""",
            index,
        )

    def until(self, expression):
        """Wait for a JavaScript expression, which may use `model(name)` and `view(name)`."""
        self.page.wait_for_function(
            f"() => {{ try {{ return {expression} }} catch {{}} }}", polling=50
        )

    def drawn(self, canvas):
        """Wait until a graph canvas is in sight and holds a graph."""
        self.laid_out(canvas)
        self.until(
            f"model('{canvas}-nodes').get_length() || model('{canvas}-node-image').get_length()"
        )

    def settle(self):
        """Wait until Python has handled every event so far, and the page has stopped changing."""
        self.page.wait_for_function("settled()")

    def idle(self):
        """Like `settle`, and until background work has ended and its result has been drawn."""
        status = self.page.locator(".status:visible").first
        self.settle()
        while status.count():
            status.wait_for(state="hidden")
            self.settle()

    def laid_out(self, figure):
        """Wait until the Bokeh figure of this name is in sight and has its size."""
        self.until(f"view('{figure}').el.isConnected && model('{figure}').inner_width > 40")

    def column(self, source, name):
        """A column of a named ColumnDataSource."""
        return self.page.evaluate("([s, c]) => Array.from(model(s).data[c])", [source, name])

    def point(self, figure, x, y):
        """Where on the page a figure draws the data point (x, y)."""
        return self._at_rest(lambda: self.page.evaluate(_POINT, [figure, float(x), float(y)]))

    def node_point(self, canvas, name):
        def find():
            row = self.column(f"{canvas}-nodes", "name").index(str(name))
            place = [self.column(f"{canvas}-nodes", axis)[row] for axis in "xy"]
            return self.page.evaluate(_POINT, [canvas, *place])

        return self._at_rest(find)

    def _at_rest(self, find):
        """A point once it has stopped moving: charts and words that arrive late resize a figure."""
        before, point = None, find()
        while point != before:
            self.settle()
            before, point = point, find()
        return point

    def click_node(self, canvas, name):
        self.page.mouse.click(*self.node_point(canvas, name))

    def tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()

    def press(self, label):
        self.page.get_by_role("button", name=label, exact=True).click()

    def enter(self, label, text):
        """Type into the field with this label, and press Enter."""
        field = self.page.get_by_label(label, exact=True)
        field.click()  # a number is reformatted on focus, which would undo the selection
        self.idle()
        field.fill(text)
        field.press("Enter")

    def choose(self, label, option):
        """Pick from the drop-down list with this label."""
        field = self.page.locator(".MuiFormControl-root:visible").filter(
            has=self.page.locator("label").get_by_text(label, exact=True)
        )
        field.get_by_role("combobox").click()
        self.page.locator(".MuiMenuItem-root").get_by_text(option, exact=True).click()
        self.page.locator(".MuiMenu-root").wait_for(state="hidden")

    def slider(self, label):
        """The input of the slider whose label starts so. Use `.fill("5")` or `.press(key)`."""
        host = self.page.locator(".MuiFormControl-root:visible").filter(has_text=label)
        return host.locator("input[type=range]").first

    def text(self, words):
        """Wait for these words to be in sight."""
        self.page.get_by_text(words).locator("visible=true").first.wait_for()

    def download(self, label):
        """Press this button, and give the bytes of the file that comes."""
        with self.page.expect_download() as coming:
            self.press(label)
        return coming.value.path().read_bytes()

    def screenshot(self, path):
        self.idle()
        self.page.screenshot(path=path)

    def leave(self):
        """Leave the page before its server stops, which would fail the requests in flight."""
        self.page.goto("about:blank")

    def close(self):
        self.context.close()
