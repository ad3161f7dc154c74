"""Files from the browser, the choices for reading them, and the questions that they raise."""

import re
from dataclasses import replace
from typing import Any

import param

from gcnn_engine.base.errors import InputError
from gcnn_engine.io.files import File
from gcnn_engine.io.options import Options
from gcnn_engine.io.questions import Ambiguous
from gcnn_engine.io.read import Reading, read
from viz_gcnn.state.workspace import Workspace

_NODE_TABLE = re.compile(r"node|vert|attr|meta", re.IGNORECASE)


class Upload(param.Parameterized):
    """Holds bytes, never paths, so nothing that a browser sends can open a file on the server."""

    file = param.ClassSelector(class_=File)
    nodes = param.ClassSelector(class_=File)
    options = param.ClassSelector(class_=Options, default=Options(), instantiate=False)
    questions = param.List(doc="What the user must, or may, decide about the file.")
    stuck = param.Boolean(False, doc="Whether the file stays unopened until one is answered.")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.workspace = workspace
        self._opened: object = None
        self._fitted: File | None = None
        workspace.param.watch(self._graph_changed, "graph")

    def take(self, *files: File) -> None:
        """Open a graph file, or a graph file and a node table that its name shows to be one."""
        tables = [file for file in files if _NODE_TABLE.search(file.name)] if files[1:] else []
        graphs = [file for file in files if not any(file is table for table in tables)]
        if len(graphs) != 1 or len(tables) > 1:
            advice = "Drop the graph on its own, and then the node table on the box below it."
            self.workspace.jobs.fail(InputError(advice), "graph")
            return
        # A corrected copy keeps the choices and the node table. Another file starts afresh, but
        # for a node table that did not fit the last one, and so was dropped ahead of this one.
        if self.file is not None and self.file.name != graphs[0].name:
            nodes = None if self.nodes is self._fitted else self.nodes
            self.param.update(nodes=nodes, options=Options())
        self.param.update(file=graphs[0], nodes=tables[0] if tables else self.nodes)
        self._open()

    def take_nodes(self, table: File | None) -> None:
        """Use this node table, or none. One that comes first waits for its graph."""
        self.param.update(nodes=table, options=replace(self.options, node_sheet=None))
        self._open()

    def choose(self, **changes: Any) -> None:
        """Read the file again with these options of `read_graph`."""
        self.options = replace(self.options, **changes)
        self._open()

    def forget(self) -> None:
        """Read the file again without any of the answers and choices given so far."""
        self.options = Options()
        self._open()

    def _open(self) -> None:
        file, nodes, options = self.file, self.nodes, self.options
        if file is not None:
            self.param.update(questions=[], stuck=False)
            label = f"Reading {file.name}"
            jobs = self.workspace.jobs
            jobs.run("graph", label, lambda: read(file, nodes, options), self._read, self._failed)

    def _read(self, reading: Reading) -> None:
        self._opened, self._fitted = reading.graph, self.nodes
        self.questions = list(reading.questions)
        self.workspace.open(reading.graph, "Laying the graph out")

    def _failed(self, problem: Exception) -> None:
        if isinstance(problem, Ambiguous):
            self.param.update(questions=[problem.question], stuck=True)
        else:
            self.workspace.jobs.fail(problem, "graph")

    def _graph_changed(self, event: Any) -> None:
        if event.new is not self._opened:
            self.param.update(questions=[], stuck=False)
