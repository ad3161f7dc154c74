"""The benchmarks' bookkeeping. Nothing is timed here."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks import memory, report
from benchmarks.harness import Row, Seconds, once


@pytest.mark.slow
@pytest.mark.skipif(not memory.LINUX, reason="only Linux lets the peak be reset")
def test_the_peak_is_that_of_the_call_alone():
    np.ones(300_000_000, dtype=np.uint8)
    _, seconds = once(lambda: np.ones(100_000_000, dtype=np.uint8).size)
    assert seconds.peak == pytest.approx(1e8, rel=0.1)


def test_each_target_is_judged():
    row = Row("work", Seconds(0.1, 5e6), "peer", 0.29, ratio=3, within=0.1, under=4e6)
    assert report.cells(row)["Target"] == "3x: **missed**; 100 ms: met; 4 MB: **missed**"
    assert report.table([Row("alone", 2.0, ratio=3)]).splitlines()[::2] == [
        "| Work | Ours |",
        "| alone | 2 s |",
    ]


def test_a_section_replaces_only_itself_and_the_summary_follows():
    def written(page, name, seconds):
        text = f"### About {name}\n\n{report.table([Row('A step', seconds, within=1)])}"
        return report.with_summary(report.with_section(page, name, text), ["a", "a_b", "c"])

    page = written(written("Prose.\n", "a", 2.0), "a_b", 0.5)
    assert "- [About a](#about-a): A step.\n\nNot measured: `c`." in page
    assert written(page, "a", 2.0) == page
    page = written(page, "a", 0.25)
    assert page.startswith("Prose.")
    assert ("2 s" in page, "250 ms" in page, "500 ms" in page) == (False, True, True)
    assert "No measured row misses" in page


@pytest.mark.slow
def test_a_benchmark_without_its_data_is_skipped():
    command = [sys.executable, "-m", "benchmarks", "motifs"]
    options = {"cwd": Path(__file__).parents[1], "env": os.environ | {"VIZ_GCNN_DATA": ""}}
    assert "`motifs` is skipped" in subprocess.check_output(command, text=True, **options)
