import re
import time

from tests.browser import driver

POINTS = "model('training-loss').get_length()"


def enter(app, label, text):
    field = app.page.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Enter")


def step_shown(app):
    story = app.page.locator(".training-story").get_by_text("step").inner_text()
    return int(re.search(r"step ([\d,]+)", story)[1].replace(",", ""))


def test_train_pause_resume_stop_and_reset(app, browser, server):
    app.tab("Training")
    app.text("Ready.")
    app.text("this network uses the 28×28 grid")
    enter(app, "Architecture", "GC8-<b>P4")
    app.text("Cannot read the layer '<b>P4'")
    enter(app, "Architecture", "GC8-P4")
    enter(app, "Epochs", "9999")
    app.text("213×8")
    untrained = app.column("filter-gains", "y")

    app.press("Start")
    app.until(f"{POINTS} >= 3")
    app.until(f"{POINTS} > {app.page.evaluate(POINTS)}")
    app.until("model('held-out-accuracy').data.y.at(-1) > 80")
    assert app.column("filter-gains", "y")[:100] != untrained[:100]
    app.press("Pause")
    app.text("Paused")
    paused_at = step_shown(app)

    other = driver.App(browser).open(server)
    other.tab("Training")
    other.text("Ready.")
    other.text("784×32")
    other.close()
    assert step_shown(app) == paused_at

    app.press("Resume")
    app.tab("Filter")
    app.slider("K =").fill("2")
    app.until("model('filter-nodes').data.v.filter(v => !isNaN(v)).length < 9")
    app.tab("Training")
    app.press("Stop")
    app.text("Stopped")
    assert step_shown(app) > paused_at
    app.choose("Filters", "GCN")
    app.press("Reset")
    app.text("previous run")
    app.until(f"{POINTS} == 0")


def test_a_run_stops_when_its_tab_closes(tab, tmp_path):
    ended, script = tmp_path / "ended", tmp_path / "training.py"
    script.write_text(
        "from pathlib import Path; import viz_gcnn as vg\n"
        "view = vg.TrainingView(architecture='GC1-P16', K=1, epochs=9999)\n"
        f"note = Path({str(ended)!r})\n"
        "view.state.param.watch(lambda event, note=note: note.write_text(event.new), 'status')\n"
        "view.start()\n"
        "view.servable()\n"
    )
    quickly = ("--check-unused-sessions=500", "--unused-session-lifetime=10000")
    with driver.panel_served(*quickly, script=script) as url:
        tab.page.goto(f"{url}/training")
        tab.until(f"{POINTS} >= 2")
        assert ended.read_text() == "running"
        tab.page.goto("about:blank")
        deadline = time.monotonic() + 60
        while ended.read_text() != "stopped" and time.monotonic() < deadline:
            time.sleep(0.2)
        assert ended.read_text() == "stopped"


def test_in_jupyterlab(notebook):
    app = notebook(
        "import viz_gcnn as vg\nview = vg.TrainingView(architecture='GC8-P4', epochs=9999)\nview",
        "print(view.status, view.model.layers.conv1.K, view.history.latest.step > 0)",
        "view.resume()",
        "view.stop()",
    )
    app.text("Ready.")
    app.press("Start")
    app.until(f"{POINTS} >= 3")
    app.press("Pause")
    app.text("Paused")
    assert app.run_cell(1).split() == ["paused", "25", "True"]
    points = app.page.evaluate(POINTS)
    kernels = "model('kernel-tiles').data.image[0].slice(0, 20).join()"
    before = app.page.evaluate(kernels)
    app.run_cell(2)
    app.until(f"{POINTS} > {points} + 3 && {kernels} != {before!r}")
    app.run_cell(3)
    app.text("Stopped")
