"""Each opened graph has its own files and choices, stays listed, and outlasts a reload."""

import gc
import weakref

import numpy as np
import pytest

import gcnn_engine as ge
import viz_gcnn as vg
from gcnn_engine.io.files import File
from gcnn_engine.io.write import edge_csv
from tests.app.pages import on_a_page, slow_work
from viz_gcnn.state import opened
from viz_gcnn.state.coarsening.studies import CoarseningState
from viz_gcnn.state.motif import MotifState
from viz_gcnn.state.reload import KeptGraphs
from viz_gcnn.state.upload import Upload
from viz_gcnn.state.workspace import Workspace
from viz_gcnn.views import chrome
from viz_gcnn.views.upload import upload_controls

EDGES = File("edges.csv", b"source,target\nAnn,Bob\nBob,Cyd\nCyd,Ann\nCyd,Dan\n")
NODES = File("nodes.csv", b"id,team\nDan,b\nCyd,a\nBob,a\nAnn,b\n")
STRANGERS = File("people.csv", b"id,team\nXia,a\nYan,b\n")
BAD = File("bad.csv", b"source,target,weight\na,b,1\nb,c,x\n")


@pytest.fixture
def upload():
    return Upload(Workspace("karate"))


def labels(workspace):
    return [each.label for each in workspace.graphs]


def path(length):
    rows = "".join(f"n{at},n{at + 1}\n" for at in range(length))
    return File(f"path{length}.csv", f"source,target\n{rows}".encode())


def test_a_download_of_converted_distances_is_the_same_graph(upload):
    upload.take(File("edges.csv", b"source,target,distance\na,b,1\nb,c,3\nc,d,2\n"))
    upload.choose(distances=True)
    converted = upload.workspace.graph
    assert converted.weights[0, 1] > converted.weights[1, 2]
    upload.take(File("edges.csv", edge_csv(converted)))
    np.testing.assert_allclose(upload.workspace.graph.weights.data, converted.weights.data)
    assert labels(upload.workspace) == ["edges", "edges (2)"]


def test_each_graph_keeps_its_own_node_table_and_choices(upload):
    workspace = upload.workspace
    upload.take(EDGES, NODES)
    upload.choose(directed=False)
    first = workspace.opened
    upload.take(File(EDGES.name, b"source,target\nAnn,Bob\n"))
    assert (workspace.graph.n_nodes, workspace.graph.directed) == (2, True)
    assert (upload.files.nodes, upload.files.options.directed) == (None, None)
    workspace.open(first)
    assert (upload.files.nodes, upload.files.options.directed) == (NODES, False)
    upload.take_nodes(None)
    assert (list(workspace.graph.attributes), workspace.graph.directed) == ([], False)
    assert labels(workspace) == ["edges (2)", "edges"]


def test_the_same_file_twice_is_listed_once(upload):
    upload.take(EDGES)
    upload.take(File(EDGES.name, bytes(EDGES.data)))
    assert labels(upload.workspace) == ["edges"]


def test_a_graph_brings_its_question_back(upload):
    upload.take(File("calls.csv", b"from,to,calls\na,b,2\nb,c,3\n"))
    asked, own = upload.questions, upload.workspace.opened
    upload.workspace.open("karate")
    assert upload.questions == []
    upload.workspace.open(own)
    assert upload.questions == asked != []


def test_after_a_bad_file_the_good_graph_is_named_and_takes_a_node_table(upload):
    status = upload_controls(upload)[2]
    upload.take(EDGES)
    upload.take(BAD)
    assert status.object.startswith("Open: <b>edges.csv</b><br>Not opened: <b>bad.csv</b>")
    upload.take_nodes(NODES)
    assert status.object == "Open: <b>edges.csv with nodes.csv</b>"
    assert (list(upload.workspace.graph.attributes), upload.workspace.jobs.error) == (["team"], "")
    assert labels(upload.workspace) == ["edges"]


def test_a_choice_that_fails_can_be_taken_back(upload):
    upload.take(EDGES)
    good, jobs = upload.workspace.graph, upload.workspace.jobs
    upload.choose(kind="matrix")
    assert (upload.workspace.graph, bool(jobs.error), upload.is_second_reading) == (
        good,
        True,
        True,
    )
    upload.discard()
    assert (upload.files.options.kind, jobs.error) == (None, "")


def test_a_node_table_beside_an_example_waits_unless_it_is_the_examples(upload):
    workspace = upload.workspace
    upload.take(EDGES)
    workspace.open("karate")
    club = workspace.graph
    rows = "".join(f"{name},{at % 3}\n" for at, name in enumerate(club.names))
    upload.take_nodes(File("marks.csv", f"id,mark\n{rows}".encode()))
    assert workspace.graph is club
    (question,) = upload.questions
    upload.choose(**{question.option: True})
    assert workspace.graph.attributes["mark"].tolist() == [at % 3 for at in range(34)]
    assert (workspace.graph.weights != club.weights).nnz == 0
    upload.take_nodes(None)
    assert (workspace.graph, labels(workspace)) == (club, ["edges"])


def test_a_graph_from_python_takes_a_node_table():
    upload = Upload(Workspace(ge.read_graph(EDGES)))
    upload.take_nodes(NODES)
    teams = upload.workspace.graph.attributes["team"].to_dict()
    assert teams == {"Ann": "b", "Bob": "a", "Cyd": "a", "Dan": "b"}


def test_a_refused_node_table_is_gone(upload):
    workspace = upload.workspace
    upload.take(EDGES, NODES)
    upload.take_nodes(STRANGERS)
    assert "No column of people.csv" in workspace.jobs.error
    assert upload.files.nodes is NODES
    upload.take(File("other.csv", b"source,target\nXia,Zoe\n"))
    assert (workspace.graph.names.tolist(), workspace.jobs.error) == (["Xia", "Zoe"], "")


def test_a_waiting_table_that_does_not_fit_keeps_no_graph_out(upload):
    upload.take_nodes(STRANGERS)
    upload.take(EDGES)
    assert (upload.workspace.graph.n_nodes, upload.files.nodes) == (4, None)
    assert upload.workspace.jobs.error.startswith("Opened edges.csv without its node table. No col")


def test_a_table_dropped_while_its_graph_is_being_read_goes_with_it():
    upload = Upload(on_a_page("karate"))
    with slow_work():
        upload.take(EDGES)
        upload.take_nodes(NODES)
    upload.workspace.jobs.wait()
    assert str(upload.opened) == "edges.csv with nodes.csv"


@pytest.mark.parametrize(
    ("graph", "table"),
    [
        ("metabolic_edges.csv", "nodes.csv"),
        ("metabolic_edges.csv", "compounds.csv"),
        ("metabolic.csv", "metadata.csv"),
        ("advertising.csv", "NodeAttributes.csv"),
        ("node_links.csv", "node_list.csv"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_whole_words_of_the_names_say_which_file_is_the_node_table(upload, graph, table, order):
    upload.take(*[File(graph, EDGES.data), File(table, NODES.data)][::order])
    assert str(upload.opened) == f"{graph} with {table}"


def test_where_the_names_do_not_say_the_user_is_asked(upload):
    upload.take(File("a.csv", NODES.data), File("b.csv", EDGES.data))
    (question,) = upload.questions
    assert upload.workspace.example == "karate"
    upload.choose(**{question.option: question.answers["2: b.csv"]})
    assert str(upload.opened) == "b.csv with a.csv"


def test_a_motif_graph_knows_its_source_after_a_visit_elsewhere(upload):
    workspace, state = upload.workspace, MotifState(upload.workspace)
    upload.take(EDGES)
    own, state.motif = workspace.graph, "M1"
    state.use()
    state.use()
    original, weighted = workspace.graphs
    workspace.open("karate")
    assert (state.result.source, state.in_use) == (workspace.graph, False)
    workspace.open(weighted)
    assert (state.result.source, state.motif, state.in_use) == (own, "M1", True)
    state.restore()
    assert workspace.opened is original


def test_a_derived_graph_says_which_namesake_it_came_from(upload):
    upload.take(File(EDGES.name, path(3).data))
    upload.take(EDGES)
    MotifState(upload.workspace, motif="M1").use()
    assert upload.workspace.opened.label == "edges (2) by M1"


def test_edits_are_one_entry_beside_the_upload(upload):
    workspace, state = upload.workspace, CoarseningState(upload.workspace)
    upload.take(EDGES)
    workspace.open("karate")
    club = workspace.opened
    state.toggle_edge(16, 33)
    once = workspace.graph
    state.toggle_edge(0, 1)
    assert labels(workspace) == ["edges", f"{club.label}, edited"]
    edited = workspace.opened
    workspace.open("ring")
    workspace.open(edited)
    state.undo_edit()
    assert (workspace.graph.weights != once.weights).nnz == 0
    state.undo_edit()
    assert (workspace.opened, labels(workspace)) == (club, ["edges"])


def test_the_picker_lists_them_all_and_opens_the_one_named(upload):
    workspace, picker = upload.workspace, chrome.graph_picker(upload.workspace)
    upload.take(EDGES)
    upload.take(path(6))
    assert (picker.value, workspace.graph.n_nodes) == ("Yours: path6", 7)
    picker.value = "Yours: edges"
    assert workspace.graph.n_nodes == 4
    workspace.close()
    assert (picker.value, labels(workspace)) == ("Yours: path6", ["path6"])
    workspace.close()
    assert (picker.value, labels(workspace)) == ("minnesota", [])


@pytest.mark.slow
def test_the_graph_unused_for_longest_makes_room_with_a_notice(monkeypatch):
    monkeypatch.setattr(opened, "MAX_GRAPHS", 3)
    upload = Upload(workspace := Workspace(ge.ring_graph(5)))
    given = workspace.opened
    upload.take(path(2))
    upload.take(path(3))
    freed = weakref.ref(workspace.graph)
    workspace.open(workspace.graphs[1])
    upload.take(path(4))
    assert labels(workspace) == [given.label, "path2", "path4"]
    assert workspace.jobs.error == "To make room for this graph, closed path3."
    gc.collect()
    assert freed() is None


def test_the_graphs_of_a_page_stay_within_their_memory(monkeypatch, upload):
    upload.take(path(40))
    monkeypatch.setattr(opened, "host_budget", lambda: 16 * 40_000)
    upload.take(path(41))
    assert labels(upload.workspace) == ["path40", "path41"]
    upload.take(File("wide.csv", EDGES.data + b"\n" * 50_000))
    assert labels(upload.workspace) == ["wide"]
    assert "path40, path41" in upload.workspace.jobs.error


@pytest.mark.parametrize("closed", [False, True])
def test_a_reloaded_page_has_its_graphs_and_no_other_page_has(upload, closed):
    old = KeptGraphs(upload.workspace)
    assert old.register() == ""
    upload.take(path(3))
    upload.take(EDGES, NODES)
    token = old.register()
    if closed:
        old.close()
    again = Upload(workspace := Workspace("ring"))
    for guess in ("", token[:-1]):
        assert not KeptGraphs(workspace).restore(guess, reopen=True)
    assert (workspace.graphs, workspace.example) == ((), "ring")
    assert KeptGraphs(workspace).restore(token, reopen=True)
    assert (workspace.graph, labels(workspace)) == (upload.workspace.graph, ["path3", "edges"])
    again.take_nodes(None)
    assert (again.opened.nodes, upload.opened.nodes) == (None, NODES)
    old.close()


def test_a_reload_on_an_example_lists_the_graphs_and_the_served_one_once():
    served = ge.ring_graph(5)
    upload, workspace = Upload(Workspace(served)), Workspace(served)
    upload.take(EDGES)
    workspace.open("karate")
    old = KeptGraphs(upload.workspace)
    assert KeptGraphs(workspace).restore(old.register(), reopen=False)
    assert (workspace.example, labels(workspace)) == ("karate", [served.title, "edges"])
    old.close()


@pytest.mark.slow
def test_a_run_on_an_upload_still_fits_its_data_after_a_reload(upload):
    rows = "".join(f"n{at},{'ab'[at > 20]}\n" for at in range(41))
    upload.take(path(40), File("nodes.csv", f"id,side\n{rows}".encode()))
    old, kept = (
        vg.TrainingView(upload.workspace, data="nodes", epochs=2),
        KeptGraphs(upload.workspace),
    )
    old.start()
    old.wait()
    KeptGraphs(workspace := Workspace("ring")).restore(kept.register(), reopen=True)
    new = vg.TrainingView(workspace, data="karate")
    new.state.restore(old.state.register())
    assert new.run is old.run
    assert new.loaded.request == new.state.dataset.request()
    kept.close()
    old.state.close()
