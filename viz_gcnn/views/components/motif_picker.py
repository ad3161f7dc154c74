"""The motifs' drawings as buttons. One component draws far faster than sixteen widgets."""

from typing import ClassVar

import panel as pn
import param

from gcnn_engine.motifs.catalogue import MOTIFS
from viz_gcnn.plots.colours import BLUE
from viz_gcnn.plots.motif import motif_icon

_STYLE = f"""
div {{ display: grid; grid-template-columns: repeat(4, 1fr); gap: 4px; width: 254px }}
button {{
  padding: 5px 0 2px; border: 1px solid #8a909966; border-radius: 4px; cursor: pointer;
  background: none; color: inherit; font: inherit; font-size: 12px; line-height: 1.25;
}}
button:hover {{ border-color: {BLUE} }}
button[aria-pressed=true] {{ border-color: {BLUE}; background: {BLUE}33; font-weight: bold }}
button.absent[aria-pressed=false] {{ opacity: 0.4 }}
svg {{ display: block; width: 44px; margin: auto }}
small {{ display: block; font-size: 10.5px; opacity: 0.75 }}
"""


class MotifPicker(pn.custom.JSComponent):
    """Sends the name of the motif that is clicked. Each tile shows its count, if known."""

    tiles = param.List([(m.name, m.description, motif_icon(m)) for m in MOTIFS.values()])
    picked = param.String()
    counts = param.Dict({})

    _stylesheets: ClassVar[list[str]] = [_STYLE]
    _esm = """
    export function render({model}) {
      const grid = document.createElement('div')
      const short = new Intl.NumberFormat('en', {notation: 'compact'})
      for (const [name, description, icon] of model.tiles) {
        const tile = grid.appendChild(document.createElement('button'))
        tile.innerHTML = `${icon}${name}<small></small>`
        Object.assign(tile, {title: description, ariaLabel: name})
        tile.onclick = () => model.send_msg(name)
        const update = () => {
          const count = model.counts[name]
          tile.ariaPressed = name == model.picked
          tile.className = count === 0 ? 'absent' : ''
          tile.lastChild.textContent = count === undefined ? '?' : short.format(count)
        }
        model.on(['picked', 'counts'], update)
        update()
      }
      return grid
    }
    """
