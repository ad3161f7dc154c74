"""Files from the browser, the choices for reading them, and the questions that they raise."""

import re
from dataclasses import replace
from typing import Any

import param

from gcnn_engine.base.errors import InputError
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.files import File
from gcnn_engine.io.options import Options
from gcnn_engine.io.questions import Ambiguous, Question
from gcnn_engine.io.read import Reading, read, with_node_table
from viz_gcnn.state.jobs import for_page
from viz_gcnn.state.opened import Files, Opened
from viz_gcnn.state.workspace import OPENING, Workspace, drawing

_NODE_WORD = re.compile(r"node(s|list|table)?|vertex|vertices|attrs?|attributes?|meta(data)?")
_EDGE_WORD = re.compile(r"edge(s|list|table)?|links?|arcs?|ties|adj(acency)?|matrix")
#: The options that answer our own questions, and not the reader's.
_SWAP, _ADD = "swap", "add"


class Upload(param.Parameterized):
    """Holds bytes, never paths, so nothing that a browser sends can open a file on the server.

    An opened graph keeps its own files and choices, in the workspace. Only what has not been
    opened is held here, until it is or another graph is.
    """

    pending = param.ClassSelector(class_=Files, doc="What was dropped and has not been opened.")
    refused = param.Boolean(False, doc="Whether reading it failed or was cancelled.")
    questions = param.List(doc="What the user must, or may, decide about the file.")
    stuck = param.Boolean(False, doc="Whether the file stays unopened until one is answered.")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.workspace = workspace
        #: The graph that `pending` is another reading of, if any.
        self._replaces: Opened | None = None
        workspace.param.watch(self._rest, "opened")
        self._rest()

    @property
    def opened(self) -> Files | None:
        """The files of the open graph, if it has any."""
        origin = self.workspace.opened.origin
        return origin if isinstance(origin, Files) else None

    @property
    def files(self) -> Files:
        """What `choose` applies to: the files that wait, or else those of the open graph."""
        return self.pending or self.opened or Files()

    @property
    def is_second_reading(self) -> bool:
        """Whether what is `pending` would take the place of the open graph."""
        return self._replaces is not None

    def take(self, *files: File) -> None:
        """Open a graph file, or a graph file and its node table, with no earlier file's choices."""
        if len(files) not in (1, 2):
            advice = "Drop one graph at a time, with its node table if it has one."
            self.workspace.jobs.fail(InputError(advice), OPENING)
            return
        graph, *tables = sorted(files, key=_like_a_node_table)
        waiting = self.files.nodes if self._awaits_graph else None
        dropped = Files(graph, tables[0] if tables else waiting)
        if tables and _like_a_node_table(graph) == _like_a_node_table(tables[0]):
            text = "Which of the two files is the graph? The other is taken as its node table."
            answers = {f"1: {graph.name}": False, f"2: {tables[0].name}": True}
            self._ask(dropped, Question(text, _SWAP, answers))
        else:
            self._read(dropped, None)

    def take_nodes(self, table: File | None) -> None:
        """Give this node table, or none, to the graph that is being read or else the open one.

        Beside an example it waits for its graph, unless the user says that it is the example's.
        """
        opened, pending = self.workspace.opened, self.pending
        if pending and not self.refused and not self._awaits_graph:
            self._read(_with_nodes(pending, table), self._replaces)
        elif self.opened:
            self._read(_with_nodes(self.opened, table), opened)
        elif table is None:
            self.discard()
        elif opened.example:
            text = f"{table.name} waits for its graph. Drop that now, unless it is the open one."
            answers = {f"Add it to {opened.label}": True}
            self._ask(Files(nodes=table), Question(text, _ADD, answers))
        else:
            self._read(Files(nodes=table, source=opened), None)

    def choose(self, **changes: Any) -> None:
        """Read `files` again with these options of `read_graph`, or answers to `questions`."""
        files = self.files
        if changes.pop(_SWAP, False):
            files = Files(files.nodes, files.file)
        if changes.pop(_ADD, False) and self._awaits_graph:
            files = replace(files, source=self.workspace.opened)
        self._read_again(replace(files, options=replace(files.options, **changes)))

    def forget(self) -> None:
        """Read `files` again without any of the answers and choices given so far."""
        self._read_again(replace(self.files, options=Options()))

    def discard(self) -> None:
        """Give up what is `pending`."""
        self.workspace.jobs.cancel(OPENING)
        self._rest()

    @property
    def _awaits_graph(self) -> bool:
        return bool(self.pending and not (self.pending.file or self.pending.source))

    def _read_again(self, files: Files) -> None:
        if files.file or files.source:
            self._read(files, self._replaces if self.pending else self.workspace.opened)

    def _read(self, files: Files, replaces: Opened | None) -> None:
        workspace, jobs = self.workspace, self.workspace.jobs
        if files.source and files.nodes is None:
            workspace.open(files.source, replaces=replaces)
            return
        self._replaces = replaces
        self.param.update(pending=files, refused=False, questions=[], stuck=False)

        def work() -> tuple[Graph, Files, InputError | None]:
            used, left_out = files, None
            try:
                reading = _reading(files)
            except Ambiguous:
                raise
            except InputError as problem:
                if replaces or not (files.file and files.nodes):
                    raise
                used, left_out = _with_nodes(files, None), problem
                reading = _reading(used)
            drawing(reading.graph)
            return reading.graph, replace(used, questions=reading.questions), left_out

        def done(result: tuple[Graph, Files, InputError | None]) -> None:
            graph, used, left_out = result
            workspace.show(graph, used, replaces)
            if left_out:
                note = f"Opened {used} without its node table. {for_page(left_out.message)}"
                jobs.fail(InputError(note), OPENING)

        def failed(problem: Exception) -> None:
            if isinstance(problem, Ambiguous):
                self.param.update(questions=[problem.question], stuck=True)
                return
            of_open_graph = files.source or (replaces and self.opened)
            if of_open_graph and files.nodes is not (self.opened or Files()).nodes:
                self._rest()  # no choice on the page would mend a node table
            else:
                self.refused = True
            jobs.fail(problem, OPENING)

        def cancelled() -> None:
            self.refused = True

        jobs.run(OPENING, f"Reading {files}", work, done, failed, cancelled)

    def _ask(self, files: Files, question: Question) -> None:
        self.workspace.jobs.cancel(OPENING)
        self._replaces = None
        self.param.update(pending=files, refused=False, questions=[question], stuck=True)

    def _rest(self, *_: object) -> None:
        questions = list(self.opened.questions) if self.opened else []
        self._replaces = None
        self.param.update(pending=None, refused=False, questions=questions, stuck=False)


def _reading(files: Files) -> Reading:
    if files.file:
        return read(files.file, files.nodes, files.options)
    assert files.source
    assert files.nodes
    return Reading(with_node_table(files.source.graph, files.nodes, files.options))


def _with_nodes(files: Files, table: File | None) -> Files:
    return replace(files, nodes=table, options=replace(files.options, node_sheet=None))


def _like_a_node_table(file: File) -> int:
    """1 if the words of its name are those of a node table, −1 if of a graph, else 0."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", file.name)]
    return any(map(_NODE_WORD.fullmatch, words)) - any(map(_EDGE_WORD.fullmatch, words))
