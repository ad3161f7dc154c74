"""The small parts that all dashboards are made of."""

import json
from collections.abc import Callable
from io import BytesIO
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param
from markupsafe import Markup

from viz_gcnn.plots.curves import hv
from viz_gcnn.views.internals import responsive

#: A dashboard fills the window between the tabs and the line of help, within reason. A narrow
#: one needs more height, because its texts take more lines.
DASHBOARD_HEIGHT = "clamp(max(540px, 810px - 22vw), 100vh - 156px - var(--taken, 0px), 1000px)"
FIELD = {"sizing_mode": "stretch_width", "margin": (7, 8)}
#: The buttons inside a widget, which would otherwise be black in the dark theme.
_QUIET_BUTTONS = {"button": {"color": "text.secondary"}}
_HIDDEN = {"display": "none"}
_BUTTON = {"variant": "outlined", "size": "small", "sx": {"textTransform": "none"}}
_EXPLANATION = """
:host > div:is(:hover, :has(:focus-visible))::after {
  content: TEXT; position: fixed; inset: auto 0 0; z-index: 2000; padding: 3px 16px;
  font: 12.5px/16px Roboto, sans-serif; pointer-events: none; color: #fff; background: #39424c;
}
:host > div:hover::after { z-index: 2001 }"""


class Formula(pn.pane.LaTeX):
    """A line of typeset mathematics. It is for numbers and our own words, never the user's text."""

    def __init__(self, latex: str = "", **options: Any) -> None:
        styles = {
            "font-size": "13px",
            "overflow-x": "auto",
            "overflow-y": "hidden",
            "padding": "2px 8px",
        }
        look = {
            "sizing_mode": "stretch_width",
            "margin": 0,
            "min_height": 30,
            "styles": styles,
        }
        super().__init__(renderer="katex", **look | options)  # type: ignore[no-untyped-call]
        self.write(latex)

    def write(self, latex: str) -> None:
        self.object = f"${latex}$" if latex else ""


def tex(number: float, digits: int = 3) -> str:
    r"""A number for a `Formula`.

    >>> print(tex(0.25), tex(-1.5e-7))
    0.25 -1.5{\cdot}10^{-7}
    """
    mantissa, _, exponent = f"{number:.{digits}g}".partition("e")
    return rf"{mantissa}{{\cdot}}10^{{{int(exponent)}}}" if exponent else mantissa


class Text(pn.pane.HTML):
    """A line or two of prose. Whatever is put into it stays text."""

    def __init__(self, template: str = "", *values: object, muted: bool = False, **options: Any):
        look = {"font-size": "12.5px", "opacity": "0.75"} if muted else {"font-size": "14px"}
        defaults = {
            "sizing_mode": "stretch_width",
            "margin": (2, 8),
            "disable_math": True,
            "styles": {"line-height": "1.4", "overflow-wrap": "anywhere"} | look,
        }
        super().__init__(**defaults | options)  # type: ignore[no-untyped-call]
        self.say(template, *values)

    def say(self, template: str, *values: object) -> None:
        """``template`` is our own HTML, with ``{}`` fields; ``values`` are escaped into them."""
        self.object = str(Markup(template).format(*values))


def banner(*contents: Any, colour: str, **options: Any) -> Any:
    """A row on a card of its own, with a stripe of ``colour`` down its side."""
    styles = {
        "background": "var(--mui-palette-background-paper, white)",
        "border": "1px solid #8a909966",
        "border-left": f"5px solid {colour}",
        "border-radius": "4px",
        "box-shadow": "0 1px 5px #0004",
        "padding": "2px 8px 2px 0",
    }
    return pn.Row(*contents, sizing_mode="stretch_width", styles=styles, **options)


def heading(title: str) -> Text:
    return Text("<b>{}</b>", title, margin=(6, 8, 0, 8))


def explained(widget: Any, explanation: str) -> Any:
    """``widget``, with a line that shows at the foot of the window on hover or keyboard focus."""
    if explanation:
        quoted = json.dumps(explanation.replace("`", ""), ensure_ascii=False)
        widget.stylesheets = [*widget.stylesheets, _EXPLANATION.replace("TEXT", quoted)]
        widget.tags = [*widget.tags, "explained"]
    return widget


def control(kind: Any, parameter: param.Parameter[Any], label: str, **options: Any) -> Any:
    """A pmui widget of this ``kind`` for a parameter, explained by ``help`` or else by its doc."""
    explanation = options.pop("help", parameter.doc)
    look = FIELD | {"label": label, "size": "small", "description": ""}
    if parameter.name == getattr(parameter.owner, "page_choice", None):
        look["css_classes"] = ["page-switch"]  # by which the layout test finds every page
    return explained(kind.from_param(parameter, **look | options), explanation)


def select(parameter: param.Parameter[Any], label: str, **options: Any) -> Any:
    return control(pmui.Select, parameter, label, **options)


def picker(label: str, options: dict[str, Any], help: str, **more: Any) -> Any:
    """A drop-down list that is tied to no parameter. ``options`` has each value under its label."""
    return explained(pmui.Select(label=label, options=options, size="small", **FIELD | more), help)


def slider(parameter: param.Parameter[Any], label: str, **options: Any) -> Any:
    kind = pmui.IntSlider if isinstance(parameter, param.Integer) else pmui.FloatSlider
    # The bubble over the handle would hide the label, which has the value already.
    look = {"margin": (2, 14), "sx": {".MuiSlider-valueLabel": _HIDDEN}}
    return responsive(control(kind, parameter, label, **look | options))


def number(parameter: param.Parameter[Any], label: str, **options: Any) -> Any:
    """A box for a number. If it is emptied, or the number is refused, the last one comes back."""
    declared: Any = parameter
    owner, name, whole = declared.owner, declared.name, isinstance(parameter, param.Integer)
    explanation, (start, end) = options.pop("help", parameter.doc), declared.get_soft_bounds()
    look = FIELD | {"label": label, "size": "small", "sx": steppers(label)}
    limits = {"start": start, "end": end, "step": declared.step or (1 if whole else 0.1)}
    kind = pmui.IntInput if whole else pmui.FloatInput
    box = kind(value=getattr(owner, name), **look | limits | options)

    def follow(*_: object) -> None:
        box.value = getattr(owner, name)

    def typed(event: Any) -> None:
        if event.new == getattr(owner, name):
            return
        try:
            setattr(owner, name, event.new)
        except ValueError:
            if getattr(owner, name) == event.new:  # it was taken, so this is a watcher's error
                raise
        follow()

    owner.param.watch(follow, name)
    box.param.watch(typed, "value")
    return explained(box, explanation or "")


def steppers(label: str) -> dict[str, Any]:
    """The ``sx`` of a number box, which names its − and + buttons for screen readers."""
    return _QUIET_BUTTONS | {
        f".MuiInputAdornment-position{side} button::after": {"content": f'"" / "{verb} {label}"'}
        for side, verb in (("Start", "Decrease"), ("End", "Increase"))
    }


def switch(parameter: param.Parameter[Any], label: str, **options: Any) -> Any:
    return control(pmui.Switch, parameter, label, **{"margin": (2, 12)} | options)


def toggle(parameter: param.Parameter[Any], **options: Any) -> Any:
    """A choice between a few things, side by side."""
    look = {"sx": {"& button": {"textTransform": "none", "py": 0.4, "whiteSpace": "nowrap"}}}
    return control(pmui.RadioButtonGroup, parameter, options.pop("label", ""), **look | options)


def button(label: str, action: Callable[[], object], help: str = "", **options: Any) -> Any:
    look = _BUTTON | {"margin": (5, 4, 5, 8)}
    return explained(pmui.Button(label=label, on_click=lambda _: action(), **look | options), help)


def folded(title: str, *contents: Any) -> Any:
    """Controls that most people do not need, closed at first."""
    # The keyboard cannot reach a plain title.
    header = Text('<button style="all:unset;outline:revert">{}</button>', title, margin=0)
    return pmui.Details(*contents, header=header, collapsed=True, scrollable_height=2000, **FIELD)


def controls(*contents: Any, width: int = 270) -> Any:
    """A dashboard's left column, which scrolls if it must."""
    styles = {"overflow-y": "auto", "overflow-x": "hidden"}
    return pn.Column(*contents, width=width, sizing_mode="stretch_height", styles=styles)


def stack(*contents: Any, share: float = 1, scrolls: bool = False) -> Any:
    """A column of a dashboard. Spare width goes to the columns in proportion to ``share``.

    One that ``scrolls`` may hold more than its height has room for.
    """
    styles = {"flex": f"{share} 1 0", "min-width": "0"} | (
        {"overflow": "hidden auto"} if scrolls else {}
    )
    return pn.Column(*contents, sizing_mode="stretch_both", styles=styles)


def dashboard(*columns: Any, above: int = 0) -> Any:
    """Columns side by side, as high as the window allows after ``above`` pixels of other things."""
    styles = {"min-height": f"calc({DASHBOARD_HEIGHT} - {above}px)"}
    return pn.Row(*columns, height=540 - above, sizing_mode="stretch_width", styles=styles)


class Chart:
    """A HoloViews chart that is updated in place. Each plot shown must have the same layers."""

    def __init__(self, **options: Any) -> None:
        self._pipe: Any = None
        self._live: Any = None
        # The size is the box's, because HoloViews resets the pane's at each update.
        self._box = pn.Column(**{"sizing_mode": "stretch_both", "margin": (0, 4)} | options)

    def show(self, plot: Any) -> None:
        self.visible = True
        plot = plot.map(lambda layer: layer.opts(framewise=True), hv.Element)  # so that axes follow
        if self._pipe is None:
            self._pipe = hv.streams.Pipe(data=plot)
            self._live = live = hv.DynamicMap(lambda data: data, streams=[self._pipe])
            pane = pn.pane.HoloViews(live, sizing_mode="stretch_both", margin=0, linked_axes=False)
            self._box.objects = [pane]
        else:
            self._live.reset()  # a chart that is out of sight would come back with the cached plot
            self._pipe.send(plot)

    @property
    def visible(self) -> bool:
        return bool(self._box.visible)

    @visible.setter
    def visible(self, visible: bool) -> None:
        self._box.visible = visible

    def __panel__(self) -> Any:
        return self._box


def download(
    label: str, filename: str, content: Callable[[], bytes], help: str = "", **options: Any
) -> Any:
    file = {"label": label, "filename": filename, "callback": lambda: BytesIO(content())}
    widget: Any = pmui.FileDownload(**file | FIELD | _BUTTON | options)
    # The browser saves a file when `data` changes, so the same content would come only once.
    widget.jscallback(data="setTimeout(() => { cb_obj.data = null })")
    return explained(widget, help)


def player(name: str, label: str, help: str = "", **options: Any) -> Any:
    """Play, pause and step buttons over a slider. Its ``value`` runs from 0 to its ``end``.

    ``name`` is its CSS class, and ``label`` what a screen reader calls the slider.
    """
    widget: Any = pmui.Player(
        **{"start": 0, "end": 1, "interval": 450, "variant": "minimal", "size": "small"}
        | {"label": label, "sx": _QUIET_BUTTONS | {".MuiTypography-root:first-of-type": _HIDDEN}}
        | {"css_classes": [name], "sizing_mode": "stretch_width", "margin": (0, 18, 0, 4)}
        | {"min_width": 140}
        | options
    )

    def rewind(event: Any) -> None:
        if event.new == 1 and widget.value >= widget.end:
            widget.value = widget.start

    widget.param.watch(rewind, "direction")
    return explained(responsive(widget), help)
