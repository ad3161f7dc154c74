"""The Training tab's state: the settings of the next run, and the run on show."""

import threading
from collections.abc import Callable
from dataclasses import fields
from functools import cache, partial
from typing import TYPE_CHECKING, Any, get_args

import param

import gcnn_engine as ge
from gcnn_engine.coarsening import Tree
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.nn.architecture import FAMILIES, parse
from gcnn_engine.training.settings import MAX_EPOCHS, PAPER_PROTOCOL, Settings
from gcnn_engine.training.snapshot import History, Status
from gcnn_engine.training.tasks import DIGIT_PIXELS, digits_task, pixels_of
from viz_gcnn.state.base import TabState
from viz_gcnn.state.workspace import MAX_K, Workspace

if TYPE_CHECKING:
    from gcnn_engine.training.background import BackgroundRun

#: The pixel at which the kernels are shown: row 14, column 14.
CENTRE = 14 * 28 + 14
#: The coarsening method is the workspace's.
SETTINGS = [field.name for field in fields(Settings) if field.name != "method"]
#: The settings that make a network, rather than train it.
_STRUCTURE = ["architecture", "K", "family", "kind", "dropout", "init"]
_SHARED = ["graph", "method", "tree"]
_DEFAULT = Settings()


class TrainingState(TabState):
    """Training on the embedded digits. Settings change the next run, never one that has begun."""

    architecture = param.String(_DEFAULT.architecture, doc="In the paper's notation.")
    K = param.Integer(_DEFAULT.K, bounds=(1, MAX_K), doc="Terms of each filter.")
    family: Any = param.Selector(objects={family.label: name for name, family in FAMILIES.items()})
    kind: Any = param.Selector(
        objects={"Normalised": "normalized", "Combinatorial": "combinatorial"}
    )
    optimizer: Any = param.Selector(objects={"Adam": "adam", "SGD with momentum": "sgd"})
    learning_rate = param.Number(_DEFAULT.learning_rate, step=0.001)
    momentum = param.Number(_DEFAULT.momentum, step=0.05)
    decay = param.Number(_DEFAULT.decay, step=0.01)
    weight_decay = param.Number(_DEFAULT.weight_decay, step=0.0001)
    dropout = param.Number(_DEFAULT.dropout, step=0.1)
    init: Any = param.Selector(
        objects={"Faint filters": "faint", "Glorot": "glorot", "The paper's": "paper"}
    )
    batch_size = param.Integer(_DEFAULT.batch_size, bounds=(1, None))
    epochs = param.Integer(_DEFAULT.epochs, bounds=(1, MAX_EPOCHS))
    seed = param.Integer(_DEFAULT.seed, bounds=(0, None))
    device = param.String(_DEFAULT.device)

    model = param.Parameter(doc="The network on show. Set a torch module to train that instead.")
    status: Any = param.Selector(objects=list(get_args(Status)), constant=True)
    history = param.ClassSelector(class_=History, constant=True, doc="The run on show.")
    previous = param.ClassSelector(class_=History, constant=True, doc="The run before it.")

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(workspace, **settings)
        self.run: BackgroundRun | None = None
        self._given: Any = None
        self._job, self._posted = f"{self.name} build", False
        #: Without a page, the run's own thread publishes too.
        self._publishing = threading.RLock()
        #: The settings, graph and given model from which `run` was made.
        self._made_from: dict[str, Any] = {}
        self.param.watch(self._forget_given, _STRUCTURE)
        self.param.watch(self._take_model, "model")
        shared = (workspace.param[name] for name in _SHARED)
        self.follow(self._preview, *shared, *(self.param[name] for name in SETTINGS))

    def start(self) -> None:
        """Train in the background: resume a paused run, or begin one with the present settings."""
        if self.status == "paused" or (self.status == "ready" and self._is_current()):
            self._launch()
        elif self.status != "running":
            self._prepare(then=self._launch)

    def resume(self) -> None:
        if self.status == "paused":
            self._launch()

    def pause(self) -> None:
        if self.run and self.status == "running":
            self.run.trainer.pause()
            self._settle()

    def stop(self) -> None:
        """End the run for good. Its curves and its model stay."""
        self.workspace.jobs.cancel(self._job)
        if self.run and self.status in ("running", "paused"):
            self.run.trainer.stop()
            self._settle()

    def reset(self) -> None:
        """Go back to an untrained network. The last run's curves stay in the background."""
        self.stop()
        self._given = None
        self._prepare()

    def wait(self) -> None:
        """Block until the run pauses or ends."""
        self.workspace.jobs.wait()
        while self.run and self.run.status == "running":
            self.run.wait(0.5)
            if self._posted:  # the page's thread is this one, and cannot take its post now
                self._publish()
        if self.run:
            self.run.wait()
        self._publish()

    def use_paper_protocol(self) -> None:
        """Take the optimiser settings of the ChebNet authors' MNIST notebook."""
        names = set(SETTINGS) - {"architecture", "K", "family", "seed", "device"}
        self.param.update({name: getattr(PAPER_PROTOCOL, name) for name in names})

    def _sources(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in SETTINGS} | {"given": self._given}
        return own | {name: getattr(self.workspace, name) for name in _SHARED}

    def _is_current(self) -> bool:
        return self._made_from == self._sources()

    def _preview(self) -> None:
        if self.status == "ready":
            self._prepare()

    def _prepare(self, then: Callable[[], None] = lambda: None) -> None:
        sources = self._sources()

        def done(run: "BackgroundRun") -> None:
            trained = self.history is not None and self.history.latest.step
            self.run, self._made_from = run, sources
            self._publish(previous=self.history if trained else self.previous)
            then()

        self.workspace.jobs.run(
            self.name, "Building the network", partial(_new_run, **sources), done
        )

    def _launch(self) -> None:
        post = self.workspace.jobs.current_page()
        self._posted, waiting = post is not None, False

        def deliver() -> None:
            nonlocal waiting
            waiting = False
            self._publish()

        def notify() -> None:
            nonlocal waiting
            if post is None:
                self._publish()
            elif not waiting:  # a busy page gets the latest news once, not a backlog
                waiting = True
                post(deliver)

        if self.run:
            self.workspace.jobs.cancel(self._job)
            self.run.launch(notify)
            self._publish()

    def _settle(self) -> None:
        """A script waits for the step in progress, so as to use the model. A page does not."""
        if self.run and self.workspace.jobs.current_page() is None:
            self.run.wait()
        self._publish()

    def _publish(self, **more: object) -> None:
        if run := self.run:
            with self._publishing, param.edit_constant(self):
                shown = {"status": run.status, "history": run.history, "model": run.trainer.model}
                changed = {k: v for k, v in (shown | more).items() if v is not getattr(self, k)}
                self.param.update(changed)

    def _forget_given(self, *_: object) -> None:
        self._given = None

    def _take_model(self, event: Any) -> None:
        model = event.new
        if self.run and model is self.run.trainer.model:
            return
        try:
            if not hasattr(model, "state_dict"):
                raise ge.InputError("The model must be a torch module, such as nn.build gives.")
            self.stop()
            self._given = model
            self._prepare()
        except Exception:
            self._given = None
            raise
        finally:
            self._publish()


def _new_run(graph: Graph, tree: Tree | None, given: Any, **chosen: Any) -> "BackgroundRun":
    """The digits go on the shared graph if it suits them, and otherwise on the grid."""
    settings = Settings(**chosen)
    layers = parse(settings.architecture)
    on_pixels = settings.family == "cnn" or any(layer.kind == "C" for layer in layers)
    if isinstance(given, ge.nn.Network):
        graph = given.graph
    elif graph.grid_shape != (28, 28) and (on_pixels or graph.n_nodes != DIGIT_PIXELS):
        graph = _grid()
    levels = sum(layer.levels for layer in layers)
    follows = tree and tree.graphs[0] is graph and tree.levels >= levels
    trainer = ge.training.Trainer(
        digits_task(graph),
        settings,
        model=given,
        tree=tree if follows and not on_pixels and settings.family != "local" else None,
        probe=int((pixels_of(graph) == CENTRE).argmax()),
    )
    return ge.training.BackgroundRun(trainer)


@cache
def _grid() -> Graph:
    return ge.grid_graph(28)
