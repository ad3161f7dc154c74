"""``viz-gcnn reproduce``: a paper's table, with our figures next to the published ones."""

import argparse
import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gcnn_engine.base.errors import InputError
from viz_gcnn.cli.many import add_runner_flags, running, save
from viz_gcnn.cli.printing import say, table

if TYPE_CHECKING:
    from gcnn_engine.papers.declarations import Report


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("reproduce", help="run an experiment from one of the papers")
    parser.add_argument("name", nargs="?", metavar="NAME", help="leave out to list them")
    parser.add_argument("--seeds", type=int, metavar="N", help="default: 10 for GCN, otherwise 1")
    parser.add_argument(
        "--row", action="append", default=[], metavar="ROW", help="only this row; may be repeated"
    )
    parser.add_argument(
        "--short", action="store_true", help="a quick trial on embedded or generated data"
    )
    parser.add_argument(
        "--finished", action="store_true", help="run nothing, and show the runs already finished"
    )
    parser.add_argument(
        "--record", type=Path, metavar="DIR", help="add the rows to DIR/results.json and results.md"
    )
    add_runner_flags(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from gcnn_engine.papers.experiments import reproduce
    from gcnn_engine.papers.results import Results, hardware

    if arguments.record and arguments.short:
        raise InputError("A shortened run is not the published protocol, so it is not recorded.")
    results = Results(arguments.record) if arguments.record else None
    if arguments.name is None:
        if results:
            results.write()
        _list(arguments.json)
        return
    with running(arguments) as (store, executor):
        report = reproduce(
            arguments.name,
            arguments.seeds,
            rows=arguments.row,
            short=arguments.short,
            store=store,
            executor=executor,
            stored_only=arguments.finished,
        )
    rows = json.dumps([row.to_dict() for row in report.rows])
    saved = save(arguments.out, _files(report, rows)) if arguments.out else ""
    if arguments.json:
        print(rows)
    else:
        say(*_paragraphs(report), saved)
    if results:
        results.add(report, "a Dask cluster" if arguments.scheduler else hardware())


def _list(as_json: bool) -> None:
    from gcnn_engine.papers.experiments import EXPERIMENTS

    found = [{"name": e.name, "title": e.title, "minutes": e.minutes} for e in EXPERIMENTS.values()]
    if as_json:
        print(json.dumps(found))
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
        note, name = row.to_dict()["note"], row.entry.name + " (ours)" * row.entry.ours
        if note and note not in notes:
            notes.append(note)
        rows.append(row.cells() | {"Row": f"{name} [{notes.index(note) + 1}]" if note else name})
    footnotes = [f"[{number}] {note}" for number, note in enumerate(notes, 1)]
    prose = (report.findings(), footnotes, [experiment.protocol])
    return [
        f"{experiment.title}\n{experiment.source}",
        table(rows),
        *("\n".join(textwrap.fill(line, 96) for line in lines) for lines in prose),
    ]


def _files(report: Report, rows: str) -> dict[str, str]:
    from viz_gcnn.plots.reports import experiment_sheet

    name = report.experiment.name
    sheet = experiment_sheet(report)
    return {f"{name}.json": rows} | ({f"{name}.html": sheet} if sheet else {})
