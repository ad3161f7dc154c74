"""The run on show: one that can train, or a saved one whose data is not at hand."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import gcnn_engine as ge
from gcnn_engine.base.arrays import Floats
from gcnn_engine.coarsening import Tree
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.nn.architecture import FAMILIES, parse
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import History, Status
from gcnn_engine.training.tasks.nodes import KARATE
from gcnn_engine.training.tasks.schema import Schema
from gcnn_engine.training.tasks.task import DIGIT_PIXELS, DIGITS, Task, pixels_of
from viz_gcnn.state.workspace import central_node, drawing

if TYPE_CHECKING:
    from gcnn_engine.training import BackgroundRun, SavedRun, Trainer

#: The pixel at which the kernels are shown: row 14, column 14.
CENTRE = 14 * 28 + 14
#: Kernels cost a pass for each input channel, so they are left out past this many.
_MOST_CHANNELS = 8
#: The karate club trains in half a second. It reports every other step, and rests in between.
_DEMONSTRATION = 2, 0.06


@dataclass(eq=False)
class Shown:
    settings: Settings
    schema: Schema
    graph: Graph
    model: Any
    inspector: Any
    #: What it began as, which for a saved run with no data is all there is.
    opened: History
    background: BackgroundRun | None = None
    source: SavedRun | None = None
    #: How to tell each page that shows it of news.
    pages: dict[str, Callable[[], None]] = field(default_factory=dict)
    #: Set when it was paused only because its last page had closed.
    left_running: bool = False

    def __post_init__(self) -> None:
        self.xy: Floats = drawing(self.graph)

    @property
    def task(self) -> Task | None:
        return self.background.trainer.task if self.background else None

    @property
    def history(self) -> History:
        return self.background.history if self.background else self.opened

    @property
    def status(self) -> Status:
        if self.background:
            return self.background.status
        return "finished" if self.opened.latest.status == "finished" else "stopped"

    @property
    def can_be_saved(self) -> bool:
        own_model = self.background and self.background.trainer.given_model
        return self.status not in ("ready", "failed") and not own_model

    def saved(self) -> SavedRun:
        if self.background:
            return ge.training.SavedRun.of(self.background.trainer, self.history)
        assert self.source is not None
        return self.source

    def launch(self) -> None:
        def notify() -> None:
            for tell in list(self.pages.values()):
                tell()

        if self.background:
            self.left_running = False
            self.background.launch(notify, every=0.1 if self.background.rest else 1.0)


def label_of(settings: Settings, schema: Schema) -> str:
    family = FAMILIES[settings.family]
    terms = f", K={settings.K}" * bool(family.k_counts)
    return f"{schema.name[:32]}: {settings.architecture[:40]}, {family.label}{terms}"


def shows_pixels(schema: Schema, graph: Graph) -> bool:
    return (schema.name == DIGITS and graph.n_nodes == DIGIT_PIXELS) or graph.grid_shape == (28, 28)


def probe_of(schema: Schema, graph: Graph) -> int | None:
    """The node at which kernels are shown."""
    if schema.kind == "nodes" or schema.channels > _MOST_CHANNELS:
        return None
    if shows_pixels(schema, graph):
        return int((pixels_of(graph) == CENTRE).argmax())
    return central_node(graph)


def task_for(task: Task, settings: Settings, graph: Graph, given: Any = None) -> Task:
    """The digits go on the open ``graph`` if it suits them, and otherwise on the grid."""
    if task.name != DIGITS:
        return task
    if isinstance(given, ge.nn.Network):
        graph = given.graph
    elif graph.grid_shape != (28, 28) and (_on_pixels(settings) or graph.n_nodes != DIGIT_PIXELS):
        graph = _grid()
    return (
        task.on(graph) if graph.names.equals(task.graph.names) else ge.training.digits_task(graph)
    )


def new_run(task: Task, settings: Settings, graph: Graph, tree: Tree | None, given: Any) -> Shown:
    task = task_for(task, settings, graph, given)
    levels = sum(layer.levels for layer in parse(settings.architecture))
    follows = tree and tree.graphs[0] is task.graph and tree.levels >= levels
    tree = tree if follows and not _on_pixels(settings) and settings.family != "local" else None
    return _live(ge.training.Trainer(task, settings, model=given, tree=tree, **_options(task)))


def reopened(run: SavedRun, at_hand: Task | None) -> Shown:
    """With its data, if that is embedded or is the task ``at_hand``, a run can carry on."""
    from gcnn_engine.inspection.inspector import Inspector
    from gcnn_engine.training.pictures import with_filters

    schema, graph, history = run.schema, run.graph, run.history
    if schema.name == DIGITS and graph.n_nodes == DIGIT_PIXELS:
        at_hand = ge.training.digits_task(graph)
    elif schema.name == KARATE:
        at_hand = ge.training.karate_task()
    if at_hand is not None and run.fits(at_hand):
        trainer = run.trainer(at_hand, **_options(at_hand))
        now = trainer.snapshot()
        trainer.status = "finished" if history.latest.status == "finished" else "paused"
        kept = {name: getattr(history.latest, name) for name in ("test", "message", "warning")}
        return _live(trainer, history.extended(replace(now, status=trainer.status, **kept)))
    if schema.kind != "nodes":
        latest = with_filters(history.latest, run.model, probe_of(schema, graph))
        history = replace(history, latest=latest)
    inspector = Inspector(run.model, graph, classes=schema.outputs, step=history.latest.step)
    return Shown(run.settings, schema, graph, run.model, inspector, history, source=run)


def _options(task: Task) -> dict[str, Any]:
    every = _DEMONSTRATION[0] if task.name == KARATE else 10
    return {"probe": probe_of(task.schema, task.graph), "report_every": every}


def _live(trainer: Trainer, history: History | None = None) -> Shown:
    from gcnn_engine.inspection.inspector import Inspector

    task, rest = trainer.task, _DEMONSTRATION[1] if trainer.task.name == KARATE else 0
    background = ge.training.BackgroundRun(trainer, history, rest)
    (inputs, targets), units = task.splits["validation"], task.units
    inspector = Inspector(
        trainer.model,
        task.graph,
        inputs,
        units.undo(targets) if units else targets[0] if task.per_node else targets,  # type: ignore[arg-type]
        classes=task.schema.outputs,
        units=(units.offset, units.scale) if units else None,
        step=trainer.step,
    )

    def record(_: object, snapshot: Any) -> None:
        inspector.record(snapshot.step, f"epoch {snapshot.epoch:.1f}")

    trainer.observers.append(record)
    parts = trainer.settings, task.schema, task.graph, trainer.model, inspector
    return Shown(*parts, background.history, background)


def _on_pixels(settings: Settings) -> bool:
    layers = parse(settings.architecture)
    return settings.family == "cnn" or any(layer.kind == "C" for layer in layers)


@cache
def _grid() -> Graph:
    return ge.grid_graph(28)
