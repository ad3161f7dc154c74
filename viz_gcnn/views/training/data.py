"""The Data page: bring a table or choose a node attribute, and see how it was understood."""

from functools import partial
from typing import Any

import numpy as np
import panel as pn
from markupsafe import Markup

from gcnn_engine.io.options import NONE
from gcnn_engine.training.tasks.registry import TASKS
from gcnn_engine.training.tasks.schema import Level, Objective
from gcnn_engine.training.tasks.task import Task, breakdown
from viz_gcnn.plots.colours import Scale
from viz_gcnn.plots.figures import shortened
from viz_gcnn.plots.training.split import SplitChart
from viz_gcnn.state.workspace import drawing
from viz_gcnn.views import widgets
from viz_gcnn.views.tables import table
from viz_gcnn.views.training.choices import node_choices, shares_box
from viz_gcnn.views.training.controls import field, locked_while_begun, pair
from viz_gcnn.views.training.page import TrainingPage
from viz_gcnn.views.upload import drop_box, question_cards

_MAX_ROWS = 12
_HOW = Markup(
    "<p><b>A table</b> (CSV, TSV or xlsx) has a row for each sample, a column for each node, and "
    "a column to predict:</p>{}<p>A column named <i>split</i> may say which rows are <i>train</i>, "
    "<i>validation</i> or <i>test</i>. Otherwise the latest dates are held out, and the rows "
    "of one subject stay together. Rows with a blank target are predicted."
    "</p><p><b>An .npz file</b> holds <i>X</i>, of shape (samples, nodes) or (samples, nodes, "
    "channels), and <i>y</i>. It may also hold the nodes' <i>names</i>. <b>A .mat file</b> "
    "holds the same, or one matrix of readings and the nodes' names.</p><p>All samples lie on "
    "one graph. A different graph for each sample is a different task, which this does not do.</p>"
).format(
    table(
        ["Brest", "Lorient", "Rennes", "…", "target"],
        [[8.1, 7.4, 5.9, "…", "rain"], [6.0, 6.3, 2.2, "…", "dry"]],
    )
)


class DataPage(TrainingPage):
    def build(self) -> None:
        view, dataset, p = self.view, self.state.dataset, self.state.dataset.param
        box = drop_box(
            "Drop a table, .npz or .mat, or click",
            dataset.take,
            "drop-samples",
            "view.task = ge.training.read_task(path)",
            56,
        )
        box = widgets.explained(box, "Samples by nodes, with a target. It stays on this server.")
        self._neighbours, lock = field(p.neighbours), partial(locked_while_begun, view)

        def split() -> list[Any]:
            numbers = lock(shares_box(view), field(p.folds))
            return [pair(*lock(field(p.split), field(p.group))), pair(*numbers)]

        self._for_table = [*lock(box), pair(*lock(field(p.target), field(p.aim))), *split()]
        self._for_table += lock(field(p.joined))
        self._for_table.append(pair(*lock(self._neighbours, field(p.split_seed))))
        target, *features = node_choices(view)
        self._for_nodes = [pair(*lock(target, field(p.objective))), *lock(*features), *split()]
        self._for_nodes.append(pair(*lock(field(p.per_class), field(p.split_seed))))
        self._for_paper = lock(field(p.experiment))
        self._own = pn.Column(sizing_mode="stretch_width")
        self._summary = widgets.Text(css_classes=["data-summary"])
        self._notes, self._counts, self._title = widgets.Text(), widgets.Text(), widgets.heading("")
        self._ways = pn.Column(sizing_mode="stretch_width", css_classes=["remedies"])
        self._canvas = view.canvas("training-data", on_tap=lambda _: None)
        text = widgets.stack(
            self._summary, question_cards(dataset), self._counts, self._notes, self._ways
        )
        text.styles = text.styles | {"overflow-y": "auto"}
        self._split, self._how = SplitChart(), widgets.Text(css_classes=["split-caption"])
        chart = self._how, view.pane(self._split.figure)
        self._picture = widgets.stack(*chart, self._title, view.pane(self._canvas), share=1.2)
        self.controls, self.columns = [self._own], [text, self._picture]
        view.draw(self._offer, p.data, p.joined, dataset.workspace.param.graph)
        view.draw(self._draw, p.loaded, p.problem, p.questions)
        asked = p.loaded, p.remedies, p.answers, p.node_answers
        view.draw(self._offer_remedies, *asked, self.state.current.param.status)

    def _offer(self) -> None:
        dataset = self.state.dataset
        self._neighbours.visible = not dataset.on_open_graph
        fields = {"table": self._for_table, "paper": self._for_paper}
        self._own.objects = (dict.fromkeys(TASKS, self._for_nodes) | fields).get(dataset.data, [])

    def _offer_remedies(self) -> None:
        """A button for each way to read the data otherwise that a notice or a refusal names."""
        dataset = self.state.dataset
        notices = dataset.loaded.task.notices if dataset.loaded else ()
        ways = [*dataset.remedies, *(way for n in notices for way in getattr(n, "remedies", ()))]
        actions: dict[str, Any] = {}
        for action, option, value in ways:
            about = (
                f": {value}" if option in ("include", "ignore", "group") and value != NONE else ""
            )
            label = shortened(f"{action[:1].upper()}{action[1:]}{about}", 48)
            actions[label] = partial(dataset.choose, **{option: value})
        if dataset.answers or dataset.node_answers:
            actions["Forget my answers"] = dataset.forget_answers
        usable = dataset.data == "table" or dataset.data in TASKS
        self._ways.objects = [
            widgets.button(label, action, "Read the data again.", disabled=self.state.current.begun)
            for label, action in (actions.items() if usable else ())
        ]

    def _draw(self) -> None:
        dataset, loaded = self.state.dataset, self.state.dataset.loaded
        self._picture.visible = loaded is not None
        if loaded is None:
            self._summary.say("<b>{}</b>", dataset.problem)
            self._counts.say("")
            self._notes.say("{}", _HOW if dataset.data == "table" else "")
            return
        task, preset = loaded.task, loaded.request.preset
        self._summary.say("<b>{}</b> Press Start to train on it.", task.schema.summary)
        counts = breakdown(task)
        rows = [[shortened(name, 30), *row] for name, row in counts[:_MAX_ROWS].iterrows()]
        if len(counts) > _MAX_ROWS:
            rows.append([f"{len(counts) - _MAX_ROWS:,} more…"])
        what = "class" if task.objective is Objective.CLASSES else "target"
        self._counts.say("{}", table([what, *counts.columns], rows, left=1))
        notes = [getattr(notice, "cause", notice) for notice in task.notices]
        notes = [note for note in notes if note != task.rows.description]
        notes += ["The test set is read once, when a run finishes."]
        if preset:
            published = f"Published accuracy: {preset.published}%." if preset.published else ""
            notes += filter(None, (published, preset.note, preset.credit))
        items = Markup().join(Markup("<li>{}</li>").format(note) for note in notes)
        self._notes.say('<ul style="margin:6px 0;padding-left:18px">{}</ul>', items)
        self._how.say("<b>The split.</b> {}", task.rows.description)
        self._split.show(task.rows)
        self._draw_graph(task)

    def _draw_graph(self, task: Task) -> None:
        canvas = self._canvas
        canvas.set_graph(task.graph, drawing(task.graph))
        (inputs, targets), graph = task.splits["train"], repr(task.graph)[1:-1]
        if task.level is Level.NODE and task.objective is Objective.CLASSES:
            self._title.say("<b>The labels that are taught</b>, on {}", graph)
            labels = [shortened(name, 24) for name in task.schema.outputs]
            canvas.set_categories(targets[0], labels, title="class")
        elif task.level is Level.NODE:
            name, scaler = shortened(task.schema.outputs[0], 30), task.target_scaler
            self._title.say("<b>The values of {} that are taught</b>, on {}", name, graph)
            canvas.set_values((scaler.undo(targets[0]) if scaler else targets[0])[:, 0])
        else:
            self._title.say("<b>The first training sample</b>, on {}", graph)
            values = np.asarray(inputs[0, :, 0], dtype=float)
            canvas.set_values(values, Scale.spanning(values), "scaled" if task.scaling else "value")
