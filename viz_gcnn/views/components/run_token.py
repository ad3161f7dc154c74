"""Where a browser tab keeps the token of its run."""

import panel as pn
import param


class RunToken(pn.custom.JSComponent):
    """It lives in the tab's sessionStorage, and not in the address, so a copied link has no run."""

    token = param.String()
    found = param.String()

    _esm = """
    export function render({model}) {
      const key = `viz-gcnn run ${location.pathname}`
      const keep = () => model.token && sessionStorage.setItem(key, model.token)
      try {
        if (!model.token) model.found = sessionStorage.getItem(key) ?? ''
        keep()
        model.on('token', keep)
      } catch {}  // storage is turned off
    }
    """
