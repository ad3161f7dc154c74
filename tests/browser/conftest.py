import os
from pathlib import Path

import pytest

from tests.browser import driver


@pytest.hookimpl(tryfirst=True)  # before -m selects by the marker
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def browser():
    if not driver.find_chromium() and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH; the CHROMIUM variable can name another browser")
    with driver.chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server(browser):
    with driver.panel_served() as url:
        yield f"{url}/explorer"


@pytest.fixture
def tab(browser):
    """A blank browser tab, which must end with no console error and no outside request."""
    tab = driver.App(browser)
    yield tab
    tab.close()
    assert tab.outside == []
    assert tab.errors == []


@pytest.fixture
def app(tab, server):
    """The served explorer, as it opens."""
    return tab.open(server)


@pytest.fixture(scope="session")
def lab(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebooks")
    with driver.jupyter_lab(folder) as url:
        yield url, folder


@pytest.fixture
def notebook(tab, lab):
    """Call it with cells: opens them in JupyterLab, runs the first, and gives the browser tab."""
    yield lambda *cells: tab.open_notebook(*lab, *cells)
    tab.page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
