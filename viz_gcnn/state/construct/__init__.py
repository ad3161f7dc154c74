"""The constructions panel without its screen: settings, uploads, and the graph that they make."""

from contextlib import suppress
from types import SimpleNamespace
from typing import Any, ClassVar

import param

from gcnn_engine.base.errors import InputError
from gcnn_engine.constructions.images import DEFAULT_NODES
from gcnn_engine.io.files import File
from gcnn_engine.io.questions import Ambiguous
from gcnn_engine.io.write import edge_csv
from viz_gcnn.state.base import TabState
from viz_gcnn.state.construct.builders import MAX_K, Builders, Built, Dropped
from viz_gcnn.state.opened import Derivation, Derived
from viz_gcnn.state.settings import Local
from viz_gcnn.state.workspace import Workspace, drawn_at

#: Each construction's method in `Builders`, under its label.
CONSTRUCTIONS = {
    "Points: nearest neighbours": "knn",
    "Points: within a radius": "radius",
    "Columns of a table": "features",
    "Shuffled pixels": "shuffled",
    "A picture": "image",
    "Words": "words",
    "Random rewiring": "rewire",
}
#: The uploads that each construction reads.
_SLOTS = {
    "knn": ("points",),
    "radius": ("points",),
    "features": ("features",),
    "image": ("picture",),
    "words": ("texts", "vectors"),
}
_FIRST_K = {"knn": 8, "features": 4, "shuffled": 4, "image": 8, "words": 8}
_NODES = {
    "Every pixel": "grid",
    "Random pixels": "subsample",
    "Superpixels": "superpixels",
    "Points on a sphere": "sphere",
}
_VECTORS = {
    "Counts in each text": "counts",
    "Learned from nearby words": "learned",
    "From a file": "file",
}


class ConstructSettings(TabState):
    """Everything that a construction can depend on."""

    construction = param.Selector[str](
        objects=CONSTRUCTIONS, doc="The kind of data, and how its edges are chosen."
    )
    k = param.Integer(8, bounds=(1, MAX_K), doc="How many others each node chooses.")
    sigma = param.Number(1.0, bounds=(0.1, 4), step=0.05, doc="A small σ weakens long edges.")
    radius = param.Number(1.2, bounds=(0.1, 5), step=0.05, doc="In mean 8th-neighbour distances.")
    metric = param.Selector[str](
        objects={"Euclidean": "euclidean", "Cosine": "cosine"},
        doc="Cosine compares directions and ignores lengths.",
    )
    approximate = param.Boolean(False, doc="Pays for over 100,000 points in many dimensions.")
    measure = param.Selector[str](
        objects={"Correlation": "correlation", "Covariance": "covariance"},
        doc="Covariance favours features that vary much.",
    )
    threshold = param.Number(0.0, bounds=(0, 1), step=0.02, doc="If above 0, it replaces k.")
    absolute = param.Boolean(False, doc="Count a negative similarity by its size.")
    n_images = param.Integer(
        8000, bounds=(10, 8000), step=10, doc="More samples give a surer estimate."
    )
    nodes = param.Selector[str](objects=_NODES, doc="Which places of the picture become nodes.")
    n_nodes = param.Integer(400, bounds=(10, 10_000), doc="The number of nodes to aim at.")
    side = param.Integer(80, bounds=(8, 1000), doc="A picture is shrunk to this many pixels.")
    vectors = param.Selector[str](objects=_VECTORS, doc="What makes two words near.")
    n_words = param.Integer(300, bounds=(10, 20_000), step=10, doc="The number of nodes.")
    share = param.Number(0.05, bounds=(0, 1), step=0.01, doc="At 1, the graph is wholly random.")
    seed = param.Integer(0, bounds=(0, 2**31), doc="Another seed gives another random draw.")
    files = param.Dict({}, doc="Uploads for points, features, picture, texts and vectors.")


_SETTINGS = [name for name in ConstructSettings.param if name not in TabState.param]


class ConstructState(ConstructSettings):
    transient = TabState.transient | {"questions"}
    local: ClassVar = {"files": Local.UPLOAD}

    built = param.ClassSelector(class_=Built, doc="The graph, with its drawing and its caption.")
    questions = param.List(doc="What the user must decide about the last upload.")
    stuck = param.Boolean(True, constant=True, doc="An upload with a question is not in use.")

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(workspace, **settings)
        self._builders = Builders()
        #: The uploads that last gave a graph, and the choice of vectors before the latest upload.
        self._good: dict[str, Dropped] = {}
        self._vectors_before = self.vectors
        self._last: tuple[str, Dropped] | None = None
        self._asked: dict[str, Any] = {}
        self.param.watch(self._start_afresh, ["construction", "nodes"])
        followed = (self.param[name] for name in _SETTINGS)
        self.follow(self._update, *followed, workspace.param.graph, workspace.param.node)

    def default(self, name: str) -> Any:
        suited = {"k": _FIRST_K.get(self.construction), "n_nodes": DEFAULT_NODES.get(self.nodes)}
        return suited.get(name) or super().default(name)

    @property
    def in_use(self) -> bool:
        """Whether the graph in sight is the working graph of the other tabs."""
        return self.built is not None and self.workspace.opened.origin == self._origin()

    def use(self) -> None:
        """Make the graph the working graph of every tab, drawn as it is here."""
        built = self.ready("built")
        self.workspace.open(drawn_at(built.graph, built.xy), self._origin())

    def edges(self) -> bytes:
        """The edges of what was built, as CSV."""
        return edge_csv(self.ready("built").graph)

    def take(self, slot: str, file: File, **answers: Any) -> None:
        """Use an upload in one of the slots of `files`. If it is no good, the last one stays."""
        self._last = slot, Dropped(file, tuple(answers.items()))
        vectors = self.vectors
        if slot == "vectors":
            self._vectors_before, vectors = vectors, "file"
        self.param.update(files=self.files | {slot: self._last[1]}, vectors=vectors)

    def choose(self, **answers: Any) -> None:
        """Answer one of `questions`."""
        if self._last:
            slot, dropped = self._last
            self.take(slot, dropped.file, **dict(dropped.answers) | answers)

    def _start_afresh(self, *events: Any) -> None:
        """Each construction starts from settings that suit it, unless the constructor gave any."""
        changed, firsts = {event.name for event in events}, {}
        if "construction" in changed and self.construction in _FIRST_K:
            firsts["k"] = _FIRST_K[self.construction]
        if "nodes" in changed and self.nodes in DEFAULT_NODES:
            firsts["n_nodes"] = DEFAULT_NODES[self.nodes]
        given = [name for name in firsts if getattr(self, name) != self.param[name].default]
        self.param.update({k: v for k, v in firsts.items() if self._asked or k not in given})

    def _origin(self) -> Derived:
        """What the present settings make. Using a rewired graph does not rewire it again."""
        rewires = self.construction == "rewire"
        source = self.workspace.opened.before(Derivation.BUILD) if rewires else None
        return Derived(Derivation.BUILD, source, {name: getattr(self, name) for name in _SETTINGS})

    def _update(self) -> None:
        origin = self._origin()
        values = dict(origin.settings)
        if origin.source:
            values |= {"base": origin.source.graph, "node": self.workspace.node}
        if values == self._asked:
            return
        self._asked, self.questions = values, []
        settings = SimpleNamespace(**values, xy=origin.source and origin.source.xy)
        build = getattr(self._builders, self.construction)
        self.compute(
            "built", "Building the graph", lambda: build(settings), self._done, self._failed
        )

    def _untried(self) -> dict[str, Dropped]:
        """The uploads that the latest build read, and that had given no graph before."""
        asked = self._asked
        slots = _SLOTS.get(asked["construction"], ())
        read = (slot for slot in slots if slot != "vectors" or asked["vectors"] == "file")
        new = {slot: asked["files"].get(slot) for slot in read}
        return {slot: each for slot, each in new.items() if each and each != self._good.get(slot)}

    def _done(self, built: Built) -> None:
        self._good = self._good | self._untried()
        self.built = built

    def _failed(self, problem: Exception) -> None:
        """A new upload is refused, and the earlier ones return. Else the settings are at fault."""
        if not (refused := self._untried()):
            self.report(problem, f"{self.name} built", lambda: self.active)
            return
        files = self._good | {
            k: each for k, each in self.files.items() if each is not refused.get(k)
        }
        vectors = self._vectors_before if "vectors" in refused else self.vectors
        with suppress(InputError):  # in a script; the upload's problem is the one to raise
            self.param.update(files=files, vectors=vectors)
        if isinstance(problem, Ambiguous):
            self.questions = [problem.question]
        elif self.workspace.jobs.current_page() is None:
            raise problem
        else:
            self.refuse(problem)
