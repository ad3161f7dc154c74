"""What stays in sight on every page: the architecture, the page switch and the scrubber."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import panel_material_ui as pmui

from gcnn_engine.base.errors import counted
from viz_gcnn.state.model.inside import ModelState
from viz_gcnn.state.model.pictures import Picture
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.model.answers import AnswersPage
from viz_gcnn.views.model.filters import FiltersPage
from viz_gcnn.views.model.page import Field, ModelPage, bar
from viz_gcnn.views.model.sample import SaliencyPage, SamplePage

if TYPE_CHECKING:
    from gcnn_engine.inspection.trace import Layer

_PAGES: dict[str, Callable[[View, ModelState], ModelPage]] = {
    "filters": FiltersPage,
    "sample": SamplePage,
    "saliency": SaliencyPage,
    "answers": AnswersPage,
}
_BOXES = {
    "flexWrap": "wrap",
    "maxHeight": "116px",
    "overflowY": "auto",
    "gap": "4px",
    # The widget insists on a value, so a hidden last box stands for none.
    "&& button.MuiToggleButton-root:last-of-type": {"display": "none"},
    "&& button.MuiToggleButton-root": {
        "display": "block",
        "width": "auto",
        "flex": "1 1 auto",
        "maxWidth": "max(25%, 180px)",
        "m": 0,
        "p": "3px 6px",
        "border": 1,
        "borderColor": "divider",
        "borderRadius": 1,
        "fontSize": "11.5px",
        "fontWeight": 400,
        "lineHeight": 1.35,
        "textTransform": "none",
        "whiteSpace": "pre",
        "&::first-line": {"fontWeight": 700, "fontSize": "12.5px"},
    },
}


class Frame:
    def __init__(self, view: View, state: ModelState) -> None:
        self.view, self.state = view, state
        boxes = pmui.RadioButtonGroup(
            label="", sx=_BOXES, css_classes=["model-layers"], **widgets.FIELD | {"margin": (4, 8)}
        )
        widgets.explained(
            boxes, "Each layer, with its output's shape and its parameters. Open one."
        )
        self._layers = Field(boxes, lambda name: state.open_layer(name) if name else None)
        self._time = _Scrubber(state)
        self._moment = widgets.Text(
            muted=True,
            width=170,
            height=36,
            sizing_mode="fixed",
            align="center",
            css_classes=["model-moment"],
        )
        self._notes = widgets.Text(muted=True, css_classes=["model-notes"])
        self._instead = widgets.Text("There is no model yet.", margin=(20, 8))
        self._holder = widgets.stack(self._instead)
        self._built: dict[str, ModelPage] = {}
        self._listed: object = None
        switch = widgets.toggle(
            state.param.page, width=350, height=34, sizing_mode="fixed", align="center"
        )
        self.column = widgets.stack(
            boxes, bar(switch, self._time.field, self._moment), self._holder, self._notes
        )
        view.draw(self._draw, state.param.picture, state.param.cells)

    def _draw(self) -> None:
        picture: Picture | None = self.state.picture
        absent = (
            "Nothing has been computed yet." if self.state.inspector else "There is no model yet."
        )
        content = picture.content if picture else absent
        layout: Any = self._instead
        if picture is None or isinstance(content, str):
            self._instead.say("{}", content)
        else:
            if picture.page not in self._built:
                self._built[picture.page] = _PAGES[picture.page](self.view, self.state)
            self._built[picture.page].show(picture, content)
            layout = self._built[picture.page].layout
        if self._holder.objects[0] is not layout:
            self._holder.objects = [layout]
        if picture:
            self._draw_surroundings(picture)

    def _draw_surroundings(self, picture: Picture) -> None:
        inspector, last = picture.inspector, len(picture.moments) - 1
        shown: dict[str, Any] = {}
        if inspector is not self._listed:
            self._listed = inspector
            shown["options"] = {_box(layer): layer.name for layer in inspector.layers} | {
                "none": ""
            }
        opened = picture.layer.name if picture.page in ("filters", "sample") else ""
        self._layers.show(**shown, value=opened)
        self._time.show(picture)
        when = picture.moments[picture.moment][1] + (
            ", the latest" if picture.moment == last else ""
        )
        total = counted(inspector.n_parameters, "parameter")
        self._moment.say("{}<br><b>{}</b>" if last else "{}", total, when)
        self._notes.say("{}", " ".join(inspector.summary.notes))
        self._notes.visible = bool(inspector.summary.notes)


class _Scrubber:
    """A slider that counts moments back from the latest, which is 0.

    New moments lengthen the slider while it is at 0, and are left off it while it is not.
    """

    def __init__(self, state: ModelState) -> None:
        self._state = state
        about = "Go back through training, or replay it."
        player = widgets.player(
            "model-time",
            "Moment of training",
            about,
            start=-1,
            end=0,
            interval=250,
            show_value=False,
        )
        self.field = Field(player, self._moved)
        self._steps: list[int] = []
        self._of: object = None

    def show(self, picture: Picture) -> None:
        step, of = self._state.step, (picture.inspector, picture.page == "filters")
        agrees = self._step_at(self.field.widget.value) in (
            step,
            picture.moments[picture.moment][0],
        )
        if step is None or of != self._of or not agrees:
            self._steps, self._of = [step for step, _ in picture.moments], of
            past = len(self._steps) - 1
            self.field.show(start=-max(past, 1), value=picture.moment - past, visible=bool(past))

    def _step_at(self, value: int) -> int | None:
        return (
            self._steps[max(len(self._steps) - 1 + value, 0)] if value < 0 and self._steps else None
        )

    def _moved(self, value: int) -> None:
        self._state.step = self._step_at(value)


def _box(layer: Layer) -> str:
    shape = "×".join(f"{size:,}" for size in layer.shape) if layer.shape else layer.kind
    count = counted(layer.parameters, "param") if layer.parameters else "–"
    return f"{layer.name}\n{shape}\n{count}"
