"""``viz-gcnn compare``: does my graph help, and which network suits it?"""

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
    from gcnn_engine.training.tasks.task import Task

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
    """Train variants side by side, with three controls."""
    from gcnn_engine import training

    task, varied = task_from(data, data_flags), varied or {}
    settings = settings_from(data, task, settings_flags)
    with runner.running() as (store, executor):
        varied["graphs"] = {name: _graph(name) for name in varied.get("graphs", ())}
        plan = training.Plan(task, settings, **varied)
        plan.check_used(settings_flags or ())
        *_, result = plan.run(store, executor)
    saved = save(runner.out, _files(result)) if runner.out else ""
    if runner.json:
        print(dumps(_described(result, task) | {"notices": task.notices}))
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
        "95% interval": result.span(row),
        "Validation": result.figure(row.validation),
        "Runs": str(row.n),
        "Seconds": "" if row.seconds is None else f"{row.seconds:,.1f}",
        "Parameters": "" if row.parameters is None else f"{row.parameters:,}",
    }


def _described(result: Comparison, task: Task) -> dict[str, Any]:
    from gcnn_engine.training import in_effect
    from gcnn_engine.training.comparisons.controls import Control
    from gcnn_engine.training.comparisons.verdict import COLUMNS

    def settings(row: Summary) -> dict[str, object]:
        found = in_effect(row.settings, task)
        if row.role is Control.LINEAR:
            return {name: found[name] for name in found.keys() & {"class_weights"}}
        return found

    fields = (*COLUMNS, "graph", "values", "scores", "losses")
    return {
        "score": result.metric.label,
        "answer": result.answer,
        "verdict": result.verdict,
        "best": result.best.name if result.best else None,
        "rows": [
            {name: getattr(row, name) for name in fields} | {"settings": settings(row)}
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
