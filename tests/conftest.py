import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets. Tests that ask for it are skipped without one."""
    folder = os.environ.get("VIZ_GCNN_DATA")
    if not folder:
        pytest.skip("VIZ_GCNN_DATA is not set")
    return Path(folder)


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", help="the torch device for the engine's tests")


@pytest.fixture(scope="session")
def device(request):
    return request.config.getoption("--device")
