"""The code of each released manual and its notebooks, kept in ``released/``, still runs."""

from pathlib import Path

import pytest

from tests.docs.pages import run_page

PAGES = sorted(Path(__file__).parent.glob("released/*/*.md"))


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.stem}")
def test_the_code_of_a_released_page_runs(page, tmp_path, monkeypatch):
    run_page(page, tmp_path, monkeypatch)
