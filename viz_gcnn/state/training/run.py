"""A run as the pages show it, made from new inputs or from a saved run."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import gcnn_engine as ge
from gcnn_engine.base.arrays import Floats
from gcnn_engine.coarsening import Tree
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.nn.architecture import family_of, levels_needed, parse
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.snapshot import History, Status
from gcnn_engine.training.tasks.features import SparseSample
from gcnn_engine.training.tasks.schema import Level, Objective, Origin, Schema
from gcnn_engine.training.tasks.task import DIGIT_PIXELS, Task, pixels_of
from viz_gcnn.state.training.data import LoadedData
from viz_gcnn.state.workspace import central_node, drawing

if TYPE_CHECKING:
    from gcnn_engine.inspection.inspector import Inspector
    from gcnn_engine.training import BackgroundRun, SavedRun, Trainer

#: The pixel at which the kernels are shown: row 14, column 14.
CENTRE = 14 * 28 + 14
#: Sparse node features with more cells than this are not followed through the network.
_MOST_INSPECTED = 2**26
#: Kernels cost a pass for each input channel, so they are left out past this many.
_MAX_CHANNELS = 8
#: The karate club trains in half a second. It reports every other step, and rests in between.
_DEMONSTRATION = 2, 0.06


@dataclass(frozen=True)
class RunInputs:
    """All that decides a new run. Any thread may use it."""

    data: LoadedData
    #: The keywords of `Settings`. A job checks them, so that a bad one becomes a notice.
    values: dict[str, Any]
    #: The open graph, if the data is to be put on it, and a hierarchy of that graph.
    graph: Graph | None = None
    tree: Tree | None = None
    #: A torch module to train in place of the network that the settings describe.
    model: Any = None

    def settings(self) -> Settings:
        return Settings(**self.values)

    def task(self) -> Task:
        """The digits go on the open graph if it suits them, and otherwise on the grid."""
        task, graph = self.data.task, self.graph
        if graph is None:
            return task
        family = family_of(self.values["architecture"], self.values["family"])
        if isinstance(self.model, ge.nn.Network):
            graph = self.model.graph
        elif graph.n_nodes != DIGIT_PIXELS or (graph.grid_shape != (28, 28) and family.on_pixels):
            graph = _grid()
        same_nodes = graph.names.equals(task.graph.names)
        return task.on(graph) if same_nodes else ge.training.digits_task(graph)

    def build(self) -> PageRun:
        """An untrained run."""
        settings, task, tree = self.settings(), self.task(), self.tree
        levels = levels_needed(parse(settings.architecture))
        fits = tree and tree.graphs[0] is task.graph and tree.levels >= levels
        if not fits or family_of(settings.architecture, settings.family).pooling:
            tree = None
        trainer = ge.training.Trainer(task, settings, model=self.model, tree=tree, **_options(task))
        return replace(_live(trainer), inputs=self)


@dataclass(eq=False)
class PageRun:
    """A run that can train, or a saved one whose data is not loaded."""

    settings: Settings
    schema: Schema
    graph: Graph
    model: Any
    inspector: Inspector
    #: What trains it or else, if its data is not loaded, what it was opened from.
    source: BackgroundRun | SavedRun
    #: What it was built from, unless it was opened.
    inputs: RunInputs | None = None
    #: What to call on progress, for each page that shows it.
    listeners: dict[str, Callable[[], None]] = field(default_factory=dict)
    #: Whether it is paused only because its last page has closed.
    orphaned: bool = False

    def __post_init__(self) -> None:
        self.xy: Floats = drawing(self.graph)

    @property
    def background(self) -> BackgroundRun | None:
        return self.source if isinstance(self.source, ge.training.BackgroundRun) else None

    @property
    def task(self) -> Task | None:
        return self.background.trainer.task if self.background else None

    @property
    def history(self) -> History:
        return self.source.history

    @property
    def status(self) -> Status:
        if self.background:
            return self.background.status
        return "finished" if self.history.latest.status == "finished" else "stopped"

    @property
    def classifies_nodes(self) -> bool:
        return self.schema.level is Level.NODE and self.schema.objective is Objective.CLASSES

    @property
    def can_be_saved(self) -> bool:
        own_model = self.background and self.background.trainer.given_model
        return self.status not in ("ready", "failed") and not own_model

    def saved(self) -> SavedRun:
        """A copy of where the run stands. Any thread may call this."""
        if isinstance(self.source, ge.training.SavedRun):
            return self.source
        history = self.history
        if self.status == "stopped":  # a run that is stopped while paused reports nothing more
            history = replace(history, latest=replace(history.latest, status="stopped"))
        return ge.training.SavedRun.of(self.source.trainer, history)

    def model_copy(self) -> Any:
        """The network as it stands, on the CPU. Any thread may call this."""
        if not (self.background and self.background.trainer.given_model):
            return self.saved().model
        with self.background.trainer.weights_lock:
            return deepcopy(self.model).cpu()

    def launch(self) -> None:
        """Start or resume training, if the data is loaded."""

        def notify() -> None:
            for listener in list(self.listeners.values()):
                listener()

        if self.background:
            self.orphaned = False
            self.background.launch(notify, every=0.1 if self.background.rest else 1.0)


def shows_pixels(schema: Schema, graph: Graph) -> bool:
    """Whether the samples that ``schema`` describes are images, on this ``graph``."""
    return schema.origin is Origin.DIGITS or graph.grid_shape == (28, 28)


def probe_of(schema: Schema, graph: Graph) -> int | None:
    """The node of ``graph`` at which kernels are shown, if ``schema`` allows any."""
    if schema.level is Level.NODE or schema.channels > _MAX_CHANNELS:
        return None
    if shows_pixels(schema, graph):
        return int((pixels_of(graph) == CENTRE).argmax())
    return central_node(graph)


def reopened(run: SavedRun, data: LoadedData | None) -> PageRun:
    """The saved ``run``, with its samples if they are embedded or are in this ``data``."""
    from gcnn_engine.inspection.inspector import Inspector
    from gcnn_engine.training.pictures import with_filters

    schema, graph, history = run.schema, run.graph, run.history
    if schema.origin is Origin.DIGITS and graph.n_nodes == DIGIT_PIXELS:
        task: Task | None = ge.training.digits_task(graph)
    elif schema.origin is Origin.KARATE:
        task = ge.training.karate_task()
    else:
        task = data.task_of(run) if data else None
    if task is not None and run.fits(task):
        trainer = run.trainer(task, **_options(task))
        now = trainer.snapshot()
        ended = history.latest.status in ("finished", "stopped")
        trainer.status = history.latest.status if ended else "paused"
        kept = ("test", "assessment", "message", "warning")
        outcome = {name: getattr(history.latest, name) for name in kept}
        return _live(trainer, history.extended(replace(now, status=trainer.status, **outcome)))
    if schema.level is not Level.NODE:
        latest = with_filters(history.latest, run.model, probe_of(schema, graph))
        history = replace(history, latest=latest)
    inspector = Inspector(run.model, graph, classes=schema.outputs, step=history.latest.step)
    return PageRun(run.settings, schema, graph, run.model, inspector, replace(run, history=history))


def _options(task: Task) -> dict[str, Any]:
    every = _DEMONSTRATION[0] if task.origin is Origin.KARATE else 10
    return {"probe": probe_of(task.schema, task.graph), "report_every": every}


def _live(trainer: Trainer, history: History | None = None) -> PageRun:
    from gcnn_engine.inspection.inspector import Inspector

    task, rest = trainer.task, _DEMONSTRATION[1] if trainer.task.origin is Origin.KARATE else 0
    background = ge.training.BackgroundRun(trainer, history, rest)
    (samples, targets), units = task.splits["validation"], task.target_scaler
    targets = targets[0] if task.level is Level.NODE else targets
    truth: Any = targets
    shown: tuple[Any, ...] = samples, units.undo(truth) if units else truth
    if isinstance(samples, SparseSample):  # an inspector holds its inputs densely
        small = math.prod(samples.shape) <= _MOST_INSPECTED
        shown = (samples[0].toarray()[None], shown[1]) if small else ()
    inspector = Inspector(
        trainer.model,
        task.graph,
        *shown,
        classes=task.schema.outputs,
        names=None if task.level is Level.NODE else task.rows.ids[task.rows.parts["validation"]],
        units=(units.offset, units.scale) if units else None,
        step=trainer.step,
    )

    def record(_: object, snapshot: Any) -> None:
        inspector.record(snapshot.step, f"epoch {snapshot.epoch:.1f}")

    trainer.observers.append(record)
    return PageRun(trainer.settings, task.schema, task.graph, trainer.model, inspector, background)


@cache
def _grid() -> Graph:
    return ge.grid_graph(28)
