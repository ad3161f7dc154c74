"""The time from a user's action to a changed picture, measured in the browser."""

import statistics

# The clock starts at the last input event, and stops at the first frame in which a small copy of
# the figure's canvas differs from what it was before the action.
_WATCH = """name => {
    const copy = new OffscreenCanvas(160, 160).getContext('2d', {willReadFrequently: true})
    const look = () => {
        copy.clearRect(0, 0, 160, 160)
        copy.drawImage(view(name).canvas_view.primary.canvas, 0, 0, 160, 160)
        return new Uint32Array(copy.getImageData(0, 0, 160, 160).data.buffer)
    }
    const before = look()
    let start = null
    for (const kind of ['keydown', 'input', 'pointerup', 'pointermove'])
        addEventListener(kind, () => start = performance.now(), {capture: true})
    window.painted = new Promise(resolve => {
        const plot = view(name), check = () => {
            if (start === null || look().every((pixel, i) => pixel === before[i])) return
            plot.repainted.disconnect(check)
            resolve((performance.now() - start) / 1000)
        }
        plot.repainted.connect(check)
        setTimeout(() => resolve(Infinity), 20000)
    })
}"""
_AWAIT = """name => {
    let start
    addEventListener('keydown', () => start = performance.now(), {capture: true, once: true})
    window.painted = new Promise(resolve => {
        const check = () => {
            let plot
            try { plot = view(name).parent } catch {}
            if (!plot?.has_finished()) return requestAnimationFrame(check)
            const copy = new OffscreenCanvas(160, 160).getContext('2d', {willReadFrequently: true})
            copy.drawImage(plot.canvas_view.primary.canvas, 0, 0, 160, 160)
            copy.getImageData(0, 0, 160, 160)
            resolve((performance.now() - start) / 1000)
        }
        check()
        setTimeout(() => resolve(Infinity), 60000)
    })
}"""


def to_new_figure(app, title, action):
    """The seconds from the key press in ``action`` until the figure with this title is drawn."""
    app.page.evaluate(_AWAIT, title)
    action()
    seconds = app.page.evaluate("painted")
    app.page.wait_for_timeout(500)
    return seconds


def to_paint(app, figure, actions, rest=0.6):
    """The median over ``actions``, after the first, of the seconds until ``figure`` changes."""
    times = []
    for action in actions:
        app.page.evaluate(_WATCH, figure)
        action()
        times.append(app.page.evaluate("painted"))
        app.page.wait_for_timeout(1000 * rest)
    return statistics.median(times[1:])
