"""What a network has learnt so far: its first filters, or where it puts each node."""

from typing import Any

import numpy as np
import panel as pn

from gcnn_engine.io.write import node_csv
from gcnn_engine.training.snapshot import History
from gcnn_engine.training.tasks.task import pixels_of
from viz_gcnn.plots.colours import Scale
from viz_gcnn.plots.training import network
from viz_gcnn.state.training.run import Run, probe_of, shows_pixels
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.legend import key_of


def panel_for(run: Run) -> type:
    """The class of the panel that suits ``run``. Each has a ``column``, and `show` redraws it."""
    if run.classifies_nodes:
        return NodeEmbedding
    return PixelKernels if shows_pixels(run.schema, run.graph) else GraphKernel


class _Filters:
    """The first layer's responses, above some picture of its kernels."""

    def __init__(self, view: View, title: str, kernels: Any) -> None:
        self._cells, self._kernels = network.ResponseCells(), kernels
        self._gains, self._reach = widgets.Text(muted=True), widgets.Text(muted=True)
        self.column = widgets.stack(
            widgets.heading("First layer: frequency responses"),
            self._gains,
            view.pane(self._cells.figure),
            widgets.heading(title),
            self._reach,
            view.pane(kernels.figure),
            share=1.1,
        )

    def show(self, run: Run, history: History) -> None:
        now, kernels = history.latest.responses, history.latest.kernels
        self._cells.figure.visible = now is not None
        self._kernels.figure.visible = kernels is not None
        if now:
            self._gains.say(
                key_of(
                    "responses",
                    "A cell a filter: gain (±{:.2g}) against frequency λ (0 to {:.3g}). "
                    "Grey is before training.",
                ),
                self._cells.show(now, history.first.responses or now),
                now.frequencies[-1],
            )
        else:
            self._gains.say("None: this first layer is not a function of the graph's Laplacian.")
        if kernels is not None:
            self._reach.say(key_of("kernels", "{}"), self._show_kernels(run, kernels))
        elif probe_of(run.schema, run.graph) is None:
            self._reach.say("They are not drawn here. Open one on the Inside page.")
        else:
            self._reach.say("None: the network has no convolution.")

    def _show_kernels(self, run: Run, kernels: Any) -> str:
        raise NotImplementedError


class PixelKernels(_Filters):
    def __init__(self, view: View) -> None:
        super().__init__(view, "First layer: kernels at the centre pixel", network.KernelTiles())

    def _show_kernels(self, run: Run, kernels: Any) -> str:
        self._kernels.show(kernels, pixels_of(run.graph))
        part = (
            f" The first {network.MAX_CELLS} are shown." if len(kernels) > network.MAX_CELLS else ""
        )
        return f"Red is positive and blue negative, each on its own root scale.{part}"


class GraphKernel(_Filters):
    def __init__(self, view: View) -> None:
        canvas = view.canvas("training-kernel", on_tap=lambda _: None)
        super().__init__(view, "First layer: the strongest kernel", canvas)

    def _show_kernels(self, run: Run, kernels: Any) -> str:
        strongest, node = int(np.abs(kernels).sum(axis=1).argmax()), probe_of(run.schema, run.graph)
        values = kernels[strongest]
        self._kernels.set_graph(run.graph, run.xy)
        self._kernels.set_values(np.where(values, values, np.nan), Scale.centred(values), "weight")
        self._kernels.select([node])
        name = str(run.graph.names[node])[:40]
        return f"Filter {strongest}, at the ringed node ({name}). Inside shows them all."


class NodeEmbedding:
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
        task: Any = run.task
        points, canvas = history.latest.embedding, self._canvas
        canvas.set_graph(run.graph, run.xy)
        self._embedding.figure.visible = points is not None and task is not None
        self._download.disabled = task is None
        if task is None or history.validation is None:
            self._about.say("This needs the run's data.")
            return canvas.clear()
        taught = np.flatnonzero(task.splits["train"][1][0] >= 0)
        taught = taught if len(taught) <= network.MAX_RINGS else taught[:0]
        if points is None:
            self._about.say("Nowhere: the network has no hidden layer.")
        else:
            self._embedding.show(points, run.graph, task.codes, taught)
            self._about.say(
                key_of(
                    "embedding", "The last hidden layer, in 2-D. Colours are true classes{}{}.{}"
                ),
                ", grey if not used" if (task.codes < 0).any() else "",
                "; only ringed ones are taught" if len(taught) else "",
                " Outliers stop at the edge." if len(points) > network.MIN_TRIMMED else "",
            )
        self._answers = run, history.validation.outputs[0]
        labels = [str(name)[:24] for name in run.schema.outputs]
        canvas.set_categories(self._answers[1].argmax(axis=1), labels, title="predicted")
        return canvas.select(taught)
