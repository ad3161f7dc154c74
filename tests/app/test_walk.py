"""A law: after any actions, a tab shows what a fresh one with the same settings shows."""

import dataclasses
import random
from copy import copy

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gcnn_engine as ge
from gcnn_engine.io.files import File
from tests.app.pages import on_a_page, slow_work
from viz_gcnn.state.coarsening.studies import CoarseningState
from viz_gcnn.state.construct import ConstructState
from viz_gcnn.state.filter.comparisons import FilterState
from viz_gcnn.state.graph import GraphState
from viz_gcnn.state.motif import MotifState
from viz_gcnn.state.spectrum import SpectrumState
from viz_gcnn.state.training.tab import TrainingState

EDGES = File("ties.csv", b"source,target\na,b\nb,c\nc,a\nc,d\nd,e\ne,f\nf,d\nf,g\ng,h\nh,a\n")
NODES = File(
    "nodes.csv",
    b"id,rain,heat,team\na,1,3,x\nb,,1,x\nc,2,4,x\nd,3,1,y\ne,5,5,y\nf,8,9,y\ng,1,2,y\nh,2,6,x\n",
)
OTHER = File("ties.csv", b"source,target,weight\n1,2,1\n2,3,2\n3,1,1\n3,4,5\n4,5,1\n")
BAD = File("bad.csv", b"x,y\n1,2\n3,?\n4,5\n")
POINTS = File("points.csv", b"x,y\n" + b"".join(b"%d.5,%d\n" % (i, i * i % 7) for i in range(12)))
SHARED = {"K": [1, 3, 7], "levels": [1, 2, 4], "method": ["graclus", "two-hop"]}
DESIGN = {"preset": ["heat", "single"], "laplacian": ["auto", "combinatorial"]}
#: For each tab: the values that its settings take, and its results on each of its pages.
TABS = {
    FilterState: (
        DESIGN | {"show": ["kernel", "filtered"], "term": [None, 1], "lmax_share": [0.7, 1.0]},
        {
            "kernel": ["picture"],
            "families": ["comparison"],
            "pins": ["pinned"],
            "experiments": ["instability"],
        },
    ),
    SpectrumState: (DESIGN | {"mode": [1, 500]}, {"modes": ["fourier"], "signal": ["transform"]}),
    CoarseningState: (
        {
            "seed": [0, 1],
            "reduce": ["max", "mean"],
            "rival": ["two-hop", "kron"],
            "architecture": ["GC4-P2", "GC4-X", "GC2-P32"],
        },
        {
            "matching": ["tree", "level", "decision"],
            "pooling": ["pooled", "problem"],
            "compare": ["comparison", "problem"],
            "field": ["fields", "problem"],
        },
    ),
    GraphState: (
        {"architecture": ["GC4-FC8", "GC4-P3"], "batch_size": [1, 50]},
        {"check-up": ["checkup", "memory"]},
    ),
    ConstructState: (
        {
            "construction": ["knn", "rewire", "words"],
            "k": [2, 5],
            "share": [0.1, 0.5],
            "vectors": ["counts", "file"],
            "n_words": [10, 20],
        },
        {None: ["built", "in_use"]},
    ),
    MotifState: (
        {"motif": [None, "edge", "M5", "M1"], "cut": [None, 2]},
        {None: ["result", "size", "in_use"]},
    ),
    TrainingState: (
        {"architecture": ["GC4-GC2", "GC2", "GC4-X"], "K": [2, 3], "data": ["karate", "nodes"]},
        {"data": []},
    ),
}


def difference(a, b, path="shown"):
    """Where two results differ, or None. Functions and timings are left out."""
    if a is b or callable(a) or path.endswith("seconds"):
        return None
    if type(a) is not type(b):
        return f"{path}: {a!r:.80} against {b!r:.80}"
    if isinstance(a, ge.Chebyshev):
        a, b = a.theta, b.theta
    if dataclasses.is_dataclass(a):
        names = [field.name for field in dataclasses.fields(a) if field.name[0] != "_"]
        a, b = ({name: getattr(each, name) for name in names} for each in (a, b))
    if isinstance(a, list | tuple):
        a, b = dict(enumerate(a)), dict(enumerate(b))
    if isinstance(a, dict):
        if a.keys() != b.keys():
            return f"{path}: {list(a)} against {list(b)}"
        return next(filter(None, (difference(a[k], b[k], f"{path}.{k}") for k in a)), None)
    if sparse.issparse(a):
        a, b = a.toarray(), b.toarray()
    if isinstance(a, pd.DataFrame | pd.Index):
        same = a.equals(b)
    elif isinstance(a, np.ndarray | float):
        same = np.shape(a) == np.shape(b) and np.allclose(a, b, equal_nan=True)
    else:
        same = a == b
    return None if same else f"{path}: {a!r:.80} against {b!r:.80}"


def shown(state):
    """The results on the page in sight."""
    if isinstance(state, TrainingState):
        run, dataset = state.current.run, state.dataset
        whole = run and dataset.loaded and not state.workspace.jobs.error
        built = (run.settings, run.graph.weights) if whole else None
        return {"problem": dataset.problem, "network": built}
    names = TABS[type(state)][1][getattr(state, state.page_choice, None)]
    return {name: getattr(state, name) for name in names}


def fresh_copy(state):
    """A new tab on a new page, with the same graph and the same settings."""
    old = state.workspace
    workspace = on_a_page(old.opened, signal=old.signal, node=old.node)
    fresh = type(state)(workspace, active=False)
    workspace.param.update({name: getattr(old, name) for name in SHARED})
    extra = [state.page_choice, "pins", "files", "visit", "level", "decision"]
    for name in [*TABS[type(state)][0], *extra]:
        if (owner := state.owner(name)) and owner is not old:
            setattr(fresh.owner(name), name, copy(getattr(owner, name)))
    fresh.active = True
    workspace.jobs.wait()
    return fresh


class Visitor:
    """Acts at random on one page, with one tab in sight at a time."""

    def __init__(self, seed, kinds):
        self.random, self.workspace = random.Random(seed), on_a_page("karate")
        self.states = {kind: kind(self.workspace, active=False) for kind in {*kinds, GraphState}}
        self.kinds, self.upload, self.log = kinds, self.states[GraphState].upload, []
        #: Whether work is being held back.
        self.waiting = False
        if training := self.states.get(TrainingState):
            training.dataset.data = "karate"
        self.upload.take(EDGES, NODES)
        self.workspace.jobs.wait()
        self.turn_tab()

    def act(self):
        actions = [self.set_own] * 4 + [self.turn_page, self.command] * 2
        actions += [self.turn_tab, self.set_shared, self.set_signal, self.open_graph]
        action = self.random.choice(actions)
        self.log.append((type(self.state).__name__, action.__name__, action()))

    def turn_tab(self):
        self.state = self.states[self.random.choice(self.kinds)]
        for state in sorted(self.states.values(), key=lambda state: state is self.state):
            state.active = state is self.state

    def turn_page(self):
        if page := self.random.choice(list(TABS[type(self.state)][1])):
            setattr(self.state, self.state.page_choice, page)
        return page

    def set_own(self):
        return self._set(self.state.owner, TABS[type(self.state)][0])

    def set_shared(self):
        return self._set(lambda _: self.workspace, SHARED | {"node": [0, 2, 4]})

    def set_signal(self):
        signals = list(self.workspace.param.signal.objects)
        return self._set(lambda _: self.workspace, {"signal": signals[:1] * 2 + signals})

    def open_graph(self):
        source = self.random.choice(["karate", "motifs", OTHER, *self.workspace.graphs * 2])
        self.upload.take(source) if source is OTHER else self.workspace.open(source)
        return getattr(source, "label", source)

    def command(self):
        """What the tab's buttons do. Its refusal is shown until the next change of a setting."""
        state, pick = self.state, self.random.choice
        match state:
            case FilterState():
                action = pick([lambda: state.pin(3), lambda: state.type_coefficients("1, x")])
            case CoarseningState():
                steps = [lambda: state.go(0, 1), lambda: state.toggle_edge(0, pick([3, 4]))]
                action = pick([*steps, state.visit_next, state.undo_edit])
            case ConstructState():
                action = pick([state.use, lambda: state.take("points", pick([BAD, POINTS]))])
            case MotifState():
                action = pick([state.use, state.restore])
            case GraphState():
                action = state.apply_advice
            case _:
                return None
        state.attempt(action)
        if not self.waiting:
            self.workspace.jobs.wait()
        self.workspace.node = (self.workspace.node + 1) % 5
        return action.__name__

    def _set(self, owner_of, choices):
        name = self.random.choice(list(choices))
        setattr(owner_of(name), name, value := self.random.choice(choices[name]))
        return name, value


def walk(seed, kinds, steps):
    visitor = Visitor(seed, kinds)
    jobs = visitor.workspace.jobs
    for _ in range(steps):
        pace = visitor.random.choice(["patient"] * 3 + ["hasty", "cancels"])
        visitor.log.append(pace)
        visitor.waiting = pace != "patient"
        if visitor.waiting:
            with slow_work():
                visitor.act()
                visitor.act()
                if pace == "cancels":
                    jobs.cancel()
        else:
            visitor.act()
        jobs.wait()
        state = visitor.state
        if jobs.cancelled and not isinstance(state, TrainingState):
            expected = shown(fresh_copy(state))
            left = {k: v for k, v in shown(state).items() if dataclasses.is_dataclass(v)}
            assert difference(left, {k: expected[k] for k in left}) is None, visitor.log[-8:]
        while jobs.cancelled:
            jobs.retry()
            jobs.wait()
        if jobs.error.startswith(("In bad.csv", "To make room")):  # each told of one action
            jobs.dismiss()
            jobs.wait()
        fresh = fresh_copy(state)
        assert difference(shown(state), shown(fresh)) is None, visitor.log[-8:]
        assert (jobs.error, state.stale) == (fresh.workspace.jobs.error, False), visitor.log[-8:]


@pytest.mark.slow
@pytest.mark.parametrize("kind", TABS, ids=lambda kind: kind.__name__)
def test_one_tab_shows_what_a_fresh_one_shows(kind):
    walk(0, [kind], steps=30)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_all_tabs_show_what_fresh_ones_show(seed):
    walk(seed, list(TABS), steps=60)


def test_the_comparison_sees_a_result_of_other_settings():
    state = FilterState(on_a_page(ge.ring_graph(9)))
    state.workspace.jobs.wait()
    before = shown(state)
    assert difference(before, shown(fresh_copy(state))) is None
    state.preset = "heat"
    assert "picture.design.filter" in difference(before, shown(fresh_copy(state)))
