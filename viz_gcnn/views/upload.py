"""The boxes that take files, the choices for reading them, and the reader's questions."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import panel as pn
import panel_material_ui as pmui

from gcnn_engine.base.settings import declared
from gcnn_engine.io.files import MAX_FILE_BYTES, File
from gcnn_engine.io.options import Options
from gcnn_engine.io.questions import Question
from viz_gcnn.state.base import watch_all
from viz_gcnn.state.upload import Upload
from viz_gcnn.views import session
from viz_gcnn.views.widgets import FIELD, Text, button, explained, folded, picker

#: Jupyter drops the kernel's connection at a message of 10 MiB, and Panel sends a whole upload as
#: one, however it is cut into chunks.
_NOTEBOOK_BYTES = 10_000_000
#: The reader's options that the page offers, each with the choices that it adds to those declared.
_OFFERED: dict[str, dict[Any, str]] = {
    "kind": {None: "What it shows"},
    "directed": {None: "As the file says", True: "One way", False: "Both ways"},
    "symmetrize": {},
    "bad_weights": {},
    "k": {k: f"{k} for each point" for k in (3, 4, 6, 8, 12, 16, 32)},
}
_FORMATS = (
    "Edges, a matrix or points, as CSV, xlsx or Parquet; GraphML, GEXF, GML, Pajek, SIF, JSON, "
    "Matrix Market, npy, npz, mat, HDF5, METIS; OBJ, OFF, PLY."
)


def drop_box(
    label: str, take: Callable[..., None], name: str, code: str, tall: int = 36, **options: Any
) -> Any:
    """A box to drop files on or click, which calls ``take`` with each as a `File`.

    In a notebook it refuses large files, and shows the ``code`` that passes a path instead.
    """
    look = {"textTransform": "none", "borderStyle": "dashed", "minHeight": tall, "lineHeight": 1.3}
    box = pmui.FileInput(
        label=label,
        uploaded_label=label,
        variant="outlined",
        max_file_size=MAX_FILE_BYTES,
        css_classes=[name],
        sx=look,
        **FIELD | {"margin": (4, 8)} | options,
    )

    def arrived(_: object) -> None:
        if box.filename is None:
            return
        names, contents = box.filename, box.value
        pairs = zip(names, contents, strict=True) if box.multiple else [(names, contents)]
        files = [File(name, content or b"") for name, content in pairs]
        box.clear()  # so that the same file can be dropped again
        box.label = box.uploaded_label = label
        take(*files)

    def refused(event: Any) -> None:
        if event.data["status"] == "error":
            limit = f"A notebook takes up to {_NOTEBOOK_BYTES / 1e6:g} MB at a time."
            box.label = box.uploaded_label = f"Not loaded. {limit} Pass the path in a cell: {code}"

    if session.in_notebook():
        box.max_total_file_size = _NOTEBOOK_BYTES
        box.on_msg(refused)
    box.param.watch(arrived, "filename")
    return explained(box, "Drop a file here, or click to choose one.")


def upload_controls(upload: Upload) -> list[Any]:
    code = 'view.graph = ge.read_graph("edges.csv", nodes="nodes.csv")'
    graph_box = drop_box(
        "Drop your graph here, or click",
        upload.take,
        "drop-graph",
        'view.graph = "edges.csv"',
        64,
        multiple=True,
    )
    node_box = drop_box("Node table (optional)", upload.take_nodes, "drop-nodes", code)
    status = Text(muted=True, css_classes=["files"])
    forget = button(
        "Remove the node table",
        lambda: upload.take_nodes(None),
        "Read the graph again without it.",
        variant="text",
    )
    discard = button("Discard it", upload.discard, "Give up what was not opened.", variant="text")
    close = button(
        "Close this graph",
        upload.workspace.close,
        "Take it off the list in the header.",
        variant="text",
    )
    distances = pmui.Switch(label="The weights are distances", size="small", margin=(2, 12))
    explained(distances, "Turn distances into similarities, so that near nodes weigh most.")
    selects = {}
    for option, added in _OFFERED.items():
        setting = declared(Options)[option]
        options = {label: value for value, label in (added | dict(setting.options())).items()}
        selects[option] = picker(setting.label, options, setting.help)
    again = button(
        "Forget my answers", upload.forget, "Read the file as if it were new.", variant="text"
    )
    choices = folded("How to read it", *selects.values(), again)

    def follow(*_: object) -> None:
        pending, files, opened = upload.pending, upload.files, upload.workspace.opened
        lines = [] if opened.example else [("Open: <b>{}</b>", upload.opened or opened.label)]
        if pending:
            again = " with these choices" if upload.is_second_reading else ""
            lines.append((f"Not opened{again}: <b>{{}}</b>", pending))
        if pending and pending.file and upload.opened and not upload.is_second_reading:
            lines.append(("The choices below are for {}.", pending.file.name))
        lines = lines or [("{}", _FORMATS)]
        status.say("<br>".join(line for line, _ in lines), *(str(name) for _, name in lines))
        discard.visible = pending is not None
        forget.visible = not pending and files.nodes is not None
        close.visible = not pending and opened.origin is not None
        distances.visible = choices.visible = files.file is not None
        distances.value = bool(files.options.distances)
        for option, select in selects.items():
            select.value = getattr(upload.files.options, option)

    def picked(option: str, event: Any) -> None:
        if event.new != getattr(upload.files.options, option):
            upload.choose(**{option: event.new})

    def switched(event: Any) -> None:
        if event.new != bool(upload.files.options.distances):
            upload.choose(distances=event.new or None)

    follow()
    watch_all(follow, upload.param.pending, upload.workspace.param.opened)
    distances.param.watch(switched, "value")
    for option, select in selects.items():
        select.param.watch(partial(picked, option), "value")
    return [graph_box, node_box, status, discard, forget, close, distances, choices]


class Asking(Protocol):
    """A state whose reader may have questions. `stuck` says that its file waits for an answer."""

    questions: Any
    stuck: Any

    @property
    def param(self) -> Any: ...

    def choose(self, **answers: Any) -> None: ...


def question_cards(upload: Asking) -> Any:
    """Each open question, with a button for each answer."""
    cards = pn.Column(sizing_mode="stretch_width", css_classes=["questions"])

    def card(question: Question) -> Any:
        answers = [
            button(label[:48], partial(upload.choose, **{option: value}), margin=4)
            for label, option, value in question.remedies
        ]
        opening = "<b>Not opened yet.</b> {}" if upload.stuck else "{}"
        return pmui.Paper(
            Text(opening, question.text),
            pn.FlexBox(*answers, margin=(0, 4)),
            sx={"borderLeft": 5, "borderColor": "warning.main", "py": 0.5},
            elevation=2,
            **FIELD,
        )

    def follow(*_: object) -> None:
        cards.objects = [card(question) for question in upload.questions]

    follow()
    upload.param.watch(follow, ["questions", "stuck"])
    return cards
