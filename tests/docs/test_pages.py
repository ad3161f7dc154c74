"""The manual is held to the product: its code runs, its links exist, its lists are whole."""

import importlib
import inspect
import re

import pytest

from tests.docs.pages import MODULES, ROOT, blocks, read, run_page
from viz_gcnn.cli import COMMANDS
from viz_gcnn.cli.flags import app_of
from viz_gcnn.state.link import SHORT_KEYS

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch):
    run_page(page, tmp_path, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_pictures_exist(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", read(page))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", MODULES)
def test_the_reference_has_every_public_name(name):
    module = importlib.import_module(name)
    listed = set(re.findall(r"`(\w+)[`(]", read("docs/reference.md")))
    unlisted = [each for each in module.__all__ if each not in listed]
    assert [each for each in unlisted if not inspect.ismodule(getattr(module, each))] == []


def test_the_reference_has_every_command_and_only_real_flags():
    app, rows = app_of(COMMANDS), read("docs/reference.md").splitlines()
    for name in COMMANDS:
        pages = {f"{name} {page}": app[name][page] for page in app[name] if page[0] != "-"}
        for words, command in (pages or {name: app[name]}).items():
            [row] = [row for row in rows if row.startswith(f"| `viz-gcnn {words} ")]
            flags = {flag for each in command.assemble_argument_collection() for flag in each.names}
            assert set(re.findall(r"`(-[-\w]+)`", row)) <= flags, words


def test_every_key_of_a_link_that_the_rule_does_not_give_is_explained():
    keys = [*SHORT_KEYS.values(), "tab", "tour", "example", "graph", "node", "omits"]
    assert [key for key in keys if f"`{key}`" not in read("docs/sharing.md")] == []
