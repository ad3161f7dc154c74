"""The box that picks the sample to follow: by the user's name for it, or else by its number."""

from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from viz_gcnn.state.model.pictures import Picture
from viz_gcnn.views import widgets
from viz_gcnn.views.model.page import Field, ModelPage


class SampleChooser:
    """The ``layout`` of a ``page``'s box. Named samples are never shown by their place."""

    def __init__(self, page: ModelPage) -> None:
        self._state, self._number = page.state, page.number("sample", "Sample")
        box = pmui.TextInput(size="small", width=110, margin=(8, 0, 2, 6))
        self._name = Field(widgets.explained(box, "The sample to follow, by name."), self._typed)
        look = {"size": "small", "margin": 0, "align": "center", "width": 30, "variant": "text"}
        steps = [
            widgets.button(name, partial(self._step, by), f"{name}.", sx=_drawn_as(sign), **look)
            for sign, by, name in (("‹", -1, "Previous sample"), ("›", 1, "Next sample"))
        ]
        self._named = pn.Row(box, *steps)
        self.layout = pn.Row(self._number.widget, self._named)
        self._sample, self._count = 0, 1

    def show(self, picture: Picture, sample: int) -> None:
        """Show that ``sample`` is the one in ``picture``."""
        inspector = picture.inspector
        self._sample, self._count = sample, inspector.samples.count if inspector.samples else 1
        names = inspector.names if self._count > 1 else None
        self._number.show(value=sample, end=self._count - 1, visible=self._count > 1 and not names)
        self._named.visible = bool(names)
        if names:
            label = str(inspector.named_by or "Sample")
            self._name.show(value=str(names[sample]), label=label, error_state=False)

    def _step(self, by: int) -> None:
        self._state.sample = (self._sample + by) % self._count

    def _typed(self, text: str) -> None:
        found = self._state.follow_named(text)
        label = str(self._state.inspector.named_by or "Sample") if found else "Not among them"
        self._name.show(error_state=not found, label=label)


def _drawn_as(sign: str) -> dict[str, Any]:
    """The ``sx`` of a button that shows only ``sign``. Screen readers keep its label."""
    return {
        "minWidth": 0,
        "p": 0,
        "fontSize": 0,
        "&::after": {"content": f'"{sign}" / ""', "fontSize": 24},
    }
