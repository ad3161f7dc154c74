// Lists the figures in sight near `button`, each with an SVG and a PNG download.
// Bokeh paints a figure once more on a vector canvas, in colours for white paper.
// It runs after legend.js, and uses its functions.

const PNG_SCALE = 4
// At each side, because the last tick's label is wider in some fonts than on screen.
const SIDE = 8
const PAPER = [
  [/_text_color$|^text_color$/, '#222222'],
  [/^(axis|major_tick|minor_tick|outline)_line_color$/, '#777777'],
  [/^grid_line_color$/, '#e5e5e5'],
  [/^(background|border)_fill_color$/, '#ffffff'],
]
const STYLE = `
dialog { width: min(900px, 90vw); border: 0; border-radius: 6px; padding: 16px 20px; color: #222;
         background: #fff; font: 14px/1.4 Roboto, system-ui, sans-serif; color-scheme: light }
dialog::backdrop { background: #0008 }
header { display: flex; align-items: baseline; gap: 12px; margin-bottom: 12px }
header b { font-size: 18px } header span { flex: 1; color: #555 }
main { display: grid; grid-template-columns: repeat(auto-fill, minmax(250px, 1fr)); gap: 12px }
figure { margin: 0; padding: 8px; border: 1px solid #ccc; border-radius: 4px }
img { width: 100%; height: 150px; object-fit: contain }
figcaption { display: flex; align-items: center; gap: 6px } figcaption span { flex: 1 }
button { font: inherit; color: #1b5e94; background: none; padding: 2px 12px; cursor: pointer;
         border: 1px solid #1b5e94; border-radius: 4px }`

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties)
  made.append(...children)
  return made
}

function* descendants(parent) {
  for (const child of [...parent.shadowRoot?.children ?? [], ...parent.children]) {
    yield child
    yield* descendants(child)
  }
}

// Dark ink, and no points to drag.
// The changes are silent and undone at once, so neither the screen nor Python learns of them.
function onPaper(plot, paint) {
  const themed = /(Figure|Plot|Axis|Grid|Legend|ColorBar|Title)$/
  const bars = [...plot.views.all_views()].flatMap(view => [view._axis_view, view._title_view])
  const models = new Set([plot, ...plot.views.all_views(), ...bars].map(view => view?.model))
  const undo = []
  const change = (model, name, value) => {
    undo.push([model, name, model[name]])
    model.setv({[name]: value}, {silent: true, sync: false})
  }
  for (const model of models) {
    if (model?.data_source?.name?.endsWith('-handles')) change(model, 'visible', false)
    if (!themed.test(model?.type)) continue
    for (const name of Object.keys(model.properties)) {
      const colour = PAPER.find(([pattern]) => pattern.test(name))?.[1]
      if (colour && model[name] != null) change(model, name, colour)
    }
  }
  try { return paint() } finally {
    for (const [model, name, old] of undo) model.setv({[name]: old}, {silent: true, sync: false})
  }
}

// Bokeh pastes the keys of a legend in as small bitmaps. This draws them afresh in their place.
function withVectorKeys(plot, paint) {
  const keys = new Map([...plot.views.all_views()].filter(view => view.model.type == 'Legend')
    .flatMap(legend => legend.entries.map(entry => [entry.glyph.canvas, [legend.model, entry]])))
  const context = Object.getPrototypeOf(plot.canvas_view.create_layer_svg().ctx)
  const paste = context.drawImage
  context.drawImage = function (image, x, y, ...size) {
    if (!keys.has(image)) return paste.call(this, image, x, y, ...size)
    const [{glyph_width: width, glyph_height: height}, {item, label}] = keys.get(image)
    for (const renderer of item.renderers) {
      const field = item.get_field_from_label_prop()
      plot.views.find_one(renderer)
        ?.draw_legend(this, x, x + width, y, y + height, field, label, item.index)
    }
  }
  try { return paint() } finally { context.drawImage = paste }
}

function plotFigure(plot) {
  const {width, height} = plot.bbox
  const vectors = () => {
    const svg = onPaper(plot, () => withVectorKeys(plot, () => plot.export('svg').canvas))
    for (const path of svg.querySelectorAll('path[d]')) {
      path.setAttribute('d', path.getAttribute('d').replace(/(\.\d\d)\d+(?![\de])/g, '$1'))
    }
    for (const outline of svg.querySelectorAll('text[fill=none]')) outline.remove()
    for (const image of svg.querySelectorAll('image')) image.style.imageRendering = 'pixelated'
    return svg
  }
  const preview = onPaper(plot, () => plot.export('png').canvas.toDataURL())
  return {name: plot.model.name, width, height, vectors, preview}
}

function drawingFigure(drawing) {
  const {width, height} = drawing.viewBox.baseVal, svg = drawing.cloneNode(true)
  svg.setAttribute('style', 'color: #222; font-family: sans-serif')
  svg.setAttribute('width', width)
  svg.setAttribute('height', height)
  return {name: drawing.ariaLabel, width, height, vectors: () => svg, preview: address(svg)}
}

// The same figure with `keys` under it.
function withKeys(figure, keys) {
  const key = legend(keys, figure.width)
  const [width, height] = [figure.width + 2 * SIDE, figure.height + key.height]
  key.group.setAttribute('transform', `translate(0 ${figure.height})`)
  const whole = (...parts) => shape('svg', {width, height, viewBox: `${-SIDE} 0 ${width} ${height}`},
    shape('rect', {x: -SIDE, width, height, fill: 'white'}), ...parts, key.group.cloneNode(true))
  const preview = whole(
    shape('image', {href: figure.preview, width: figure.width, height: figure.height}))
  const vectors = () => whole(...figure.vectors().childNodes)
  return {...figure, width, height, vectors, preview: address(preview)}
}

const text = svg => new XMLSerializer().serializeToString(svg)
const address = svg => `data:image/svg+xml,${encodeURIComponent(text(svg))}`
const FORMATS = {
  svg: figure => new Blob([text(figure.vectors())], {type: 'image/svg+xml'}),
  async png({width, height, vectors}) {
    const image = element('img', {src: address(vectors())})
    await image.decode()
    const canvas = element('canvas', {width: PNG_SCALE * width, height: PNG_SCALE * height})
    const context = Object.assign(canvas.getContext('2d'), {fillStyle: 'white'})
    context.fillRect(0, 0, canvas.width, canvas.height)
    context.drawImage(image, 0, 0, canvas.width, canvas.height)
    return new Promise(resolve => canvas.toBlob(resolve))
  },
}

function card(figure, place) {
  const name = (figure.name ?? `figure ${place + 1}`).replace(/[\W_]+/g, '-').toLowerCase()
  const buttons = Object.entries(FORMATS).map(([format, make]) => element('button', {
    ariaLabel: `${name}.${format}`,
    async onclick() {
      const href = URL.createObjectURL(await make(figure))
      element('a', {href, download: `${name}.${format}`}).click()
      setTimeout(() => URL.revokeObjectURL(href), 60000)
    },
  }, format.toUpperCase()))
  const caption = element('figcaption', {}, element('span', {}, name), ...buttons)
  return element('figure', {}, element('img', {src: figure.preview, alt: name}), caption)
}

const root = Bokeh.index.find_one(button).root
const plots = new Map([...Bokeh.index.all_views()].filter(view => view.canvas_view && view.frame)
  .map(view => [view.el, view]))
const all = [...descendants(root.el)]
const keyed = figure => withKeys(figure, all.filter(el => isKeyOf(figure.name, el)))
const cards = all
  .filter(el => plots.has(el) || el.matches('svg[role=img][aria-label]'))
  .filter(el => el.checkVisibility({visibilityProperty: true}) && el.clientHeight > 20)
  .map(el => plots.has(el) ? keyed(plotFigure(plots.get(el))) : drawingFigure(el))
  .map(card)

const host = document.body.appendChild(element('div', {className: 'figures'}))
const hint = cards.length
  ? `As they are now, on white, with their keys. A PNG has ${PNG_SCALE} times the screen's pixels each way.`
  : 'No figure is in sight yet.'
const dialog = element('dialog', {onclose: () => host.remove(), ariaLabel: 'Figures'},
  element('header', {}, element('b', {}, 'Figures'), element('span', {}, hint),
    element('button', {onclick: () => dialog.close()}, 'Close')),
  element('main', {}, ...cards))
host.attachShadow({mode: 'open'}).append(element('style', {}, STYLE), dialog)
dialog.showModal()
