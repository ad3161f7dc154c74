"""The tour's strip, which sits above the live view that it talks about."""

from typing import Any

from viz_gcnn.plots.colours import BLUE
from viz_gcnn.state.explorer import ExplorerState
from viz_gcnn.state.tour import STEPS
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View

HEIGHT = 78


def tour_strip(view: View[ExplorerState]) -> Any:
    """Shows step ``view.state.tour``, counted from 1, and hides at 0."""
    state = view.state

    @view.pushing  # so that the controls get their final values only
    def go(by: int) -> None:
        state.tour = (state.tour + by) % (len(STEPS) + 1)

    words = widgets.Text(align="center", css_classes=["tour"])
    back = widgets.button("Previous step", lambda: go(-1), align="center")
    onward = widgets.button("Next step", lambda: go(1), variant="contained", align="center")
    leave = widgets.button(
        "Leave the tour", lambda: go(-state.tour), variant="text", align="center"
    )
    strip = widgets.banner(
        words, back, onward, leave, colour=BLUE, min_height=HEIGHT - 8, margin=(4, 8)
    )

    def update() -> None:
        strip.visible = bool(state.tour)
        if state.tour:
            step = STEPS[state.tour - 1]
            text = "<b>{} of {}. {}.</b> {}<br><b>Try:</b> {}"
            words.say(text, state.tour, len(STEPS), step.title, step.look, step.attempt)
            back.disabled, onward.disabled = state.tour == 1, state.tour == len(STEPS)

    view.draw(update, state.param.tour)
    return strip
