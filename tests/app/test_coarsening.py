"""The Coarsening tab's state and pages, without a browser."""

import html
import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import panel as pn
import pytest
from bokeh.document import Document

import gcnn_engine as ge
import viz_gcnn as vg
from tests.app.pages import on_a_page, slow_work
from tests.graphs import AWKWARD, star
from viz_gcnn.state.coarsening.studies import MODES, CoarseningState


def state_of(graph, **settings):
    return CoarseningState(vg.Workspace(graph, **settings))


class Shown:
    """A view, rendered, with access to what it says and draws."""

    def __init__(self, graph, **settings):
        self.view = vg.CoarseningView(graph, **settings)
        self.root = self.view.__panel__().get_root(Document())

    @property
    def markup(self):
        return " ".join(pane.object or "" for pane in self.view.body.select(pn.pane.HTML))

    @property
    def text(self):
        return html.unescape(re.sub(r"<[^>]*>", "", self.markup))

    def data(self, name):
        return self.root.select_one({"name": name}).data


def test_stepping_visits_every_decision_and_goes_back_the_same_way():
    state = state_of("paper")
    state.go(0, 0)
    places = [(0, 0)]
    for _ in range(10):
        state.step()
        places.append((state.level, state.decision))
    first, second = [0, 1, 2, 3, 4, None], [0, 1, 2, None]
    assert places == [*((0, d) for d in first), *((1, d) for d in second), (2, None)]
    state.step()
    for place in places[::-1]:
        assert (state.level, state.decision) == place
        state.step(-1)
    assert (state.level, state.decision) == (0, 0)


def test_the_papers_example_has_its_two_levels_and_gives_them_back():
    state = state_of("ring")
    state.workspace.open("paper")
    assert len(state.tree.slots(0)) == 12
    state.workspace.open("ring")
    assert state.tree.levels == 4
    assert vg.CoarseningView("paper", levels=3).tree.levels == 3


def test_selecting_lights_up_ancestors_and_members():
    state = state_of("paper", node=0)
    state.select(2, 1)
    assert state.workspace.node == 2
    assert [state.moment.lit(level).tolist() for level in range(3)] == [[2, 3, 4], [1, 2], [1]]
    state.select(0, 7)
    assert [state.moment.lit(level).tolist() for level in range(3)] == [[7], [4], [2]]
    state.select(0, -1)
    assert state.workspace.node == 7


@pytest.mark.parametrize("method", ["graclus", "two-hop"])
def test_jumping_finds_the_decision_that_settled_a_node(method):
    state = state_of("karate", method=method)
    for node in range(34):
        state.workspace.node = node
        state.jump()
        decision = state.moment.decision
        assert state.decision == decision.index
        assert {decision.node, decision.partner} - {None} == set(
            state.tree.members(1, state.tree.parents[0][node])
        )


def test_a_teacher_chooses_the_next_visit():
    state = state_of("paper", node=7)
    state.go(0, 0)
    first = state.moment.decision.node
    state.visit_next()
    assert state.tree.matchings[0].visited[:2].tolist() == [first, 7]
    assert (state.decision, state.moment.decision.partner) == (1, 5)
    assert state.workspace.tree is state.tree
    with pytest.raises(ge.InputError, match="settled at decision 2"):
        state.visit_next()
    state.go(1)
    state.visit_next()
    assert (state.decision, state.moment.decision.node) == (0, state.tree.parents[0][7])
    state.seed = 1
    assert (state.visit, state.workspace.tree) == ({}, None)


def test_every_tab_follows_an_edit_and_its_undoing():
    explorer = vg.Explorer("karate", node=16, K=2)
    state, before, xy = explorer["Coarsening"].state, explorer.graph, explorer.workspace.xy
    kernel = explorer["Filter"].state
    state.toggle_edge(16, 33)
    assert state.tree.graphs[0].n_edges == 79
    assert 33 in kernel.picture.kernel.support.nodes
    np.testing.assert_array_equal(explorer.workspace.xy, xy)
    state.undo_edit()
    assert state.tree.graphs[0] is before
    assert 33 not in kernel.picture.kernel.support.nodes


def test_the_download_has_the_users_names():
    names = ["=1+1", "007", "NA", "c", "d", "e", "f", "g"]
    state = state_of(replace(ge.example("paper"), names=names), levels=2)
    table = pd.read_csv(io.BytesIO(state.assignment()), dtype={"id": str}, keep_default_na=False)
    assert table["id"].tolist() == ["'=1+1", *names[1:]]
    assert table["slot"].tolist() == [0, 1, 4, 5, 6, 8, 9, 10]
    assert table["level 2"].tolist() == [0, 0, 1, 1, 1, 2, 2, 2]


def test_each_outcome_gets_its_sentence():
    weights = np.pad(star(3).weights.toarray(), (0, 1))
    graph = ge.as_graph(weights, names=["hub", "a", "b", "<i>c</i>", "alone"])
    shown = Shown(graph, visit={0: [0, 2, 3, 4]}, levels=1, method="two-hop")
    for decision, words in enumerate(
        [
            "pairs with a, the first of 3 free neighbours that tie for the best score (score 1.33)",
            "its only neighbour is taken, so it stays a singleton",
            "pairs with b, a leftover that also lies next to hub",
            "alone of level 0 is visited, and has no neighbours",
        ]
    ):
        shown.view.decision = decision
        assert words in shown.text
        assert "<i>" not in shown.markup


def test_the_graph_and_the_tree_show_the_three_kinds():
    shown = Shown("paper")
    assert shown.data("coarsening-nodes")["v"].tolist() == [1, 1, 1, 1, 2, 1, 1, 2]
    assert len(shown.data("coarsening-padding")["x"]) == 2
    markers = shown.data("tree-nodes")["marker"][:12]
    assert [slot for slot, marker in enumerate(markers) if marker == "diamond"] == [2, 3, 7, 11]
    assert [slot for slot, marker in enumerate(markers) if marker == "square"] == [6, 10]


@pytest.mark.slow
def test_the_signal_is_pooled_in_tree_order():
    shown = Shown("paper", mode="pooling")
    shown.view.workspace.set_signal([-3, -1, 4, 1, 5, 9, 2, 6])
    bottom, _, top = shown.data("strips-strips")["image"]
    gap = np.nan
    np.testing.assert_array_equal(bottom[0], [-3, -1, gap, gap, 4, 1, 5, gap, 9, 2, 6, gap])
    assert top[0].tolist() == shown.data("pooled-2-nodes")["v"].tolist() == [-1, 5, 9]
    shown.view.mode = "order"
    for side in ("given", "tree"):
        cells = shown.data(f"order-{side}-cells")
        assert np.array(cells["name"])[cells["won"] > 0].tolist() == ["1", "4", "5"]
    shown.view.gain, shown.view.mode = 1, "leak"
    assert "change 1 of 3 windows" in shown.text
    shown.view.bias = 0
    assert "change 0 of 3 windows" in shown.text


@pytest.mark.slow
def test_two_methods_are_compared_and_kron_has_no_tree():
    shown = Shown("sensor", mode="compare", rival="graclus", reduce="mean")
    left, right = shown.view.comparison.sides
    pd.testing.assert_frame_equal(left.quality, right.quality)
    assert left.quality.eigenvalue_error[1:].gt(0).all()
    error = shown.data("compare-left-nodes")["v"]
    np.testing.assert_allclose(np.bincount(shown.view.tree.ancestors(0, 2), error), 0, atol=1e-5)
    shown.view.rival_seed = 1
    assert not shown.view.comparison.sides[1].quality.equals(left.quality)
    shown.view.rival = "kron"
    assert "Kron reduction has no pooling tree" in shown.text


def test_the_receptive_field_deepens_the_tree_if_it_must():
    shown = Shown("ring", mode="field", levels=1, K=2, depth=1, node=10)
    assert np.flatnonzero(shown.data("field-nodes")["v"] >= 0).tolist() == [9, 10, 11]
    assert shown.view.fields.tree.levels == 4
    shown.view.architecture = "GC4-<b>"
    assert "Cannot read the layer '<b>'" in shown.text
    shown.view.architecture = "FC5"
    assert "64 of the 64 input nodes" in shown.text


@pytest.mark.slow
def test_a_signal_with_gaps_is_explained_and_the_rest_still_works():
    graph = replace(ge.path_graph(4), attributes={"rain": [1, np.nan, 2, 3]})
    shown = Shown(graph, mode="pooling")
    assert shown.view.pooled is None
    assert shown.view.problem
    assert shown.view.problem in shown.text
    shown.view.signal = "White noise"
    assert "pooled level by level" in shown.text


@pytest.mark.slow
def test_every_page_follows_every_awkward_graph():
    shown = Shown("paper", levels=7)
    view = shown.view
    for graph in AWKWARD.values():
        view.graph = graph
        view.state.go(6, 0)
        view.state.step(-3)
        for mode in MODES.values():
            view.mode = mode
            assert not view.problem
            assert "fills in once" not in shown.text
        assert len(shown.data("field-nodes")["x"]) == graph.n_nodes


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["ca-AstroPh.txt", "wiki-Vote.txt", "blogcatalog.mat", "wing.graph", "stanford-bunny.obj"],
)
def test_large_public_graphs(data_dir, name):
    graph = ge.read_graph(data_dir / "large" / name)
    places = np.random.default_rng(0).random((graph.n_nodes, 2))  # spares the layout
    shown = Shown(replace(graph, positions=places), close_up=False, rival="two-hop")
    shown.view.state.go(1, 1000)
    assert "Decision 1,001" in shown.text
    assert len(shown.data("tree-nodes")["x"]) < 100
    shown.view.mode = "leak"
    assert f"of {shown.view.tree.graphs[2].n_nodes:,} windows" in shown.text


def test_cancelled_work_leaves_no_tree_and_can_be_taken_up_again():
    state = CoarseningState(on_a_page("karate"))
    jobs = state.workspace.jobs
    jobs.wait()
    with slow_work():
        state.workspace.method = "two-hop"
        assert (jobs.status, state.stale) == ("Coarsening", True)
        jobs.cancel()
    assert (state.moment, state.tree, jobs.cancelled) == (None, None, "Coarsening")
    jobs.retry()
    jobs.wait()
    assert (state.stale, state.moment.tree.method) == (False, "two-hop")


def test_edits_are_listed_among_the_changes():
    view = vg.CoarseningView(ge.path_graph(4))
    view.state.toggle_edge(0, 3)
    view.state.toggle_edge(0, 1)
    assert view.graph.notices == (
        "Added the edge between 0 and 3 by hand.",
        "Deleted the edge between 0 and 1 by hand.",
    )
