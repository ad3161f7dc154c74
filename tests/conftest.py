import os
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from gcnn_engine.base import limits

_NOT_ON_3_15 = {
    "skimage": "scikit-image has no wheels for Python 3.15",
    "torch_geometric": "PyG cannot build a layer on Python 3.15",
    "usearch": "usearch needs numkong, which has no wheels for Python 3.15",
}
UNAVAILABLE = _NOT_ON_3_15 if sys.version_info >= (3, 15) else {}

if find_spec("hypothesis"):
    from hypothesis import settings

    settings.register_profile(
        "seeded", derandomize=True, deadline=None, max_examples=40, database=None
    )
    settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets. Tests that ask for it are skipped without one."""
    folder = os.environ.get("VIZ_GCNN_DATA")
    if not folder:
        pytest.skip("VIZ_GCNN_DATA is not set")
    return Path(folder)


@pytest.fixture(autouse=True)
def _same_budget_everywhere(monkeypatch):
    """What is refused for its size must not depend on the machine: the budget is 8 GiB."""
    monkeypatch.setattr(limits, "_host_memory", lambda: 16 * 2**30)


def pytest_addoption(parser):
    parser.addoption("--device", help="the torch device for the engine's tests")


@pytest.fixture(scope="session")
def device(request):
    return request.config.getoption("--device") or "cpu"


def _skip_if_absent(config, error, report):
    """Skip a test that needs a package which this Python cannot have.

    A GPU machine may have few packages, so with --device any absent package skips its tests.
    """
    absent = error if isinstance(error, ModuleNotFoundError) else error.__cause__
    if isinstance(absent, ModuleNotFoundError):
        package = (absent.name or "").partition(".")[0]
        reason = UNAVAILABLE.get(package) or (config.getoption("--device") and f"needs {package}")
        if reason and package and not find_spec(package):
            report.outcome, report.longrepr = "skipped", (report.fspath, 0, reason)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    failure = report.failed and report.call.excinfo
    return _skip_if_absent(collector.config, failure.value, report) if failure else report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    return _skip_if_absent(item.config, call.excinfo.value, report) if call.excinfo else report
