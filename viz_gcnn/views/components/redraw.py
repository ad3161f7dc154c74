"""Keeps every figure drawn at the size of its place."""

from panel.custom import JSComponent


class RedrawOnResize(JSComponent):
    """Redraws a figure whose place changed while the layout round it kept its size.

    That happens when a text beside it gains a line. Bokeh then notes the figure's new size but
    does not draw it again, so it lies over its neighbours. One of these serves a whole page.
    """

    _esm = """
    export function render() {
      const layout = Bokeh.require('models/layouts/layout_dom').LayoutDOMView.prototype
      if (Object.hasOwn(layout, 'after_resize')) return
      const stale = view => view.canvas_view
        ? view.is_displayed && ['width', 'height'].some(
          side => Math.abs(view.bbox[side] - view.layout?.bbox[side]) > 1)
        : view.layoutable_views.some(stale)
      const inherited = layout.after_resize
      layout.after_resize = function () {
        inherited.call(this)
        if (stale(this)) this.compute_layout()
      }
    }
    """

    def __init__(self) -> None:
        super().__init__(width=0, height=0, margin=0)  # type: ignore[no-untyped-call]
