"""One page of a table, whose headings are buttons. Its cells are set as text, never as HTML."""

from typing import ClassVar

import panel as pn
import param

_STYLE = """
div { height: 100%; overflow: auto }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: 2px 10px; text-align: left; white-space: nowrap }
th { position: sticky; top: 0; background: var(--mui-palette-background-paper, white) }
tbody tr:nth-child(odd) { background: #8a90991a }
.number { text-align: right }
button { all: unset; outline: revert; cursor: pointer }
button::after { content: " ↕" / ""; opacity: 0.35 }
[aria-sort=ascending] button::after { content: " ↑" / ""; opacity: 1 }
[aria-sort=descending] button::after { content: " ↓" / ""; opacity: 1 }
"""


class SortableTable(pn.custom.JSComponent):
    """Sends the position of the heading that is clicked. The server sorts, so size is no limit."""

    content = param.Dict(
        {"columns": [], "rows": []},
        doc="Each of the columns is (heading, whether it holds numbers, its aria-sort or None).",
    )

    _stylesheets: ClassVar[list[str]] = [_STYLE]
    _esm = """
    export function render({model}) {
      const box = document.createElement('div')
      Object.assign(box, {role: 'region', ariaLabel: 'Table', tabIndex: 0})  // for keys to scroll
      const table = box.appendChild(document.createElement('table'))
      const top = table.createTHead().insertRow(), body = table.createTBody()
      const update = () => {
        const {columns, rows} = model.content
        while (top.cells.length > columns.length) top.deleteCell(-1)
        columns.forEach(([heading, numeric, order], at) => {
          // Headings are kept, so that one pressed by the keyboard keeps the focus.
          const cell = top.cells[at] ?? top.appendChild(document.createElement('th'))
          const button = cell.firstChild ?? cell.appendChild(document.createElement('button'))
          Object.assign(cell, {ariaSort: order, className: numeric ? 'number' : ''})
          Object.assign(button, {textContent: heading, onclick: () => model.send_msg(at)})
        })
        body.replaceChildren()
        for (const row of rows) {
          const line = body.insertRow()
          row.forEach((textContent, at) =>
            Object.assign(line.insertCell(), {textContent, className: top.cells[at].className}))
        }
      }
      model.on('content', update)
      update()
      return box
    }
    """
