"""What a network has learnt so far: its first filters, or where it puts each node."""

from typing import Any

import numpy as np
import panel as pn

from gcnn_engine.io.write import node_csv
from gcnn_engine.training.snapshot import History
from gcnn_engine.training.tasks.schema import Level
from gcnn_engine.training.tasks.task import pixels_of
from viz_gcnn.plots.figures import shortened
from viz_gcnn.plots.model.sheet import Sheet
from viz_gcnn.plots.training import network
from viz_gcnn.state.training.run import Run, probe_of, shows_pixels
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.legend import key_of


class FirstLayer:
    """The first layer's responses above its kernels, as a ``column`` of ``view``."""

    def __init__(self, view: View) -> None:
        self._responses, self._kernels = Sheet("responses"), Sheet("kernels")
        self._gains, self._reach = widgets.Text(muted=True), widgets.Text(muted=True)
        self._title = widgets.heading("First layer: kernels")
        responses = widgets.heading("First layer: frequency responses"), self._gains
        kernels = self._title, self._reach, view.pane(self._kernels.figure)
        self.column = widgets.stack(
            *responses, view.pane(self._responses.figure), *kernels, share=1.1
        )

    def show(self, run: Run, history: History) -> None:
        """Draw the latest moment in the ``history`` of ``run``."""
        now, kernels, graph = history.latest.responses, history.latest.kernels, run.graph
        self._responses.figure.visible = now is not None
        self._kernels.figure.visible = kernels is not None
        node, xy, place = probe_of(run.schema, graph), run.xy, ""
        gains = reach = "They are not drawn here. Open one on the Inside page."
        if now:
            gains = network.show_responses(self._responses, now, history.first.responses or now)
        elif run.schema.level is not Level.NODE:
            gains = "None: this first layer is not a function of the graph's Laplacian."
        if kernels is not None:
            place = f"at node {shortened(graph.names[node], 40)}"
            if shows_pixels(run.schema, graph):
                rows, columns = np.divmod(pixels_of(graph), network.SIDE)
                xy, place = np.column_stack([columns, -rows]).astype(float), "at the centre pixel"
            reach = network.show_kernels(self._kernels, kernels, xy)
        elif node is not None:
            reach = "None: the network has no convolution."
        self._title.say("<b>First layer: kernels {}</b>", place)
        self._gains.say(key_of("responses", "{}"), gains)
        self._reach.say(key_of("kernels", "{}"), reach)


class NodeEmbedding:
    """The nodes' embedding above their predicted classes, as a ``column`` of ``view``."""

    def __init__(self, view: View) -> None:
        self._embedding, self._about = network.Embedding(), widgets.Text(muted=True)
        self._canvas = view.canvas("training-nodes", on_tap=lambda _: None)
        self._answers: tuple[Run, Any] | None = None
        self._download = widgets.download(
            "Download them",
            "predicted classes.csv",
            self._table,
            "Each node with its predicted class, as CSV.",
            sizing_mode="fixed",
            width=150,
            height=34,
            margin=(0, 8),
        )
        title = widgets.heading("The predicted classes")
        self.column = widgets.stack(
            widgets.heading("Where the network puts each node"),
            self._about,
            view.pane(self._embedding.figure),
            pn.Row(title, self._download, sizing_mode="stretch_width"),
            view.pane(self._canvas),
            share=1.1,
        )

    def _table(self) -> bytes:
        assert self._answers is not None
        run, outputs = self._answers
        return node_csv(run.graph, {"predicted class": run.schema.answers(outputs)})

    def show(self, run: Run, history: History) -> None:
        """Draw the latest moment in the ``history`` of ``run``."""
        task: Any = run.task
        points, canvas = history.latest.embedding, self._canvas
        canvas.set_graph(run.graph, run.xy)
        self._embedding.figure.visible = points is not None and task is not None
        self._download.disabled = task is None
        if task is None or history.validation is None:
            self._about.say("This needs the run's data.")
            return canvas.clear()
        taught = task.nodes["train"]
        taught = taught if len(taught) <= network.MAX_RINGS else taught[:0]
        if points is None:
            self._about.say("Nowhere: the network has no hidden layer.")
        else:
            self._embedding.show(points, run.graph, task.codes, taught)
            self._about.say(
                key_of("embedding", "The last hidden layer in 2-D, coloured by true class{}{}.{}"),
                ", grey if not used" if (task.codes < 0).any() else "",
                "; only ringed ones are taught" if len(taught) else "",
                " Outliers stop at the edge." if len(points) > network.MIN_TRIMMED else "",
            )
        self._answers = run, history.validation.outputs[0]
        labels = [shortened(name, 24) for name in run.schema.outputs]
        canvas.set_categories(self._answers[1].argmax(axis=1), labels, title="predicted")
        return canvas.select(taught)
