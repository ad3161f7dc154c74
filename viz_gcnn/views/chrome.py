"""What surrounds the dashboards: the graph and node pickers, progress and error notices."""

from typing import Any

import panel as pn
import panel_material_ui as pmui

from gcnn_engine.base.errors import InputError
from gcnn_engine.io.examples import EXAMPLES
from viz_gcnn.plots.colours import BLUE, GREY, VERMILION
from viz_gcnn.state.jobs import Jobs
from viz_gcnn.state.workspace import Workspace
from viz_gcnn.views.widgets import Text, banner, button, explained


def notices(jobs: Jobs) -> Any:
    """Progress and errors. They float over the dashboard, so that nothing moves to make room."""
    status = Text(align="center", css_classes=["status"])
    problem = Text(align="center", css_classes=["problem"])
    cancel = button("Cancel", jobs.cancel, variant="text", align="center")
    dismiss = button("Dismiss", jobs.dismiss, variant="text", align="center")
    given_up = Text(align="center", css_classes=["cancelled"])
    retry = button("Try again", jobs.retry, variant="text", align="center")
    cancelled = banner(given_up, retry, colour=GREY, margin=4)
    working = banner(status, cancel, colour=BLUE, margin=4)
    failure = banner(problem, dismiss, colour=VERMILION, margin=4)

    def update(*_: object) -> None:
        amount = "" if jobs.fraction is None else f' value="{jobs.fraction:.3f}"'
        status.say(
            f'{{}}… <progress style="float:right;margin-top:3px"{amount}></progress>', jobs.status
        )
        problem.say('<span role="alert">{}</span>', jobs.error)
        given_up.say("Cancelled: {}.", jobs.cancelled)
        cancelled.visible = bool(jobs.cancelled)
        working.visible, failure.visible = bool(jobs.status), bool(jobs.error)

    jobs.param.watch(update, ["status", "fraction", "error", "cancelled"])
    update()
    floating = {
        "position": "absolute",
        "bottom": "8px",
        "left": "calc(50% - 290px)",
        "z-index": "9",
    }
    return pn.Column(working, cancelled, failure, width=580, styles=floating)


def graph_picker(workspace: Workspace) -> Any:
    """The examples, and the graphs that the user has opened on this page."""
    examples = {example.title: name for name, example in EXAMPLES.items()}
    picker = pmui.Select(label="Graph", size="small", width=250, margin=(8, 6), align="center")
    following = False

    def own() -> dict[str, Any]:
        return {f"Yours: {each.label}": each for each in workspace.graphs}

    def present() -> str:
        return workspace.example or f"Yours: {workspace.opened.label}"

    def follow(*_: object) -> None:
        nonlocal following
        following = True  # a list falls back on its first choice when they change
        picker.param.update(options={key: key for key in sorted(own())} | examples, value=present())
        following = False

    def picked(event: Any) -> None:
        offered = {name: name for name in EXAMPLES} | own()  # anything else could name a file
        if not following and event.new in offered:
            workspace.open(offered[event.new])

    def settled(event: Any) -> None:
        if not event.new:  # an opening that was cancelled or failed leaves the wrong entry picked
            follow()

    workspace.jobs.param.watch(settled, "status")
    follow()
    workspace.param.watch(follow, ["opened", "graphs"])
    picker.param.watch(picked, "value")
    return explained(picker, "The graph of every tab. Bring your own on the Graph tab.")


def node_finder(workspace: Workspace) -> Any:
    """Shows the selected node's name, and selects the node whose name is typed."""
    box = pmui.TextInput(label="Node", size="small", width=170, margin=(8, 6), align="center")

    def follow(*_: object) -> None:
        box.error_state = False
        box.value = str(workspace.node_name)
        workspace.jobs.dismiss("node")

    def typed(event: Any) -> None:
        if event.new == str(workspace.node_name) and not box.error_state:
            return
        try:
            node = workspace.graph.find(event.new)
        except InputError as problem:
            box.error_state = True
            workspace.jobs.fail(problem, "node")
        else:
            workspace.node = node
            follow()
            workspace.param.trigger("sought")

    def entered(_: object) -> None:
        """Enter on the name that is there already brings its node into view."""
        if not box.error_state:
            workspace.param.trigger("sought")

    follow()
    workspace.param.watch(follow, ["graph", "node"])
    box.param.watch(typed, "value")
    box.param.watch(entered, "enter_pressed")
    return explained(box, "The selected node. Type a name, or part of one, and press Enter.")
