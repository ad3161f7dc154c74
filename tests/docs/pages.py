"""Runs the Python blocks of a page, offline, beside the files that it expects."""

import re
import socket
from pathlib import Path
from unittest.mock import patch

import pytest

from gcnn_engine.coarsening import METHODS
from gcnn_engine.nn import FAMILIES
from gcnn_engine.training import TASKS
from tests.docs.files import GIVEN, write_files

ROOT = Path(__file__).parents[2]
STUBS = [*ROOT.glob("engine/**/__init__.pyi"), *ROOT.glob("viz_gcnn/**/__init__.pyi")]
MODULES = sorted(
    ".".join(stub.relative_to(ROOT).parent.parts).removeprefix("engine.") for stub in STUBS
)
#: A block is left out if the line before it is ``<!-- not run: the reason -->``.
BLOCK = re.compile(r"^(<!-- not run: .+ -->\n+)?```python\n((?s:.*?))^```$", re.MULTILINE)


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(page):
    """Each block that is to run, behind blank lines, so that a traceback has the page's numbers."""
    text = read(page)
    found = (block for block in BLOCK.finditer(text) if not block[1])
    return ["\n" * text.count("\n", 0, block.start(2)) + block[2] for block in found]


def run_page(page, tmp_path, monkeypatch):
    def refuse(*_, **__):
        pytest.fail("A block that needs the network must be marked <!-- not run: why -->.")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setenv("VIZ_GCNN_MIRROR", "http://127.0.0.1")
    monkeypatch.delenv("VIZ_GCNN_DATA", raising=False)
    monkeypatch.setenv("VIZ_GCNN_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path)
    names = {"__name__": "__main__"}
    exec(GIVEN.get(page.name, ""), names)
    with patch.dict(FAMILIES), patch.dict(METHODS), patch.dict(TASKS):  # a page may add its own
        for block in blocks(page):
            exec(compile(block, str(page), "exec"), names)
