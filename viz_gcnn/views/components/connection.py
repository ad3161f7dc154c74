"""The notice that the server has gone, which the browser must show by itself."""

import panel as pn


class ConnectionNotice(pn.custom.JSComponent):
    """Hidden while the page has its server. Without one, the controls move but nothing follows."""

    _esm = """
    export function render({view, el}) {
      const notice = el.appendChild(document.createElement('div'))
      const reload = Object.assign(document.createElement('button'), {textContent: 'Reload'})
      reload.onclick = () => location.reload()
      notice.role = 'alert'
      view.model.document.on_event('connection_lost', () => notice.replaceChildren(
        'The server has stopped or cannot be reached, so this page no longer follows its ' +
        'controls. Reload it once the server is back.', reload))
      view.model.document.on_event('client_reconnected', () => notice.replaceChildren())
    }
    """
    _stylesheets = [  # noqa: RUF012
        """
        [role]:not(:empty) { position: fixed; inset: auto 0 0; z-index: 3000; padding: 12px 16px;
                             font-size: 14px; text-align: center; color: #fff; background: #a33e00 }
        button { font: inherit; color: inherit; background: none; margin-left: 12px;
                 padding: 3px 14px; cursor: pointer; border: 1px solid; border-radius: 4px }
        """
    ]
