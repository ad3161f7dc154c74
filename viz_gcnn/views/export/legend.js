// Turns the HTML keys of a figure into SVG. The browser lays them out, and this copies the result.

const KEY_MARGIN = 8
const KEY_FONT = 'helvetica, arial, sans-serif'
// Drawn as shapes, because the reader's fonts may lack these characters.
const SHAPES = {
  '━': 'M-5-1.2h8.5v2.4h-8.5z',
  '╍': 'M-5-1h3.5v2h-3.5zM0-1h3.5v2h-3.5z',
  '┃': 'M-1.2-5h2.4v10h-2.4z',
  '▮': 'M-2.5-5h5v10h-5z',
  '■': 'M-3.5-3.5h7v7h-7z',
  '◆': 'M0-5l3.5 5-3.5 5-3.5-5z',
  '▲': 'M0-4l4.5 8h-9z',
  '●': 'M-3.5 0a3.5 3.5 0 0 0 7 0a3.5 3.5 0 0 0-7 0z',
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag)
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value)
  made.append(...children)
  return made
}

function isKeyOf(name, el) {
  const fits = word => word.endsWith('*') ? name?.startsWith(word.slice(0, -1)) : word == name
  return el.dataset?.key?.split(' ').some(fits)
}

// A text node as its symbols, and its stretches of words on one line.
function pieces(node) {
  const found = [], range = document.createRange()
  for (const {0: letter, index} of node.data.matchAll(/\S/gu)) {
    const end = index + letter.length, last = found.at(-1)
    range.setStart(node, index)
    range.setEnd(node, end)
    const box = [...range.getClientRects()].at(-1), path = SHAPES[letter]
    if (last && !path && !last.path && box.top < last.box.top + last.box.height / 2) last.end = end
    else found.push({start: index, end, box, path})
  }
  return found
}

function* traced(node, id) {
  if (node.nodeType == Node.TEXT_NODE) {
    const {color: fill, fontSize, fontWeight} = getComputedStyle(node.parentElement)
    for (const {start, end, box: {x, y, width, height}, path} of pieces(node)) {
      const font = {'font-size': fontSize, 'font-weight': fontWeight}
      yield path
        ? shape('path', {d: path, fill, transform: `translate(${x + width / 2} ${y + height / 2})`})
        : shape('text', {x, y: y + 0.8 * height, fill, ...font}, node.data.slice(start, end))
    }
    return
  }
  const colours = node.style.backgroundImage.match(/rgb\(.*?\)/g)
  if (colours) {
    const {x, y, width, height} = node.getBoundingClientRect()
    yield shape('linearGradient', {id}, ...colours.map(
      (colour, i) => shape('stop', {offset: i / (colours.length - 1), 'stop-color': colour})))
    yield shape('rect', {x, y, width, height, fill: `url(#${id})`})
  }
  for (const [i, child] of node.childNodes.entries()) yield* traced(child, `${id}-${i}`)
}

// The elements `keys` as one SVG group of this width, and the height that it needs.
function legend(keys, width) {
  const host = document.body.appendChild(document.createElement('div'))
  host.style = 'all: initial; position: fixed; left: 0; top: 0; visibility: hidden'
  const sheet = host.attachShadow({mode: 'open'}).appendChild(document.createElement('div'))
  sheet.style = `display: flex; flex-wrap: wrap; gap: 2px 14px; box-sizing: border-box;
    width: ${width}px; padding: 4px ${KEY_MARGIN}px ${KEY_MARGIN}px; overflow-wrap: anywhere;
    font: 12px/1.35 ${KEY_FONT}; color: #222`
  sheet.append(...keys.map(key => Object.assign(key.cloneNode(true), {hidden: false})))
  const height = keys.length && sheet.offsetHeight
  const group = shape('g', {'font-family': KEY_FONT}, ...traced(sheet, 'key'))
  host.remove()
  return {group, height}
}
