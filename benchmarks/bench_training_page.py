"""The Training tab in Chromium, with its default settings."""

from subprocess import DEVNULL
from time import perf_counter

from benchmarks.bench_page import slide
from benchmarks.harness import Row, need, once
from gcnn_engine.training import Settings, Trainer, digits_task
from tests.browser import driver

EPOCHS = 4


def set_epochs(app, count):
    field = app.page.get_by_label("Epochs", exact=True)
    field.click()
    app.idle()
    field.fill(str(count))
    field.press("Enter")


def rows(device):
    need("panel")
    Trainer(digits_task(), Settings(device=device)).train_step()
    settings = Settings(epochs=EPOCHS, device=device)
    bare = min(once(Trainer(digits_task(), settings).fit)[1] for _ in range(2))
    with driver.chromium() as browser, driver.served(stdout=DEVNULL) as url:
        app = driver.App(browser).open(url)
        start = perf_counter()
        app.tab("Training")
        app.text("Ready.")
        yield Row("Opening the tab, torch's import included", perf_counter() - start)
        set_epochs(app, EPOCHS)
        app.until(f"model('loss').x_range.end < {EPOCHS + 1}")
        app.idle()
        # The browser is told when to look, as polling would take a share of the cores.
        app.page.evaluate(
            """() => {
                const lines = model('score-lines'), when = passed => new Promise(resolve =>
                    lines.properties.data.change.connect(() => passed(lines.data) && resolve()))
                window.good = when(data => data.ys[0].at(-1) >= 95)
                window.done = when(data => data.xs[0].at(-1) >= EPOCHS)
            }""".replace("EPOCHS", str(EPOCHS))
        )
        app.press("Start")
        start = perf_counter()
        app.page.evaluate("Promise.race([good, done])")
        seconds = perf_counter() - start
        epoch, score = app.page.evaluate(
            "['xs', 'ys'].map(c => model('score-lines').data[c][0].at(-1))"
        )
        note = f"{score:.1f}% after {epoch:g} epochs"
        yield Row("Start to 95% on the held-out digits, on screen", seconds, note=note, within=30)
        app.page.evaluate("done")
        seconds = perf_counter() - start
        note = f"{bare / seconds:.0%} of the speed with no page, which takes {bare:.1f} s"
        yield Row(f"{EPOCHS} epochs on the page", seconds, note=note)
        set_epochs(app, 100)
        app.press("Start")
        app.text("of 100")
        app.tab("Filter")
        app.idle()
        yield Row("K slider to paint, Minnesota, while training", slide(app))
