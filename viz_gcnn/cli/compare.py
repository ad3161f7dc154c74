"""``viz-gcnn compare``: does my graph help, and which network suits it?"""

import argparse
import json
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from viz_gcnn.cli.data import add_data_flags, add_settings_flags, settings_from, task_from, terminal
from viz_gcnn.cli.many import add_runner_flags, running, save
from viz_gcnn.cli.printing import say, table
from viz_gcnn.cli.reading import for_terminal

if TYPE_CHECKING:
    from gcnn_engine.graphs.graph import Graph
    from gcnn_engine.training.comparisons.verdict import Comparison, Summary

_VARIED = ("K", "family", "method")


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("compare", help="train variants side by side, with two controls")
    add_data_flags(parser)
    varied = parser.add_argument_group("what to vary", "Every combination is run, for each seed.")
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    varied.add_argument("-K", "--K", type=int, metavar="K", help="numbers of terms", **many)
    varied.add_argument("--family", metavar="NAME", help="such as chebyshev gcn", **many)
    varied.add_argument("--method", metavar="NAME", help="of coarsening", **many)
    varied.add_argument(
        "--graphs",
        metavar="GRAPH",
        help="files, or: given, unweighted, positions, correlation, covariance, features; "
        "correlation:4 sets the number of neighbours",
        **many,
    )
    varied.add_argument("--seeds", type=int, default=3, metavar="N", help="default: %(default)s")
    add_settings_flags(parser, _VARIED)
    add_runner_flags(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from gcnn_engine.training.comparisons.plan import compare

    with terminal():
        task = task_from(arguments)
    settings = settings_from(arguments, task, _VARIED)
    with running(arguments) as (store, executor):
        result = compare(
            task,
            settings,
            store=store,
            executor=executor,
            K=arguments.K,
            family=arguments.family,
            method=arguments.method,
            graphs={name: _graph(name) for name in arguments.graphs},
            seeds=arguments.seeds,
        )
    saved = save(arguments.out, _files(result)) if arguments.out else ""
    if arguments.json:
        print(json.dumps(_described(result) | {"notices": task.notices}))
        return
    failures = [f"{row.name}: {row.message}" for row in result.rows if row.message]
    heading = f"{task.name}: {settings.architecture}, {settings.epochs:,} epochs"
    say(
        _prose(heading, *task.notices),
        table([_cells(row, result.score_name) for row in result.rows]),
        _prose(*failures, result.verdict),
        saved or "With --out DIR the curves are drawn too.",
    )


def _graph(name: str) -> Graph | str:
    """A file, if it looks like one or there is one; otherwise the name of a construction."""
    from gcnn_engine.io.read import read_graph

    return read_graph(name) if Path(name).suffix or Path(name).is_file() else name


def _prose(*lines: str) -> str:
    return "\n".join(textwrap.fill(for_terminal(line), 96) for line in lines)


def _cells(row: Summary, score_name: str) -> dict[str, str]:
    from gcnn_engine.training.comparisons.verdict import shown

    return {
        "Network": for_terminal(row.name) + " (control)" * row.control,
        f"Test {score_name}{', %' * (score_name == 'accuracy')}": row.text(score_name),
        "Validation": "" if row.validation is None else shown(row.validation, score_name),
        "Runs": str(row.n),
        "Seconds": "" if row.seconds is None else f"{row.seconds:,.1f}",
        "Parameters": "" if row.parameters is None else f"{row.parameters:,}",
    }


def _described(result: Comparison) -> dict[str, Any]:
    from gcnn_engine.training.comparisons.verdict import COLUMNS

    fields = (*COLUMNS, "graph", "values", "scores", "losses")
    return {
        "score": result.score_name,
        "answer": result.answer,
        "verdict": result.verdict,
        "best": result.best.name if result.best else None,
        "rows": [
            {name: getattr(row, name) for name in fields} | {"settings": asdict(row.settings)}
            for row in result.rows
        ],
    }


def _files(result: Comparison) -> dict[str, str]:
    from gcnn_engine.io.write import to_csv
    from viz_gcnn.plots.reports import comparison_sheet

    return {
        "comparison.csv": to_csv(result.table()).decode(),
        "comparison-curves.csv": to_csv(result.curves()).decode(),
        "comparison.html": comparison_sheet(result),
    }
