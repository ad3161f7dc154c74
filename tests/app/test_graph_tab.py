import numpy as np
import pandas as pd
import pytest

import gcnn_engine as ge
import viz_gcnn as vg
from gcnn_engine.io.files import File
from tests.graphs import AWKWARD, star
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.graph import colour_by
from viz_gcnn.state.graph import GraphState
from viz_gcnn.state.workspace import Workspace

EDGES = File("ties.csv", b"source,target\nAnn,Bob\nBob,Cyd\n")
NODES = File("nodes.csv", b"id,team\nCyd,a\nBob,a\nAnn,b\n")


@pytest.fixture
def state():
    return GraphState(Workspace(ge.ring_graph(41)))


def test_a_node_table_may_come_before_with_or_after_its_graph():
    for steps in ([NODES, EDGES], [EDGES, NODES], [(NODES, EDGES)]):
        state = GraphState(Workspace("karate"))
        for step in steps:
            take = state.upload.take_nodes if step is NODES else state.upload.take
            take(*step if isinstance(step, tuple) else [step])
        assert state.workspace.graph.names.tolist() == ["Cyd", "Bob", "Ann"]
        assert state.checkup.graph is state.workspace.graph
        assert state.colour == "team"


def test_a_bad_file_leaves_the_graph(state):
    before = state.workspace.graph
    state.upload.take(File("bad.csv", b"source,target,weight\na,b,1\nb,c,x\n"))
    assert "row 3, column 'weight'" in state.workspace.jobs.error
    assert state.workspace.graph is before
    state.upload.take(EDGES)
    assert (state.workspace.graph.n_nodes, state.workspace.jobs.error) == (3, "")


def test_questions_are_asked_one_after_another(state):
    upload, before = state.upload, state.workspace.graph
    upload.take(File("square.csv", b"0,1,2\n1,0,-3\n2,-3,0\n"))
    for answer in ("An adjacency matrix", "Take absolute values"):
        assert upload.stuck
        assert state.workspace.graph is before
        (question,) = upload.questions
        upload.choose(**{question.option: question.answers[answer]})
    assert state.workspace.graph.degrees.tolist() == [3, 4, 5]
    assert upload.questions == []


def test_answers_can_be_forgotten(state, recwarn):
    upload = state.upload
    upload.take(File("calls.csv", b"from,to,calls\na,b,2\nb,c,3\n"))
    (question,) = upload.questions
    assert not upload.stuck
    upload.choose(weight=question.answers["No weights"])
    assert (state.workspace.graph.weighted, upload.questions) == (False, [])
    upload.forget()
    assert state.workspace.graph.degrees.tolist() == [2, 5, 3]
    assert ge.AssumptionWarning not in [each.category for each in recwarn]


def test_a_question_goes_with_its_graph(state):
    state.upload.take(File("roads.csv", b"from,to,km\na,b,1\nb,c,3\n"))
    assert [question.option for question in state.upload.questions] == ["distances"]
    state.workspace.open(ge.ring_graph(5))
    assert state.upload.questions == []


def test_advice_is_applied_only_on_request(state):
    workspace = state.workspace
    workspace.open(star(300))
    assert not state.advice_applied
    state.apply_advice()
    assert (workspace.K, workspace.levels, workspace.method) == (2, 3, "two-hop")
    assert state.advice_applied
    assert "K = 2 " in state.memory
    state.architecture = "GC8-P3"
    assert "Cannot pool by 3" in state.memory


def test_a_hidden_tab_examines_nothing(state):
    state.active = False
    state.workspace.open(ge.path_graph(7))
    assert state.checkup.graph.n_nodes == 41
    state.active = True
    assert state.checkup.graph.n_nodes == 7


def test_advice_for_an_earlier_graph_is_never_applied(state):
    state.active = False
    state.workspace.open(ge.ring_graph(1000))
    state.apply_advice()
    assert state.workspace.K == 25


def test_attributes_colour_by_their_type():
    canvas, graph = GraphCanvas("c"), ge.ring_graph(12)
    canvas.set_graph(graph, graph.positions)
    colour_by(canvas, pd.Series([0.5, None] * 6), "heat")
    np.testing.assert_array_equal(canvas.nodes.data["v"], [0.5, np.nan] * 6)
    colour_by(canvas, pd.Series(["b", "a", "a", None] * 3), "team")
    np.testing.assert_array_equal(canvas.nodes.data["v"], [1, 0, 0, np.nan] * 3)


@pytest.mark.slow
def test_the_view_draws_every_awkward_graph():
    view = vg.GraphView(ge.path_graph(3))
    root = view.body.get_root()
    for graph in AWKWARD.values():
        view.graph = graph
        view.colour = "(component)"
        assert view.checkup.graph is graph
        assert len(root.select_one({"name": "graph-nodes"}).data["v"]) == graph.n_nodes
        assert root.select_one({"name": "degrees"}).x_range.end > graph.neighbour_counts.max()


def test_the_drop_down_list_does_not_choose_the_first_colouring():
    view = vg.GraphView(ge.ring_graph(5))
    view.__panel__()
    table = pd.DataFrame({"town": list("abcd"), "team": list("xxyy")})
    view.graph = ge.as_graph(np.ones((4, 4)), attributes=table)
    assert view.colour == "team"
