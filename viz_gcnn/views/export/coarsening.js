// Answers every control of a saved coarsening page. Undeclared names come from coarsening.py.
// A level has a step for each decision, and a last one for its finished picture.

const [FREE, REGULAR, SINGLETON] = [0, 1, 2]
const lastOf = number => levels[number].captions.length - 1
// Bokeh's arrays cannot make slices of themselves.
const part = (array, start, stop) => Array.from({length: stop - start}, (_, i) => array[start + i])

function go(number, place) {
  const here = levels[number], last = lastOf(number), finished = place >= last
  step.shown = [number, last ? place : 1]
  level.value = number
  step.setv({
    end: Math.max(last, 1), value: last ? place : 1, disabled: !last,
    title: !last ? 'The coarsest level'
      : finished ? `All ${last.toLocaleString('en')} decisions made`
      : `Decision ${(place + 1).toLocaleString('en')} of ${last.toLocaleString('en')}`,
  })
  levels.forEach((each, other) => { each.figure.visible = other == number })
  caption.text = here.captions[place]
  detail.text = here.details[place]

  const {nodes, pairs, padding, decided} = here
  const kind = i => decided[i] > place ? FREE : pairs.data.at[i] <= place ? REGULAR : SINGLETON
  if (last) nodes.data = {...nodes.data, v: Float32Array.from(decided, (_, i) => kind(i))}
  pairs.tags = [place]
  padding.whole ??= padding.data
  padding.data = finished ? padding.whole : {x: [], y: []}

  const path = part(here.paths, 3 * place, 3 * place + 3).filter(node => node >= 0)
  const offers = finished ? [] : part(here.offers, here.starts[place], here.starts[place + 1])
  const points = list => ({
    x: Float64Array.from(list, node => here.x[node] ?? NaN),
    y: Float64Array.from(list, node => here.y[node] ?? NaN),
  })
  const circled = [...path.slice(0, 1), ...offers]
  here.offered.data = points(offers.flatMap(node => [path[0], node, -1]))
  here.chosen.data = points(path)
  here.halos.data = {...points(circled), extra: circled.map((_, i) => i ? 6 : 16)}
  if (here.close_up && path.length) closeIn(here, here.x[path[0]], here.y[path[0]])
  else if (here.close_up) here.figure.reset.emit()
}

// A level that has only now come into sight has no size yet, and frames itself once it has.
function closeIn({figure, close_up: height}, x, y) {
  const asked = step.shown
  const frame = () => {
    const view = Bokeh.index.find_one(figure)
    if (step.shown != asked) return
    if (!view?.el.clientHeight || !(figure.inner_height > 40)) return setTimeout(frame, 50)
    const width = height * figure.inner_width / figure.inner_height
    figure.x_range.setv({start: x - width / 2, end: x + width / 2})
    figure.y_range.setv({start: y - height / 2, end: y + height / 2})
  }
  setTimeout(frame, 50)
}

function move(by) {
  const number = level.value, place = Math.min(step.value, lastOf(number)) + by
  if (place < 0) number ? go(number - 1, lastOf(number - 1)) : go(0, 0)
  else if (place <= lastOf(number)) go(number, place)
  else if (number + 1 < levels.length) go(number + 1, 0)
  else play.active = false
}

// Moving a slider from here calls this script again, which then finds nothing to do.
const origin = cb_obj.origin ?? cb_obj, here = levels[level.value], last = lastOf(level.value)
if (origin === back || origin === forward) move(origin === back ? -1 : 1)
else if (origin === play) {
  clearInterval(play.timer)
  play.label = play.active ? 'Pause' : 'Play'
  if (play.active) {
    if (step.value >= last) go(last ? level.value : 0, 0)
    play.timer = setInterval(() => move(1), 700)
  }
} else if (origin === here.nodes && last) {
  const [node] = here.nodes.tags, paired = here.pairs.data.at[node]
  go(level.value, Math.min(paired < last ? paired : here.decided[node], last))
} else if (!step.shown) go(level.value, Math.min(step.value, last))
else if (level.value != step.shown[0]) go(level.value, last)
else if (step.value != step.shown[1]) go(level.value, Math.min(step.value, last))
