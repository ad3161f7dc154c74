"""The arrow keys, for a dashboard that has no field to focus."""

from collections.abc import Callable
from typing import Any

import param
from panel.custom import JSComponent


class ArrowKeys(JSComponent):
    """Reports arrow keys while it is in sight, except those meant for a field or a slider."""

    anywhere = param.Boolean(
        doc="If not, as in a notebook whose cells want them too, only under the pointer."
    )

    _esm = """
    export function render({model, view, el}) {
      const fields = 'input, textarea, select, [role=combobox], [role=listbox], [role=option]'
      let waiting = false
      model.on('msg:custom', () => setTimeout(() => { waiting = false }, 120))
      const listen = event => {
        const target = event.composedPath()[0]
        if (!event.key?.startsWith('Arrow')) return
        if (event.altKey || event.ctrlKey || event.metaKey) return
        if (!el.isConnected || !el.getClientRects().length) return
        if (target.isContentEditable || target.closest?.(fields)) return
        // Whoever came to the tab bar by keyboard needs the arrows to leave this tab again.
        if (target.matches?.('[role=tab].Mui-focusVisible')) return
        if (!model.anywhere && !view.root.el.matches(':hover')) return
        event.preventDefault()
        event.stopPropagation()
        // A held key repeats faster than steps are drawn, so it waits for the last one's answer.
        if (event.repeat && waiting) return
        waiting = true
        model.send_msg(event.key)
      }
      window.addEventListener('keydown', listen, {capture: true})
      model.on('remove', () => window.removeEventListener('keydown', listen, {capture: true}))
    }
    """

    def __init__(self, actions: dict[str, Callable[[], None]], **options: Any) -> None:
        """``actions`` says what each key does, by names such as "ArrowLeft"."""
        super().__init__(width=1, height=1, margin=0, **options)  # type: ignore[no-untyped-call]
        self._actions = actions

    def _handle_msg(self, data: Any) -> None:
        if action := self._actions.get(str(data)):
            action()
        self._send_msg("done")
