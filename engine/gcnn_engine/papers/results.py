"""The results file, and the page of tables that is made from it."""

import json
import os
import platform
import textwrap
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from gcnn_engine.base.errors import InputError
from gcnn_engine.base.writing import write_whole, writing
from gcnn_engine.papers.declarations import Experiment, Report, ResultRow
from gcnn_engine.papers.experiments import EXPERIMENTS

FILE, PAGE = "results.json", "results.md"
_FORMAT = "viz-gcnn results 1"

_OPENING = """\
# The papers' tables, reproduced

`viz-gcnn reproduce NAME --record docs` measures an experiment, stores every seed's value in
[results.json](results.json), and writes this page from that file. See
[comparisons](comparisons.md#reproducing-a-paper) for the command.

A figure is the mean ± standard deviation over the runs, which have the seeds 0, 1, 2, … It is
measured on the test set, which chose no setting. "Not run" means that: no shortened protocol
stands in for a row. Rows marked *ours* go past the paper.
A seed need not give the same last digits on another machine or version.
"""


def hardware() -> str:
    """This machine, as far as the figures depend on it."""
    import torch

    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    return f"{os.cpu_count()} {platform.machine()} cores, {gpu}, torch {version('torch')}"


class Results:
    """What has been measured so far, kept in a folder. Recording a row replaces only that row."""

    def __init__(self, folder: Path) -> None:
        self.folder = Path(folder)
        self._experiments = self._read()

    def _read(self) -> dict[str, dict[str, Any]]:
        if not (self.folder / FILE).exists() and not (self.folder / PAGE).exists():
            return {}
        try:
            saved = json.loads((self.folder / FILE).read_bytes())
            if saved["format"] == _FORMAT:
                return dict(saved["experiments"])
        except (OSError, ValueError, LookupError, TypeError):
            pass
        raise InputError(
            f"{self.folder} holds a {FILE} or {PAGE} that this command did not write, or that is "
            "damaged. Nothing was changed: choose another folder."
        )

    def add(self, report: Report, machine: str) -> None:
        """Record the rows that were run, and rewrite both files."""
        self._experiments = self._read()  # another command may have recorded in the meantime
        rows = self._experiments.setdefault(report.experiment.name, {})
        for row in report.rows:
            if row.finished or row.failure:
                measured = {"values": row.values, "curve": row.curve, "failure": row.failure}
                rows[row.entry.name] = measured | {"hardware": machine}
        self.write()

    def write(self) -> None:
        # One line a row, so that a new measurement is a small change.
        blocks = [
            f' "{name}": {{\n'
            + ",\n".join(f"  {json.dumps(row)}: {json.dumps(rows[row])}" for row in sorted(rows))
            + "\n }"
            for name, rows in sorted(self._experiments.items())
        ]
        text = f'{{"format": "{_FORMAT}", "experiments": {{\n' + ",\n".join(blocks) + "\n}}\n"
        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        write_whole(self.folder / FILE, text)
        write_whole(self.folder / PAGE, self.page())

    def report(self, experiment: Experiment) -> Report:
        saved = self._experiments.get(experiment.name, {})
        rows = []
        for entry in experiment.entries:
            found = saved.get(entry.name, {"values": (), "curve": (), "failure": ""})
            curve = tuple((epoch, score) for epoch, score in found["curve"])
            rows.append(ResultRow(entry, tuple(found["values"]), curve, found["failure"]))
        return Report(experiment, tuple(rows))

    def page(self) -> str:
        reports = [self.report(experiment) for experiment in EXPERIMENTS.values()]
        blocks = [_OPENING.strip(), _table([_overview(report) for report in reports])]
        for report in reports:
            rows = self._experiments.get(report.experiment.name, {}).values()
            blocks += _section(report, sorted({row["hardware"] for row in rows}))
        return "\n\n".join(blocks) + "\n"


def _overview(report: Report) -> dict[str, str]:
    name, rows = report.experiment.name, report.rows
    aimed = [row for row in rows if row.entry.target]
    return {
        "Experiment": f"[`{name}`](#{name})",
        "Rows run": f"{sum(bool(row.finished) for row in rows)} of {len(rows)}",
        "Targets met": f"{sum(bool(row.met) for row in aimed)} of {len(aimed)}" if aimed else "",
        "Missed": "; ".join(row.entry.name for row in aimed if row.met is False),
    }


def _section(report: Report, machines: list[str]) -> Iterator[str]:
    experiment = report.experiment
    where = f" Hardware: {'; '.join(machines)}." if machines else ""
    yield f"## {experiment.name}"
    yield _wrapped(f"**{experiment.title}.** Source: {experiment.source}.")
    yield _wrapped(f"Command: `viz-gcnn reproduce {experiment.name}`.{where}")
    yield _table(
        [
            row.cells()
            | {
                "Row": row.entry.name + (" (*ours*)" if row.entry.ours else ""),
                "Note": row.to_dict()["note"],
            }
            for row in report.rows
        ]
    )
    if findings := report.findings():
        yield "\n".join(f"- {finding}" for finding in findings)
    if experiment.epochs_shown and any(row.curve for row in report.rows):
        yield "Validation accuracy after so many epochs:"
        yield _table([_progress(row, experiment.epochs_shown) for row in report.rows if row.curve])
    yield _wrapped(experiment.protocol)


def _progress(row: ResultRow, epochs: Sequence[int]) -> dict[str, str]:
    scores = np.interp(epochs, *np.transpose(row.curve))
    pairs = zip(epochs, scores, strict=True)
    return {"Row": row.entry.name} | {str(epoch): f"{score:.2f}" for epoch, score in pairs}


def _table(rows: list[dict[str, str]]) -> str:
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [columns, ["---"] * len(columns), *([row[name] for name in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 100, break_on_hyphens=False)
