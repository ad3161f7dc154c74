import os
from importlib.util import find_spec
from pathlib import Path

import pytest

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


def pytest_addoption(parser):
    parser.addoption("--device", help="the torch device for the engine's tests")


@pytest.fixture(scope="session")
def device(request):
    return request.config.getoption("--device") or "cpu"


def _skip_if_absent(config, error, report):
    """A machine borrowed for its GPU may have few packages, so with --device their tests skip."""
    absent = error if isinstance(error, ModuleNotFoundError) else error.__cause__
    if config.getoption("--device") and isinstance(absent, ModuleNotFoundError):
        package = (absent.name or "").partition(".")[0]
        if package and not find_spec(package):
            report.outcome, report.longrepr = "skipped", (report.fspath, 0, f"needs {package}")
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
