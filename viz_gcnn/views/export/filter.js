// Redraws a saved filter page. The names that are not declared here come from filter.py.

const K = slider.value, theta = thetas[K - 1], [node] = nodes.tags, n = starts.length - 1
const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count == 1 ? '' : 's'}`
const bold = text => Object.assign(document.createElement('b'), {textContent: text}).outerHTML
const largest = values => values.reduce((most, value) => Math.max(most, Math.abs(value) || 0), 0)

// y = Σ θ_k T_k(L̃)x, with T_k = 2 L̃ T_{k−1} − T_{k−2}.
function filtered(x) {
  const y = x.map(value => theta[0] * value)
  let [older, old] = [new Float64Array(n), x.slice()]
  for (let k = 1; k < K; k++) {
    for (let i = 0; i < n; i++) {
      let sum = 0
      for (let at = starts[i]; at < starts[i + 1]; at++) sum += entries[at] * old[columns[at]]
      older[i] = (k == 1 ? 1 : 2) * sum - older[i]
      y[i] += theta[k] * older[i]
    }
    [older, old] = [old, older]
  }
  return y
}

function drawBars(chart, heights, isStrong, low, high) {
  const {glyph, data_source: source} = chart.renderers[0], each = f => Array.from(heights, f)
  source.data = {
    [glyph.left.field]: each((_, k) => k - 0.4),
    [glyph.right.field]: each((_, k) => k + 0.4),
    [glyph.bottom.field]: each(height => Math.min(height, 0)),
    [glyph.top.field]: each(height => Math.max(height, 0)),
    [glyph.fill_alpha.field]: each((_, k) => isStrong(k) ? 0.9 : 0.35),
  }
  chart.x_range.setv({start: -0.7, end: heights.length - 0.3})
  chart.y_range.setv({start: low, end: high})
}

const hops = new Float32Array(n).fill(NaN), reached = [node]
hops[node] = 0
for (const i of reached) {
  if (hops[i] == K - 1) break
  for (let at = starts[i]; at < starts[i + 1]; at++) {
    const j = columns[at]
    if (Number.isNaN(hops[j])) { hops[j] = hops[i] + 1; reached.push(j) }
  }
}
const kernel = filtered(Float64Array.from(hops, hop => hop === 0)), peak = largest(kernel) || 1

const [low, high, palette] = shown.active ? scales[K - 1] : [-peak, peak, true]
const values = shown.active == 2 ? filtered(Float64Array.from(signal)) : shown.active ? signal
  : kernel.map((value, i) => Number.isNaN(hops[i]) ? NaN : value)
bar.color_mapper.setv({low, high, palette: palettes[+palette]})
bar.title = shown.active ? 'signal' : 'kernel'
nodes.data = {...nodes.data, v: Float32Array.from(values), h0: hops}
const [x, y] = [nodes.data.x[node], nodes.data.y[node]]
selected.data = {x: [x], y: [y]}

const away = !shown.active && node != home
const ring = shown.active || away ? {dx: [], dy: [], labels: {x: [], y: [], text: []}}
  : rings[Math.min(K, rings.length) - 1]
lines.data = {x: Float64Array.from(ring.dx, d => x + d), y: Float64Array.from(ring.dy, d => y + d)}
labels.data = ring.labels
back.visible = away
const key = shown.active ? 'Before and after share one colour scale.'
  : `Pale discs are small values; grey dots are out of reach, so exactly 0.
     ${ring.labels.text.length ? 'Green rings count hops.' : ''}`
note.text = `<span data-key="filter">${key} ${laplacian}</span>
  ${away ? `This page has hop rings only for node ${bold(nodes.data.name[home])}.` : ''}
  Scroll to zoom.`

slider.title = `K = ${counted(K, 'term')}, reaching ${counted(K - 1, 'hop')}`
caption.text = shown.active
  ? `${bold(signal_name)}, ${shown.active == 1 ? 'before filtering' : 'filtered'}. Each filtered
     value is a weighted sum of the values within ${counted(K - 1, 'hop')}.`
  : `The filter, applied to an impulse at node ${bold(nodes.data.name[node])}: it reaches
     ${bold(counted(K - 1, 'hop'))}, which is ${reached.length.toLocaleString('en')} of the
     ${counted(n, 'node')}. Click another node to move it.`

for (const [place, gains] of [[1, wanted], [2, achieved]]) {
  const {glyph, data_source: source} = response.renderers[place]
  source.data = {...source.data, [glyph.y.field]: gains[K - 1]}
}
const [floor, ceiling] = response.y_range.span0 ??= [response.y_range.start, response.y_range.end]
response.y_range.setv({
  start: Math.min(floor, ...achieved[K - 1]), end: Math.max(ceiling, ...achieved[K - 1]),
})
const room = 0.1 * largest(theta) || 1
drawBars(coefficients, theta, () => true, Math.min(0, ...theta) - room, Math.max(0, ...theta) + room)
fit.text = `<b>Coefficients</b>: the fit's largest error is ${errors[K - 1]}`

const byHop = new Float64Array(K)
for (const i of reached) byHop[hops[i]] += (kernel[i] / peak) ** 2
const total = byHop.reduce((a, b) => a + b) || 1, shares = byHop.map(part => 100 * part / total)
let sum = 0
const within = Math.max(shares.findIndex(share => (sum += share) >= 95 - 1e-10), 0)
drawBars(energy, shares, hop => hop <= within, 0, 1.08 * largest(shares) || 1)
radius.text = `<span data-key="energy"><b>Energy per hop</b>: 95% within
  ${counted(within, 'hop')}</span>`
