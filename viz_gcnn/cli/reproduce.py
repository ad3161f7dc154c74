"""``viz-gcnn reproduce``: a paper's table, with our figures next to the published ones."""

from collections.abc import Sequence
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING

from gcnn_engine.base.errors import InputError
from viz_gcnn.cli.printing import prose, say, table
from viz_gcnn.cli.runner import DEFAULTS, RunnerFlags, save

if TYPE_CHECKING:
    from gcnn_engine.papers.declarations import Report


def reproduce(
    name: str | None = None,
    /,
    *,
    seeds: int | None = None,
    row: Sequence[str] = (),
    short: bool = False,
    finished: bool = False,
    record: Path | None = None,
    runner: RunnerFlags = DEFAULTS,
) -> None:
    """Run an experiment from one of the papers.

    Args:
        name: The experiment. Leave it out to list them.
        seeds: How many. By default 10 for GCN, and otherwise 1.
        row: Only this row. May be repeated.
        short: A quick trial on embedded or generated data.
        finished: Run nothing, and show the runs that have already finished.
        record: Add the rows to results.json and results.md in this folder.
    """
    from gcnn_engine.papers import experiments
    from gcnn_engine.papers.results import Results, hardware

    if record and short:
        raise InputError("A shortened run is not the published protocol, so it is not recorded.")
    results = Results(record) if record else None
    if name is None:
        if results:
            results.write()
        _list(runner.json)
        return
    with runner.running() as (store, executor):
        report = experiments.reproduce(
            name, seeds, rows=row, short=short, store=store, executor=executor, stored_only=finished
        )
    rows = dumps([each.to_dict() for each in report.rows])
    saved = save(runner.out, _files(report, rows)) if runner.out else ""
    if runner.json:
        print(rows)
    else:
        say(*_paragraphs(report), saved)
    if results:
        results.add(report, "a Dask cluster" if runner.scheduler else hardware())


def _list(as_json: bool) -> None:
    from gcnn_engine.papers.experiments import EXPERIMENTS

    found = [{"name": e.name, "title": e.title, "minutes": e.minutes} for e in EXPERIMENTS.values()]
    if as_json:
        print(dumps(found))
        return
    rows = [
        {"Name": e.name, "What": e.title.split(":")[0], "Minutes": f"{e.minutes:g}"}
        for e in EXPERIMENTS.values()
    ]
    say(table(rows, left=2), "The minutes are rough, for one core. Identical runs are shared.")


def _paragraphs(report: Report) -> list[str]:
    experiment = report.experiment
    rows, notes = [], []
    for row in report.rows:
        note, entry = row.to_dict()["note"], row.entry
        name = f"{entry.name} (ours)" if entry.ours else entry.name
        if note and note not in notes:
            notes.append(note)
        rows.append(row.cells() | {"Row": f"{name} [{notes.index(note) + 1}]" if note else name})
    footnotes = [f"[{number}] {note}" for number, note in enumerate(notes, 1)]
    return [
        f"{experiment.title}\n{experiment.source}",
        table(rows),
        prose(*report.findings()),
        prose(*footnotes),
        prose(experiment.protocol),
    ]


def _files(report: Report, rows: str) -> dict[str, str]:
    from viz_gcnn.plots.reports import experiment_sheet

    name = report.experiment.name
    sheet = experiment_sheet(report)
    return {f"{name}.json": rows} | ({f"{name}.html": sheet} if sheet else {})
