"""Saved pages from file://, held to the engine's answers; and the two buttons."""

import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gcnn_engine as ge
import viz_gcnn as vg
from gcnn_engine.coarsening.slices import FREE, kinds
from gcnn_engine.filters.locality import kernel_at
from gcnn_engine.graphs.hops import ball
from viz_gcnn.views.export import save_page

HOSTILE = "</script><img src=x onerror=alert(1)> $$x$$"
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def opened(tab, tmp_path):
    """Call it with a view, a run or a file. The page may request nothing but itself."""
    requests = []
    tab.page.on("request", lambda request: requests.append(request.url))

    def open_page(source):
        path = (
            source if source == tmp_path / "page.html" else save_page(source, tmp_path / "a.html")
        )
        tab.page.route(path.as_uri(), lambda route: route.continue_())
        tab.page.goto(path.as_uri())
        tab.until("model('caption').text")
        return tab

    yield open_page
    files = {url for url in requests if url.startswith("file:")}
    assert len(files) == 1


def named_karate():
    graph = ge.example("karate")
    names = pd.Index([HOSTILE, *(f"member {i}" for i in range(1, graph.n_nodes))])
    heights = pd.DataFrame({HOSTILE: np.linspace(150, 190, graph.n_nodes)})
    return replace(graph, names=names, title=HOSTILE, attributes=heights)


def slide(app, name, key, times=1):
    handle = app.page.evaluate_handle(f"view('{name}').shadow_el.querySelector('.noUi-handle')")
    for _ in range(times):
        handle.as_element().press(key)


def texts(picture):
    return {text.text: text for text in picture.iter(f"{SVG}text")}


def test_a_saved_filter_rings_the_hops_of_its_node(opened):
    view = vg.FilterView("grid", K=2, node=406)
    app, xy = opened(view), view.workspace.xy

    def ringed():
        """The nodes inside the outermost ring, which on a grid is the first piece of the line."""
        x, y = (np.array(app.column("filter-rings", axis)) for axis in "xy")
        end = np.flatnonzero(np.isnan(x))[1]
        ax, ay, bx, by = x[1 : end - 1], y[1 : end - 1], x[2:end], y[2:end]
        turns = [np.angle((bx + 1j * by - p) / (ax + 1j * ay - p)).sum() for p in xy @ [1, 1j]]
        return set(np.flatnonzero(np.abs(turns) > np.pi))

    assert ringed() == set(ball(view.graph, 406, 1).nodes)
    slide(app, "K", "ArrowRight", 2)
    app.text("reaching 3 hops")
    assert app.column("filter-ring-labels", "text") == ["3", "2", "1"]
    assert ringed() == set(ball(view.graph, 406, 3).nodes)
    app.click_node("filter", 408)
    app.text("hop rings only for node 406")
    assert app.column("filter-rings", "x") == []
    app.press("Back to the rings")
    app.text("Green rings count hops")
    assert ringed() == set(ball(view.graph, 406, 3).nodes)


def test_a_saved_filter_follows_its_slider_and_clicks(opened):
    view = vg.FilterView(named_karate(), K=2, node=0, signal=HOSTILE, show="filtered")
    app = opened(view)
    app.text(f"{HOSTILE}, filtered")
    assert app.page.locator("img").count() == 0
    slide(app, "K", "ArrowRight")
    app.text("K = 3 terms, reaching 2 hops")
    view.K = 3
    design = view.picture.design
    np.testing.assert_allclose(app.column("filter-nodes", "v"), view.picture.after, atol=1e-4)

    assert app.page.evaluate("view('filter').el.getBoundingClientRect().bottom") > 680
    app.press("Kernel")
    app.text(f"at node {HOSTILE}")
    app.click_node("filter", "member 16")
    kernel = kernel_at(design.filter, design.lap, 16)
    app.text(f"member 16: it reaches 2 hops, which is {len(kernel.support.nodes)} of the 34 nodes")
    np.testing.assert_allclose(app.column("filter-nodes", "v"), kernel.masked(), atol=1e-6)
    app.text(f"95% within {kernel.radius()} hop")
    bars = "model('energy').renderers[0]"
    shares = app.page.evaluate(f"{bars}.data_source.data[{bars}.glyph.top.field]")
    np.testing.assert_allclose(shares, 100 * kernel.energy, atol=1e-9)


def test_a_saved_coarsening_steps_through_every_level(opened):
    view = vg.CoarseningView(named_karate(), levels=2, decision=0)
    app, tree = opened(view), view.tree

    def shows(level, index):
        total = tree.matchings[level].n_decisions
        app.text(f"All {total} decisions" if index is None else f"Decision {index + 1} of {total}:")
        app.drawn(f"level-{level}")
        codes = app.column(f"level-{level}-nodes", "v")
        assert codes == (kinds(tree, level, index) - FREE).tolist()
        if index is not None:
            circled = 1 + len(tree.decision(level, index).candidates)
            assert len(app.column(f"level-{level}-halos", "x")) == circled

    shows(0, 0)
    app.press("Next")
    shows(0, 1)
    slide(app, "step", "ArrowRight", 3)
    shows(0, 4)
    app.click_node("level-0", HOSTILE)
    shows(0, tree.matchings[0].decision_of(0))
    app.text(HOSTILE[:30])
    assert app.page.locator("img").count() == 0
    slide(app, "level", "ArrowRight")
    shows(1, None)
    app.press("Next")
    app.text("Level 2 is the coarsest")
    app.press("Previous")
    shows(1, None)
    app.press("Play")
    app.text("Decision 2 of")
    app.press("Pause")

    app.press("Figures")
    picture = ElementTree.fromstring(app.download("level-1.svg"))
    assert "singleton" in [text.text for text in picture.iter(f"{SVG}text")]
    assert not list(picture.iter(f"{SVG}image"))  # not even the legend's keys


def test_a_large_saved_coarsening_closes_in_on_each_visit(opened):
    view = vg.CoarseningView("minnesota", levels=2)
    app, span = opened(view), "(r => r.end - r.start)(model('level-1').y_range)"
    app.press("Next")
    xy = view.moment.hierarchy.xy[1]
    app.until(f"{span} < {np.ptp(xy[:, 1]) / 2}")
    middle = app.page.evaluate("(r => (r.end + r.start) / 2)(model('level-1').y_range)")
    assert middle == pytest.approx(xy[view.tree.decision(1, 0).node, 1])
    slide(app, "step", "End")
    app.until(f"{span} > {np.ptp(xy[:, 1])}")


def test_a_saved_run_shows_its_scores_and_each_kernel(opened):
    from gcnn_engine.training import SavedRun, Settings, Trainer, karate_task

    trainer = Trainer(karate_task(), Settings("GC4", K=3, epochs=3, init="glorot"))
    run = SavedRun.of(trainer, trainer.fit())
    app = opened(run)
    app.text(f"Validation accuracy {run.history.validation.score:.1%}")
    app.text(run.assessment.verdict)
    app.text("from input channel 0. A cell a filter")
    node = vg.Workspace(run.graph).node
    kernels = run.model.convolutions[0].kernels(node)[:, 0].detach().numpy()
    slide(app, "filter", "ArrowRight", 2)
    app.text("Filter: 2")
    shown = np.nan_to_num(app.column("kernel-nodes", "v"))
    np.testing.assert_allclose(shown, kernels[:, 2], atol=1e-6)


def test_the_explorer_gives_figures_for_paper_and_a_page(tab, server, opened, tmp_path):
    app = tab.open(server, dark=True)
    ink = "model('response').below[0].axis_label_text_color"
    before = app.page.evaluate(ink)
    app.press("Figures")
    chart = ElementTree.fromstring(app.download("response.svg"))
    labels = texts(chart)
    assert labels["gain"].get("fill") == "#222222"
    assert labels["wanted"].get("fill") == "rgb(34, 34, 34)"  # its key, without the hint to drag
    assert "eigenvalues" in labels
    assert not any(word in (label or "") for label in labels for word in ("drag", "rings"))
    assert float(chart.get("height")) > app.page.evaluate("view('response').bbox.height") + 15
    assert not list(chart.iter(f"{SVG}image"))
    graph = ElementTree.fromstring(app.download("filter.svg"))
    assert {text.get("fill") for text in graph.iter(f"{SVG}text") if text.text == "kernel"} == {
        "#222222"
    }
    assert len(list(graph.iter(f"{SVG}path"))) > 200
    picture = Image.open(io.BytesIO(app.download("filter.png"))).convert("RGB")
    assert picture.width == 4 * float(graph.get("width"))
    assert np.median(picture) == 255
    assert np.ptp(np.asarray(picture), axis=2).max() > 150  # it has colour
    app.press("Close")
    assert app.page.evaluate(ink) == before

    app.slider("K =").fill("5")
    app.text("reaches 4 hops")
    (tmp_path / "page.html").write_bytes(app.download("Save page"))
    app.tab("Coarsening")
    app.drawn("coarsening")
    app.text("It settled the selected node")
    app.press("Figures")
    assert b"<line" in app.download("the-node-and-its-neighbours.svg")
    assert app.page.locator(".figures figure").count() == 3
    opened(tmp_path / "page.html").text("K = 5 terms")


def test_the_training_tab_saves_its_run_as_a_page(tab, server, opened, tmp_path):
    app = tab
    app.page.goto(f"{server}?tab=Training")
    app.text("Ready.")
    app.press("Save page")
    app.text("There is no run to save yet")
    app.choose("Data", "Karate club")
    app.text("34×34")
    app.enter("Epochs", "9999")  # so that it cannot finish before it is stopped
    app.press("Start")
    app.until("model('loss-lines').data.xs[0].length > 3")
    app.press("Stop")
    app.text("Stopped")
    losses = "Array.from(model('loss-lines').data.ys[0])"
    app.idle()
    live = app.page.evaluate(losses)
    (tmp_path / "page.html").write_bytes(app.download("Save page"))
    opened(tmp_path / "page.html").text("Stopped at epoch")
    assert app.page.evaluate(losses) == pytest.approx(live)


def test_both_buttons_work_in_a_notebook(notebook):
    app = notebook("import viz_gcnn as vg\nvg.FilterView('karate', K=3)")
    app.drawn("filter")
    assert b"A Chebyshev filter" in app.download("Save page")
    app.press("Figures")
    assert app.download("filter.png").startswith(b"\x89PNG")
