"""Taking a view away: as a link, as Python, as a saved page and as figures."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param

from gcnn_engine.base.errors import InputError
from viz_gcnn.plots.colours import ORANGE
from viz_gcnn.views import widgets
from viz_gcnn.views.export import difference, page_writer, script, state_in_sight


class Address(pn.custom.JSComponent):
    """Keeps the address bar at ``query``, without adding a step to the history for each change."""

    query = param.String()

    _esm = """
    export function render({model}) {
      model.on('query', () => {
        const old = new URLSearchParams(location.search)
        const rest = old.has('run') ? `&run=${encodeURIComponent(old.get('run'))}` : ''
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
        )
    )
    return holder


class Delivery(pn.custom.JSComponent):
    """Hands the browser a file whenever it is ready, which a download button cannot wait for."""

    _esm = """
    export function render({model}) {
      model.on('msg:custom', ({name, text}) => {
        const href = URL.createObjectURL(new Blob([text], {type: 'text/html'}))
        Object.assign(document.createElement('a'), {href, download: name}).click()
        setTimeout(() => URL.revokeObjectURL(href), 60000)
      })
    }
    """

    def send(self, name: str, text: str) -> None:
        self._send_msg({"name": name, "text": text})


def save_page(view: Any) -> Any:
    """A button that downloads ``view``, or an explorer's tab in sight, as a page."""
    jobs, has_tabs = view.workspace.jobs, "tab" in view.state.param
    delivery = Delivery(width=0, height=0, margin=0)  # type: ignore[no-untyped-call]
    holder: Any = pn.Row(delivery, margin=0)

    def deliver(name: str, note: str, text: str) -> None:
        delivery.send(name, text)
        holder[2:] = [_remark(f"Saved {name}. {note}")] if note else []

    def save() -> None:
        name = (view[view.tab] if has_tabs else view).saved_page
        try:
            write = page_writer(view)
        except InputError as problem:
            jobs.fail(problem, "page")
        else:
            note = difference(view)
            if getattr(state_in_sight(view), "shows_signal", False):
                note += f" It holds the value of “{view.workspace.signal}” at every node."
            jobs.run("page", "Saving the page", write, partial(deliver, name, note.strip()))

    explanation = "One file that opens offline, with no Python, and whose sliders still work."
    button = widgets.button("Save page", save, explanation, variant="text")
    button.visible = has_tabs or bool(view.saved_page)  # on other tabs, a notice says which can
    holder.insert(0, button)
    return holder


def _remark(text: str) -> Any:
    """``text`` in a corner of the window, until it is dismissed."""
    words = widgets.Text('<span role="status">{}</span>', text, align="center")
    dismiss = widgets.button(
        "OK", lambda: setattr(corner, "visible", False), variant="text", align="center"
    )
    place = {"position": "fixed", "top": "112px", "right": "16px", "z-index": "9"}
    corner: Any = pn.Row(widgets.banner(words, dismiss, colour=ORANGE), width=440, styles=place)
    return corner


def figures() -> Any:
    """A button that offers each figure in sight as SVG and PNG. All of it runs in the browser."""
    explanation = "Download any figure in sight as SVG or PNG."
    button = widgets.button("Figures", lambda: None, explanation, variant="text")
    button.js_on_click(args={"button": button}, code=script("legend", "figures"))
    return button
