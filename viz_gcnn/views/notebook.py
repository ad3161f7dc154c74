"""The scripts that the views need in a notebook, which gets them inline so as to work offline."""

import json
from functools import cache
from typing import Any

import panel as pn
from panel_material_ui.base import BUNDLE_PATH, MaterialComponent

_KEEP = (
    "window.viz_gcnn_widgets ??= URL.createObjectURL(new Blob([{}], {{type: 'text/javascript'}}))"
)
_FETCH = "export default (await importShim(window.viz_gcnn_widgets)).default"
_given_to: set[int] = set()


def prepare(shell: Any) -> None:
    """Send the scripts with the output of the IPython ``shell``'s present cell."""
    _load_panel()
    # Again with each cell that makes a view, since an earlier cell's output may have been cleared.
    if pn.state.curdoc is None and shell.execution_count not in _given_to:
        _given_to.add(shell.execution_count)
        script = _KEEP.format(json.dumps(BUNDLE_PATH.read_text("utf-8")))
        shell.display_pub.publish({"application/javascript": script})


@cache
def _load_panel() -> None:
    pn.extension("katex", inline=True)
    make_model = MaterialComponent._get_model

    # Each widget would carry all 1.4 MB of the widgets' script. The browser sends a new page's
    # widgets back, and Jupyter closes the connection at a message of 10 MB.
    def without_script(
        self: Any, doc: Any, root: Any = None, parent: Any = None, comm: Any = None
    ) -> Any:
        if comm:
            self._render_esm = lambda *_, **__: _FETCH
        try:
            return make_model(self, doc, root, parent, comm)
        finally:
            vars(self).pop("_render_esm", None)

    MaterialComponent._get_model = without_script  # type: ignore[method-assign]
