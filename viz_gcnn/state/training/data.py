"""What to train on: embedded or named data, an uploaded table, or the open graph's nodes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import param

from gcnn_engine import training
from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.files import File
from gcnn_engine.io.questions import Ambiguous
from gcnn_engine.papers.named import NAMED, Preset, presets
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.task import Task
from viz_gcnn.state.training.settings import SettingsState, choice
from viz_gcnn.state.workspace import Workspace, drawing

PRESETS = {
    f"{experiment}: {preset.label}": preset
    for experiment, rows in presets().items()
    for preset in rows
}
_SOURCES = {
    "Handwritten digits": "digits",
    "Karate club": "karate",
    "Your table of samples": "table",
    "The open graph's nodes": "nodes",
    **{preset.label: name for name, preset in NAMED.items()},
    "An experiment from a paper": "paper",
}
#: The parameters that each source depends on, besides the open graph.
_CHOICES = {
    "table": ["file", "target", "aim", "joined", "neighbours", "split_seed", "answers"],
    "nodes": ["label", "per_class", "split_seed"],
    "paper": ["experiment"],
    "given": ["task"],
}
DATA = ["data", *{name for names in _CHOICES.values() for name in names}]


@dataclass(frozen=True, eq=False)
class Loaded:
    task: Task
    #: The settings that suit it, and where its nodes are drawn.
    settings: Settings
    xy: Floats
    preset: Preset | None = None


class DataState(SettingsState):
    """It holds uploads as bytes, so nothing that a browser sends can open a file on the server."""

    page = choice(
        "Train a network, choose its data, look inside it, keep runs, or compare variants.",
        {name.title(): name for name in ("train", "data", "inside", "runs", "compare")},
    )
    data = choice("What the network learns from. Named data sets download once.", _SOURCES)
    task = param.Parameter(doc="Set a `Task` made in Python to train on that.")
    experiment = choice("A row of a published table, with its settings.", {n: n for n in PRESETS})
    file = param.ClassSelector(class_=File, doc="A table, .npz or .mat of samples.")
    target = param.String(doc="The column to predict. Leave it empty to have it found.")
    aim = choice(
        "Whether the target is a class or a quantity.",
        {"As the target suggests": "auto", "Classify": "classify", "Regress": "regress"},
    )
    joined = choice(
        "Columns are matched to the open graph's nodes by name, or joined by their correlation.",
        {"Built from the data": "data", "The open graph": "open"},
    )
    neighbours = param.Integer(8, softbounds=(1, 64), doc="How many columns each is joined to.")
    answers = param.Dict({}, doc="Further options of `read_task`.")
    label = param.String(doc="The node attribute that holds the classes. It may have gaps.")
    per_class = param.Integer(
        0, softbounds=(0, None), doc="Labels of each class to train on; 0 takes 70% of them."
    )
    split_seed = param.Integer(0, softbounds=(0, None), doc="Decides which samples are held out.")

    loaded = param.ClassSelector(class_=Loaded, constant=True, doc="None while there is a problem.")
    problem = param.String(doc="Why the chosen data cannot be trained on yet.")
    questions = param.List(constant=True, doc="What the user must decide about the file.")
    stuck = param.Boolean(True, constant=True)

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(workspace, **settings)
        self._loaded_from: list[Any] = []
        self.param.watch(self._task_given, "task")

    def take(self, file: File) -> None:
        """Read an uploaded table. A corrected copy keeps the choices; another starts afresh."""
        fresh: dict[str, Any] = {}
        if self.file is None or self.file.name != file.name:
            joined = "data" if self.workspace.example else "open"
            fresh = {"target": "", "aim": "auto", "answers": {}, "joined": joined}
        self.param.update(data="table", file=file, **fresh)

    def choose(self, **answers: Any) -> None:
        """Answer one of the `questions`."""
        target = answers.pop("target", self.target)
        self.param.update(target=target, answers=self.answers | answers)

    def _task_given(self, event: Any) -> None:
        if event.new is not None:
            self.param.data.objects = _SOURCES | {"Given from Python": "given"}
            self.data = "given"

    @property
    def _on_open_graph(self) -> bool:
        return bool(self.data == "nodes" or (self.data == "table" and self.joined == "open"))

    def _data_sources(self) -> list[Any]:
        chosen = [getattr(self, name) for name in _CHOICES.get(self.data, ())]
        return [self.data, self._on_open_graph and self.workspace.graph, *chosen]

    def _load(self) -> None:
        if (sources := self._data_sources()) == self._loaded_from:
            return
        self._loaded_from, key = sources, f"{self.name} data"
        self.workspace.jobs.cancel(key)
        work = self._work()
        self._show_data(None, work if isinstance(work, str) else "")
        if not isinstance(work, str):
            self.workspace.jobs.run(key, "Loading the data", work, self._arrived, self._refused)

    def _work(self) -> Callable[[], Loaded] | str:
        """What loads the chosen data, or else what is still needed."""
        graph, seed, given = self.workspace.graph, self.split_seed, self.task
        if self.data == "table":
            if self.file is None:
                return (
                    "Drop a table with a row for each sample, a column for each node and a target."
                )
            options: dict[str, Any] = {
                "target": self.target.strip() or None,
                "k": self.neighbours,
                "seed": seed,
            }
            options |= {"task": None if self.aim == "auto" else self.aim} | self.answers
            on = graph if self.joined == "open" else None
            return partial(_loaded, partial(training.read_task, self.file, on, **options))
        if self.data == "nodes":
            if not (labels := class_attributes(graph)):
                return (
                    f"{graph.title} has no node attribute that could be a class. On the Graph tab, "
                    "drop your graph with a node table."
                )
            label = self.label if self.label in labels else labels[0]
            few: dict[str, Any] = {"per_class": self.per_class or None, "seed": seed}
            return partial(_loaded, partial(training.node_task, graph, label, **few))
        if preset := PRESETS[self.experiment] if self.data == "paper" else NAMED.get(self.data):
            return partial(_loaded, preset.task, preset)
        made: dict[str, Any] = {"digits": training.digits_task, "karate": training.karate_task}
        return partial(_loaded, made.get(self.data, lambda: given))

    def _arrived(self, loaded: Loaded) -> None:
        self._suggest(loaded.settings, self.workspace.advised_K if self._on_open_graph else None)
        self._show_data(loaded)

    def _refused(self, problem: Exception) -> None:
        jobs = self.workspace.jobs
        if isinstance(problem, Ambiguous):
            self._show_data(None, "", [problem.question])
        elif isinstance(problem, InputError):
            self._show_data(None, str(problem))
        else:
            jobs.fail(problem, f"{self.name} data")
        if jobs.current_page() is None:
            raise problem

    def _show_data(self, loaded: Loaded | None, problem: str = "", questions: Any = ()) -> None:
        page = "data" if problem or questions else self.page
        with param.edit_constant(self):
            self.param.update(loaded=loaded, problem=problem, questions=list(questions), page=page)


def class_attributes(graph: Graph) -> list[str]:
    """The node attributes with a few values that repeat, those of text first."""
    table = graph.attributes
    counts = {name: column.dropna().astype(str).nunique() for name, column in table.items()}
    names = [n for n in table if 2 <= counts[n] <= max(10, table[n].count() // 4)]
    return [str(name) for name in sorted(names, key=lambda n: table[n].dtype.kind in "iufb")]


def _loaded(make: Callable[[], Any], preset: Preset | None = None) -> Loaded:
    task = make()
    if not isinstance(task, Task):
        raise InputError("Expected a task, such as signal_task() or read_task() gives.")
    task.schema  # noqa: B018  (it is hashed here, off the page's thread)
    settings = preset.settings if preset else training.suggested(task)
    return Loaded(task, settings, drawing(task.graph), preset)
