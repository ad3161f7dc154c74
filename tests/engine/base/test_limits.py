import psutil
import pytest

import gcnn_engine as ge
from gcnn_engine.base import limits
from gcnn_engine.base.limits import _host_memory


@pytest.mark.parametrize(("stated", "limit"), [("max\n", None), ("1048576\n", 2**20), (None, None)])
def test_a_containers_limit_lowers_the_memory(tmp_path, monkeypatch, stated, limit):
    if stated:
        (tmp_path / "limit").write_text(stated)
    monkeypatch.setattr(limits, "_CONTAINER_LIMITS", [tmp_path / "limit"])
    assert _host_memory.__wrapped__() == (limit or psutil.virtual_memory().total)


def test_a_devices_budget_replaces_the_hosts():
    limits.check_memory(40 * 2**30, "This", "Do less.", budget=72 * 2**30)
    with pytest.raises(ge.InputError, match=r"need 40\.0 GiB .* is 8\.0 GiB\. Do less"):
        limits.check_memory(40 * 2**30, "This", "Do less.")
