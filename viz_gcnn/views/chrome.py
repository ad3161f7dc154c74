"""What surrounds the dashboards: the graph and node pickers, progress and error notices."""

from typing import Any

import panel as pn
import panel_material_ui as pmui

from gcnn_engine.base.errors import InputError
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.examples import EXAMPLES
from viz_gcnn.plots.colours import BLUE, VERMILION
from viz_gcnn.state.jobs import Jobs
from viz_gcnn.state.workspace import Workspace
from viz_gcnn.views.widgets import Text, banner, button, explained


def notices(jobs: Jobs) -> Any:
    """Progress and errors. They float over the dashboard, so that nothing moves to make room."""
    status = Text(align="center", css_classes=["status"])
    problem = Text(align="center", css_classes=["problem"])
    cancel = button("Cancel", jobs.cancel, variant="text", align="center")
    dismiss = button("Dismiss", lambda: setattr(jobs, "error", ""), variant="text", align="center")
    working = banner(status, cancel, colour=BLUE, margin=4)
    failure = banner(problem, dismiss, colour=VERMILION, margin=4)

    def update(*_: object) -> None:
        amount = "" if jobs.fraction is None else f' value="{jobs.fraction:.3f}"'
        status.say(
            f'{{}}… <progress style="float:right;margin-top:3px"{amount}></progress>', jobs.status
        )
        problem.say('<span role="alert">{}</span>', jobs.error)
        working.visible, failure.visible = bool(jobs.status), bool(jobs.error)

    jobs.param.watch(update, ["status", "fraction", "error"])
    update()
    floating = {
        "position": "absolute",
        "bottom": "8px",
        "left": "calc(50% - 290px)",
        "z-index": "9",
    }
    return pn.Column(working, failure, width=580, styles=floating)


def graph_picker(workspace: Workspace) -> Any:
    """The examples, and the user's latest graph, so that an example does not lose it."""
    examples = {example.title: name for name, example in EXAMPLES.items()}
    picker = pmui.Select(label="Graph", size="small", width=250, margin=(8, 6), align="center")
    own: dict[str, Graph] = {}

    def follow(*_: object) -> None:
        if workspace.example is None:
            own.clear()
            own[f"Yours: {workspace.graph.title}"[:60]] = workspace.graph
        picker.param.update(options=examples | own, value=workspace.example or workspace.graph)

    def picked(event: Any) -> None:
        offered = event.new in (*EXAMPLES, *own.values())  # anything else could name a file
        if offered and event.new not in (workspace.example, workspace.graph):
            workspace.open(event.new)

    def settled(event: Any) -> None:
        if not event.new:  # an opening that was cancelled or failed leaves the wrong entry picked
            follow()

    workspace.jobs.param.watch(settled, "status")
    follow()
    workspace.param.watch(follow, "graph")
    picker.param.watch(picked, "value")
    return explained(picker, "The graph of every tab. Bring your own on the Graph tab.")


def node_finder(workspace: Workspace) -> Any:
    """Shows the selected node's name, and selects the node whose name is typed."""
    box = pmui.TextInput(label="Node", size="small", width=170, margin=(8, 6), align="center")

    def follow(*_: object) -> None:
        box.param.update(value=str(workspace.node_name), error_state=False)

    def typed(event: Any) -> None:
        if event.new == str(workspace.node_name):
            return
        try:
            node = workspace.graph.find(event.new)
        except InputError as problem:
            box.error_state = True
            workspace.jobs.fail(problem)
        else:
            workspace.jobs.error = ""
            workspace.node = node
            follow()

    follow()
    workspace.param.watch(follow, ["graph", "node"])
    box.param.watch(typed, "value")
    return explained(box, "The selected node. Type a name, or part of one, and press Enter.")
