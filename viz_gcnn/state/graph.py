"""The Graph tab's state: the check-up of the present graph, and the network to be sized."""

from typing import Any

import param

from gcnn_engine.base.errors import InputError
from gcnn_engine.checkup.report import CheckUp, check_up
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.nn.architecture import PAPER
from viz_gcnn.state.base import TabState
from viz_gcnn.state.jobs import for_page
from viz_gcnn.state.upload import Upload
from viz_gcnn.state.workspace import Workspace

#: The colourings that are no attribute. Their keys are unlike any column's name.
NEIGHBOURS, COMPONENT = "(neighbours)", "(component)"
_COLOURINGS = {"Number of neighbours": NEIGHBOURS, "Component": COMPONENT}
_MOST_CLASSES = 12


class GraphState(TabState):
    page_choice = "section"
    transient = TabState.transient | {"memory"}

    section = param.Selector[str](
        objects={"Check-up": "check-up", "Build from data": "build"},
        doc="Examine the present graph, or make one from data.",
    )
    colour = param.Selector[str](objects=[NEIGHBOURS], doc="What the colours of the nodes show.")
    architecture = param.String(PAPER, doc="The network whose memory is estimated.")
    batch_size = param.Integer(100, bounds=(1, 100_000), doc="Samples in one of its steps.")
    checkup = param.ClassSelector(class_=CheckUp, doc="Of the present graph, once it is known.")
    memory = param.String(None, doc="What the network needs, or why that cannot be said.")

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(workspace, **settings)
        self.upload = Upload(workspace)
        self._offer_colours()
        workspace.param.watch(self._offer_colours, "graph")
        own, shared = self.param, workspace.param
        self.follow(self._examine, shared.graph)
        self.follow(self._size, own.checkup, own.architecture, own.batch_size, shared.K)

    def default(self, name: str) -> Any:
        return _most_telling(self.workspace.graph) if name == "colour" else super().default(name)

    @property
    def advice_applied(self) -> bool:
        settings = self.workspace.param.values()
        return self.checkup is not None and all(
            settings[name] == value for name, value in _advised(self.checkup).items()
        )

    def apply_advice(self) -> None:
        """Give every tab the recommended K, depth and method, as soon as they are known."""
        if self.checkup is None or self.checkup.graph is not self.workspace.graph:
            self._examine(then_apply=True)
        else:
            self.workspace.advised_K = self.checkup.K.value
            self.workspace.param.update(**_advised(self.checkup))

    def _examine(self, then_apply: bool = False) -> None:
        graph = self.workspace.graph
        self.withdraw("checkup")

        def done(checkup: CheckUp) -> None:
            if graph is self.workspace.graph:
                self.checkup = checkup
                if then_apply:
                    self.apply_advice()

        self.compute(
            "checkup", "Examining the graph", lambda: check_up(graph), done, every_page=True
        )

    def _offer_colours(self, *_: object) -> None:
        graph = self.workspace.graph
        attributes = [str(name) for name in graph.attributes.columns]
        own = {f"{name} (attribute)" if name in _COLOURINGS else name: name for name in attributes}
        # Decided first, because a drop-down list falls back on its first choice when they change.
        colour = self.colour if self.colour in attributes else _most_telling(graph)
        self.param.colour.objects = own | _COLOURINGS
        self.colour = colour

    def _size(self) -> None:
        checkup, K = self.checkup, self.workspace.K
        architecture, batch_size = self.architecture, self.batch_size
        if checkup is None:
            self.withdraw("memory")
            return

        def work() -> str:
            try:
                return str(checkup.memory(architecture, K=K, batch_size=batch_size))
            except InputError as problem:
                return for_page(problem.message)

        self.compute("memory", "Sizing the network", work, every_page=True)


def _advised(checkup: CheckUp) -> dict[str, Any]:
    """The recommendations as settings of the workspace, which always has at least one level."""
    levels = max(checkup.levels.value, 1)
    return {"K": checkup.K.value, "levels": levels, "method": checkup.method.value}


def _most_telling(graph: Graph) -> str:
    """The attribute that makes the best first picture: a few classes, else numbers that vary."""
    table = graph.attributes
    for name, labels in table.select_dtypes(exclude="number").items():
        if 1 < labels.nunique() <= min(_MOST_CLASSES, graph.n_nodes - 1):
            return str(name)
    varied = (
        name for name, values in table.select_dtypes("number").items() if values.nunique() > 1
    )
    return str(next(varied, NEIGHBOURS))
