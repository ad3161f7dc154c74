"""What a network has learnt so far: its first filters, or its answers for the nodes."""

from typing import Any

import numpy as np
from markupsafe import Markup

from gcnn_engine.training.prediction.table import values_of
from gcnn_engine.training.snapshot import History
from gcnn_engine.training.tasks.schema import Objective
from gcnn_engine.training.tasks.task import pixels_of
from viz_gcnn.plots.figures import shortened
from viz_gcnn.plots.model.sheet import Sheet
from viz_gcnn.plots.training import network
from viz_gcnn.plots.training.fit import FitChart
from viz_gcnn.plots.training.split import SPLIT_COLOURS
from viz_gcnn.state.training.run import PageRun, probe_of, shows_pixels
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.tables import mark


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

    def show(self, run: PageRun, history: History) -> None:
        """Draw the latest moment in the ``history`` of ``run``."""
        now, kernels, graph = history.latest.responses, history.latest.kernels, run.graph
        self._responses.figure.visible = now is not None
        self._kernels.figure.visible = kernels is not None
        node, xy, place = probe_of(run.schema, graph), run.xy, ""
        reach = "They are not drawn here. Open one on the Inside page."
        if now:
            gains = network.show_responses(self._responses, now, history.first.responses or now)
        else:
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
        self.column = widgets.stack(
            widgets.heading("Where the network puts each node"),
            self._about,
            view.pane(self._embedding.figure),
            widgets.heading("The predicted classes"),
            view.pane(self._canvas),
            share=1.1,
        )

    def show(self, run: PageRun, history: History) -> None:
        """Draw the latest moment in the ``history`` of ``run``."""
        task: Any = run.task
        points, canvas = history.latest.embedding, self._canvas
        canvas.set_graph(run.graph, run.xy)
        self._embedding.figure.visible = points is not None and task is not None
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
        labels = [shortened(name, 24) for name in run.schema.outputs]
        canvas.set_categories(
            history.validation.outputs[0].argmax(axis=1), labels, title="predicted"
        )
        return canvas.select(taught)


class NodeValues:
    """The first output of a network on nodes: against the truth, and on the graph."""

    def __init__(self, view: View) -> None:
        self._fit, self._about = FitChart(), widgets.Text(muted=True)
        self._canvas = view.canvas("training-values", on_tap=lambda _: None)
        self._title = widgets.heading("")
        self.column = widgets.stack(
            widgets.heading("Predicted against true"),
            self._about,
            view.pane(self._fit.figure),
            self._title,
            view.pane(self._canvas),
            share=1.1,
        )

    def show(self, run: PageRun, history: History) -> None:
        """Draw the latest moment in the ``history`` of ``run``."""
        task, schema, canvas = run.task, run.schema, self._canvas
        name, quantities = (
            shortened(schema.outputs[0], 30),
            schema.objective is Objective.QUANTITIES,
        )
        canvas.set_graph(run.graph, run.xy)
        self._title.say("<b>The predicted {}</b>", name)
        self._fit.figure.visible = task is not None
        if task is None or history.validation is None:
            self._about.say("This needs the run's data.")
            return canvas.clear()
        values = values_of(schema, history.validation.outputs[0])[:, 0]
        splits: dict[str, Any] = {}
        for split in ("train", "validation"):
            nodes, truth = task.rows.parts[split], task.targets(split)
            truth = values_of(schema, truth) if quantities else truth
            splits[split] = run.graph.names[nodes], truth[:, 0], values[nodes]
        self._fit.show(splits)
        keys = Markup(" ").join(mark("●", SPLIT_COLOURS[split], split) for split in splits)
        others = " Predict has the other outputs." if len(schema.outputs) > 1 else ""
        self._about.say(key_of("fit", "A point a node: {}.") + "{}", keys, others)
        return canvas.set_values(values, title="predicted" if quantities else "probability")
