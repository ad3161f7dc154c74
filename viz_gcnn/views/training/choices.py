"""The Data page's controls for choices that no single widget holds."""

import re
from typing import Any

import panel_material_ui as pmui

from gcnn_engine.training.tasks.splits import SHARES
from viz_gcnn.state.training.attributes import feature_attributes, target_attributes
from viz_gcnn.state.training.tab import TrainingState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View


def shares_box(view: View[TrainingState]) -> Any:
    """A box in ``view`` for the three shares. What is not three numbers is marked, and not used."""
    dataset = view.state.dataset
    usual = " ".join(f"{100 * share:g}" for share in SHARES)
    box = pmui.TextInput(placeholder=usual, size="small", **widgets.FIELD)

    def typed(event: Any) -> None:
        words = re.findall(r"[^\s,;/:%]+", event.new)
        if len(words) in (0, 3) and all(re.fullmatch(r"[0-9]*\.?[0-9]+", w) for w in words):
            dataset.shares = tuple(map(float, words)) or None
            show()
        else:
            box.param.update(error_state=True, label="Give 3 numbers")

    def show() -> None:
        text = " ".join(f"{share:.12g}" for share in dataset.shares or ())
        box.param.update(value=text, error_state=False, label="Shares")

    view.draw(show, dataset.param.shares)
    box.param.watch(typed, "value")
    return widgets.explained(box, dataset.param.shares.doc)


def node_choices(view: View[TrainingState]) -> list[Any]:
    """The lists in ``view`` for the attribute to predict, and for those to learn from."""
    dataset, p = view.state.dataset, view.state.dataset.param
    target = widgets.picker("Predict", {}, str(p.label.doc))
    ways = {"Automatic": "auto", "None: only the edges": "none", "Chosen below": "chosen"}
    way = widgets.picker("Node features", ways, p.features.doc)
    features = pmui.MultiChoice(label="Features", **widgets.FIELD)
    widgets.explained(features, "The attributes to learn from.")
    showing = False

    def show() -> None:
        nonlocal showing
        showing, graph, label = True, dataset.workspace.graph, dataset.attribute()
        try:
            options = list(dict.fromkeys([*target_attributes(graph), label]))
            target.param.update(options=options, value=label, visible=bool(label))
            chosen = dataset.features or []
            offered = list(dict.fromkeys([*feature_attributes(graph, label), *chosen]))
            features.param.update(options=offered, value=chosen, visible=bool(chosen))
            way.value = "auto" if dataset.features is None else "chosen" if chosen else "none"
        finally:
            showing = False

    def picked(event: Any) -> None:
        if showing:
            return
        if event.obj is target:
            kept = dataset.features and [name for name in dataset.features if name != event.new]
            dataset.param.update(label=event.new, features=kept, objective="auto")
        elif event.obj is way:
            dataset.features = {"auto": None, "none": [], "chosen": features.options}[event.new]
            show()
        else:
            dataset.features = event.new

    view.draw(show, p.label, p.features, dataset.workspace.param.graph)
    for widget in (target, way, features):
        widget.param.watch(picked, "value")
    return [target, way, features]
