import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets. Tests that ask for it are skipped without one."""
    folder = os.environ.get("VIZ_GCNN_DATA")
    if not folder:
        pytest.skip("VIZ_GCNN_DATA is not set")
    return Path(folder)
