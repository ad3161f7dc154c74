"""What to train on: embedded or named data, an uploaded table, or the open graph's nodes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, ClassVar

import param

from gcnn_engine import training
from gcnn_engine.base.errors import InputError
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.files import File
from gcnn_engine.io.questions import Ambiguous
from gcnn_engine.papers.named import NAMED, Preset, presets
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.registry import TASKS
from gcnn_engine.training.tasks.schema import Objective
from gcnn_engine.training.tasks.task import Task
from viz_gcnn.state.jobs import for_page
from viz_gcnn.state.settings import Local
from viz_gcnn.state.training.part import Part, choice, labelled
from viz_gcnn.state.workspace import Workspace, drawing

if TYPE_CHECKING:
    from gcnn_engine.training import SavedRun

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
        """Other readings of the same file, on the graph that ``run`` holds and with its seed."""
        schema = run.schema
        if self.options.get("source") is None:
            return
        same = {name: value for name, value in self.options.items() if name != "k"}
        same |= {"graph": run.graph, "seed": schema.split_seed or 0}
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
        return next(filter(run.fits, chain([self.task], self.request.as_for(run))), None)


class DataState(Part):
    """It holds uploads as bytes, so nothing that a browser sends can open a file on the server."""

    local: ClassVar = {"file": Local.UPLOAD, "answers": Local.UPLOAD, "task": Local.OBJECT}

    data = choice("Data", "What the network learns from. Named data sets download once.", _OWN)
    task = param.Parameter(doc="Set a `Task` made in Python to train on that.")
    experiment = choice(
        "Experiment", "A row of a published table, with its settings.", {n: n for n in PRESETS}
    )
    file = param.ClassSelector(class_=File, doc="A table, .npz or .mat of samples.")
    target = param.String(
        label="Target column", doc="The column to predict. Leave it empty to have it found."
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
    label = param.String(doc="The node attribute that holds the classes. It may have gaps.")
    per_class = param.Integer(
        softbounds=(0, None),
        label="Labels a class",
        doc="Labels of each class to train on; 0 takes 70% of them.",
    )
    split_seed = param.Integer(softbounds=(0, None), doc="Decides which samples are held out.")

    loaded = param.ClassSelector(class_=LoadedData, constant=True, doc="None until it has loaded.")
    problem = param.String(constant=True, doc="Why the chosen data cannot be trained on yet.")
    questions = param.List(constant=True, doc="What the user must decide about the file.")
    stuck = param.Boolean(True, constant=True, doc="Nothing loads until they are answered.")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._requested: DataRequest | str | None = None
        of_files = {name: each.label for name, each in TASKS.items() if each.needs_file}
        self.param.aim.objects = labelled({"auto": "As the target suggests"} | of_files)
        more = {name: each.label for name, each in (TASKS | NAMED).items() if name not in of_files}
        self.param.data.objects = labelled(_OWN | more | {"paper": "An experiment from a paper"})
        self.param.watch(self._offer_task, "task")

    def omitted(self) -> dict[str, Local]:
        """An upload or a task from Python counts only while it is the chosen data."""
        if self.data == "given":
            return {"data": Local.OBJECT, "task": Local.OBJECT}
        uploads = {k: what for k, what in super().omitted().items() if what is Local.UPLOAD}
        return uploads if self.data == "table" else {}

    def take(self, file: File) -> None:
        """Read an uploaded ``file``. A corrected copy keeps the choices; another starts afresh."""
        fresh: dict[str, Any] = {}
        if self.file is None or self.file.name != file.name:
            fresh = {"target": "", "aim": "auto", "answers": {}, "joined": "auto"}
        self.param.update(data="table", file=file, **fresh)

    def choose(self, **answers: Any) -> None:
        """Settle one of the `questions`. ``answers`` are options of `read_task`."""
        target = answers.pop("target", self.target)
        self.param.update(target=target, answers=self.answers | answers)

    @property
    def on_open_graph(self) -> bool:
        """Whether a table's columns are the open graph's nodes."""
        return bool(self.joined == "open" or (self.joined == "auto" and not self.workspace.example))

    def request(self) -> DataRequest | str:
        """The chosen data, or else what the user has yet to give."""
        graph, seed = self.workspace.graph, self.split_seed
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
                    "task": None if self.aim == "auto" else self.aim,
                    "k": None if self.on_open_graph else self.neighbours,
                    "seed": seed,
                }
                return _reading(self.file, **options | self.answers)
            case task if task in TASKS and self.attribute():
                options = {"target": self.attribute(), "per_class": self.per_class or None}
                return _reading(None, graph=graph, task=task, seed=seed, **options)
            case task if task in TASKS:
                return (
                    f"{graph.title} has no node attribute that could be a class. On the Graph tab, "
                    "drop your graph with a node table."
                )
        preset = PRESETS[self.experiment] if self.data == "paper" else NAMED[self.data]
        return DataRequest(preset.task, {}, preset)

    def attribute(self) -> str:
        """`label` if the open graph has it, or else the likeliest to hold classes, if any."""
        graph = self.workspace.graph
        return self.label if self.label in graph.attributes else [*class_attributes(graph), ""][0]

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
        self._publish(loaded=None, questions=[], problem=request if type(request) is str else "")
        if isinstance(request, DataRequest):
            jobs.run(self.name, "Loading the data", request.load, done, self._refused)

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
            self._publish(problem=for_page(problem.message))
        else:
            jobs.fail(problem, self.name)
        if jobs.current_page() is None:
            raise problem


def class_attributes(graph: Graph) -> list[str]:
    """The attributes of ``graph`` with a few values that repeat, those of text first."""
    table = graph.attributes
    counts = {name: column.dropna().astype(str).nunique() for name, column in table.items()}
    names = [n for n in table if 2 <= counts[n] <= max(10, table[n].count() // 4)]
    return [str(name) for name in sorted(names, key=lambda n: table[n].dtype.kind in "iufb")]


def _reading(source: File | None, **options: Any) -> DataRequest:
    given = {name: value for name, value in options.items() if value is not None}
    return DataRequest(training.read_task, {"source": source} | given)


def _given(task: object) -> object:
    return task
