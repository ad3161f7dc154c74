"""``viz-gcnn compare``: does my graph help, and which network suits it?"""

from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gcnn_engine.base.errors import Message, counted
from gcnn_engine.base.settings import declared
from gcnn_engine.training.settings import Settings
from viz_gcnn.cli.data import SUITED, Data, DataFlags, settings_from, task_from
from viz_gcnn.cli.flags import flag, flags_of, group
from viz_gcnn.cli.printing import prose, say, table, warn
from viz_gcnn.cli.reading import read_from
from viz_gcnn.cli.runner import DEFAULTS, RunnerFlags, save

if TYPE_CHECKING:
    from gcnn_engine.graphs.graph import Graph
    from gcnn_engine.training.comparisons.verdict import Comparison, Summary

_VARIED = ("K", "family", "method")
_GRAPHS = (
    "Files, or: given, unweighted, positions, correlation, covariance, features. "
    "correlation:4 sets the number of neighbours."
)
VariedFlags: Any = group(
    "What to vary",
    flags_of(Settings, _VARIED, many=True)
    | {
        "graphs": flag(list[str], _GRAPHS, consume_multiple=1),
        "seeds": flag(int, "How many; 3 by default."),
    },
    "Each takes several values. Every combination is run, for each seed.",
)
_FIXED = [name for name in declared(Settings) if name not in _VARIED]
SettingsFlags: Any = group("The network", flags_of(Settings, _FIXED), SUITED)


def compare(
    data: Data,
    /,
    *,
    varied: VariedFlags = None,
    data_flags: DataFlags = None,
    settings_flags: SettingsFlags = None,
    runner: RunnerFlags = DEFAULTS,
) -> None:
    """Train variants side by side, with two controls."""
    from gcnn_engine import training

    task, varied = task_from(data, data_flags), varied or {}
    settings = settings_from(data, task, settings_flags)
    with runner.running() as (store, executor):
        varied["graphs"] = {name: _graph(name) for name in varied.get("graphs", ())}
        result = training.compare(task, settings, store=store, executor=executor, **varied)
    saved = save(runner.out, _files(result)) if runner.out else ""
    if runner.json:
        print(dumps(_described(result) | {"notices": task.notices}))
        return
    failures = [f"{row.name}: {row.message}" for row in result.rows if row.message]
    heading = f"{task.name}: {settings.architecture}, {counted(settings.epochs, 'epoch')}"
    say(
        prose(heading, *task.notices),
        table([_cells(result, row) for row in result.rows]),
        prose(*failures, result.verdict),
        saved or "With --out DIR the curves are drawn too.",
    )


def _graph(name: str) -> Graph | str:
    """A file, if it looks like one or there is one; otherwise the name of a construction."""
    if not Path(name).suffix and not Path(name).is_file():
        return name
    graph = read_from(name)
    warn(*(notice for notice in graph.notices if isinstance(notice, Message)))
    return graph


def _cells(result: Comparison, row: Summary) -> dict[str, str]:
    return {
        "Network": f"{row.name} (control)" if row.control else row.name,
        f"Test {result.metric.heading}": result.text(row),
        "Validation": result.figure(row.validation),
        "Runs": str(row.n),
        "Seconds": "" if row.seconds is None else f"{row.seconds:,.1f}",
        "Parameters": "" if row.parameters is None else f"{row.parameters:,}",
    }


def _described(result: Comparison) -> dict[str, Any]:
    from gcnn_engine.training.comparisons.verdict import COLUMNS

    fields = (*COLUMNS, "graph", "values", "scores", "losses")
    return {
        "score": result.metric.label,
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
