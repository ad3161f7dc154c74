"""Taking a view away: as a link, and as Python."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param

from viz_gcnn.views import widgets


class Address(pn.custom.JSComponent):
    """Keeps the address bar at ``query``, without adding a step to the history for each change."""

    query = param.String()

    _esm = """
    export function render({model}) {
      model.on('query', () => {
        const old = new URLSearchParams(location.search)
        const kept = ['theme', 'run'].filter(key => old.has(key))
        const rest = kept.map(key => `&${key}=${encodeURIComponent(old.get(key))}`).join('')
        history.replaceState(null, '', `?${model.query}${rest}`)
      })
    }
    """


class CodeBox(pn.custom.JSComponent):
    """Shows ``code`` as text, with a button that copies it."""

    code = param.String()

    _esm = """
    export function render({model, el}) {
      const [text, copy] = ['pre', 'button'].map(tag => el.appendChild(document.createElement(tag)))
      const show = () => { text.textContent = model.code; copy.textContent = 'Copy' }
      copy.onclick = async () => {
        getSelection().selectAllChildren(text)
        try { await navigator.clipboard.writeText(model.code); copy.textContent = 'Copied' }
        catch { copy.textContent = 'Press Ctrl+C' }
      }
      model.on('code', show)
      show()
    }
    """
    _stylesheets = [  # noqa: RUF012
        """
        pre { margin: 0 0 10px; padding: 12px; max-height: 55vh; overflow: auto; font-size: 13px;
              background: #8a909922; border-radius: 4px }
        button { font: inherit; color: inherit; background: none; padding: 4px 16px;
                 cursor: pointer; border: 1px solid #8a9099; border-radius: 4px }
        """
    ]


def copy_as_python(code: Callable[[], str]) -> Any:
    """A button that shows what ``code`` returns. Its dialog is made when first asked for."""
    holder: Any = pn.Row(margin=0)

    def show() -> None:
        if len(holder) == 1:
            box = CodeBox(sizing_mode="stretch_width")  # type: ignore[no-untyped-call]
            look = {"width_option": "sm", "show_close_button": True, "close_on_click": True}
            holder.append(pmui.Dialog(box, title="Remake this view in a notebook", **look))
        dialog = holder[1]
        dialog[0].code = code()
        dialog.open = True

    holder.append(
        widgets.button(
            "Copy as Python",
            show,
            "A few lines that remake this view in a notebook.",
            variant="text",
            icon="code",
        )
    )
    return holder
