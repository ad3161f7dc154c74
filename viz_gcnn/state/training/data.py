"""What to train on: embedded or named data, an uploaded table, or the open graph's nodes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, ClassVar

import param

from gcnn_engine import training
from gcnn_engine.base.errors import InputError
from gcnn_engine.base.settings import declared
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.files import File
from gcnn_engine.io.questions import Ambiguous
from gcnn_engine.io.samples.roles import several
from gcnn_engine.papers.named import NAMED, Preset, presets
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.options import SplitOptions
from gcnn_engine.training.tasks.registry import TASKS
from gcnn_engine.training.tasks.schema import Objective
from gcnn_engine.training.tasks.task import Task
from viz_gcnn.state.settings import Local
from viz_gcnn.state.training.attributes import target_attributes
from viz_gcnn.state.training.part import Part, choice, labelled
from viz_gcnn.state.workspace import Workspace, drawing

if TYPE_CHECKING:
    from gcnn_engine.training import SavedRun

_SPLIT = declared(SplitOptions)
#: The choices that belong to one file or one graph.
_ABOUT_THE_DATA = ("target", "aim", "answers", "joined", "objective", "features", "group", "split")
_OWN = {"digits": "Handwritten digits", "karate": "Karate club", "table": "Your table of samples"}
PRESETS = {f"{name}: {preset.label}": preset for name, rows in presets().items() for preset in rows}


@dataclass(frozen=True)
class DataRequest:
    """All that decides a task. Equal requests give the same data."""

    #: Makes the task from the keywords in ``options``.
    make: Callable[..., Any]
    options: dict[str, Any]
    preset: Preset | None = None

    @property
    def graph(self) -> Graph | None:
        """The open graph, if the data lies on it."""
        return self.options.get("graph")

    def as_for(self, run: SavedRun) -> Iterator[Task]:
        """Other readings of the same file, on the graph that ``run`` holds and with its split."""
        schema = run.schema
        if self.options.get("source") is None:
            return
        same = {name: value for name, value in self.options.items() if name != "k"}
        same |= {"graph": run.graph, "seed": schema.split_seed or 0}
        if run.assessment and run.assessment.folds:
            same["folds"] = len(run.assessment.folds)
        named = {} if schema.objective is Objective.CLASSES else {"target": list(schema.outputs)}
        for options in (same, same | {"task": schema.kind} | named):
            with suppress(InputError):
                yield self.make(**options)

    def load(self) -> LoadedData:
        """Read the data. Any thread may call this."""
        task = self.make(**self.options)
        if not isinstance(task, Task):
            raise InputError("Expected a task, such as signal_task() or read_task() gives.")
        _ = task.schema, drawing(task.graph)  # both are cached, so make them off the page's thread
        settings = self.preset.settings if self.preset else training.suggested(task)
        return LoadedData(self, task, settings)


@dataclass(frozen=True, eq=False)
class LoadedData:
    """A task, the request that made it, and the settings that suit it."""

    request: DataRequest
    task: Task
    settings: Settings

    def task_of(self, run: SavedRun) -> Task | None:
        """This data as ``run`` was trained on it, if it was."""
        readings = chain([self.task], self.request.as_for(run))
        return next(filter(run.fits, map(run.own_task, readings)), None)


class DataState(Part):
    """It holds uploads as bytes, so nothing that a browser sends can open a file on the server."""

    local: ClassVar = {
        "file": Local.UPLOAD,
        "answers": Local.UPLOAD,
        "node_answers": Local.UPLOAD,
        "task": Local.OBJECT,
    }

    data = choice("Data", "What the network learns from. Named data sets download once.", _OWN)
    task = param.Parameter(doc="Set a `Task` made in Python to train on that.")
    experiment = choice(
        "Experiment", "A row of a published table, with its settings.", {n: n for n in PRESETS}
    )
    file = param.ClassSelector(class_=File, doc="A table, .npz or .mat of samples.")
    target = param.String(
        label="Target", doc="The column to predict. Leave it empty to have it found."
    )
    aim = choice("Task", "What kind of answer the target is.", {"auto": ""})
    joined = choice(
        "Graph of the columns",
        "Columns are matched to the open graph's nodes by name, or joined by their correlation. "
        "Automatic takes the open graph if it is your own.",
        {"auto": "Automatic", "data": "Built from the data", "open": "The open graph"},
    )
    neighbours = param.Integer(8, softbounds=(1, 64), doc="How many columns each is joined to.")
    answers = param.Dict({}, doc="Further options of `read_task`.")
    node_answers = param.Dict({}, doc="The same, for a task on the open graph's nodes.")
    label = param.String(doc="The node attribute to predict. It may have gaps.")
    objective = choice(
        "Target is",
        "What kind of answer the attribute is.",
        {"auto": "Automatic", "classes": "A class", "quantities": "A quantity"},
    )
    features: Any = param.List(
        None,
        item_type=str,
        doc="The node attributes to learn from, or none. Automatic leaves it to the data.",
    )
    per_class = param.Integer(
        softbounds=(0, None),
        label="Labels a class",
        doc="Labels of each class to train on; 0 takes 70% of them.",
    )
    group = param.String(label="Subjects", doc=_SPLIT["group"].help)
    split = choice(
        _SPLIT["split"].label,
        _SPLIT["split"].help,
        {"auto": "Automatic", **_SPLIT["split"].options()},
    )
    shares: Any = param.NumericTuple(None, length=3, label="Shares", doc=_SPLIT["shares"].help)
    folds = param.Integer(1, softbounds=(1, 100), doc=_SPLIT["folds"].help)
    split_seed = param.Integer(softbounds=(0, None), doc="Decides which samples are held out.")

    loaded = param.ClassSelector(class_=LoadedData, constant=True, doc="None until it has loaded.")
    problem = param.String(constant=True, doc="Why the chosen data cannot be trained on yet.")
    remedies = param.List(constant=True, doc="The ways past the `problem`, for `choose`.")
    questions = param.List(constant=True, doc="What the user must decide about the file.")
    stuck = param.Boolean(True, constant=True, doc="Nothing loads until they are answered.")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._requested: DataRequest | str | None = None
        of_files = {name: each.label for name, each in TASKS.items() if each.needs_file}
        self.param.aim.objects = labelled({"auto": "Automatic"} | of_files)
        more = {name: each.label for name, each in (TASKS | NAMED).items() if name not in of_files}
        self.param.data.objects = labelled(_OWN | more | {"paper": "An experiment from a paper"})
        self.param.watch(self._offer_task, "task")

    def omitted(self) -> dict[str, Local]:
        """An upload or a task from Python counts only while it is the chosen data."""
        if self.data == "given":
            return {"data": Local.OBJECT, "task": Local.OBJECT}
        uploads = {k: what for k, what in super().omitted().items() if what is Local.UPLOAD}
        in_use = {"table": ("file", "answers")} | dict.fromkeys(TASKS, ("node_answers",))
        return {name: what for name, what in uploads.items() if name in in_use.get(self.data, ())}

    def take(self, file: File) -> None:
        """Read an uploaded ``file``. A corrected copy keeps the choices; another starts afresh."""
        fresh: dict[str, Any] = {}
        if self.file is None or self.file.name != file.name:
            fresh = {name: copy(self.param[name].default) for name in _ABOUT_THE_DATA}
        self.param.update(data="table", file=file, **fresh)

    def choose(self, **answers: Any) -> None:
        """Settle a question or take a remedy. ``answers`` are options of `read_task`."""
        shown: dict[str, Any] = {}
        if task := answers.pop("task", None):
            shown["aim" if TASKS[task].needs_file else "data"] = task
        kept = "node_answers" if self.data in TASKS else "answers"
        for name in answers.keys() & {"include", "ignore"}:
            answers[name] = [*several(getattr(self, kept).get(name)), *several(answers[name])]
        for name in answers.keys() & {"target", "group", "split", "objective", "features"}:
            fits = isinstance(answers[name], list if name == "features" else str)
            fits = fits and answers[name] in getattr(self.param[name], "objects", [answers[name]])
            shown[name] = answers.pop(name) if fits else self.param[name].default
        self.param.update({kept: getattr(self, kept) | answers}, **shown)

    def forget_answers(self) -> None:
        """Take back what `choose` was given, unless a control of its own shows it."""
        self.param.update(answers={}, node_answers={})

    @property
    def on_open_graph(self) -> bool:
        """Whether a table's columns are the open graph's nodes."""
        return bool(self.joined == "open" or (self.joined == "auto" and not self.workspace.example))

    def request(self) -> DataRequest | str:
        """The chosen data, or else what the user has yet to give."""
        graph = self.workspace.graph
        split = {
            "seed": self.split_seed,
            "group": self.group.strip() or None,
            "split": _chosen(self.split),
            "shares": self.shares,
            "folds": None if self.folds == 1 else self.folds,
        }
        match self.data:
            case "digits":
                return DataRequest(training.digits_task, {})
            case "karate":
                return DataRequest(training.karate_task, {})
            case "given":
                return DataRequest(_given, {"task": self.task})
            case "table" if self.file is None:
                return "Drop a table with a row for each sample, a column a node, and a target."
            case "table":
                options = {
                    "graph": graph if self.on_open_graph else None,
                    "target": self.target.strip() or None,
                    "task": _chosen(self.aim),
                    "k": None if self.on_open_graph else self.neighbours,
                }
                return _reading(self.file, self.answers, **options, **split)
            case task if task in TASKS and self.attribute():
                options = {
                    "target": self.attribute(),
                    "objective": _chosen(self.objective),
                    "features": self.features,
                    "per_class": self.per_class or None,
                }
                return _reading(None, self.node_answers, graph=graph, task=task, **options, **split)
            case task if task in TASKS:
                return (
                    f"{graph.title} has no node attribute to predict. On the Graph tab, "
                    "drop your graph with a node table."
                )
        preset = PRESETS[self.experiment] if self.data == "paper" else NAMED[self.data]
        return DataRequest(preset.task, {}, preset)

    def attribute(self) -> str:
        """`label` if the open graph has it, or else the likeliest target, if it has any."""
        graph = self.workspace.graph
        offered = target_attributes(graph)
        return self.label if self.label in [*graph.attributes, *offered] else [*offered, ""][0]

    def load(self, then: Callable[[LoadedData], None], retry: bool = False) -> None:
        """Load the chosen data if it has changed, and call ``then`` with it.

        With ``retry``, unchanged data is loaded too if it failed or was cancelled.
        """
        request, jobs = self.request(), self.workspace.jobs
        if request == self._requested and (self.loaded or not retry):
            return

        def done(loaded: LoadedData) -> None:
            self._publish(loaded=loaded)
            then(loaded)

        self._requested = request
        jobs.cancel(self.name)
        problem = request if isinstance(request, str) else ""
        self._publish(loaded=None, questions=[], remedies=[], problem=problem)
        if isinstance(request, DataRequest):
            label, again = "Loading the data", partial(self.load, then, retry=True)
            cancelled = partial(jobs.offer_retry, self.name, label, again, lambda: True)
            jobs.run(self.name, label, request.load, done, self._refused, cancelled)

    def load_state_dict(self, values: dict[str, Any]) -> None:
        """The data in ``values`` stays as it was loaded, though another graph may be open now."""
        self.task = values["task"]
        super().load_state_dict(values)
        self._requested = self.request() if self.loaded else None

    def _offer_task(self, event: Any) -> None:
        if event.new is not None:
            self.param.data.objects["Given from Python"] = "given"
            self.data = "given"

    def _refused(self, problem: Exception) -> None:
        jobs = self.workspace.jobs
        if isinstance(problem, Ambiguous):
            self._publish(questions=[problem.question])
        elif isinstance(problem, InputError):
            self._publish(problem=problem.message.cause, remedies=[*problem.message.remedies])
        else:
            jobs.fail(problem, self.name)
        if jobs.current_page() is None:
            raise problem


def _chosen(value: str) -> str | None:
    return None if value == "auto" else value


def _reading(source: File | None, answers: dict[str, Any], **options: Any) -> DataRequest:
    given = {name: value for name, value in options.items() if value is not None}
    return DataRequest(training.read_task, {"source": source} | answers | given)


def _given(task: object) -> object:
    return task
