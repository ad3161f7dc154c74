import pytest

import gcnn_engine as ge
from gcnn_engine.constructions.samples import two_moons
from gcnn_engine.io.files import File
from viz_gcnn.state.construct import CONSTRUCTIONS, ConstructState
from viz_gcnn.state.workspace import Workspace
from viz_gcnn.views.construct import ConstructView

VARIANTS = [{"construction": name} for name in CONSTRUCTIONS.values()] + [
    {"construction": "knn", "approximate": True, "metric": "cosine"},
    {"construction": "features", "measure": "covariance", "threshold": 0.5},
    {"construction": "words", "vectors": "learned"},
    *({"construction": "image", "nodes": name} for name in ("subsample", "superpixels", "sphere")),
]


@pytest.mark.slow
@pytest.mark.parametrize("settings", VARIANTS, ids=str)
def test_each_ends_in_a_graph_for_the_other_tabs(settings):
    view = ConstructView("karate", **settings)
    assert view.body
    built = view.built
    view.state.use()
    assert view.state.in_use
    assert view.graph.n_edges == built.graph.n_edges > 0
    assert (view.workspace.xy == built.xy).all()


def test_the_sliders_give_what_the_engine_gives():
    state = ConstructState(Workspace("karate"))
    state.k = 3
    assert (state.built.graph.weights != ge.knn_graph(two_moons(), 3).weights).nnz == 0
    before = state.built.graph.weights.data
    state.sigma = 2
    assert state.built.graph.weights.data == pytest.approx(before**0.25)


def test_a_bad_upload_leaves_the_last_good_one():
    state = ConstructState(Workspace("karate"))
    state.take("points", File("towns.csv", b"name,lat,lon\nA,50,1\nB,51,1\nC,53,1\n"))
    with pytest.raises(ge.InputError, match="row 3"):
        state.take("points", File("bad.csv", b"x,y\n1,2\n3,?\n4,5\n"))
    state.k = 1
    assert state.built.graph.names.tolist() == ["A", "B", "C"]
    assert state.built.sigma == pytest.approx(111.2 * 4 / 3, rel=1e-3)  # 1°, 1° and 2°, in km


def test_an_ambiguous_upload_waits_for_an_answer():
    state = ConstructState(Workspace("karate"), construction="words")
    state.take("texts", File("a.csv", b"id,one,two\n1,red fox,blue whale\n2,old owl,new newt\n"))
    assert state.questions[0].option == "column"
    state.choose(column="two")
    assert (state.questions, state.built.graph.names[0]) == ([], "blue")


def test_rewiring_starts_from_the_original_each_time():
    workspace = Workspace("karate")
    original, state = workspace.graph, ConstructState(workspace, construction="rewire", share=1)
    state.use()
    state.share = 0
    assert (state.built.graph.weights != original.weights).nnz == 0


def test_settings_given_to_the_view_are_kept_in_any_order():
    assert ConstructView("karate", k=3, construction="words").k == 3
