import io
import re
import select
import socket

import numpy as np
import pandas as pd

from tests.browser import driver

POINTS = "model('loss-lines').data.xs[0].length"


def step_shown(app):
    story = app.page.locator(".training-caption").get_by_text("step").inner_text()
    return int(re.search(r"step ([\d,]+)", story)[1].replace(",", ""))


def test_train_pause_resume_stop_and_reset(app, browser, server):
    app.tab("Training")
    app.text("Ready.")
    app.text("this network uses the 28×28 grid")
    app.enter("Architecture", "GC8-<b>P4")
    app.text("Cannot read the layer '<b>P4'")
    app.enter("Architecture", "GC8-P4")
    app.enter("Epochs", "9999")
    app.text("213×8")
    untrained = app.column("responses-now", "y")

    app.press("Start")
    app.until(f"{POINTS} >= 3")
    app.until(f"{POINTS} > {app.page.evaluate(POINTS)}")
    app.until("model('score-lines').data.ys[0].at(-1) > 80")
    assert app.column("responses-now", "y")[:100] != untrained[:100]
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
    app.choose("Filter family", "GCN")
    app.press("Reset")
    app.text("previous run")
    app.until(f"{POINTS} == 0")

    app.idle()
    app.press("Data")
    app.text("Press Start to train on it")
    app.press("Train")
    app.enter("Architecture", "GC32-P4")
    app.until("model('responses').x_range.end >= 8 && model('kernels').y_range.start <= -4")


def test_a_run_pauses_when_its_tab_closes(tab, tmp_path):
    script = tmp_path / "training.py"
    script.write_text(
        "import viz_gcnn as vg\n"
        "view = vg.TrainingView(architecture='GC1-P16', K=1, epochs=9999, active=False)\n"
        "tell = lambda _, now: now.status == 'paused' and print(now.status, flush=True)\n"
        "watch = lambda event, tell=tell: event.new.background.trainer.observers.append(tell)\n"
        "view.state.current.param.watch(watch, 'run')\n"
        "view.active = True; view.start()\n"
        "view.servable()\n"
    )
    quickly = ("--check-unused-sessions=500", "--unused-session-lifetime=10000")
    printed, output = socket.socketpair()
    printed.settimeout(120)
    with printed, output, driver.panel_served(*quickly, script=script, stdout=output) as url:
        tab.page.goto(f"{url}/training")
        tab.until(f"{POINTS} >= 2")
        assert select.select([printed], [], [], 0)[0] == []
        tab.page.goto("about:blank")
        assert printed.recv(6) == b"paused"


def test_upload_train_open_a_filter_save_and_reopen(app, server, tmp_path):
    x = np.random.default_rng(0).normal(size=(200, 6))
    table = pd.DataFrame(x, columns=[*"abcde", "<img src=x>"]).assign(up=(x[:, 0] > 0) * 1)
    table.to_csv(path := tmp_path / "trials.csv", index=False, sep=";", decimal=",")
    app.tab("Training")
    app.text("Ready.")
    app.choose("Data", "Your table of samples")
    app.page.locator(".drop-samples input[type=file]").set_input_files(path)
    app.text("Which column of trials.csv is to be predicted?")
    app.press("up")
    app.text("trials.csv: 2 classes")
    app.press("Train")
    app.text("6×16")
    app.enter("Epochs", "20")
    app.press("Start")
    app.text("of the test samples right")
    scores = app.page.evaluate("Array.from(model('score-lines').data.ys[0])")
    assert scores[-1] > 85

    def open_a_filter():
        app.press("Inside")
        app.drawn("model-kernel")
        app.idle()
        app.page.mouse.click(*app.point("model-curves", 3.5, -0.5))
        app.text("channel 0 to channel 3")
        app.idle()
        return app.column("model-kernel-nodes", "v")

    kernel = open_a_filter()
    app.press("Runs")
    with app.page.expect_download() as download:
        app.press("Save this run")
    download.value.save_as(saved := tmp_path / "run.zip")

    app.page.evaluate("sessionStorage.clear()")
    app.open(server).tab("Training")
    app.text("Ready.")
    app.press("Runs")
    app.page.locator(".drop-runs input[type=file]").set_input_files(path)
    app.text("Cannot read trials.csv as a saved run")
    app.page.locator(".drop-runs input[type=file]").set_input_files([saved, saved])
    app.until("model('runs-score-lines').data.ys.length == 2")
    app.text("trials.csv: GC16-FC64")
    assert app.page.evaluate("Array.from(model('runs-score-lines').data.ys[1])") == scores
    assert open_a_filter() == kernel


def test_the_karate_club_pulls_apart_survives_a_reload_and_needs_its_graph(app):
    app.tab("Training")
    app.text("Ready.")
    app.choose("Data", "Karate club")
    app.text("34×34")
    app.until("model('embedding-nodes').get_length() == 34")
    before = np.ptp(app.column("embedding-nodes", "x"))
    app.enter("Epochs", "9999")
    app.press("Start")
    app.until(f"{POINTS} > 40")
    assert np.ptp(app.column("embedding-nodes", "x")) > 3 * before
    step, address = step_shown(app), app.page.url
    assert app.page.evaluate("Object.values(sessionStorage)[0]") not in address
    app.page.reload()
    app.text("34×34")
    app.press("Stop")
    app.text("Stopped")
    assert step_shown(app) > step
    app.press("Compare")
    app.enter("Seeds", "2")
    app.enter("Epochs", "60")
    app.text("6 runs of GC4-GC4-GC2")
    app.press("Run the comparison")
    app.text("ahead of a network with no graph")
    lines = ["GCN", "No graph", "Rewired graph", "Linear model"]
    assert app.column("compared-score-lines", "label") == lines

    drawn = "view('compared-score').canvas_view.bbox.height"
    height = app.page.evaluate(drawn)
    app.page.evaluate(
        """() => [...Bokeh.documents[0].all_models]
            .find(each => each.css_classes?.includes('comparison-table'))
            .setv({text: 'many words '.repeat(300)}, {sync: false})"""
    )
    app.until(f"{drawn} < {height} - 80")


def test_five_tabs_train_at_once(browser, server):
    tabs = [driver.App(browser) for _ in range(5)]
    for tab in tabs:
        tab.page.goto(f"{server}?tab=Training")
        tab.text("Ready.")
        tab.enter("Architecture", "GC4-P16")
        tab.enter("Epochs", "9999")
        tab.text("784×4")
    for tab in tabs:
        tab.press("Start")
    for tab in tabs:
        tab.until(f"{POINTS} > 3")
    for tab in tabs:
        tab.until(f"{POINTS} > {tab.page.evaluate(POINTS)}")
    for tab in tabs:
        tab.press("Stop")
        tab.text("Stopped")
        tab.close()
        assert tab.errors == []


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
    kernels = "model('kernels-image').data.image[0].slice(12000, 12300).join()"
    before = app.page.evaluate(kernels)
    app.run_cell(2)
    app.until(f"{POINTS} > {points} + 3 && {kernels} != {before!r}")
    app.run_cell(3)
    app.text("Stopped")


def test_predictions_are_sorted_downloaded_and_made_for_new_rows(app, tmp_path):
    x = np.random.default_rng(0).normal(size=(120, 5))
    table = pd.DataFrame(x, columns=[*"abcde"]).assign(label=np.where(x[:, 0] > 0, "<b>up", "down"))
    table.insert(2, "trial", [f"T{at:03}" for at in range(120)])
    table.loc[7, "label"] = ""
    table.to_csv(path := tmp_path / "trials.csv", index=False)
    table[:2].assign(trial=["=new", "newer"]).iloc[:, ::-1].to_csv(
        tmp_path / "new.csv", index=False
    )
    app.tab("Training")
    app.text("Ready.")
    app.choose("Data", "Your table of samples")
    app.page.locator(".drop-samples input[type=file]").set_input_files(path)
    app.laid_out("split")
    app.enter("Shares", "50 25 25")
    app.text(re.compile("(59|60) samples to train on"))
    assert "T007: 1 in unlabelled" in app.column("split-marks", "tip")
    app.press("Start")
    app.text("Linear, no graph")

    app.press("Predict")
    app.text("120 predictions for trials.csv")
    app.press("p_<b>up")
    app.page.locator("th[aria-sort=ascending]").wait_for()
    saved = pd.read_csv(io.BytesIO(app.download("Download the table")))
    assert saved["p_<b>up"].is_monotonic_increasing
    assert saved.set_index("trial").split["T007"] == "unlabelled"
    assert app.page.locator(".predictions td").first.inner_text() == saved.trial[0]
    app.page.locator(".drop-new-rows input[type=file]").set_input_files(tmp_path / "new.csv")
    app.text("=new")

    app.press("Inside")
    app.press("One sample")
    held = saved[saved.split == "validation"].iloc[-1]
    app.enter("trial", held.trial)
    app.text(f"trial {held.trial}, truly {held.truth}: the network answers {held.prediction}")
