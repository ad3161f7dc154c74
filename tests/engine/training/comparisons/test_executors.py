from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from gcnn_engine.training.comparisons import executors


@pytest.mark.parametrize(
    ("platform", "asked", "started"), [("win32", 64, 61), ("win32", 8, 8), ("linux", 64, 64)]
)
def test_windows_gets_no_more_workers_than_it_allows(monkeypatch, platform, asked, started):
    sizes = []

    def pool(workers, *_):
        sizes.append(workers)
        return ThreadPoolExecutor(1)

    monkeypatch.setattr(executors, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(executors, "ProcessPoolExecutor", pool)
    with executors.executor_for(asked):
        assert sizes == [started]
