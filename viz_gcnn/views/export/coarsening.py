"""The matching as a saved page, which still steps through every decision of every level."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from bokeh import layouts, models

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.base.progress import report
from gcnn_engine.coarsening import METHODS
from gcnn_engine.coarsening.slices import FAKE, REGULAR, SINGLETON
from gcnn_engine.graphs.graph import Graph
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.coarsening.matching import MatchingCanvas
from viz_gcnn.plots.coarsening.tree import TreePlot
from viz_gcnn.state.coarsening.replay import Moment, ReplayState
from viz_gcnn.views.coarsening import decision
from viz_gcnn.views.export import document, script
from viz_gcnn.views.export.document import packed, words
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.tables import kind_mark

MAX_NODES, MAX_EDGES = 20_000, 200_000
#: A graph that will not shrink has about as many decisions on every level as it has nodes.
MAX_DECISIONS = 60_000
#: Up to this many decisions, each comes with its close-up and its table of scores.
MAX_DETAILED = 1_000
_MAX_CANDIDATES = 200
#: The settings that the page follows, and those that change no picture.
KEPT = ("seed", "visit", "level", "decision", "fast")
#: A level with more nodes is stepped through in a close-up, about this many nodes high.
_MAX_WHOLE, _CLOSE_UP = 1000, 10


def check_size(graph: Graph) -> None:
    document.check_fits(graph, "coarsening", MAX_NODES, MAX_EDGES)


def writer(state: ReplayState) -> Callable[[], str]:
    """A function for a job to call, which makes the page of the tree and the moment in sight."""
    check_size(state.workspace.graph)
    if (moment := state.current) is None:
        raise InputError("The graph has not been coarsened yet.")
    total = sum(matching.n_decisions for matching in moment.tree.matchings)
    if total > MAX_DECISIONS:
        raise InputError(
            f"A saved page holds up to {MAX_DECISIONS:,} decisions, and this tree took {total:,}. "
            "Use fewer levels."
        )
    return lambda: _page(moment, detailed=total <= MAX_DETAILED)


def _page(moment: Moment, detailed: bool) -> str:
    tree, graph = moment.tree, moment.tree.graphs[0]
    canvases = [_canvas(moment, level) for level in range(tree.levels + 1)]
    levels = [_level(moment, level, canvas, detailed) for level, canvas in enumerate(canvases)]
    last = len(levels[moment.level]["captions"]) - 1
    wide = {"sizing_mode": "stretch_width", "margin": (5, 14)}
    level = models.Slider(
        start=0, end=tree.levels, value=moment.level, title="Level", name="level", **wide
    )
    place = last if moment.index is None else moment.index
    step = models.Slider(
        start=0, end=max(last, 1), value=place, show_value=False, name="step", **wide
    )
    back, forward = (models.Button(label=label, align="end") for label in ("Previous", "Next"))
    play = models.Toggle(label="Play", align="end")
    caption = words(min_height=42, name="caption")
    detail = words(sizing_mode="stretch_height", width=330, visible=detailed)
    controls = {"level": level, "step": step, "back": back, "forward": forward, "play": play}
    shown = {"levels": levels, "caption": caption, "detail": detail}
    act = models.CustomJS(args=controls | shown, code=script("coarsening"))
    for slider in (level, step):
        slider.js_on_change("value", act)
    for button in (back, forward):
        button.js_on_click(act)
    play.js_on_change("active", act)
    for canvas in canvases:
        document.on_click(canvas, act)

    moment = replace(moment, anchor=moment.lineage[0])  # the node whose path is drawn
    stretch, picture = moment.stretch, TreePlot("tree")
    picture.show_matching(stretch, 0, None, moment.lit)
    picture.figure.update(sizing_mode="stretch_width", height=150)
    key = words(
        "<b>The finished tree</b>, slots {:,} to {:,} of {:,}, round node {}. &nbsp; "
        + key_of("tree", "{} &nbsp;" * 3),
        stretch.start,
        stretch.stop - 1,
        tree.n_slots(stretch.low),
        graph.names[moment.anchor],
        *map(kind_mark, (REGULAR, SINGLETON, FAKE)),
    )
    sizes = " → ".join(f"{each.n_nodes:,}" for each in tree.graphs)
    figures = document.stack(*(canvas.figure for canvas in canvases))
    return document.html(
        f"Coarsening by {METHODS[str(tree.method)].label}",
        f"{graph.title}: {sizes} nodes in {counted(tree.levels, 'level')}, seed {tree.seed}",
        layouts.row(*controls.values(), sizing_mode="stretch_width"),
        caption,
        layouts.row(figures, detail, sizing_mode="stretch_both"),
        key,
        picture.figure,
        start=act,
    )


def _canvas(moment: Moment, level: int) -> GraphCanvas:
    tree, xy = moment.tree, moment.hierarchy.xy
    drawing = MatchingCanvas(GraphCanvas(f"level-{level}", visible=level == moment.level))
    canvas = document.draw_every_node(drawing.canvas, tree.graphs[level])
    drawing.show(tree, xy, level, None)
    canvas.viewport.show(xy[0], canvas.spacing)
    return canvas


def _level(moment: Moment, level: int, canvas: GraphCanvas, detailed: bool) -> dict[str, Any]:
    """What the page needs for each decision of a level, and then for its finished picture."""
    tree = moment.tree
    matching = tree.matchings[level] if level < tree.levels else None
    captions, details, paths, offers = [], [], [], []
    for index in range(matching.n_decisions if matching else 0):
        if index % 256 == 0:
            report("Saving the page", level / tree.levels)
        made = tree.decision(level, index)
        then = replace(moment, level=level, index=index, decision=made, decision_level=level)
        captions.append(str(decision.sentence(then)))
        details.append(str(decision.close_up(then) + decision.scores(then)) if detailed else "")
        paths.append([-1 if node is None else node for node in (made.node, made.via, made.partner)])
        offers.append(made.candidates[:_MAX_CANDIDATES])
    captions.append(str(decision.sentence(replace(moment, level=level, index=None))))
    details.append("Step to a decision, or click a node, to see how its partner was chosen.")
    sources = ("nodes", "pairs", "offered", "chosen", "halos", "padding")
    return {name: document.part(canvas, name) for name in sources} | {
        "figure": canvas.figure,
        "close_up": _CLOSE_UP * canvas.spacing if len(canvas.xy) > _MAX_WHOLE else 0,
        "x": packed(canvas.xy[:, 0], np.float64),
        "y": packed(canvas.xy[:, 1], np.float64),
        "decided": packed(matching.decided_at if matching else [], np.int32),
        "paths": packed(paths, np.int32),
        "offers": packed(np.concatenate([[], *offers]), np.int32),
        "starts": packed(np.cumsum([0, *map(len, offers)]), np.int32),
        "captions": captions,
        "details": details,
    }
