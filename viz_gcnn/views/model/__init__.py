"""A look inside a network, while it trains and afterwards."""

from functools import cached_property
from typing import Any

from gcnn_engine import inspection
from gcnn_engine.base.errors import InputError
from viz_gcnn.state.model.inside import ModelState
from viz_gcnn.state.snippet import python_for
from viz_gcnn.state.workspace import Workspace
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.model.frame import Frame
from viz_gcnn.views.model.stream import Stream


class ModelView(View[ModelState]):
    """The layers, filters, feature maps, saliency and answers of any torch ``model`` that holds our
    layers, or PyTorch Geometric's ``ChebConv`` or ``GCNConv``. It works on a copy of the model.

    ``inputs`` is what you would call the model with: a tensor of samples, a tuple or dict of
    arguments, or a PyG ``Data`` or ``Batch``. ``targets`` are the right answers, ``classes`` names
    the outputs and ``names`` the samples. ``units`` is the (mean, deviation) of targets that the
    model predicts standardised. To watch your own loop, call `update` in it.
    """

    def __init__(
        self,
        model: Any = None,
        graph: Any = None,
        inputs: Any = None,
        targets: Any = None,
        *,
        classes: Any = None,
        names: Any = None,
        units: Any = None,
        **settings: Any,
    ) -> None:
        graph = getattr(model, "graph", None) if graph is None else graph
        if graph is None:
            raise InputError("Pass the model and its graph: ModelView(model, graph).")
        workspace = graph if isinstance(graph, Workspace) else Workspace(graph)
        if model is not None:
            inspector = inspection.Inspector(
                model, workspace.graph, inputs, targets, classes=classes, names=names, units=units
            )
            settings = {"inspector": inspector} | settings
        super().__init__(workspace, **settings)
        self._stream = Stream(self)

    def update(self, step: int | None = None, **measures: Any) -> None:
        """Take the model's present weights, and add a point to the curve of each of ``measures``.

        Call it from the loop that trains, as often as you like: ``view.update(loss=loss)``.
        ``step`` counts the calls unless it is given.
        """
        self.state.record(step, measures)
        self._stream.show()

    def refresh(self) -> None:
        """Show what the ``inspector`` has recorded since, now or very soon."""
        self.state.pacer.ask()

    @cached_property
    def column(self) -> Any:
        """The whole view as one column, for another dashboard to mount."""
        return Frame(self, self.state).column

    def build(self) -> Any:
        return widgets.dashboard(self.column)

    def python(self) -> str:
        return python_for("ModelView", self.state, "model, graph, inputs, targets")

    def _repr_mimebundle_(self, *arguments: Any, **options: Any) -> Any:
        self._stream.make_room()  # above the view, where a loop later in the cell will be seen
        return super()._repr_mimebundle_(*arguments, **options)  # type: ignore[no-untyped-call]

    def __panel__(self) -> Any:
        self._stream.catch_up()
        return super().__panel__()
