// Defines `layoutFaults()`, which lists what overlaps, is cut off or has collapsed on the page.
// It must run before the page does, so that it sees the words that figures paint.
{
  const SLACK = 2, LEAST_FRAME = 40, LEAST_SLIDER = 60
  const CONTROLS = '.MuiButton-root, .MuiToggleButton-root, .MuiTab-root, .MuiInputBase-root, '
    + '.MuiIconButton-root svg, .MuiSwitch-track, .MuiSlider-rail, svg[role=img], .katex-html > *'
  // Formulas count as a whole, and the others are there to be hidden.
  const UNREAD = '.katex, legend, style, script, textarea'

  const words = new WeakMap(), context = CanvasRenderingContext2D.prototype
  const {fillText, clearRect} = context
  context.clearRect = function (...area) {
    words.delete(this.canvas)
    clearRect.apply(this, area)
  }
  context.fillText = function (text, x, y) {
    const size = this.measureText(text), place = this.getTransform()
    const corners = [x - size.actualBoundingBoxLeft, x + size.actualBoundingBoxRight].flatMap(x =>
      [y - size.actualBoundingBoxAscent, y + size.actualBoundingBoxDescent].map(y =>
        place.transformPoint({x, y})))
    const [xs, ys] = ['x', 'y'].map(axis => corners.map(at => at[axis] / devicePixelRatio))
    const box = {left: Math.min(...xs), right: Math.max(...xs), top: Math.min(...ys), bottom: Math.max(...ys)}
    if (!words.has(this.canvas)) words.set(this.canvas, [])
    if (text.trim()) words.get(this.canvas).push({text, box})
    fillText.call(this, text, x, y)
  }

  const parentOf = node => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host
  const inSight = el => el.checkVisibility({visibilityProperty: true, opacityProperty: true})
  const quoted = text => `"${text.trim().replace(/\s+/g, ' ').slice(0, 40)}"`
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > SLACK
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > SLACK
  const beyond = (box, edge, low, high) => box[low] < edge[low] - SLACK || box[high] > edge[high] + SLACK
  const outside = (box, edge) => beyond(box, edge, 'left', 'right') || beyond(box, edge, 'top', 'bottom')

  function* under(parent) {
    for (const node of [...parent.shadowRoot?.childNodes ?? [], ...parent.childNodes]) {
      if (node.nodeType == Node.TEXT_NODE) yield node
      else if (node.nodeType == Node.ELEMENT_NODE && getComputedStyle(node).display != 'none') {
        yield node
        yield* under(node)
      }
    }
  }

  // Each line of text, control and figure. Those of one owner, a widget or a pane, may overlap.
  function* marks(nodes, plots) {
    const range = document.createRange()
    for (const node of nodes) {
      const owner = node.getRootNode()
      if (node.nodeType == Node.TEXT_NODE) {
        const el = parentOf(node)
        if (!node.data.trim() || el.closest(UNREAD) || !inSight(el)) continue
        range.selectNode(node)
        for (const box of range.getClientRects()) yield {name: quoted(node.data), box, owner, within: el}
      } else if (plots.has(node) && inSight(node)) {
        const {model, canvas_view} = plots.get(node)
        const box = canvas_view.primary.canvas.getBoundingClientRect()
        yield {name: `figure ${model.name}`, box, owner: node, within: parentOf(node), figure: true}
      } else if (node.matches(CONTROLS) && inSight(node)) {
        const name = `${node.classList[0] ?? node.tagName} ${quoted(node.textContent)}`
        yield {name, box: node.getBoundingClientRect(), owner, within: parentOf(node)}
      }
    }
  }

  // Trims the mark to what is in sight. It is cut if scrolling up or down cannot show the rest.
  // Only a region, such as a table with any number of columns, is meant to scroll sideways.
  function isCut(mark) {
    const {left, right, top, bottom} = mark.box, box = mark.box = {left, right, top, bottom}
    let cut = false, scrolls = false
    for (let el = mark.within; el; el = parentOf(el)) {
      const {overflowX, overflowY, display} = getComputedStyle(el)
      if (overflowX == 'visible' && overflowY == 'visible' || display == 'inline') continue
      const edge = el.getBoundingClientRect()
      scrolls ||= overflowY == 'auto' || overflowY == 'scroll'
      cut ||= el.role != 'region' && beyond(box, edge, 'left', 'right')
        || !scrolls && beyond(box, edge, 'top', 'bottom')
      for (const side of ['left', 'top']) box[side] = Math.max(box[side], edge[side])
      for (const side of ['right', 'bottom']) box[side] = Math.min(box[side], edge[side])
    }
    return cut || box.left < -SLACK || box.right > innerWidth + SLACK
  }

  function* figureFaults(plot) {
    const name = `figure ${plot.model.name}`, {primary, overlays} = plot.canvas_view
    const place = plot.el.getBoundingClientRect(), {width, height} = primary.canvas.getBoundingClientRect()
    if (Math.max(Math.abs(width - place.width), Math.abs(height - place.height)) > SLACK)
      yield `${name} is drawn ${width}×${height} in a place of ${place.width}×${place.height}`
    if (Math.min(plot.frame.bbox.width, plot.frame.bbox.height) < LEAST_FRAME) yield `${name} has collapsed`
    // On a figure that can be zoomed, the words are the data's, and zooming parts them.
    const zooms = plot.model.toolbar.tools.some(tool => tool.type == 'WheelZoomTool')
    const labels = [primary, overlays].flatMap(layer => words.get(layer.canvas) ?? [])
      .filter(({box}) => !zooms || box.top > plot.frame.bbox.bottom)
    for (const [index, {text, box}] of labels.entries()) {
      const whole = {left: 0, top: 0, right: width, bottom: height}
      if (outside(box, meet(box, plot.frame.bbox) ? plot.frame.bbox : whole))
        yield `${quoted(text)} in ${name} is cut off`
      for (const other of labels.slice(0, index))
        if (meet(box, other.box)) yield `${quoted(text)} overlaps ${quoted(other.text)} in ${name}`
    }
    for (const node of under(plot.el))
      if (node.matches?.('.bk-label') && inSight(node) && outside(node.getBoundingClientRect(), place))
        yield `the legend of ${name} is cut off`
  }

  function* faults() {
    const nodes = [...under(document.body)]
    const plots = new Map([...Bokeh.index.all_views()].filter(view => view.canvas_view && view.frame)
      .map(view => [view.el, view]))
    const inside = new Set([...plots.keys()].flatMap(el => [...under(el)]))
    const found = [...marks(nodes.filter(node => !inside.has(node)), plots)]
    for (const [index, mark] of found.entries()) {
      if (isCut(mark)) yield `${mark.name} is cut off`
      if (mark.figure) yield* figureFaults(plots.get(mark.owner))
      for (const other of found.slice(0, index))
        if (mark.owner != other.owner && meet(mark.box, other.box)) yield `${mark.name} overlaps ${other.name}`
    }
    for (const node of nodes)
      if (node.matches?.('.MuiSlider-root') && inSight(node) && node.offsetWidth < LEAST_SLIDER)
        yield `the slider ${quoted(node.querySelector('input').ariaLabel ?? '')} has collapsed`
  }

  window.layoutFaults = () => [...new Set(faults())]
}
