import errno
import os
import stat

import pytest

from gcnn_engine import InputError
from gcnn_engine.base.writing import write_whole


@pytest.fixture
def page(tmp_path):
    (path := tmp_path / "page.html").write_text("old")
    return path


@pytest.mark.parametrize(
    ("fault", "seen"),
    [
        (OSError(errno.ENOSPC, "No space left"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_write_that_is_cut_short_leaves_the_old_file_and_no_other(page, monkeypatch, fault, seen):
    def fail(_):
        raise fault

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(seen):
        write_whole(page, "new")
    assert (page.read_text(), list(page.parent.iterdir())) == ("old", [page])


@pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")
def test_a_link_is_followed_and_a_private_file_stays_private(page):
    page.chmod(0o600)
    (link := page.with_name("link.html")).symlink_to(page)
    write_whole(link, "σ \udcff")
    assert link.is_symlink()
    assert (page.read_bytes(), stat.S_IMODE(page.stat().st_mode)) == ("σ ?".encode(), 0o600)


def test_what_is_not_a_writable_file_is_not_replaced(page, monkeypatch):
    with pytest.raises(InputError, match="not an ordinary file"):
        write_whole(page.parent, "new")
    with pytest.raises(InputError, match=r"Cannot write .*absent"):
        write_whole(page.parent / "absent" / "page.html", "new")
    monkeypatch.setattr(os, "access", lambda *_: False)  # chmod would not stop a superuser
    with pytest.raises(InputError, match="read-only"):
        write_whole(page, "new")
    assert page.read_text() == "old"
