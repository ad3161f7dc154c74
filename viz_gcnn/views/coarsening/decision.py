"""One decision of the matcher, told three ways: a sentence, a close-up and a table of scores."""

import numpy as np
from markupsafe import Markup

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import counted
from gcnn_engine.coarsening import METHODS
from gcnn_engine.coarsening.methods import CUT_SCORE
from gcnn_engine.coarsening.slices import REGULAR, SINGLETON, kinds
from viz_gcnn.plots.coarsening.marks import ACTIVE, COLOURS
from viz_gcnn.plots.colours import GREY
from viz_gcnn.plots.figures import shortened
from viz_gcnn.state.coarsening.replay import Moment
from viz_gcnn.views.tables import figure, table
from viz_gcnn.views.widgets import tex

_MAX_ROWS = 6
_MAX_SPOKES = 8


def _name(moment: Moment, node: int, most: int = 40) -> str:
    return shortened(moment.tree.graphs[moment.decision_level].names[node], most)


def sentence(moment: Moment) -> Markup:
    """What has just happened: one decision, or a whole level."""
    if moment.index is not None:
        return _decided(moment)
    tree, level = moment.tree, moment.level
    counts = tree.counts(level)
    if level == tree.levels:
        return Markup(
            "<b>Level {}</b> is the coarsest. It has {} for the graph's {:,}. The tree below it "
            "has {:,} leaves, {:,} of them fake."
        ).format(
            level,
            counted(counts.nodes, "node"),
            tree.graphs[0].n_nodes,
            tree.n_slots(0),
            tree.counts(0).fake,
        )
    return Markup(
        "<b>Level {}</b> is matched: its {} made <b>{}</b> and left <b>{}</b>, which become the {} "
        "of level {}. Step through the decisions, or click a node."
    ).format(
        level,
        counted(counts.nodes, "node"),
        counted(counts.regular // 2, "pair"),
        counted(counts.singletons, "singleton"),
        counted(tree.graphs[level + 1].n_nodes, "node"),
        level + 1,
    )


def _decided(moment: Moment) -> Markup:
    decision = moment.decision
    count, taken = len(decision.candidates), len(decision.neighbours)
    partner, via = ("" if n is None else _name(moment, n) for n in (decision.partner, decision.via))
    few = {1: "its only neighbour is taken", 2: "both of its neighbours are taken"}
    blocked = few.get(taken, f"all {taken:,} of its neighbours are taken")
    if decision.outcome == "pair":
        best = decision.scores[0]
        ties = int((decision.scores[:count] == best).sum())
        why = (
            "its only free neighbour"
            if count == 1
            else f"the best of its {count:,} free neighbours"
        )
        if ties > 1:
            why = f"the first of {ties:,} free neighbours that tie for the best score"
        end = Markup("pairs with <b>{}</b>, {} (score {:.3g}).").format(partner, why, best)
    elif decision.outcome == "two-hop":
        end = Markup(
            "finds that {}, so it pairs with <b>{}</b>, a leftover that also lies next to {}."
        ).format(blocked, partner, via)
    elif decision.outcome == "isolated":
        end = Markup("has no neighbours, so it <b>stays a singleton</b> and gets a fake partner.")
    else:
        two_hop = METHODS[str(moment.tree.method)].two_hop
        then = "unless a later leftover nearby takes it" if two_hop else "and gets a fake partner"
        end = Markup("finds that {}, so it <b>stays a singleton</b> {}.").format(blocked, then)
    return Markup("Node <b>{}</b> of level {} is visited, and {}").format(
        _name(moment, decision.node), moment.level, end
    )


def close_up(moment: Moment) -> Markup:
    """The visited node among its neighbours, under a title."""
    decision, level = moment.decision, moment.decision_level
    total = moment.tree.matchings[level].n_decisions
    where = "" if level == moment.level else f" on level {level}"
    title = Markup("<b>Decision {:,}</b> of {:,}{}: the visit to <b>{}</b>").format(
        decision.index + 1, total, where, _name(moment, decision.node, 12)
    )
    if moment.index is None:
        title += Markup(
            '<div style="font-size:12.5px;opacity:0.75">It settled the selected node.</div>'
        )
    return title + _drawing(moment)


def formula(moment: Moment) -> str:
    """The method's score in LaTeX, worked out for the best candidate if there is one."""
    decision, method = moment.decision, METHODS[str(moment.tree.method)]
    if decision.outcome != "pair":
        return rf"\text{{score}} = {method.formula}"
    degrees = moment.tree.stack[moment.decision_level].degrees
    own, other = degrees[decision.node], degrees[decision.candidates[0]]
    worked = method.formula
    for symbol, value in {"W_{ij}": decision.weights[0], "d_i": own, "d_j": other}.items():
        worked = worked.replace(symbol, f"{{{tex(value)}}}")
    by_hand = f" = {worked}" if method.formula == CUT_SCORE else ""
    return f"{method.formula}{by_hand} = {tex(decision.scores[0])}"


def scores(moment: Moment) -> Markup:
    """A row for each of the visited node's best neighbours."""
    decision, level = moment.decision, moment.tree.stack[moment.decision_level]
    if not len(decision.neighbours):
        return Markup()
    parts = decision.neighbours, decision.weights, decision.scores, decision.free
    shown = _MAX_ROWS if len(decision.neighbours) <= _MAX_ROWS else _MAX_ROWS - 1
    best = max(decision.scores[0], np.finfo(float).tiny)
    merged = level.inner[[decision.node, *decision.neighbours[:shown]]].any()
    columns: dict[str, Floats] = {Markup("d<sub>j</sub>"): level.degrees}
    if merged:
        columns["inside"] = level.inner
    rows: list[list[object]] = [
        [
            _name(moment, node, 12),
            figure(weight),
            *(figure(values[node]) for values in columns.values()),
            *_verdict(score, best, free),
        ]
        for node, weight, score, free in zip(*(part[:shown] for part in parts), strict=True)
    ]
    if rest := len(decision.neighbours) - len(rows):
        rows.append([f"{rest:,} more"])
    header = ["neighbour j", Markup("W<sub>ij</sub>"), *columns, "score", ""]
    faint = [*~decision.free[:shown], True]
    listed = table(header, rows, 0 if decision.outcome == "pair" else None, faint)
    if not merged:
        return listed
    terms = (values[decision.node] for values in (level.graph.degrees, level.inner, level.degrees))
    return listed + Markup(
        '<div style="font-size:12.5px;opacity:0.75">d is a node\'s edges plus twice the weight '
        "merged inside it: d<sub>i</sub> = {} + 2×{} = {}.</div>"
    ).format(*map(figure, terms))


def _verdict(score: float, best: float, free: bool) -> list[object]:
    if not free:
        return ["taken", ""]
    bar = Markup('<div style="width:{:.0f}px;height:8px;background:{}"></div>')
    return [figure(score), bar.format(1 + 44 * score / best, ACTIVE)]


def _drawing(moment: Moment) -> Markup:
    """The visited node among its neighbours, which are spread evenly in their order round it."""
    decision, level = moment.decision, moment.decision_level
    xy, nodes = moment.hierarchy.xy[level], decision.neighbours[:_MAX_SPOKES]
    dx, dy = (xy[nodes] - xy[decision.node]).T
    bearings = np.arctan2(-dy, dx)
    even = 2 * np.pi * bearings.argsort().argsort() / max(len(nodes), 1)
    angles = even + np.angle(np.exp(1j * (bearings - even)).sum())
    was = kinds(moment.tree, level, decision.index, nodes)
    lines, marks, words = Markup(), Markup(), Markup()
    for place, (node, angle) in enumerate(zip(nodes, angles, strict=True)):
        x, y, free = 104 * np.cos(angle), 60 * np.sin(angle), decision.free[place]
        chosen = node in (decision.partner, decision.via)
        stroke = (
            (ACTIVE, 4, "none") if chosen else (ACTIVE, 1.4, "4 3") if free else (GREY, 1, "none")
        )
        lines += _LINE.format(x, y, *stroke)
        fill = COLOURS[was[place]] if chosen or not free else GREY
        marks += _node(x, y, fill, was[place] == SINGLETON, 1 if free else 0.45)
        side = x >= 0
        words += _NAME.format(
            x + (11 if side else -11), y, "start" if side else "end", _name(moment, node, 7)
        )
        if free:
            label = figure(decision.scores[place])
            words += _SCORE.format(0.56 * x, 0.56 * y, label, w=6.2 * len(label) + 6, c=ACTIVE)
    single = decision.partner is None
    marks += Markup('<circle r="15" fill="{0}" fill-opacity="0.3" stroke="{0}"/>').format(ACTIVE)
    marks += _node(0, 0, COLOURS[SINGLETON if single else REGULAR], single, 1)
    return Markup(
        '<svg viewBox="-165 -74 330 148" role="img" aria-label="The node and its neighbours" '
        'style="display:block;width:100%;height:clamp(120px,19vh,260px)" font-size="11" '
        'dominant-baseline="central">{}{}</svg>'
    ).format(lines + marks, words)


def _node(x: float, y: float, fill: str, square: bool, opacity: float) -> Markup:
    shape = '<rect x="{:.1f}" y="{:.1f}" width="14" height="14" rx="{}" fill="{}" opacity="{}"/>'
    return Markup(shape).format(x - 7, y - 7, 0 if square else 7, fill, opacity)


_LINE = Markup(
    '<line x2="{:.1f}" y2="{:.1f}" stroke="{}" stroke-width="{}" stroke-dasharray="{}"/>'
)
_NAME = Markup('<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="currentColor">{}</text>')
_SCORE = Markup(
    '<g transform="translate({:.1f},{:.1f})"><rect y="-7.5" width="{w:.0f}" height="15" rx="6" '
    'fill="{c}" style="transform-box:fill-box;transform:translateX(-50%)"/>'
    '<text text-anchor="middle" fill="white">{}</text></g>'
)
