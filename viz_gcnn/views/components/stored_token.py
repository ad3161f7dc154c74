"""Where a browser tab keeps the tokens of its work."""

import panel as pn
import param


class StoredToken(pn.custom.JSComponent):
    """It lives in the tab's sessionStorage, and not in the address, so a copied link has none."""

    slot = param.String("run", doc="Which of the page's tokens this is.")
    token = param.String()
    found = param.String(None, doc="What the tab held before; None until the browser has said.")
    spent = param.Boolean(False, doc="Set when that found nothing, so that the tab forgets it.")

    _esm = """
    export function render({model}) {
      const key = `viz-gcnn ${model.slot} ${location.pathname}`
      const keep = () => model.token && sessionStorage.setItem(key, model.token)
      let found = ''
      try {
        found = sessionStorage.getItem(key) ?? ''
        if (found == model.token) found = ''
        keep()
        model.on('token', keep)
        model.on('spent', () => model.token || sessionStorage.removeItem(key))
      } catch {}  // storage is turned off
      if (model.found == null) model.found = found
    }
    """
