"""The controls that move through the matching's history: players, buttons and keys."""

from collections.abc import Callable
from typing import Any

import panel as pn

from viz_gcnn.state.coarsening.replay import Moment, ReplayState
from viz_gcnn.views import widgets
from viz_gcnn.views.components import ArrowKeys

#: The frames in which fast play gets through a level.
_FAST_FRAMES = 25


class _Scrubber:
    """A labelled player that reports the user's moves, and not those made by `show`."""

    def __init__(self, name: str, moved: Callable[[int], None], help: str, interval: int) -> None:
        self.label = widgets.heading("")
        self.player = widgets.player(name, f"Step through the {name}", help, interval=interval)
        self._showing = False
        self.player.param.watch(lambda event: None if self._showing else moved(event.new), "value")

    def show(self, value: int, end: int, **options: Any) -> None:
        if value >= end:
            options["direction"] = 0
        self._showing = True
        self.player.param.update(value=value, end=end, **options)
        self._showing = False


class Transport:
    """Put ``controls`` on the page, and call `show` with each new moment."""

    def __init__(self, state: ReplayState) -> None:
        self._state = state
        self._levels = _Scrubber("levels", state.go, "Play or scrub, a level at a time.", 1300)
        self._decisions = _Scrubber(
            "decisions",
            lambda index: state.go(state.level, index),
            "Play or scrub this level, one visit of the matcher at a time.",
            800,
        )
        keys = {
            "ArrowLeft": lambda: state.step(-1),
            "ArrowRight": lambda: state.step(1),
            "ArrowDown": lambda: state.go(state.level - 1),
            "ArrowUp": lambda: state.go(state.level + 1),
        }
        steps = [
            ("Start", lambda: state.go(state.level, 0), "Go to this level's first decision."),
            ("Back", keys["ArrowLeft"], "The decision before."),
            ("Next", keys["ArrowRight"], "The next decision; after the last, the next level."),
        ]
        wide = {"sizing_mode": "stretch_width", "margin": (4, 0, 4, 8)}
        buttons = [
            widgets.button(name, self._by_hand(act), help, **wide) for name, act, help in steps
        ]
        document = pn.state.curdoc
        self.controls = [
            *(
                part
                for each in (self._levels, self._decisions)
                for part in (each.label, each.player)
            ),
            pn.Row(*buttons, sizing_mode="stretch_width", margin=(0, 8, 0, 0)),
            widgets.Text("Keys: ← → a decision, ↑ ↓ a level.", muted=True),
            widgets.button(
                "Jump to the selected node's decision",
                self._by_hand(state.jump),
                "Go to the decision that matched it on this level, or left it single.",
                **widgets.FIELD,
            ),
            ArrowKeys(
                {key: self._by_hand(action) for key, action in keys.items()},
                anywhere=bool(document and document.session_context),
            ),
        ]

    def show(self, moment: Moment) -> None:
        levels, total = moment.tree.levels, self._state.n_decisions(moment.level)
        self._levels.show(moment.level, levels)
        self._levels.label.say("<b>Level {}</b> of {}", moment.level, levels)
        end, stride = max(total, 1), total // _FAST_FRAMES + 1 if self._state.fast else 1
        place = end if moment.index is None else moment.index
        self._decisions.show(place, end, step=stride, disabled=not total)
        if moment.index is not None:
            self._decisions.label.say("<b>Decision {:,}</b> of {:,}", moment.index + 1, total)
        else:
            done = f"all {total:,} made" if total else "none on the coarsest level"
            self._decisions.label.say("<b>Decisions</b>: {}", done)

    def _by_hand(self, action: Callable[[], None]) -> Callable[[], None]:
        def act() -> None:
            self._levels.player.direction = self._decisions.player.direction = 0
            action()

        return act
