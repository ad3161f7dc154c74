"""Remake the pictures in ``docs/images``, in Chromium.

    python -m scripts.screenshots [NAME ...]

A NAME is a picture's file name without its ending. With none, all are made.
"""

import argparse
import io
import re

from PIL import Image

from tests.browser import driver

IMAGES = driver.ROOT / "docs" / "images"
ANIMATION_WIDTH, ANIMATION_BYTES = 1000, 1_500_000
# The page's own work is done once Bokeh has painted and the browser has had a moment to spare.
_PAINTED = """async () => {
    await document.fonts.ready
    await new Promise(done => requestIdleCallback(done))
    await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))
}"""


def still(app):
    """The window, once no work is shown and it has stopped changing."""
    app.page.evaluate("document.activeElement.blur()")
    app.page.mouse.move(400, 20)  # off the controls, whose explanations would show
    before = None
    for _ in range(100):
        app.page.locator(".status").first.wait_for(state="hidden")
        app.page.evaluate(_PAINTED)
        now = app.page.screenshot()
        if now == before:
            return Image.open(io.BytesIO(now)).convert("RGB")
        before = now
    raise RuntimeError("The page never came to rest.")


def charts(app, *names):
    for name in names:
        app.laid_out(name)


def filter_tab(app):
    app.text("95% within")
    charts(app, "response", "coefficients", "energy")


def spectrum_tab(app):
    app.choose("Graph", "Random sensor network")
    app.text("of the 300 nodes")
    app.tab("Spectrum")
    app.text(re.compile(r"Mode \d+ has"))
    charts(app, "eigenvalues", "density")


def coarsening_tab(app):
    app.choose("Graph", "The paper's 8 nodes")
    app.tab("Coarsening")
    app.text("3 pairs")
    app.press("Start")
    app.text("Decision 1 of")


def training_tab(app):
    app.tab("Training")
    app.text("Ready.")
    app.enter("Epochs", "2")
    app.press("Start")
    app.page.locator(".training-caption").get_by_text("Finished").wait_for(timeout=600_000)


def inside_page(app):
    app.tab("Training")
    if not app.page.locator(".training-caption").get_by_text("Finished").count():
        training_tab(app)
    app.press("Inside")
    app.drawn("model-kernel")
    app.text("channel 0 to channel")


def graph_tab(app):
    app.tab("Graph")
    app.text("Try K = ")
    charts(app, "reach", "degrees")


def constructions_page(app):
    app.tab("Graph")
    app.press("Build from data")
    app.text("400 nodes")
    app.drawn("built")


def motifs_tab(app):
    app.tab("Motifs")
    app.press("Open a directed example")
    app.text("a feed-forward loop")
    charts(app, "sweep", "motif", "arcs")


#: Each group shares one visit to the explorer, so that the network is trained once.
VISITS = (
    {"filter": filter_tab, "graph": graph_tab, "constructions": constructions_page},
    {"spectrum": spectrum_tab},
    {"coarsening": coarsening_tab},
    {"motifs": motifs_tab},
    {"training": training_tab, "model": inside_page},
)


def animation(app):
    """Frames with their milliseconds: a click, K growing, then the steps of a coarsening."""
    app.choose("Graph", "Random sensor network")
    app.text("of the 300 nodes")

    def set_k(K):
        app.slider("K =").fill(str(K))
        app.text(f"reaches {K - 1} hop")
        app.text(f"reaching {K - 1} hop")
        app.until(f"model('coefficient-handles').get_length() == {K}")

    set_k(3)
    yield still(app), 1200
    for node in (7, 50):
        app.click_node("filter", node)
        app.text(f"at node {node}:")
        yield still(app), 900
    for K in (4, 5, 6, 8, 10, 12):
        set_k(K)
        yield still(app), 1400 if K == 12 else 550
    coarsening_tab(app)
    for words in ("Decision 2 of", "Decision 3 of", "Decision 4 of", "Decision 5 of", "is matched"):
        yield still(app), 1000
        app.press("Next")
        app.text(words)
    yield still(app), 1000
    for words in ("of level 1 is visited", "Decision 2 of"):
        app.press("Next")
        app.text(words)
        yield still(app), 1200


def in_palette(picture, colours=256):
    return picture.quantize(colours, Image.Quantize.MAXCOVERAGE, 2, dither=Image.Dither.NONE)


def save_animation(frames, path):
    pictures, durations = zip(*frames, strict=True)
    size = (ANIMATION_WIDTH, ANIMATION_WIDTH * pictures[0].height // pictures[0].width)
    first, *rest = (in_palette(each.resize(size, Image.Resampling.LANCZOS)) for each in pictures)
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)
    if path.stat().st_size > ANIMATION_BYTES:
        raise RuntimeError(f"{path.name} has grown to {path.stat().st_size:,} bytes.")


def main():
    known = [*(name for visit in VISITS for name in visit), "explorer"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    wanted = parser.parse_args().names or known
    if unknown := set(wanted) - set(known):
        parser.error(f"no picture is named {', '.join(unknown)}")
    with driver.chromium() as browser, driver.served() as url:
        for visit in VISITS:
            if names := [name for name in visit if name in wanted]:
                app = driver.App(browser).open(url)
                for name in names:
                    visit[name](app)
                    in_palette(still(app)).save(IMAGES / f"{name}.png", optimize=True)
                    print(f"{name}.png", *app.errors, flush=True)
                app.close()
        if "explorer" in wanted:
            save_animation(animation(driver.App(browser).open(url)), IMAGES / "explorer.gif")
            print("explorer.gif")


if __name__ == "__main__":
    main()
